"""Reading the catalogue's rows. Each is a node that holds what the user gave, and what that meant then:

    (:Name)-[:NAMES]->(:OwnEntity)-[:DESCRIBES]->(:Entity)    (:OwnEntity)-[:LINKS_TO]->(:Entity)

A row counts from its `first_revision` to the one before its `end_revision`. So any change is written
in many small transactions, unseen, and takes effect at once when the stamp's revision moves on.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from elgraph.formats.own_entity import OwnEntity
from elgraph.graph.queries import Entity, Graph
from elgraph.graph.schema import OURS, STAMP
from elgraph.references import OWN

KEYS_PER_QUERY = 5_000
# Whether row `o` counts now. Format 1 has neither property.
IS_LIVE = """coalesce(o.first_revision, 0) <= stamp.revision
  AND (o.end_revision IS NULL OR o.end_revision > stamp.revision)"""
ENTITY_OF_ROW = "head([(o)-[:DESCRIBES]->(e:ElgraphEntity) | [e.id, e.title, e.qid]])"
# What `stored_entity` takes.
ROW = f"properties(o), {ENTITY_OF_ROW}"

_ALL = f"{STAMP} MATCH (o:ElgraphOwn {{{OURS}}}) WHERE {IS_LIVE} RETURN {ROW}"
_BY_KEY = f"""
{STAMP} UNWIND $keys AS key
MATCH (o:ElgraphOwn {{own_key: key, {OURS}}}) WHERE {IS_LIVE} RETURN {ROW}
"""
_DESCRIBING = f"""
{STAMP} UNWIND $ids AS id
MATCH (:ElgraphEntity {{id: id, {OURS}}})<-[:DESCRIBES]-(o:ElgraphOwn) WHERE {IS_LIVE} RETURN {ROW}
"""
_ANY_WITHOUT_ID = f"MATCH (o:ElgraphOwn {{{OURS}}}) WHERE o.own_key STARTS WITH '{OWN}' RETURN true LIMIT 1"
_PAGELESS = f"""
{STAMP} MATCH (o:ElgraphOwn {{{OURS}}}) WHERE o.page IS NOT NULL AND {IS_LIVE} AND {ENTITY_OF_ROW} IS NULL
RETURN o.page ORDER BY o.page
"""


@dataclass(frozen=True, slots=True)
class StoredEntity:
    id: int | None  # of its entity: negative unless that is a page, and None while its page is gone
    entity: OwnEntity
    page: str | None  # the title of the page that it adds to, or None for an entity of the user's own
    qid: str | None  # by which that page is found again after a move
    targets: tuple[str, ...]  # a reference for each link, as it was understood when it was added
    former_key: str | None = None  # from before it had an id, which links and corrections may still hold

    def means_the_same(self, other: "StoredEntity") -> bool:
        def meaning(row: StoredEntity) -> tuple[object, ...]:
            given = row.entity
            details = (given.title, given.description, given.aliases, given.url, given.type, given.meta)
            return given.id, *details, row.page, row.targets

        return meaning(self) == meaning(other)

    def properties(self) -> dict[str, Any]:
        given = self.entity
        return {
            "own_key": given.key,
            "title": given.title,
            "description": given.description,
            "aliases": given.aliases,
            "links": given.links,
            "url": given.url,
            "id": given.id,
            "type": given.type,
            "same_as": given.same_as,
            "meta": given.meta_json(),
            "page": self.page,
            "qid": self.qid,
            "targets": self.targets or None,
            "former_key": self.former_key,
        }


def stored_entity(values: Mapping[str, Any], described: Sequence[Any] | None) -> StoredEntity:
    id_, title, qid = described or (None, None, None)
    first = [values.get(name) for name in ("title", "description", "aliases", "links", "url")]
    if "own_key" not in values:  # Format 1 kept only what was given.
        entity = OwnEntity(*first)  # type: ignore[arg-type]
        return StoredEntity(id_, entity, title if id_ is not None and id_ >= 0 else None, qid, entity.links)
    later = [*map(values.get, ("id", "type", "same_as")), json.loads(values.get("meta", "{}"))]
    entity = OwnEntity(*first, *later)  # type: ignore[arg-type]
    targets = tuple(values.get("targets", ()))
    return StoredEntity(id_, entity, values.get("page"), values.get("qid"), targets, values.get("former_key"))


def all_rows(graph: Graph) -> list[StoredEntity]:
    """Those of one revision, by title."""
    while True:
        revision = graph.revision()
        rows = [stored_entity(*row) for row in graph.connection.stream(_ALL)]
        if graph.revision() == revision:
            return sorted(rows, key=lambda row: (row.entity.title, row.entity.id or ""))


def rows_by_key(graph: Graph, keys: Iterable[str]) -> dict[str, StoredEntity]:
    found = (row for part in parts(keys) for row in graph.connection.read(_BY_KEY, keys=part))
    return {(stored := stored_entity(*row)).entity.key: stored for row in found}


def rows_without_id(graph: Graph, titles: Iterable[str]) -> list[StoredEntity]:
    if not graph.connection.read(_ANY_WITHOUT_ID):
        return []
    return list(rows_by_key(graph, (OWN + title for title in titles)).values())


def rows_describing(graph: Graph, ids: Iterable[int]) -> dict[int, list[StoredEntity]]:
    """A page may have several rows. One with an id comes first."""
    found = defaultdict(list)
    for part in parts(ids):
        for values, described in graph.connection.read(_DESCRIBING, ids=part):
            found[described[0]].append(stored_entity(values, described))
    return {id_: sorted(rows, key=lambda row: row.entity.key) for id_, rows in found.items()}


def gone_pages(graph: Graph) -> list[str]:
    """The titles that rows add to, and that this build lacks."""
    return [title for (title,) in graph.connection.run(_PAGELESS)]


def with_rows(entity: Entity, rows: Sequence[StoredEntity]) -> Entity:
    """The entity as the user has described it."""
    if not rows:
        return entity

    def given(name: str) -> Any:
        return next(filter(None, (getattr(row.entity, name) for row in rows)), None)

    return entity._replace(
        title=entity.title if entity.id >= 0 else rows[0].entity.title,
        description=given("description") or entity.description,
        url=given("url") or entity.url,
        type=given("type") or entity.type,
        own=tuple(row.entity for row in rows),
    )


def parts[T](items: Iterable[T], size: int = KEYS_PER_QUERY) -> Iterator[list[T]]:
    return map(list, batched(items, size, strict=False))
