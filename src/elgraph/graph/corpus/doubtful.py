"""The corpus's least sure mentions, and the stretches of text around them."""

from collections.abc import Sequence
from typing import NamedTuple

from elgraph.documents import Span
from elgraph.graph.queries import Graph
from elgraph.graph.schema import OURS

_EXCERPT_PASSAGES = 20

_LEAST_SURE = f"""
MATCH (c:ElgraphChunk {{{OURS}}})-[m:MENTIONS]->()
WHERE m.confidence IS NOT NULL AND m.corrected IS NULL AND NOT m.text IN $settled
WITH c, m ORDER BY m.confidence LIMIT $count
RETURN c.document, c.index, m.start, m.end
"""
_EXCERPTS = f"""
UNWIND $excerpts AS excerpt
RETURN COLLECT {{
  MATCH (:ElgraphIndexed {{id: excerpt[0], {OURS}}})<-[:FROM_DOCUMENT]-(c:ElgraphChunk)
  WHERE c.index / {_EXCERPT_PASSAGES} = excerpt[1]
  RETURN [c.index, c.text, [(c)-[m:MENTIONS]->() WHERE m.start IS NOT NULL | [m.start, m.end]]]
  ORDER BY c.index
}}
"""


class Excerpt(NamedTuple):
    """A document or, of a long one, a fixed run of its passages."""

    document: str
    part: int
    text: str
    mentions: list[Span]


def least_sure(graph: Graph, count: int, settled_names: Sequence[str]) -> list[tuple[Excerpt, Span]]:
    """The least sure first, each with its span in its excerpt."""
    rows = graph.connection.read(_LEAST_SURE, count=count, settled=list(settled_names))
    keys = list(dict.fromkeys((document, index // _EXCERPT_PASSAGES) for document, index, *_ in rows))
    places: dict[tuple[str, int], tuple[Excerpt, int]] = {}
    for key, (passages,) in zip(keys, graph.connection.read(_EXCERPTS, excerpts=keys), strict=True):
        excerpt, offset = Excerpt(*key, "\n\n".join(text for _, text, _ in passages), []), 0
        for index, text, spans in passages:
            places[key[0], index] = excerpt, offset
            excerpt.mentions.extend(sorted((offset + start, offset + end) for start, end in spans))
            offset += len(text) + 2
    found = []
    for document, index, start, end in rows:
        # The document may have been changed between the two queries.
        if place := places.get((document, index)):
            excerpt, offset = place
            found.append((excerpt, (offset + start, offset + end)))
    return found
