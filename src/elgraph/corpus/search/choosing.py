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
_LEAST_SCORE = 0.3  # of a meaning that the linker did not choose
_TITLE_SCORE = 0.5  # the least score of an entity for a question that is just its title
_ABSENT_WEIGHT = 0.3  # of a meaning that the corpus never mentions; the logarithm of its mentions is added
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
        name, linked = name_key(link.text, self._language), self._linked(link)
        if is_bare := all(overlap(word.span, span) for word in self._telling):
            scores |= {key: max(scores[key], _TITLE_SCORE) for key in scores if self._title_key(key) == name}
        ranked = sorted(
            scores, key=lambda key: -scores[key] * (_ABSENT_WEIGHT + math.log1p(self._mentions(key)))
        )
        # The "United" of "Hereford United" is no country.
        is_part = any(is_inside(span, run) for run in self._runs)
        likely = [
            key
            for key in ranked
            if scores[key] >= (_SURE if is_part else 0 if key == linked else _LEAST_SCORE)
            and not self._is_far_fetched(link, key)
        ]
        is_sure = is_detected and link.confidence >= _SURE
        stands = not is_bare and linked in likely and (is_sure or (link.title and self._mentions(linked)))
        if is_the_users(link) or stands:
            key = linked
        elif likely and self._mentions(likely[0]):
            key = likely[0]
        elif is_bare and link.title and linked in likely and linked in self._entities:
            return Name(span, linked, self._entities[linked], link.text, is_absent=True)
        else:
            return None
        listed = (each for each in ranked if each != key and scores[each] >= _LEAST_LISTED_SCORE)
        others = tuple(self._entities[each] for each in listed if self._mentions(each))
        entity = self._entities.get(key)
        return entity and Name(span, key, entity, link.text, others[:_LISTED_OTHERS])

    def _linked(self, link: Link) -> Key:
        return self._keys.get(link.reference, nil_id(link.text, self._language))

    def _scores(self, link: Link) -> dict[Key, float]:
        """Of its candidates, and of the unknown entity with its name."""
        scores = {
            self._keys[each.reference]: each.score for each in link.candidates if each.reference in self._keys
        }
        return {**scores, nil_id(link.text, self._language): max(0, 1 - sum(scores.values()))}

    def _is_far_fetched(self, link: Link, key: Key) -> bool:
        """Against the linker's NIL, "Clinton" may be Bill Clinton, but "Antara" is not Ankara."""
        is_in_title = name_key(link.text, self._language) in self._title_key(key)
        return link.title is None and isinstance(key, int) and not is_in_title

    def _mentions(self, key: Key) -> int:
        return self._entities[key].mentions if key in self._entities else 0

    def _title_key(self, key: Key) -> str:
        return name_key((key in self._entities and self._entities[key].title) or "", self._language)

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
