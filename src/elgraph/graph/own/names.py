"""The rows that each name leads to."""

from collections.abc import Sequence

from elgraph.graph.own.rows import IS_LIVE, ROW, StoredEntity, stored_entity
from elgraph.graph.queries import Graph
from elgraph.graph.schema import OURS, STAMP

MAX_NAMESAKES = 1_000

_NAMED = f"""
{STAMP}
UNWIND $keys AS key
RETURN COLLECT {{
  MATCH (:ElgraphName {{key: key, {OURS}}})-[:NAMES]->(o:ElgraphOwn) WHERE {IS_LIVE}
  RETURN [{ROW}] LIMIT {MAX_NAMESAKES + 1}
}}, key
"""


def rows_named(graph: Graph, keys: Sequence[str]) -> list[list[StoredEntity]]:
    """For each name key. A name that more than `MAX_NAMESAKES` rows share tells none apart, and has none."""
    named = graph.connection.read(_NAMED, keys=list(keys))
    found = {key: rows for rows, key in named if len(rows) <= MAX_NAMESAKES}
    return [
        sorted(
            (stored_entity(*row) for row in found.get(key, ()) if all(row)), key=lambda row: row.entity.key
        )
        for key in keys
    ]
