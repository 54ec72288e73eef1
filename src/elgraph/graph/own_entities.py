"""The user's own entities and aliases.

What the user gave is kept as it was, in a node of its own, so that it can be undone and carried over:

    (:Name)-[:NAMES]->(:OwnEntity)-[:DESCRIBES]->(:Entity)    (:OwnEntity)-[:LINKS_TO]->(:Entity)

What linking reads (`Entity.own_description`, `Entity.url`) is recomputed from those nodes.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from typing import NamedTuple

from elgraph.errors import InputError
from elgraph.formats.own_entity import LIMITS_AT_ONCE, OwnEntity, within_limits
from elgraph.graph import saved
from elgraph.graph.bolt import Run
from elgraph.graph.queries import Found, Graph, find_titles
from elgraph.graph.schema import DELETE_NODES, OURS, STAMP
from elgraph.wiki.names import name_key

__all__ = ["AddSummary", "OwnEntity", "StoredEntity", "add_entities", "list_own", "remove_entities"]

# The share of an `add`'s limits that goes into one statement, or into one transaction of a new build.
_BATCH_SHARE = 0.1

_RECORDS = f"UNWIND $titles AS title MATCH (o:ElgraphOwn {{title: title, {OURS}}})"
_DESCRIBED = f"""
{_RECORDS}-[:DESCRIBES]->(e:ElgraphEntity)
RETURN title, e.id, [(name:ElgraphName)-[:NAMES]->(o) | name.key]
"""
# A row each, since the server would hold a collected list in memory, and many adds have no limit.
_LIST = f"""
MATCH (o:ElgraphOwn {{{OURS}}})-[:DESCRIBES]->(e:ElgraphEntity)
WITH o, e ORDER BY o.title
RETURN e.id, o.title, o.description, o.aliases, o.links, o.url
"""
_CREATE_ENTITIES = f"""
{STAMP}
SET stamp.last_own_id = stamp.last_own_id - size($titles)
WITH stamp.last_own_id AS first
UNWIND range(0, size($titles) - 1) AS i
CREATE (e:Entity:ElgraphEntity {{
  id: first + i, title: $titles[i], has_page: false, inlink_count: 0, {OURS}}})
RETURN e.title, e.id
"""
_CREATE_NAMES = f"""
UNWIND $keys AS key
WITH key WHERE NOT EXISTS {{ (:ElgraphName {{key: key, {OURS}}}) }}
CREATE (:Name:ElgraphName {{key: key, count: 0, {OURS}}})
"""
_CREATE_RECORDS = f"""
UNWIND $records AS record
MATCH (e:ElgraphEntity {{id: record.id, {OURS}}})
CREATE (o:OwnEntity:ElgraphOwn {{{OURS}}})-[:DESCRIBES]->(e)
SET o += record.given
WITH o, record
CALL (o, record) {{
  UNWIND record.keys AS key
  MATCH (name:ElgraphName {{key: key, {OURS}}})
  CREATE (name)-[:NAMES]->(o)
}}
UNWIND record.link_ids AS id
MATCH (target:ElgraphEntity {{id: id, {OURS}}})
CREATE (o)-[:LINKS_TO]->(target)
"""
_DELETE_UNUSED_NAMES = f"""
UNWIND $keys AS key
MATCH (n:ElgraphName {{key: key, {OURS}}})
WHERE NOT EXISTS {{ (n)-[:NAMES|REFERS_TO]->() }}
{DELETE_NODES}
"""
_REFRESH_ENTITIES = f"""
UNWIND $ids AS id
MATCH (n:ElgraphEntity {{id: id, {OURS}}})
WITH n, COLLECT {{ MATCH (o:ElgraphOwn)-[:DESCRIBES]->(n) RETURN o ORDER BY o.title }} AS records
SET n.own_description = head([o IN records WHERE o.description <> '' | o.description]),
    n.url = head([o IN records WHERE o.url IS NOT NULL | o.url])
