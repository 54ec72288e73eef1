"""Finds the names in a text with the tagger, and adds everyday concepts on request."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch

from elgraph.arrays import Floats, Ints, ranges
from elgraph.documents import MAX_MENTION_CHARACTERS, Span
from elgraph.entity_types import TYPES
from elgraph.languages import rules_of
from elgraph.linker.mentions.layout import PlainText, contact_details
from elgraph.linker.mentions.lexicon import MAX_NAME_WORDS, known_phrases
from elgraph.linker.mentions.name_ranges import closes_with_full_stop, name_ranges
from elgraph.linker.mentions.tagger import REACH, SPACING
from elgraph.linker.mentions.word_features import word_features
from elgraph.turns import give_way, giving_way
from elgraph.wiki.names import name_key
from elgraph.wiki.words import CASELESS, COMMA, DOT, LOWER, Words, split_words

if TYPE_CHECKING:
    from elgraph.linker.models import Models

_WORDS_AT_ONCE = 4_000
_MARGIN = REACH + MAX_NAME_WORDS
_LONGEST_CONCEPT = 4


@dataclass(frozen=True, slots=True)
class TaggedText:
    text: str  # the user's
    plain: PlainText
    words: Words
    ids: Ints
    inside: Floats  # each word's probability of being in a name
    names: Ints  # [names, 2] ranges of words
    type_logits: Floats | None  # None if the wiki gave no types

    def types(self, word_ranges: Ints) -> Floats:
        """The probability of each type, for each range of words; or zeros."""
        sums = np.zeros((len(word_ranges), len(TYPES)), np.float32)
        if self.type_logits is None:
            return sums
        spans, positions = ranges(*word_ranges.T)
        np.add.at(sums, spans, self.type_logits[positions])
        means = sums / np.maximum(np.diff(word_ranges), 1, dtype=np.float32)
        odds = np.exp(means - means.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


class MentionDetector:
    def __init__(self, models: "Models", *, concepts: bool) -> None:
        self._models, self._concepts = models, concepts
        self._rules = rules_of(models.words.vocabulary.language)
        self._has_types = models.entities.types[:1].any()

    def tag(self, texts: Sequence[str]) -> list[TaggedText]:
        """All in one pass, since a short text costs little beside the pass. None affects another."""
        vocabulary, language = self._models.words.vocabulary, self._models.words.vocabulary.language
        plains = [
            PlainText.of(text, lambda word: name_key(word, language) in vocabulary.ids)
            for text in giving_way(texts, 1)
        ]
        if not (parts := [split_words(plain.text, language) for plain in giving_way(plains, 1)]):
            return []
        words = Words.joined(parts, SPACING)
        ids, sizes = vocabulary.word_ids(words), np.array([*map(len, parts)])
        firsts = np.cumsum(sizes + SPACING) - sizes - SPACING
        present = np.zeros(len(words), np.float32)
        present[ranges(firsts, firsts + sizes)[1]] = 1
        inside, continues, types = self._answers(words, ids, present)
        names = name_ranges(
            words, inside, continues, vocabulary.lower_share[ids], language, self._models.settings
        )
        bounds = np.searchsorted(names[:, 0], firsts[1:])
        return [
            TaggedText(
                text,
                plain,
                part,
                ids[rows],
                inside[rows],
                found - first,
                types[rows] if self._has_types else None,
            )
            for text, plain, part, first, found in zip(
                texts, plains, parts, firsts.tolist(), np.split(names, bounds), strict=True
            )
            for rows in [slice(first, first + len(part))]
        ]

    @torch.inference_mode()
    def _answers(self, words: Words, ids: Ints, present: Floats) -> tuple[Floats, Floats, Floats]:
        """Each word's probabilities of being in a name and of continuing one, and its logits of types."""
        models = self._models
        inside, continues = np.empty((2, len(words)), np.float32)
        types = np.empty((len(words), len(TYPES)), np.float32)
        for start in range(0, len(words), _WORDS_AT_ONCE):
            give_way()
            first, end = max(start - _MARGIN, 0), start + _WORDS_AT_ONCE
            read, kept = slice(first, end + _MARGIN), slice(start - first, end - first)
            features = word_features(
                words.part(read.start, read.stop), ids[read], models.words.vocabulary, models.lexicon
            )
            tags = models.tagger(features, models.words.vectors, torch.from_numpy(present[read, None]))
            inside[start:end] = tags.inside[kept].sigmoid()
            continues[start:end] = tags.continues[kept].sigmoid()
            types[start:end] = tags.types[kept]
        return inside * present, continues, types

    def detect(self, tagged: TaggedText) -> list[Span]:
        """Spans of the user's text, in order, none overlapping."""
        text, words, found = tagged.plain.text, tagged.words, tagged.names
        if not len(words):
            return []
        if self._concepts:
            found = longest_ranges(np.concatenate([*self._listed_phrases(words), found]), len(words))
        give_way()
        first, end = found.T
        starts, stops = words.starts[first], words.ends[end - 1]
        kept = stops - starts < MAX_MENTION_CHARACTERS
        for start, stop in contact_details(text):
            kept[np.searchsorted(stops, start, "right") : np.searchsorted(starts, stop)] = False
        give_way()
        stops += closes_with_full_stop(text, words, found, self._rules)
        give_way()
        return [
            (start, stop)
            for start, stop in tagged.plain.to_original(np.column_stack([starts, stops])[kept]).tolist()
        ]

    def _listed_phrases(self, words: Words) -> Iterable[Ints]:
        lexicon = self._models.lexicon
        for start in range(0, len(words), _WORDS_AT_ONCE):
            give_way()
            part = words.part(start, start + _WORDS_AT_ONCE + MAX_NAME_WORDS)
            first, end, rows = known_phrases(part, lexicon.hashes, _LONGEST_CONCEPT)
            breaks = np.cumsum((part.gaps >= COMMA) | (part.gaps == DOT))
            is_concept = lexicon.entries["linked_otherwise"][rows] >= self._models.settings.concept_threshold
            closing, length = part.shapes[end - 1], part.ends[end - 1] - part.starts[first]
            is_concept &= ((closing == LOWER) & (length > 2)) | ((closing == CASELESS) & (length > 1))
            yield start + np.column_stack([first, end])[is_concept & (breaks[first] == breaks[end - 1])]


def longest_ranges(spans: Ints, word_count: int) -> Ints:
    """The ranges that remain when longer ones, then earlier ones, take their words first. In order."""
    taken, kept = bytearray(word_count), []
    firsts, ends = spans.T
    for first, end in giving_way(spans[np.lexsort((firsts, firsts - ends))].tolist()):
        if taken.find(1, first, end) < 0:
            taken[first:end] = b"\1" * (end - first)
            kept.append((first, end))
    return np.array(sorted(kept), np.int64).reshape(-1, 2)
