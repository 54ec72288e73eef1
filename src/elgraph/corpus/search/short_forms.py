"""Documents often shorten a name. The linker then sees an unknown entity, or a place in place of its team."""

from collections.abc import Iterator, Sequence

import numpy as np

from elgraph.corpus.search.name import Name
from elgraph.corpus.search.phrases import LONGEST_NAME_WORDS
from elgraph.corpus.search.terms import words_of
from elgraph.documents import Span
from elgraph.graph.corpus.lookups import Key, corpus_entities
from elgraph.graph.queries import Graph
from elgraph.linker.results.links import nil_id
from elgraph.wiki.names import ABSENT, initials, name_key, without_legal_form, without_qualifier

_SHORTEST_ACRONYM = 3
_PLACE_SHARE = 0.05
_LEAST_LINKS = 3  # fewer may be a small wiki's accident


def short_forms(graph: Graph, question: str, names: Sequence[Name], others: Sequence[Span]) -> list[Name]:
    """The entities that may stand for these names, or for the `others`, which found no entity."""
    language = graph.build.language
    full = [(name.span, name.spelling, name.entity.type) for name in names]
    full += [(span, question[slice(*span)], None) for span in others]
    parts = [(span, type_, part) for span, text, type_ in full for part in _parts(text, type_, language)]
    forms: dict[Key, tuple[Span, str]] = {nil_id(part, language): (span, part) for span, _, part in parts}
    forms |= _two_initials(graph, names)
    hosts = [(span, part) for span, type_, part in parts if type_ == "organisation"]
    places = _usual_meanings(graph, hosts, share_of_most=_PLACE_SHARE)
    found = corpus_entities(graph, (forms | places).keys() - {name.key for name in names})
    return [
        Name(span, key, entity, part)
        for key, (span, part) in (forms | places).items()
        if (entity := found.get(key)) and entity.mentions and (not entity.known or entity.type == "place")
    ]


def _two_initials(graph: Graph, names: Sequence[Name]) -> dict[Key, tuple[Span, str]]:
    """Many names share two initials, such as "US", so they count unless the wiki gives them to another."""
    every = {
        name.key: (name.span, letters)
        for name in names
        if name.entity.type != "person" and len(letters := initials(without_qualifier(name.entity.name))) == 2
    }
    usual = _usual_meanings(graph, list(every.values()), _LEAST_LINKS)
    taken = {letters for _, letters in usual.values()}
    return {
        nil_id(letters, graph.build.language): (span, letters)
        for key, (span, letters) in every.items()
        if key in usual or letters not in taken
    }


def _usual_meanings(
    graph: Graph, parts: Sequence[tuple[Span, str]], least_links: int = 0, share_of_most: float = 1
) -> dict[Key, tuple[Span, str]]:
    """The entities to which a part has at least this share of the links that it has to its commonest."""
    if not parts:
        return {}
    rows, places = graph.candidates([name_key(part, graph.build.language) for _, part in parts])
    kept = (rows["entity"] != ABSENT) & (rows["count"] >= least_links)
    rows, places = rows[kept], places[kept]
    most = np.zeros(len(parts), int)
    np.maximum.at(most, places, rows["count"])
    is_usual = rows["count"] >= share_of_most * most[places]
    usual = zip(rows["entity"][is_usual].tolist(), places[is_usual].tolist(), strict=True)
    return {entity: parts[place] for entity, place in usual}


def _parts(name: str, type_: str | None, language: str) -> Iterator[str]:
    """Itself if it has several words, and its last words. "D. Hicks" for a person; else first words too."""
    name = without_legal_form(name, language)
    words = words_of(name, language)[:LONGEST_NAME_WORDS]
    if len(words) > 1:
        yield name
    for at in range(1, len(words)):
        if words[at].is_telling:
            yield name[words[at].start :]
        if words[at - 1].is_telling and type_ != "person":
            yield name[: words[at - 1].end]
    if type_ == "person" and len(words) > 1:
        yield f"{name[words[0].start]}. {words[-1].text}"
    if type_ != "person" and len(acronym := initials(name)) >= _SHORTEST_ACRONYM:
        yield acronym
