"""Finding what the user made in a graph: one pass over its nodes, and none over the dump's relationships."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from elgraph.graph.bolt import Connection
from elgraph.graph.hand_made.id_table import IdTable
from elgraph.graph.hand_made.values import ADDED_KEYS, ADDED_LABELS, KIND, OURS_BY_KIND
from elgraph.graph.kinds import DUMP_TYPES, IS_OUR_RELATIONSHIP, KINDS

NODES = f"""
MATCH (n) WITH n, {KIND} AS kind
WHERE kind IS NULL OR {ADDED_LABELS} <> [] OR {ADDED_KEYS} <> []
RETURN elementId(n)
"""
_IDS = "RETURN elementId(r), elementId(startNode(r)), elementId(endNode(r))"
_AT_THEIR_NODES = f"""
UNWIND $ids AS id MATCH (n) WHERE elementId(n) = id
WITH n WHERE {KIND} IS NULL
MATCH (n)-[r]-() {_IDS}
"""
_UNUSUAL = [
    f"(:{label})-[r:{type_}]->()"
    for (label, kind), type_ in product(KINDS.items(), DUMP_TYPES)
    if type_ not in kind.types
]
# Neo4j keeps these counts, so it reads no relationship for them.
UNUSUAL_COUNTS = " UNION ALL ".join(
    f"MATCH {pattern} WITH count(r) AS found RETURN {number} AS number, found"
    for number, pattern in enumerate(_UNUSUAL)
)


def find_hand_made(connection: Connection, nodes: IdTable, relationships: IdTable) -> None:
    """Add the user's relationships and nodes, and those of our nodes that they have tied or added to."""
    nodes.add(id_ for (id_,) in connection.stream(NODES, **OURS_BY_KIND))
    for id_, *ends in _relationships(connection, nodes):
        relationships.add([id_])
        nodes.add(ends)


def of_types(names: list[str]) -> str:
    """The names go into the statement, since with a parameter Neo4j reads every relationship."""
    # Cypher reads \u escapes even between backticks.
    quoted = "|".join("`" + name.replace("\\", "\\u005C").replace("`", "``") + "`" for name in names)
    return f"MATCH (n)-[r:{quoted}]->() WHERE NOT {IS_OUR_RELATIONSHIP} {_IDS}"


def _relationships(connection: Connection, nodes: IdTable) -> Iterator[Any]:
    """Some come more than once."""
    for ids in nodes.batches():
        yield from connection.stream(_AT_THEIR_NODES, ids=ids)
    types = [name for (name,) in connection.read("CALL db.relationshipTypes()") if name not in DUMP_TYPES]
    if types:
        yield from connection.stream(of_types(types))
    for number, found in connection.read(UNUSUAL_COUNTS):
        if found:
            yield from connection.stream(f"MATCH {_UNUSUAL[number]} {_IDS}")
