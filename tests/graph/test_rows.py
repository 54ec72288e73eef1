import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.graph import rows


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=7), max_size=6), st.integers(1, 9))
def test_a_name_keeps_all_its_candidates_wherever_batches_end(tmp_path_factory, entities_by_name, size):
    folder = tmp_path_factory.mktemp("tables")
    pairs = [(f"key{number}", entity) for number, found in enumerate(entities_by_name) for entity in found]
    table = [
        {"key": k, "entity": e, "count": e + 1, "lower": 2, "upper": 3, "via": "title,redirect"}
        for k, e in pairs
    ]
    schema = pa.schema(
        {"key": pa.string(), "via": pa.string()}
        | dict.fromkeys(["entity", "count", "lower", "upper"], pa.int32())
    )
    pq.write_table(pa.Table.from_pylist(table, schema), folder / "refers_to.parquet")

    batches = [(nodes.to_pylist(), refers.to_pylist()) for nodes, refers in rows.names(folder, size)]
    assert [node for nodes, _ in batches for node in nodes] == [
        {"key": f"key{number}", "count": sum(found) + len(found)}
        for number, found in enumerate(entities_by_name)
    ]
    assert [
        (nodes[row["name"]]["key"], row["entity"]) for nodes, refers in batches for row in refers
    ] == pairs
