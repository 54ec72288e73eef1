"""Until its build is live, all that a copy makes or adds to bears a mark. So it can be undone, exactly."""

from contextlib import closing

from elgraph.graph.bolt import Connection
from elgraph.graph.hand_made.id_table import IdTable
from elgraph.graph.hand_made.values import ADDED_KEYS, ADDED_LABELS, KIND, OURS_BY_KIND

_LABEL = "ElgraphCopy"
MARK_KEY = "elgraph_copy"
_MARK = "[$owner, $build]"

MARK_NODE = f"SET n:{_LABEL}, n.{MARK_KEY} = {_MARK}"
MARK_RELATIONSHIP = f"SET r.{MARK_KEY} = {_MARK}"

_MARKED = f"MATCH (n:{_LABEL} {{{MARK_KEY}: {_MARK}}})"
_RELATIONSHIP_IDS = f"""
{_MARKED} CALL (n) {{ MATCH (n)-[r {{{MARK_KEY}: {_MARK}}}]->() RETURN r }}
RETURN elementId(r)
"""
_NODE_IDS = f"{_MARKED} RETURN elementId(n)"
# The mark is checked again, since Neo4j gives the id of what was deleted to something new.
_RELATIONSHIPS = f"UNWIND $ids AS id MATCH ()-[r]->() WHERE elementId(r) = id AND r.{MARK_KEY} = {_MARK}"
_NODES = f"UNWIND $ids AS id MATCH (n) WHERE elementId(n) = id AND n.{MARK_KEY} = {_MARK}"
_UNMARK_NODE = f"REMOVE n:{_LABEL}, n.{MARK_KEY}"
# A copy that somebody has tied something to since is theirs now.
_UNDO_NODE = f"""
WITH n, {KIND} AS kind
WITH n, kind IS NULL AND NOT EXISTS {{ (n)--() }} AS is_spare,
  CASE WHEN kind IS NULL THEN ['{_LABEL}'] ELSE {ADDED_LABELS} END AS added_labels,
  CASE WHEN kind IS NULL THEN ['{MARK_KEY}'] ELSE {ADDED_KEYS} END AS added_keys
REMOVE n:$(added_labels)
FOREACH (name IN added_keys | REMOVE n[name])
WITH n WHERE is_spare
DELETE n
"""


def undo_copy(connection: Connection) -> None:
    """Take back what was copied into this build, whole or in part."""
    _for_each(connection, _RELATIONSHIP_IDS, f"{_RELATIONSHIPS} DELETE r")
    _for_each(connection, _NODE_IDS, f"{_NODES} {_UNDO_NODE}")


def remove_marks(connection: Connection) -> None:
    _for_each(connection, _RELATIONSHIP_IDS, f"{_RELATIONSHIPS} REMOVE r.{MARK_KEY}")
    _for_each(connection, _NODE_IDS, f"{_NODES} {_UNMARK_NODE}")


def _for_each(connection: Connection, find: str, change: str) -> None:
    """In one statement, the server would hold all that it finds in memory before it changed any."""
    with closing(IdTable()) as found:
        found.add(id_ for (id_,) in connection.stream(find))
        for ids in found.batches():
            connection.run(change, ids=ids, **OURS_BY_KIND)
