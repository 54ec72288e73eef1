"""One pass over a corpus, for its report."""

from collections.abc import Iterator, Sequence

from elgraph.graph.corpus.lookups import KEY, MENTIONED, Key
from elgraph.graph.own.rows import parts
from elgraph.graph.queries import Graph
from elgraph.graph.schema import OURS

_DOCUMENTS_AT_ONCE = 2_000
# `id` needs no read of the node, which makes the pass three times as fast as any other name for it would.
_PAGE = f"""
MATCH (d:ElgraphIndexed {{{OURS}}}) WHERE d.id >= $first
WITH d ORDER BY d.id LIMIT $most
RETURN max(d.id), collect(
  [d.meta, [(d)<-[:FROM_DOCUMENT]-(c:ElgraphChunk) | [elementId(c), [(c)-[:MENTIONS]->(e) | id(e)]]]])
"""
_KEYS = f"UNWIND $nodes AS node MATCH {MENTIONED} WHERE id(e) = node RETURN collect([node, {KEY}])"


def scan_documents(graph: Graph) -> Iterator[tuple[str | None, list[tuple[str, list[int]]]]]:
    """Each document's `meta` as JSON, and each of its passages' element id and mentioned nodes."""
    first = ""
    while True:
        ((last, documents),) = graph.connection.read(_PAGE, first=first, most=_DOCUMENTS_AT_ONCE)
        yield from documents
        if len(documents) < _DOCUMENTS_AT_ONCE:
            return
        first = last + "\0"


def entity_keys(graph: Graph, nodes: Sequence[int]) -> dict[int, Key]:
    """Of those nodes that are entities. The user may have led a passage to others."""
    return dict(row for part in parts(nodes) for row in graph.connection.read(_KEYS, nodes=part)[0][0])
