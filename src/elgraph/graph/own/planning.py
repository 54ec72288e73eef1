"""What each row of an `add` is, and what its links mean. Nothing is written here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal

from elgraph.errors import InputError
from elgraph.formats.labels import WIKIDATA_PREFIX
from elgraph.formats.own_entity import OwnEntity, within_limits
from elgraph.graph.own.meanings import Meaning, find_pages, meanings, nearest_titles, shared_title
from elgraph.graph.own.rows import StoredEntity, rows_by_key, rows_describing, rows_without_id
from elgraph.graph.own.writing import Rewrite
from elgraph.graph.queries import Found, Graph
from elgraph.references import NO_PAGE, OWN, PAGE, bare
from elgraph.wiki.names import name_key

IfPageExists = Literal["extend", "separate"]
_LISTED = 3


@dataclass(frozen=True)
class AddSummary:
    """Each row is in one of the first four, by its id or else its title."""

    added: list[str] = field(default_factory=list)  # new entities
    updated: list[str] = field(default_factory=list)
    extended: dict[str, str] = field(default_factory=dict)  # new additions, each with the title of its page
    unchanged: list[str] = field(default_factory=list)
    # Titles of earlier rows without an id, which stay beside a new row that has one.
    namesakes: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)  # what a backup's links or `same_as` name, and is not there


def distinct_rows(entities: Iterable[OwnEntity], language: str) -> dict[str, OwnEntity]:
    by_key: dict[str, OwnEntity] = {}
    for entity in within_limits(entities):
        if by_key.setdefault(entity.key, entity) != entity:
            cure = "Join them into one" + ("" if entity.id else ", or give each an id")
            raise InputError(f"{entity.label!r} is given twice, with different details. {cure}.")
        if not any(name_key(name, language) for name in (entity.title, *entity.aliases)):
            raise InputError(f"{entity.title!r} needs a title or an alias with a letter or digit in it.")
    return by_key


def plan(
    graph: Graph, given: Mapping[str, OwnEntity], if_page_exists: IfPageExists | None, last_own_id: int
) -> tuple[Rewrite, AddSummary]:
    old, summary = rows_by_key(graph, given), AddSummary()
    _refuse_former_keys(graph, [key for key in given if key.startswith(OWN) and key not in old])
    old |= _gaining_an_id(graph, given, old, summary.namesakes)
    rows = list(_identified(graph, given, old, if_page_exists, count(last_own_id - 1, -1)))
    _refuse_two_ids_for_a_page(graph, rows, given)
    # What 0.1.0 wrote as a backup has no mark, and comes with "extend".
    rows = list(_with_targets(graph, rows, old, summary.gone, any_may_be_gone=if_page_exists == "extend"))
    changed = []
    for row in rows:
        label, before = row.entity.label, old.get(row.entity.key)
        if before and before.means_the_same(row):
            summary.unchanged.append(label)
            continue
        changed.append(row)
        if before:
            summary.updated.append(label)
        elif row.page:
            summary.extended[label] = row.page
        else:
            summary.added.append(label)
        if row.page and row.id is None:
            summary.gone.append(row.page)
    return Rewrite(
        changed, [old[key].entity.key for row in changed if (key := row.entity.key) in old]
    ), summary


def _refuse_former_keys(graph: Graph, new_keys: list[str]) -> None:
    """Links and corrections may still hold the key that a row had before its id."""
    for key, options in meanings(graph.connection.read, new_keys, pages=False).items():
        if options:
            raise InputError(
                f"{bare(key)!r} has been given the id {bare(options[0].reference)!r}. Give this row that id, "
                "or another if it is a namesake. Nothing was added."
            )


def _gaining_an_id(
    graph: Graph, given: Mapping[str, OwnEntity], old: Mapping[str, StoredEntity], namesakes: list[str]
) -> dict[str, StoredEntity]:
    """By the key of a new row with an id, the stored row without one that it repeats, and so replaces."""
    new = defaultdict(list)
    for key, entity in given.items():
        if entity.id and key not in old and OWN + entity.title not in given:
            new[entity.title].append(entity)
    gaining = {}
    for row in rows_without_id(graph, new):
        if len(repeating := [each for each in new[row.entity.title] if each.says_all_of(row.entity)]) == 1:
            gaining[repeating[0].key] = replace(row, former_key=row.entity.key)
        else:
            namesakes.append(row.entity.title)
    return gaining


def _identified(
    graph: Graph,
    given: Mapping[str, OwnEntity],
    old: Mapping[str, StoredEntity],
    if_page_exists: IfPageExists | None,
    new_ids: Iterator[int],
) -> Iterator[StoredEntity]:
    """Each row as an entity of the user's own, or as an addition to a page."""
    asked = {each.same_as or each.title for each in given.values() if each.same_as or not each.id}
    asked |= {WIKIDATA_PREFIX + each.page_qid for each in given.values() if each.page_qid}
    pages = find_pages(graph.connection.read, asked - {NO_PAGE}, graph.title_case)
    ambiguous = []
    for key, entity in given.items():
        before, page = old.get(key), None
        if entity.same_as and entity.same_as != NO_PAGE:
            if before and before.page and entity.same_as in (before.entity.same_as, before.page):
                page = _page_of(before)
            else:
                # Since a backup was made, the page may have moved, and its title gone to another subject.
                found = pages.get(WIKIDATA_PREFIX + (entity.page_qid or "")) or pages.get(entity.same_as)
                page = _page_of(found) or _gone_page(graph, entity, entity.same_as)
        elif not entity.same_as and not entity.id and (before or if_page_exists != "separate"):
            page = _page_of(before or pages.get(entity.title))
            was_settled = before and (before.entity.same_as or before.entity.has_details)
            is_settled = if_page_exists == "extend" or was_settled
            if page and entity.has_details and not is_settled:
                ambiguous.append(entity.title)
        former = before.former_key if before else None
        if page:
            yield StoredEntity(page.id, entity, page.title, page.qid, (), former)
        else:
            yield StoredEntity(
                before.id if before and not before.page else next(new_ids), entity, None, None, (), former
            )
    if ambiguous:
        more = f" and {len(ambiguous) - _LISTED:,} more" if len(ambiguous) > _LISTED else ""
        raise InputError(
            f"Wikipedia has the title {', '.join(map(repr, ambiguous[:_LISTED]))}{more}, and your row brings "
            "a description, url or type. Say which is meant: `--if-page-exists separate` for a namesake of "
            "yours, or `--if-page-exists extend` for that page. Or give the row an id or a same_as. A row "
            "that already adds to the page stays so until you remove it. Nothing was added."
        )