WITH n, records WHERE records = [] AND n.id < 0
{DELETE_NODES}
"""


@dataclass(frozen=True)
class AddSummary:
    added: list[str]  # titles that are new entities
    updated: list[str]  # titles that were added before
    extended: dict[str, str]  # titles that Wikipedia has, each with the title of its page


@dataclass(frozen=True)
class StoredEntity:
    id: int  # negative, unless it extends a Wikipedia entity
    entity: OwnEntity
    link_ids: list[int]  # of those links that this build knows


def add_entities(graph: Graph, entities: Iterable[OwnEntity]) -> AddSummary:
    """Add all of these or none. Each replaces what was added under its title before."""
    by_title: dict[str, OwnEntity] = {}
    for entity in within_limits(entities):
        if by_title.setdefault(entity.title, entity) != entity:
            raise InputError(f"{entity.title!r} is given twice, with different details. Join them into one.")
        if not _name_keys(entity, graph.build.language):
            raise InputError(f"{entity.title!r} needs a title or an alias with a letter or digit in it.")

    def add(run: Run) -> AddSummary:
        # A link outlives its target, so what `elgraph own` lists can be added again.
        kept = dict(run(f"{_RECORDS} RETURN title, o.links", titles=list(by_title)))
        summary = _write(run, graph, list(by_title.values()), never_redirect=())
        known = find_titles(run, _links(by_title.values()), graph.title_case)
        unknown = [
            (title, link)
            for title, entity in by_title.items()
            for link in entity.links
            if link not in known and link not in kept.get(title, ())
        ]
        if unknown:
            others = f" {len(unknown) - 1} more links are unknown too." if len(unknown) > 1 else ""
            raise InputError(
                f"{unknown[0][0]!r} links to {unknown[0][1]!r}, which is not a title in the knowledge base."
                f"{others} Nothing was added."
            )
        return summary

    return graph.edit(add)


def remove_entities(graph: Graph, titles: Iterable[str]) -> None:
    """Undo `add_entities` for all of these titles or, if one was never added, for none."""
    wanted = list(dict.fromkeys(titles))

    def remove(run: Run) -> None:
        with _replacing(run, wanted, redraw=wanted) as change:
            if unknown := [title for title in wanted if title not in change.old_titles]:
                raise InputError(
                    f"{unknown[0]!r} is not a title that you added, and only those can be removed. "
                    "Nothing was removed."
                )

    graph.edit(remove)


def list_own(graph: Graph) -> list[StoredEntity]:
    """All that the user added, by title."""
    rows = [(id_, OwnEntity(*given)) for id_, *given in graph.connection.read(_LIST)]
    found = graph.find(_links(entity for _, entity in rows))
    return [StoredEntity(id_, entity, _link_ids(entity, found)) for id_, entity in rows]


def restore(graph: Graph, stored: Sequence[StoredEntity]) -> None:
    """Add what another build held. Links to titles that are gone are kept, in case they come back."""
    # An entity of the user's must not turn into another because Wikipedia has made its title a redirect.
    own = {item.entity.title for item in stored if item.id < 0}

    def write(entities: list[OwnEntity]) -> None:
        for batch in _batches(entities):
            graph.edit(partial(_write, graph=graph, entities=entities[batch], never_redirect=own))

    write([item.entity for item in stored])
    # A link to an entity of a later batch had no target yet.
    write([item.entity for item in list_own(graph) if any(id_ < 0 for id_ in item.link_ids)])


def remove_all(graph: Graph) -> None:
    entities = [item.entity for item in list_own(graph)]
    for batch in _batches(entities):
        remove_entities(graph, [entity.title for entity in entities[batch]])


def _batches(entities: Sequence[OwnEntity]) -> Iterator[slice]:
    start, filled = 0, 0.0
    for end, entity in enumerate(entities, 1):
        filled += max(count / LIMITS_AT_ONCE[things] for things, count in entity.sizes().items())
        if filled >= _BATCH_SHARE or end == len(entities):
            yield slice(start, end)
            start, filled = end, 0.0


def _name_keys(entity: OwnEntity, language: str) -> list[str]:
    """The name keys by which a text finds this entity."""
    return sorted({name_key(name, language) for name in entity.names} - {""})


def _write(run: Run, graph: Graph, entities: list[OwnEntity], never_redirect: Collection[str]) -> AddSummary:
    titles = [entity.title for entity in entities]
    existing = {
        title: found
        for title, found in find_titles(run, titles, graph.title_case).items()
        if (found.id >= 0 or found.title == title) and not (found.is_redirect and title in never_redirect)
    }
    new = [title for title in titles if title not in existing]
    with _replacing(run, titles, redraw=new) as change:
        ids = {title: found.id for title, found in existing.items()}
        ids.update(run(_CREATE_ENTITIES, titles=new))
        linked = find_titles(run, _links(entities), graph.title_case)
        keys = {entity.title: _name_keys(entity, graph.build.language) for entity in entities}
        records = [
            {"id": ids[e.title], "given": asdict(e), "keys": keys[e.title], "link_ids": _link_ids(e, linked)}
            for e in entities
        ]
        run(_CREATE_NAMES, keys=list(set().union(*keys.values())))
        for batch in _batches(entities):
            run(_CREATE_RECORDS, records=records[batch])
        change.keys.update(*keys.values())
        change.ids.update(ids.values())
    return AddSummary(
        added=new,
        updated=[title for title in titles if title in change.old_titles],
        extended={title: found.title for title, found in existing.items() if title not in change.old_titles},
    )


class _Change(NamedTuple):
    old_titles: set[str]
    ids: set[int]
    keys: set[str]


@contextmanager
def _replacing(run: Run, titles: list[str], *, redraw: list[str]) -> Iterator[_Change]:
    """Delete the records of these titles, let the caller write others, then update all that hangs on them.

    `redraw` are the titles whose entities come or go, which changes the saved documents that show them.
    """
    old = run(_DESCRIBED, titles=titles)
    change = _Change({row[0] for row in old}, {row[1] for row in old}, {key for row in old for key in row[2]})
    documents = saved.take_down(run, redraw)
    run(f"{_RECORDS} WITH o AS n {DELETE_NODES}", titles=titles)
    yield change
    run(_DELETE_UNUSED_NAMES, keys=list(change.keys))
    run(_REFRESH_ENTITIES, ids=list(change.ids))
    for record in documents:
        saved.draw(run, record)
    run(f"{STAMP} SET stamp.revision = stamp.revision + 1")


def _links(entities: Iterable[OwnEntity]) -> list[str]:
    return [link for entity in entities for link in entity.links]


def _link_ids(entity: OwnEntity, found: dict[str, Found]) -> list[int]:
    return list(dict.fromkeys(found[link].id for link in entity.links if link in found))
