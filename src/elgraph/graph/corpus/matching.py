"""The reads of a search: the passages that mention an entity, and those that the full-text index finds.

None walks all the mentions of a hub. The index picks a hub's passages by the names that it goes by, and
their relationships then say whether it is meant.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from elgraph.graph.corpus.lookups import EACH_ENTITY, KEY, Key, by_kind
from elgraph.graph.queries import Graph
from elgraph.graph.schema import PASSAGE_INDEX, text_scope

_SAMPLES = f"""
{EACH_ENTITY}
RETURN {KEY}, COLLECT {{
  MATCH (e)<-[m:MENTIONS]-(c:ElgraphChunk) RETURN [elementId(c), m.text] LIMIT $most
}}
"""
# Lucene drops a clause of stop words, and the scope alone then matches every passage, with no score.
_MATCHES = f"""
UNWIND $queries AS query
RETURN COLLECT {{
  CALL db.index.fulltext.queryNodes('{PASSAGE_INDEX}', query, {{limit: $most}}) YIELD node, score
  WHERE score > 0
  RETURN [elementId(node), score]
}}
"""
_EVIDENCE = f"""
CALL () {{ {EACH_ENTITY} RETURN collect(e) AS sought }}
UNWIND $ids AS id
MATCH (c:ElgraphChunk) WHERE elementId(c) = id
RETURN collect([id, c.document, c.index, COUNT {{ (c)-[:MENTIONS]->() }},
  [(c)-[m:MENTIONS]->(e) WHERE e IN sought | [{KEY}, m.confidence]],
  CASE WHEN id IN $by_name THEN [(c)-[m:MENTIONS]->(:ElgraphEntity) | m.text] ELSE [] END])
"""


class Evidence(NamedTuple):
    """What a passage mentions."""

    document: str
    number: int
    mentions: int  # of any entity
    sought: list[tuple[Key, float]]  # each mention of an entity that is sought, and its confidence
    linked_names: list[str]  # the texts that it links to known entities, if they were asked for


def sample_mentions(graph: Graph, keys: Collection[Key], most: int) -> dict[Key, list[tuple[str, str]]]:
    """The passage and the text of up to `most` mentions of each entity."""
    return dict(graph.connection.read(_SAMPLES, **by_kind(keys), most=most))


def best_matches(graph: Graph, queries: Sequence[str], most: int) -> list[dict[str, float]]:
    """For each Lucene query, the BM25 score of its best passages, by element id. An empty one has none."""
    scope = text_scope(graph.home, graph.build)
    asked = list(dict.fromkeys(filter(None, queries)))
    scoped = [f"+scope:{scope}^0 +text:({query})" for query in asked]
    rows = graph.connection.read(_MATCHES, queries=scoped, most=most) if asked else []
    found = {query: dict(row[0]) for query, row in zip(asked, rows, strict=True)}
    return [found.get(query, {}) for query in queries]


def evidence_in(
    graph: Graph, ids: Collection[str], keys: Collection[Key], by_name: Collection[str]
) -> dict[str, Evidence]:
    rows = graph.connection.read(_EVIDENCE, ids=list(ids), by_name=list(by_name), **by_kind(keys))[0][0]
    return {id_: Evidence(*fields) for id_, *fields in rows}


def phrase(text: str) -> str:
    """Lucene's query for these words in a row. Nothing in them is syntax."""
    return '"' + text.replace("\\", " ").replace('"', " ") + '"'


def prefix(letters: str) -> str:
    """Lucene gives any match of a prefix one score. This is that of a middling word."""
    return "".join(filter(str.isalpha, letters)).lower() + "*^2"


def nearly(word: str) -> str:
    """Matches it with one letter more, less or other, for a fraction of the score."""
    return "".join(filter(str.isalpha, word)).lower() + "~1^0.3"


def weighted(query: str, weight: float) -> str:
    return query if weight == 1 else f"{query}^{weight}"


def any_of(queries: Iterable[str]) -> str:
    return f"({joined})" if (joined := " ".join(dict.fromkeys(filter(None, queries)))) else ""


def all_of(queries: Iterable[str]) -> str:
    return any_of(f"+{query}" for query in queries if query)


def filtered(required: str, scored: str) -> str:
    """Matches what `required` does, which only breaks ties between the scores of `scored`."""
    return required and f"+{required}^0.0001 {scored}"


def helped(required: str, optional: str) -> str:
    """Matches what `required` does, with the scores of both."""
    return required and f"(+{required} {optional})"


def without(query: str, unwanted: str) -> str:
    return f"+{query} -{unwanted}" if query and unwanted else query
