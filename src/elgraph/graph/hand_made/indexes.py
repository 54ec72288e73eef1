"""The user's indexes and constraints."""

import re
from typing import Any, NamedTuple

from elgraph.errors import DatabaseError
from elgraph.graph.bolt import Connection
from elgraph.graph.kinds import KINDS

# Each constraint that a Community server can have owns an index, whose statement makes the constraint.
_INDEXES = """
SHOW INDEXES YIELD name, type, entityType, labelsOrTypes, properties, owningConstraint, createStatement
WHERE type <> 'LOOKUP'
RETURN name, [owningConstraint IS NOT NULL, entityType, labelsOrTypes, type, properties], createStatement
"""
_KNOWN_NAMES = """
CALL db.labels() YIELD label RETURN label AS name
UNION CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType AS name
"""
_ONE_OF = {
    "NODE": "MATCH (:$($name)) RETURN true LIMIT 1",
    "RELATIONSHIP": "MATCH ()-[:$($name)]->() RETURN true LIMIT 1",
}
_OUR_LABELS = {*KINDS, *(label for kind in KINDS.values() for label in kind.labels)}
# How a vector index is tuned differs from release to release.
_VECTOR_TUNING = re.compile(r"`vector\.(?!dimensions|similarity_function)[\w.]+`: [^,}]+,")


class Index(NamedTuple):
    name: str
    shape: list[Any]  # the same for two that do the same
    statement: str
    objection: str | None  # why it must not be made


def users_indexes(old: Connection, new: Connection, *, is_shared: bool) -> list[Index]:
    """Those on `old`, to be made on `new`. Ask before the user's data is copied there."""
    known = {name for (name,) in new.read(_KNOWN_NAMES)}
    indexes = []
    for name, shape, statement in old.read(_INDEXES):
        is_constraint, entity_type, (label, *_), *_ = shape
        if name.startswith("elgraph_") and label in KINDS:
            continue
        binds_others = (
            is_constraint
            and is_shared
            and (label in _OUR_LABELS or (label in known and new.run(_ONE_OF[entity_type], name=label)))
        )
        objection = f"It would also bind the server's other data with {label!r}." if binds_others else None
        indexes.append(Index(name, shape, statement, objection))
    return indexes


def create_indexes(connection: Connection, indexes: list[Index]) -> list[Index]:
    """Make those that the server has no equal of. Returns those that are left out, each with the reason."""
    present = [shape for _, shape, _ in connection.read(_INDEXES)]
    tried = [
        index._replace(objection=index.objection or _refusal(connection, index.statement))
        for index in indexes
        if index.shape not in present
    ]
    return [index for index in tried if index.objection]


def _refusal(connection: Connection, statement: str) -> str | None:
    try:
        connection.run(statement)
    except DatabaseError as error:
        untuned = _VECTOR_TUNING.sub("", statement)
        return str(error) if untuned == statement else _refusal(connection, untuned)
    return None
