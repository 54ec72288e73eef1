"""Reads a question as the entities that it names and its other words."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from elgraph.corpus.search.choosing import Chooser, is_the_users
from elgraph.corpus.search.name import Name, is_inside, overlap
from elgraph.corpus.search.phrases import LONGEST_NAME_WORDS, possible_names
from elgraph.corpus.search.short_forms import short_forms
from elgraph.corpus.search.terms import Word, capitalised_runs, words_of
from elgraph.documents import Link, Span
from elgraph.graph.corpus.lookups import Key, corpus_entities
from elgraph.graph.own.meanings import sole_meanings
from elgraph.graph.queries import Graph
from elgraph.references import ID, is_reference
from elgraph.wiki.names import MAX_NAME_CHARACTERS, without_legal_form, without_qualifier

if TYPE_CHECKING:
    from elgraph.linker.linker import Linker

_CANDIDATES = 8
# Lucene takes 1,024 clauses. A long question's point is mostly at its end.
_MOST_ENTITIES, _MOST_WORDS = 12, 100
_ASIDE_WEIGHT = 0.25
_LONGEST_ID = 1_000
# "Q3" is more often a quarter than Wikidata's "life".
_WIKI_ID = re.compile(r"Q\d{2,}|https?://\S+")
_ID_AMONG_WORDS = re.compile(r"(?<!\S)(?:(?:id|nil):\S*\w|(?=\S*\d)(?=\S*[^\W\d])\w\S*\w)")


class Reading(NamedTuple):
    names: list[Name]
    lesser_names: list[Name]  # short forms of those, and names in an aside
    words: dict[str, float]  # with their weights
    absent: Name | None = None  # what the whole question names, if the corpus never does


def read_question(linker: "Linker", question: str) -> Reading:
    """The surest ways to name an entity take their words first, and then the longest names."""
    graph = linker.graph
    words = words_of(question, graph.build.language)
    names: list[Name] = []
    has_catalogue = graph.revision() > 0
    found = [*_by_id(graph, question, has_catalogue), *_linked(linker, question, words, has_catalogue)]
    for name in found:
        if not name.is_absent and not any(overlap(name.span, other.span) for other in names):
            names.append(name)
    # In "Rabobank (cycling team)", which found no title, the end only tells which Rabobank is meant.
    aside = len(without_qualifier(question)) or len(question)
    runs = capitalised_runs(question, words)
    unresolved = [run for run in runs if not any(is_inside(run, n.span) or run == n.span for n in names)]
    texts = _other_words(question, words, names, unresolved, graph.build.language)
    main = list({name.key: name for name in sorted(names) if name.span[0] < aside}.values())[-_MOST_ENTITIES:]
    absent = next((name for name in found if name.is_absent and not names), None)
    lesser = short_forms(graph, question, [absent] if absent else main, unresolved)
    lesser += [name for name in names if name.span[0] >= aside]
    weights = {texts[span]: _ASIDE_WEIGHT if span[0] >= aside else 1.0 for span in sorted(texts)}
    return Reading(main, lesser[-_MOST_ENTITIES:], dict(list(weights.items())[-_MOST_WORDS:]), absent)


def _other_words(
    question: str, words: list[Word], names: list[Name], unresolved: list[Span], language: str
) -> dict[Span, str]:
    rest = [word for word in words if not any(overlap(word.span, name.span) for name in names)]
    telling = [word for word in rest if word.is_telling]
    texts = {word.span: word.text for word in (telling if telling or names else rest)}
    for start, end in unresolved:
        # A name that found no entity is sought as a phrase too, and without its "Inc" or "F.C.".
        cut = start + len(without_legal_form(question[start:end], language))
        texts = {span: text for span, text in texts.items() if not cut <= span[0] < end}
        if not any(overlap((start, cut), name.span) for name in names):
            texts[start, cut] = question[start:cut]
    return texts


def _by_id(graph: Graph, question: str, has_catalogue: bool) -> Iterator[Name]:
    """The whole question as an id, a reference or an address, and any id with digits and letters in it."""
    spans = [(0, len(question)), *(match.span() for match in _ID_AMONG_WORDS.finditer(question))]
    texts = {(start, end): question[start:end] for start, end in spans if end - start <= _LONGEST_ID}
    references = {
        span: text if is_reference(text) or _WIKI_ID.fullmatch(text) else ID + text
        for span, text in texts.items()
    }
    asked = [each for each in references.values() if has_catalogue or not each.startswith(ID)]
    found = sole_meanings(graph.connection.read, asked, graph.title_case)
    keys: dict[Span, Key] = {
        span: meaning.id if (meaning := found.get(reference)) and meaning.id is not None else texts[span]
        for span, reference in references.items()
    }
    entities = corpus_entities(graph, (key for key in keys.values() if isinstance(key, int) or ":" in key))
    for span, key in keys.items():
        if entity := entities.get(key):
            yield Name(span, key, entity, without_qualifier(entity.name))


def _linked(linker: "Linker", question: str, words: list[Word], has_catalogue: bool) -> list[Name]:
    if not words:
        return []
    links = list(linker.link(question, top=_CANDIDATES).links)
    detected = {(link.start, link.end) for link in links}
    spans = detected | _outermost(possible_names(linker.graph, question, words), detected, words)
    if spans != detected:
        links += linker.link(question, sorted(spans - detected), top=_CANDIDATES).links
    # Only the catalogue knows whether "best buy" or "the bistro" is one of the user's names.
    whole = (words[0].start, words[-1].end)
    is_short = len(words) <= LONGEST_NAME_WORDS and whole[1] - whole[0] <= MAX_NAME_CHARACTERS
    if has_catalogue and is_short and whole not in spans:
        links += filter(is_the_users, linker.link(question, [whole], top=_CANDIDATES).links)

    def order(link: Link) -> tuple[bool, int, bool]:
        return not is_the_users(link), link.start - link.end, (link.start, link.end) not in detected

    chooser = Chooser(linker.graph, question, words, links)
    chosen = (chooser.choose(link, (link.start, link.end) in detected) for link in sorted(links, key=order))
    return [*chooser.qualified(), *filter(None, chosen)]


def _outermost(possible: list[Span], detected: set[Span], words: list[Word]) -> set[Span]:
    """A detected name is split only if all its words are names, as in "England Pakistan"."""
    spans = {span for span in possible if not any(is_inside(span, other) for other in possible)}
    for name in detected:
        parts = {span for span in spans if is_inside(span, name)}
        inner = (word.span for word in words if overlap(word.span, name))
        if not all(any(overlap(word, part) for part in parts) for word in inner):
            spans -= parts
    return spans
