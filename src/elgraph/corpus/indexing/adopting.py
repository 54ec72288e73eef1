"""Making an unknown entity one of the user's own."""

import secrets
import shlex
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from elgraph.errors import InputError
from elgraph.graph.corpus import unknown
from elgraph.graph.corpus.size import edit_corpus
from elgraph.graph.own.meanings import find_pages, meanings, shared_title
from elgraph.graph.own.rows import StoredEntity, rows_by_key
from elgraph.graph.own_entities import OwnEntity, add_entities
from elgraph.graph.queries import Graph
from elgraph.references import NO_PAGE


class Adoption(NamedTuple):
    entity: OwnEntity
    mentions: int
    page: str | None  # the title of the page that it adds to


def adopt(graph: Graph, name: str, **fields: object) -> Adoption:
    """`name` is its name or `entity_id`. If it is cut short, the next call does the rest."""
    if not (found := unknown.find(graph.connection.read, name)):
        from elgraph.linker.results.links import nil_id  # which brings in torch

        found = unknown.find(graph.connection.read, nil_id(name, graph.build.language))
    if not found:
        raise InputError(
            f"No indexed document mentions an unknown entity {name!r:.100}. "
            "`elgraph report` lists those that recur."
        )
    key, (fullest, type_), mentions = found
    given = {name: value for name, value in fields.items() if value not in (None, "", ())}
    entity = OwnEntity(**{"title": fullest} | given)  # type: ignore[arg-type]
    if old := _same_row(graph, entity):
        # It is another name of an entity that the user has, which loses nothing.
        lists = {name: (*getattr(old.entity, name), *getattr(entity, name)) for name in ("aliases", "links")}
        entity = replace(old.entity, **given | lists)  # type: ignore[arg-type]
    elif entity.same_as in (None, NO_PAGE):
        if entity.title != fullest and not entity.id and not entity.same_as:
            _refuse_page_title(graph, entity.title)
        entity = replace(entity, type=entity.type or type_, same_as=None if entity.id else NO_PAGE)
    aliases = dict.fromkeys([*entity.aliases, *[fullest] * (fullest != entity.title)])
    entity = replace(entity, aliases=tuple(aliases))
    add_entities(graph, [entity])
    row = rows_by_key(graph, [entity.key])[entity.key]
    if row.id is None:
        raise InputError(
            f"The page of {entity.label!r} is not in the knowledge base, so no mention can lead to it."
        )
    move = partial(unknown.move_to_entities, entities={key: row.id}, change=secrets.token_hex(6))
    while edit_corpus(graph, move):
        pass
    return Adoption(entity, mentions, row.page)


def _refuse_page_title(graph: Graph, title: str) -> None:
    """The linker took the name for no page, but nothing says so of a title that the user chose."""
    if page := find_pages(graph.connection.read, [title], graph.title_case).get(title):
        raise InputError(
            f"Wikipedia has the page {page.title!r}. Say which is meant: "
            f"`--same-as {shlex.quote(page.title)}` for that page, or `--same-as {NO_PAGE}` for a namesake "
            "of yours. Nothing was added."
        )


def _same_row(graph: Graph, entity: OwnEntity) -> StoredEntity | None:
    """The user's row with this id or, if none is given, with this title."""
    key = entity.key
    if not entity.id and not entity.same_as:
        options = meanings(graph.connection.read, [entity.title], graph.title_case, pages=False)[entity.title]
        if len(options) > 1:
            raise shared_title(entity.title, options)
        key = options[0].reference if options else key
    return rows_by_key(graph, [key]).get(key)