def _page_of(known: StoredEntity | Found | None) -> Meaning | None:
    if isinstance(known, Found):
        return Meaning.of_page(known)
    return Meaning(PAGE + known.page, known.id, known.page, known.qid) if known and known.page else None


def _gone_page(graph: Graph, entity: OwnEntity, name: str) -> Meaning:
    if not entity.from_backup:
        raise InputError(
            f"The same_as of {entity.label!r} is {name!r:.300}, which is no title or Wikidata id of the "
            f"wiki.{nearest_titles(graph, name)} Nothing was added."
        )
    return Meaning(PAGE + bare(name), None, bare(name), entity.page_qid)


def _refuse_two_ids_for_a_page(
    graph: Graph, rows: list[StoredEntity], given: Mapping[str, OwnEntity]
) -> None:
    """A link has one `entity_id`. A new dump may have merged two pages, and its backup must restore."""
    tied = [row for row in rows if row.page and row.entity.id and not row.entity.from_backup]
    stored = rows_describing(graph, {row.id for row in tied if row.id is not None})
    holders = {
        row.id: row.entity.id
        for described in stored.values()
        for row in described
        if row.entity.id and row.entity.key not in given
    }
    for row in tied:
        if row.id is not None and (other := holders.setdefault(row.id, row.entity.id or "")) != row.entity.id:
            raise InputError(
                f"Both {other!r} and {row.entity.id!r} are the same as {row.page!r}, and a page can have "
                "only one id. Nothing was added."
            )


def _with_targets(
    graph: Graph,
    rows: list[StoredEntity],
    old: Mapping[str, StoredEntity],
    gone: list[str],
    *,
    any_may_be_gone: bool,
) -> Iterator[StoredEntity]:
    links = {link for row in rows for link in row.entity.links}
    coming = {row.entity.key: Meaning(row.entity.key, row.id, row.entity.title) for row in rows if links}
    coming |= {
        key: coming[row.entity.key] for row in rows if links and (key := row.former_key) and key not in coming
    }
    found = meanings(graph.connection.read, links, graph.title_case, coming)
    unknown = []

    def target(entity: OwnEntity, link: str) -> str:
        options = found[link]
        if entity.from_backup and len(options) > 1:
            # The title had one meaning when the backup was made: one of its rows, or else the page.
            own = [option for option in options if option.reference in coming]
            options = own or [option for option in options if option.reference.startswith(PAGE)] or options
        if len(options) > 1:
            raise InputError(f"In the links of {entity.label!r}: {shared_title(link, options)}")
        if options:
            return options[0].reference
        if entity.from_backup or any_may_be_gone:
            gone.append(bare(link))
        else:
            unknown.append((entity.label, link))
        return link

    for row in rows:
        if row.entity.links:
            # A link keeps its meaning, also when its target has gone or has got a namesake.
            before = old.get(row.entity.key)
            kept = dict(zip(before.entity.links, before.targets, strict=True)) if before else {}
            kept |= {reference: reference for reference in kept.values()}
            targets = (kept.get(link) or target(row.entity, link) for link in row.entity.links)
            row = replace(row, targets=tuple(targets))
        yield row
    if unknown:
        label, link = unknown[0]
        others = f" {len(unknown) - 1:,} more links are unknown too." if len(unknown) > 1 else ""
        raise InputError(
            f"{label!r} links to {link!r}, which is not a title or an id in the knowledge base."
            f"{nearest_titles(graph, link)}{others} Nothing was added."
        )
