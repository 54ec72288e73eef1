"""Copying the user's nodes and relationships, and tying them to the new build's nodes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from elgraph.errors import DatabaseError
from elgraph.graph.bolt import Connection
from elgraph.graph.hand_made.id_table import IdTable
from elgraph.graph.hand_made.marks import MARK_NODE, MARK_RELATIONSHIP
from elgraph.graph.hand_made.search import find_hand_made
from elgraph.graph.hand_made.values import (
    ADDED_KEYS,
    ADDED_LABELS,
    KIND,
    OURS_BY_KIND,
    Properties,
    packed,
    set_packed,
    small_batches,
)
from elgraph.graph.kinds import DOCUMENT_OF_PART, KINDS, META_PREFIX, STANDS_FOR
from elgraph.graph.queries import Graph
from elgraph.references import OWN

_READ_NODES = f"""
UNWIND $ids AS id MATCH (n) WHERE elementId(n) = id
WITH id, n, {KIND} AS kind
WITH id, n, kind, CASE WHEN kind IS NULL THEN keys(n) ELSE $key_of[kind] + {ADDED_KEYS} END AS names
RETURN id, kind, CASE WHEN kind IS NULL THEN labels(n) ELSE {ADDED_LABELS} END, {packed("n", "names")},
  CASE WHEN 'document' IN $key_of[kind] THEN {DOCUMENT_OF_PART} END,
  CASE WHEN kind = 'ElgraphOwn' OR (kind = 'ElgraphEntity' AND n.id < 0)
    THEN coalesce(n.own_key, '{OWN}' + n.title) END
"""
_READ_RELATIONSHIPS = f"""
UNWIND $ids AS id MATCH (n)-[r]->(m) WHERE elementId(r) = id
RETURN elementId(n), elementId(m), type(r), {packed("r", "keys(r)")}
"""
_FIRST_MATCH = "head(COLLECT {{ MATCH {} WHERE n.owner = $owner AND n.build = $build RETURN elementId(n) }})"
_FILL_NODE = (
    f"SET n:$(row.labels) {set_packed('n', 'row.properties')} {MARK_NODE} RETURN row.id, elementId(n)"
)
_CREATE_NODES = f"UNWIND $rows AS row CREATE (n) {_FILL_NODE}"
_ADD_TO_NODES = f"UNWIND $rows AS row MATCH (n) WHERE elementId(n) = row.target {_FILL_NODE}"
_CREATE_RELATIONSHIPS = f"""
UNWIND $rows AS row
MATCH (n) WHERE elementId(n) = row.start
MATCH (m) WHERE elementId(m) = row.end
CREATE (n)-[r:$(row.type)]->(m) {set_packed("r", "row.properties")} {MARK_RELATIONSHIP}
RETURN true
"""


@dataclass(frozen=True)
class _Node:
    """One of the user's, or one of ours as the stand-in that it becomes if the new build lacks it."""

    id: str
    labels: list[str]
    properties: Properties
    is_ours: bool

    @property
    def stands_for(self) -> str | None:
        label = str(self._value(STANDS_FOR))
        return label if label in KINDS else None

    def key(self, label: str) -> dict[str, Any]:
        return {name: self._value(name) for name in KINDS[label].key}

    def additions(self, label: str) -> "_Node":
        """Only what the user has put on this stand-in."""
        ours = {*OURS_BY_KIND["our_keys"][label], STANDS_FOR}
        ours |= {
            name for name in self.properties if label == "ElgraphIndexed" and name.startswith(META_PREFIX)
        }
        return replace(
            self,
            labels=[each for each in self.labels if each not in KINDS[label].labels],
            properties={name: value for name, value in self.properties.items() if name not in ours},
        )

    def row(self, target: str | None = None) -> dict[str, Any]:
        return {"id": self.id, "labels": self.labels, "properties": self.properties, "target": target}

    def _value(self, name: str) -> Any:
        return self.properties.get(name, [None, None])[1]


