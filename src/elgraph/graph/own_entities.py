"""The user's catalogue: adding, removing, listing and looking up its rows. `own/` holds the workings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import get_args

from elgraph.errors import InputError
from elgraph.formats.own_entity import OwnEntity
from elgraph.graph.own.changes import changing
from elgraph.graph.own.meanings import meanings, pages_now, shared_title, sole_meanings, surest_spellings
from elgraph.graph.own.planning import AddSummary, IfPageExists, distinct_rows, plan
from elgraph.graph.own.rows import StoredEntity, all_rows, rows_describing, with_rows
from elgraph.graph.own.writing import Rewrite, rewrite
from elgraph.graph.queries import Entity, Graph
from elgraph.progress import Progress
from elgraph.references import NO_PAGE, PAGE, is_reference

__all__ = ["AddSummary", "OwnEntity", "StoredEntity", "add_entities", "list_own", "remove_entities"]

# Ids for a dry run, which are below all real ones.
_UNUSED_IDS = -(2**31)


def add_entities(
    graph: Graph,
    entities: Iterable[OwnEntity],
    *,
    if_page_exists: IfPageExists | None = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> AddSummary:
    """Add all of these or none. Each replaces the row with its id or, if it has none, with its title.

    `if_page_exists` says what a row with no id and no `same_as` is, if Wikipedia has its title.
    """
    if if_page_exists not in (None, *get_args(IfPageExists)):
        raise InputError(f'if_page_exists must be "extend" or "separate", not {if_page_exists!r}.')
    given = distinct_rows(entities, graph.build.language)
    if dry_run:
        return plan(graph, given, if_page_exists, _UNUSED_IDS)[1]
    with changing(graph) as change:
        wanted, summary = plan(graph, given, if_page_exists, change.last_own_id)
        rewrite(change, wanted, progress)
    return summary


def remove_entities(graph: Graph, titles: Iterable[str]) -> int:
    """Undo `add_entities` for all of these ids or titles, or for none. Returns how many rows went."""
    with changing(graph) as change:
        found = meanings(graph.connection.read, map(str, titles), graph.title_case, pages=False)
        for text, options in found.items():
            if len(options) > 1:
                raise InputError(f"{shared_title(text, options)} Nothing was removed.")
            if not options:
                raise InputError(
                    f"{text!r} is not a title or an id that you added, and only those can be removed. "
                    "Nothing was removed."
                )
        keys = list({options[0].reference for options in found.values()})
        rewrite(change, Rewrite([], keys))
    return len(keys)


def list_own(graph: Graph) -> list[StoredEntity]:
    """All that the user added, by title."""
    return all_rows(graph)


def backup(graph: Graph) -> Iterator[OwnEntity]:
    """All rows, written so that `add_entities` makes the same of them in any home."""
    rows = all_rows(graph)
    pairs = {pair for row in rows for pair in zip(row.entity.links, row.targets, strict=True)}
    spelt = surest_spellings(graph, pairs)
    for row in rows:
        same_as = row.page and (PAGE + row.page if row.page == NO_PAGE else row.page)
        links = tuple(spelt[pair] for pair in zip(row.entity.links, row.targets, strict=True))
        same_as = same_as or (None if row.entity.id else NO_PAGE)
        is_same = (same_as, links, row.qid) == (row.entity.same_as, row.entity.links, None)
        yield row.entity if is_same else replace(row.entity, same_as=same_as, links=links, page_qid=row.qid)


def look_up(graph: Graph, text: str) -> Entity | None:
    """The entity with this id or title, or an error if several have the title."""
    options = meanings(graph.connection.read, [text], graph.title_case)[text]
    if len(options) > 1:
        raise shared_title(text, options)
    return next(iter(describe(graph, [each.id for each in options if each.id is not None]).values()), None)


def describe(graph: Graph, ids: Sequence[int]) -> dict[int, Entity]:
    """These entities, with what the user has said of them."""
    rows = rows_describing(graph, ids)
    return {id_: with_rows(entity, rows.get(id_, ())) for id_, entity in graph.entities(ids).items()}


def copy_entities(old: Graph, new: Graph) -> None:
    put_rows(new, settled_rows(old))


def settled_rows(graph: Graph) -> list[StoredEntity]:
    """All rows, with their links as references. The oldest entity is first, since ids break ties."""
    rows = sorted(all_rows(graph), key=lambda row: -(row.id or 0))
    unsettled = {target for row in rows for target in row.targets if not is_reference(target)}
    if settled := sole_meanings(graph.connection.read, unsettled, graph.title_case):
        for at, row in enumerate(rows):
            targets = tuple(settled[each].reference if each in settled else each for each in row.targets)
            rows[at] = replace(row, targets=targets)
    return rows


def put_rows(new: Graph, rows: Sequence[StoredEntity]) -> None:
    """Make these its only rows. An entity stays one, and an addition follows its page."""
    if not rows and not new.revision():
        return
    pages = pages_now(new, {(row.page, row.qid) for row in rows if row.page})
    with changing(new) as change:
        present = {row.entity.key: row for row in all_rows(new)}
        new_ids, changed = count(change.last_own_id - 1, -1), []
        for row in rows:
            before = present.get(row.entity.key)
            if row.page:
                page = pages[row.page, row.qid]
                row = replace(row, id=page.id, page=page.title, qid=page.qid)
            else:
                row = replace(row, id=before.id if before and not before.page else next(new_ids))
            if row == before:
                del present[row.entity.key]
            else:
                changed.append(row)
        rewrite(change, Rewrite(changed, list(present)))
