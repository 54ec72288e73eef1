"""Packed blocks, against plain dictionaries."""

from base64 import b64decode

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.graph import blocks
from elgraph.graph.own_entities import OwnEntity, add_entities
from elgraph.graph.saved import save_document

# Hashes at the edges of blocks are as likely as any.
HASHES = st.integers(0, 2**64 - 1) | st.sampled_from([0, 2**62 - 1, 2**62, 2**63 - 1, 2**63, 2**64 - 1])
ROWS = st.lists(st.tuples(*[st.integers(0, 2**31 - 1)] * 5), min_size=1, max_size=4)
BATCH_SIZES = st.integers(1, 70)
# A graph may also hold the bytes themselves.
WAYS_TO_STORE = st.sampled_from([str, b64decode])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.dictionaries(HASHES, ROWS, max_size=12), st.integers(1, 10), BATCH_SIZES, st.data())
def test_each_name_gets_back_its_candidates_in_order(tmp_path_factory, candidates, repeats, size, data):
    candidates = {name: rows * repeats for name, rows in sorted(candidates.items())}
    table = np.array([(name, *row) for name, rows in candidates.items() for row in rows], blocks.CANDIDATE)
    folder = tmp_path_factory.mktemp("tables")
    columns = {field: table[field].copy() for field in table.dtype.names}
    pq.write_table(pa.table(columns), folder / "candidates.parquet")
    nodes = [node for batch in blocks.pack_candidates(folder, size) for node in batch.to_pylist()]
    store = data.draw(WAYS_TO_STORE)
    stored = {node["block"]: store(node["packed"]) for node in nodes}
    assert len(stored) == len(nodes)

    names = data.draw(st.lists(st.sampled_from([0, *candidates]) | HASHES, max_size=20))
    hashes = np.array(names, np.uint64)
    wanted = sorted(set(blocks.name_blocks(hashes, blocks.block_bits(folder)).tolist()) & stored.keys())
    rows, places = blocks.unpack_candidates([stored[block] for block in wanted], hashes)
    assert list(zip(places.tolist(), rows.tolist(), strict=True)) == [
        (place, (name, *row)) for place, name in enumerate(names) for row in candidates.get(name, [])
    ]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.binary(max_size=12), max_size=40), BATCH_SIZES, WAYS_TO_STORE)
def test_each_entity_gets_back_its_inlinks(tmp_path_factory, sets, size, store):
    folder = tmp_path_factory.mktemp("tables")
    columns = {"id": pa.array(range(len(sets)), pa.int32()), "inlinks": pa.array(sets, pa.binary())}
    pq.write_table(pa.table(columns), folder / "entities.parquet")
    nodes = [node for batch in blocks.pack_inlinks(folder, size) for node in batch.to_pylist()]
    stored = {node["block"]: (node["bounds"], store(node["packed"] or "")) for node in nodes}
    assert len(stored) == len(nodes)
    assert [
        blocks.unpack_inlinks(entity, *stored[entity // blocks.ENTITIES_PER_BLOCK])
        for entity in range(len(sets))
    ] == sets


def test_no_node_that_people_look_at_holds_packed_data(editable_graph, tiny_document):
    add_entities(editable_graph, [OwnEntity("Acme", "A firm."), OwnEntity("Sun", aliases=("Mercury",))])
    save_document(editable_graph, tiny_document)
    read = editable_graph.connection.read
    for label in ("Entity", "Name", "Mention", "Document"):
        nodes = read(f"MATCH (n:{label} {{owner: $owner}}) RETURN properties(n)")
        values = [value for (properties,) in nodes for value in properties.values()]
        assert values and {type(value) for value in values} <= {str, int, float, bool}
        assert not any(str(value).startswith(("{", "[")) for value in values)
    # No relationship leads to a block, so Browser never draws one.
    assert read("MATCH (n {owner: $owner}) WHERE n.packed IS NOT NULL RETURN DISTINCT COUNT { (n)--() }") == [
        (0,)
    ]