def copy_hand_made(old: Graph, new: Graph) -> Counter[str]:
    """Returns how many nodes, relationships and stand-ins were made. All of them bear the copy's mark."""
    made: Counter[str] = Counter()
    with closing(IdTable()) as nodes, closing(IdTable()) as relationships:
        find_hand_made(old.connection, nodes, relationships)
        # Where several nodes have become one, the node that has kept its name keeps its properties too.
        for is_last_round in (False, True):
            for ids in nodes.batches():
                for batch in _read_nodes(old.connection, ids):
                    nodes.set_copies(_copy_nodes(new, batch, made, is_last_round))
        for ids in relationships.batches():
            for rows in small_batches(old.connection.stream(_READ_RELATIONSHIPS, ids=ids)):
                copies = [
                    {
                        "start": nodes.copy_of(n),
                        "end": nodes.copy_of(m),
                        "type": type_,
                        "properties": dict(values),
                    }
                    for n, m, type_, values in rows
                ]
                made["relationships"] += len(_write(new, _CREATE_RELATIONSHIPS, copies))
    return made


def _read_nodes(connection: Connection, ids: Sequence[str]) -> Iterator[list[_Node]]:
    key_of = {label: kind.key for label, kind in KINDS.items()}
    for rows in small_batches(connection.stream(_READ_NODES, ids=ids, key_of=key_of, **OURS_BY_KIND)):
        yield [_node(*row) for row in rows]


def _node(
    id_: str,
    label: str | None,
    labels: list[str],
    pairs: list[Any],
    document: str | None,
    own_key: str | None,
) -> _Node:
    if label is None:
        return _Node(id_, labels, dict(pairs), is_ours=False)
    properties = dict(pairs) | {STANDS_FOR: [None, label]}
    # Format 1 has no `own_key`, so it is made from the title.
    properties |= {
        name: [None, value]
        for name, value in (("document", document), ("own_key", own_key))
        if value is not None
    }
    return _Node(id_, [*filter(None, [KINDS[label].readable_label]), *labels], properties, is_ours=True)


def _copy_nodes(new: Graph, nodes: list[_Node], made: Counter[str], is_last_round: bool) -> dict[str, str]:
    """The node that takes each one's relationships. Those that wait for the last round are left out."""
    matches = _matches(new.connection, nodes)
    created = [node for node in nodes if node.id not in matches]
    tied = [
        (node, matches[node.id][1])
        for node in nodes
        if node.id in matches and (is_last_round or (node.is_ours and matches[node.id][0] == 0))
    ]
    additions, held = [], {}
    if targets := [target for node, target in tied if node.additions(str(node.stands_for)).properties]:
        held = {each.id: each.properties for batch in _read_nodes(new.connection, targets) for each in batch}
    for node, target in tied:
        added, present = node.additions(str(node.stands_for)), held.setdefault(target, {})
        # By their text, so that NaN is the same as NaN.
        if any(repr(present.get(name, value)) != repr(value) for name, value in added.properties.items()):
            created.append(node)
            added = replace(added, properties={})
        present.update(added.properties)
        additions.append(added.row(target))
    made.update("stand-ins" if node.stands_for else "nodes" for node in created)
    copies = dict(_write(new, _CREATE_NODES, [node.row() for node in created]))
    return copies | dict(_write(new, _ADD_TO_NODES, additions))


def _matches(connection: Connection, nodes: list[_Node]) -> dict[str, tuple[int, str]]:
    """For each stand-in whose node this build has: the number of the pattern that found it, and its id."""
    matches = {}
    for label, kind in KINDS.items():
        if keys := {node.id: node.key(label) for node in nodes if node.stands_for == label}:
            found = ", ".join(map(_FIRST_MATCH.format, kind.patterns))
            statement = f"UNWIND keys($keys) AS id WITH id, $keys[id] AS key RETURN id, [{found}]"
            for id_, targets in connection.read(statement, keys=keys):
                if hits := [(number, target) for number, target in enumerate(targets) if target]:
                    matches[id_] = hits[0]
    return matches


def _write(graph: Graph, statement: str, rows: list[dict[str, Any]]) -> list[Any]:
    written = graph.edit(lambda run: run(statement, rows=rows)) if rows else []
    if len(written) != len(rows):
        raise DatabaseError("A graph was changed during the copy.")
    return written
