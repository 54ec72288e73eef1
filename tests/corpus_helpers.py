"""Reading an indexed corpus with Cypher of the tests' own."""

from collections import Counter

from neo4j_fixtures import remove_all

from elgraph.graph.corpus.size import corpus_size, recorded_size
from elgraph.graph.corpus.stored import delete_documents, id_batches, read_records

OURS = "{owner: $owner, build: $build}"


def stored_records(graph):
    return {each.id: each for ids in id_batches(graph) for each in read_records(graph, ids)}


def drawn(graph):
    """How often each document mentions each node, by that node's readable label and its name."""
    rows = graph.connection.read(
        f"MATCH (d:Document {OURS})<-[:FROM_DOCUMENT]-(:Chunk)-[:MENTIONS]->(n) "
        "RETURN d.id, head([each IN labels(n) WHERE each IN ['Entity', 'UnknownEntity']]), "
        "coalesce(n.title, n.name)"
    )
    return Counter(map(tuple, rows))


def assert_is_sound(graph):
    """No orphan, passages chained in order, and the counts right."""
    ((documents, passages, unknown),) = graph.connection.read(
        f"RETURN COLLECT {{ MATCH (d:ElgraphIndexed {OURS}) RETURN d.id }}, "
        f"COLLECT {{ MATCH (c:Chunk {OURS}) RETURN [c.document, c.index, [(c)-[:FROM_DOCUMENT]->(d) | d.id], "
        "[(c)-[:NEXT_CHUNK]->(n) | [n.document, n.index]], COUNT { (c)-[:MENTIONS]->() }] }, "
        f"COLLECT {{ MATCH (n:UnknownEntity {OURS}) RETURN [n.entity_id, COUNT {{ (n)<-[:MENTIONS]-() }}] }}"
    )
    places = {(document, index) for document, index, *_ in passages}
    for document, index, owners, following, _ in passages:
        assert owners == [document]
        assert index == 0 or (document, index - 1) in places
        assert following == [[document, index + 1]] * ((document, index + 1) in places)
    assert len(dict(unknown)) == len(unknown) and all(count for _, count in unknown)
    size = (len(set(documents)), len(places), sum(each[-1] for each in passages))
    assert (
        corpus_size(graph) == recorded_size(graph.build) == size == (len(documents), len(passages), size[2])
    )


def remove_corpus(graph):
    """And the catalogue, and all corrections."""
    for ids in id_batches(graph):
        delete_documents(graph, ids)
    remove_all(graph)
