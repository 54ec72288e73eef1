"""Writing rows in place of those with the same keys, as one change."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from elgraph.formats.own_names import name_forms
from elgraph.graph.bolt import Run
from elgraph.graph.own.changes import Change
from elgraph.graph.own.meanings import find_pages, sole_meanings
from elgraph.graph.own.name_filter import append_to_filter
from elgraph.graph.own.rows import StoredEntity, parts
from elgraph.graph.queries import Graph
from elgraph.graph.schema import OURS
from elgraph.progress import Progress

# The rows, the aliases and links, and the characters at which a transaction is full.
_FULL = (2_000, 10_000, 2_000_000)

_RETIRE = f"""
UNWIND $keys AS key
MATCH (o:ElgraphOwn {{own_key: key, {OURS}}}) WHERE o.first_revision + 0 < $revision
SET o.end_revision = $revision
"""
_CREATE_ENTITIES = f"""
UNWIND $entities AS entity
CREATE (:Entity:ElgraphEntity {{
  id: entity[0], title: entity[1], own_key: entity[2], has_page: false, inlink_count: 0, {OURS}}})
"""
_CREATE_NAMES = f"""
UNWIND $keys AS key
WITH key WHERE NOT EXISTS {{ (:ElgraphName {{key: key, {OURS}}}) }}
CREATE (:Name:ElgraphName {{key: key, count: 0, {OURS}}})
"""
_CREATE_ROWS = f"""
UNWIND $rows AS row
CREATE (o:OwnEntity:ElgraphOwn {{first_revision: $revision, {OURS}}})
SET o += row[0]
WITH o, row
CALL (o, row) {{
  MATCH (e:ElgraphEntity {{id: row[1], {OURS}}})
  CREATE (o)-[:DESCRIBES]->(e)
}}
UNWIND row[2] AS key
MATCH (name:ElgraphName {{key: key, {OURS}}})
CREATE (name)-[:NAMES]->(o)
"""
# Adding 0 keeps the planner off the index of revisions, in which all of this change's rows are alike.
_CREATE_LINKS = f"""
UNWIND $rows AS row
MATCH (o:ElgraphOwn {{own_key: row[0], {OURS}}}) WHERE o.first_revision + 0 = $revision
UNWIND row[1] AS id
MATCH (target:ElgraphEntity {{id: id, {OURS}}})
CREATE (o)-[:LINKS_TO]->(target)
"""


class Rewrite(NamedTuple):
    rows: Sequence[StoredEntity]  # an id below the change's `last_own_id` is a new entity's
    retired: Sequence[str]  # the keys of the stored rows that go, with or without a successor


def rewrite(change: Change, wanted: Rewrite, progress: Progress | None = None) -> None:
    if not wanted.rows and not wanted.retired:
        return
    graph, linking = change.graph, [row for row in wanted.rows if row.targets]
    progress = progress if progress and len(wanted.rows) > _FULL[0] else Progress(enabled=False)
    with progress.task("Writing your entities", len(wanted.rows) + len(linking)) as advance:
        for keys in parts(wanted.retired):
            change.write(partial(_run, _RETIRE, keys=keys, revision=change.revision))
        for batch in _batches(wanted.rows):
            change.write(partial(_create_rows, change, batch, _name_keys(graph, batch)))
            advance(len(batch))
        written = {row.entity.key: row.id for row in wanted.rows} if linking else {}
        for batch in _batches(linking):
            rows = _link_ids(graph, batch, written)
            change.write(partial(_run, _CREATE_LINKS, rows=rows, revision=change.revision))
            advance(len(batch))
    change.last_own_id = min([change.last_own_id, *(row.id or 0 for row in wanted.rows)])
    change.commit()


def _run(statement: str, run: Run, **parameters: object) -> None:
    run(statement, **parameters)


def _batches(rows: Iterable[StoredEntity]) -> Iterator[list[StoredEntity]]:
    batch, room = [], list(_FULL)
    for row in rows:
        batch.append(row)
        room = [left - size for left, size in zip(room, row.entity.sizes(), strict=True)]
        if min(room) <= 0:
            yield batch
            batch, room = [], list(_FULL)
    if batch:
        yield batch


def _name_keys(graph: Graph, rows: list[StoredEntity]) -> list[list[str]]:
    """A title that only says which page is meant is no name of the user's, and a gone page has none."""
    pointing = [row.entity.title for row in rows if row.page and row.entity.id is None]
    pages = find_pages(graph.connection.read, pointing, graph.title_case)

    def keys(row: StoredEntity) -> list[str]:
        page = None if row.entity.id else pages.get(row.entity.title)
        only_points = (
            row.page and not row.entity.id and (not row.entity.same_as or (page and page.id == row.id))
        )
        forms = name_forms(row.entity, graph.build.language, with_title=not only_points)
        return sorted({form.key for form in forms})

    return [[] if row.id is None else keys(row) for row in rows]


def _create_rows(change: Change, rows: list[StoredEntity], keys: list[list[str]], run: Run) -> None:
    new = [row for row in rows if row.id is not None and row.id < change.last_own_id]
    run(_CREATE_ENTITIES, entities=[[row.id, row.entity.title, row.entity.key] for row in new])
    run(_CREATE_NAMES, keys=list(set().union(*keys)))
    keyed = list(zip(rows, keys, strict=True))
    run(_CREATE_ROWS, rows=[[row.properties(), row.id, own] for row, own in keyed], revision=change.revision)
    append_to_filter(run, [(own, row.id, row.entity.type) for row, own in keyed])


def _link_ids(graph: Graph, rows: list[StoredEntity], written: dict[str, int | None]) -> list[list[object]]:
    """Linking follows `targets`. The relationships are for the user's Cypher."""
    others = (target for row in rows for target in row.targets if target not in written)
    found = {text: each.id for text, each in sole_meanings(graph.connection.read, others).items()}
    return [
        [row.entity.key, list({written.get(target, found.get(target)) for target in row.targets} - {None})]
        for row in rows
    ]
