"""Which entity a name in a question means."""

import math
import re
from collections.abc import Iterator, Sequence

from elgraph.corpus.search.name import Name, is_inside, overlap
from elgraph.corpus.search.phrases import LONGEST_NAME_WORDS
from elgraph.corpus.search.terms import Word, capitalised_runs
from elgraph.documents import Link, Span
from elgraph.graph.corpus.lookups import Key, corpus_entities
from elgraph.graph.own.meanings import meanings
from elgraph.graph.queries import Graph
from elgraph.linker.results.links import nil_id
from elgraph.references import PAGE
from elgraph.wiki.names import name_key

_SURE = 0.7  # a link this probable stands, whatever the corpus mentions
# The least score of an entity for a question that is just its title.
TITLE_SCORE = 0.5
# The weight of a meaning that the corpus never mentions. The logarithm of its mentions is added.
ABSENT_WEIGHT = 0.3
LEAST_SCORE = 0.15  # of any other
_LEAST_LISTED_SCORE = 0.02
_LISTED_OTHERS = 3
_QUALIFIER = re.compile(r" ?[(（]([^()（）]{1,60})[)）]")


def is_the_users(link: Link) -> bool:
    """A correction, an entity of theirs, or a page to which they gave an id."""
    if link.corrected or link.reference is None:
        return link.corrected
    return not link.reference.startswith(PAGE) or link.entity_id not in (link.qid, link.title)


class Chooser:
    """A question has few words to link by, so where the linker is unsure, the corpus decides."""

    def __init__(self, graph: Graph, question: str, words: Sequence[Word], links: Sequence[Link]) -> None:
        self._question, self._language = question, graph.build.language
        self._links = {(link.start, link.end): link for link in links}
        self._words, self._telling = words, [word for word in words if word.is_telling]
        self._runs = capitalised_runs(question, words)
        self._titles = dict([*self._written_titles(), *self._implied_titles()])
        references = {each.reference for link in links for each in link.candidates}
        references.update(link.reference for link in links)
        found = meanings(graph.connection.read, [*filter(None, references), *self._titles], graph.title_case)
        self._keys: dict[str | None, Key] = {
            text: each.id for text, options in found.items() for each in options[-1:] if each.id is not None
        }
        unknown = (nil_id(link.text, self._language) for link in links)
        self._entities = corpus_entities(graph, [*self._keys.values(), *unknown])

    def qualified(self) -> Iterator[Name]:
        """As "Mercury (planet)", "Mercury the planet" and "the planet Mercury" are."""
        for title, (span, name) in self._titles.items():
            if (key := self._keys.get(title)) is None or (entity := self._entities.get(key)) is None:
                continue
            link = self._links.get(name)
            # "Did Madonna release an album?" is about no "Madonna (album)" that nobody has heard of.
            is_likely = entity.mentions or (link and key in self._scores(link))
            if _QUALIFIER.search(self._question, *span) or (is_likely and not (link and is_the_users(link))):
                yield Name(span, key, entity, self._question[slice(*name)])

    def choose(self, link: Link, is_detected: bool) -> Name | None:
        """None if the name is better sought as words."""
        span, scores = (link.start, link.end), self._scores(link)
        if is_bare := all(overlap(word.span, span) for word in self._telling):
            scores |= {
                key: max(scores[key], TITLE_SCORE) for key in scores if self._has_title(key, link.text)
            }
        mentions = {key: self._entities[key].mentions if key in self._entities else 0 for key in scores}
        ranked = sorted(scores, key=lambda key: -scores[key] * (ABSENT_WEIGHT + math.log1p(mentions[key])))
        is_sure = is_the_users(link) or (is_detected and not is_bare and link.confidence >= _SURE)
        key = self._keys.get(link.reference, nil_id(link.text, self._language)) if is_sure else ranked[0]
        if key not in self._entities or not (is_sure or mentions[key]):
            return None
        # The "United" of "Hereford United" is no country.
        least = _SURE if any(is_inside(span, run) for run in self._runs) else LEAST_SCORE
        if scores.get(key, 1) < least and not is_the_users(link):
            return None
        likely = (each for each in ranked if each != key and scores[each] >= _LEAST_LISTED_SCORE)
        others = tuple(self._entities[each] for each in likely if mentions[each])
        return Name(span, key, self._entities[key], link.text, others[:_LISTED_OTHERS])

    def _scores(self, link: Link) -> dict[Key, float]:
        """Of its candidates, and of the unknown entity with its name."""
        scores = {
            self._keys[each.reference]: each.score for each in link.candidates if each.reference in self._keys
        }
        return {**scores, nil_id(link.text, self._language): 1 - sum(scores.values())}

    def _has_title(self, key: Key, text: str) -> bool:
        title = self._entities[key].title if key in self._entities else None
        return title is not None and name_key(title, self._language) == name_key(text, self._language)

    def _written_titles(self) -> Iterator[tuple[str, tuple[Span, Span]]]:
        """Each title that may end in a bracket, the longest first, with its span and that of its name."""
        for match in _QUALIFIER.finditer(self._question):
            for word in [each for each in self._words if each.end <= match.start()][-LONGEST_NAME_WORDS:]:
                title = f"{self._question[word.start : match.start()]} ({match[1]})"
                yield title, ((word.start, match.end()), (word.start, match.start()))

    def _implied_titles(self) -> Iterator[tuple[str, tuple[Span, Span]]]:
        """Each name with the telling word after or before it as its qualifier."""
        for start, end in dict.fromkeys([*self._links, *(word.span for word in self._telling)]):
            after = [word for word in self._telling if word.start >= end][:1]
            before = [word for word in self._telling if word.end <= start][-1:]
            for word in after + before if not _QUALIFIER.match(self._question, end) else ():
                span = (min(start, word.start), max(end, word.end))
                yield f"{self._question[start:end]} ({word.text.lower()})", (span, (start, end))
