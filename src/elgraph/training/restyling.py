"""Rewrites labelled wiki text as other people write: briefly, in any case, in lists and about strangers."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags, Ints
from elgraph.entity_types import PERSON, UNTYPED
from elgraph.languages import rules_of
from elgraph.training.word_labels import WordLabels
from elgraph.wiki.names import name_key
from elgraph.wiki.words import (
    CAPITAL,
    COMMA,
    JOIN,
    LINE,
    LOWER,
    MARK,
    NUMBER,
    PARAGRAPH,
    SPACE,
    STOP,
    UPPER,
    Words,
    mark_of,
)

# Shares of the pieces.
_ALL_LOWER, _STRAY_CAPITALS, _TITLE_CASE, _ALL_UPPER = 0.15, 0.15, 0.04, 0.03
# Shares of the names.
_RECOMBINED, _LOWER, _UPPER, _TAGGED, _RELISTED = 0.3, 0.03, 0.02, 0.025, 0.3
_BEFORE_NUMBER, _AFTER_NOT_NAME, _NICKNAMED = 0.02, 0.015, 0.1
# Shares of the places between words.
_CUT_AT_SENTENCE, _CUT_AT_NAME, _CUT_ANYWHERE = 0.5, 0.04, 0.015
_BROKEN_LINE, _NOT_NAMES, _TAGGED_PHRASES = 0.004, 0.003, 0.002
_LIST_GAPS = [(SPACE, " "), (SPACE, " "), (SPACE, " "), (SPACE, "&"), (JOIN, "-"), (MARK, "/")]
_LONGEST_TAG = 3


@dataclass(frozen=True)
class Restyled:
    words: Words
    labels: WordLabels
    opens: Flags  # where each piece begins
    is_tag: Flags  # a hashtag or a handle, made of several words


def restyled(
    words: Words, labels: WordLabels, language: str, boldness: float, rng: np.random.Generator
) -> Restyled:
    """`boldness`, up to 1, scales the changes that make a capital say less of where a name is and ends."""
    text = _Draft(words, labels, language, rng)
    text.rename_people()
    text.add_not_names()
    text.add_numbers()
    text.relist_names(boldness * _RELISTED)
    is_tag = text.make_tags()
    opens = text.cut()
    text.change_case(opens, boldness)
    return Restyled(text.words, text.labels, opens, is_tag)


class _Draft:
    """A copy of the words, which its methods change in place."""

    def __init__(self, words: Words, labels: WordLabels, language: str, rng: np.random.Generator) -> None:
        self.words, self.labels, self._language, self._rng = words, labels, language, rng
        self._keep(np.arange(len(words)))

    def rename_people(self) -> None:
        """Some people get the first or the last name of another, or their middle name in quotes."""
        words, names = self.words, self.labels.names
        is_person = (self.labels.types == PERSON) & (names >= 0) & (words.shapes == CAPITAL)
        is_person &= words.ends - words.starts > 2
        same_before, same_after = names == np.roll(names, 1), names == np.roll(names, -1)
        for is_part in (same_after & ~same_before, same_before & ~same_after):
            pool = np.flatnonzero(is_person & is_part)
            chosen = pool[self._rng.random(len(pool)) < _RECOMBINED / 2]
            words.key_index[chosen] = words.key_index[self._rng.choice(pool, len(chosen))]
        is_middle = is_person & same_before & same_after & np.roll(is_person, -1)
        nicknames = np.flatnonzero((is_middle & self._sometimes(_NICKNAMED))[:-1])
        words.gaps[nicknames], words.gaps[nicknames + 1] = STOP, STOP
        words.marks[nicknames], words.marks[nicknames + 1] = mark_of('"'), mark_of('"')

    def add_not_names(self) -> None:
        """A few everyday words give way to capitalised ones that name nothing, above all before names."""
        if not (listed := rules_of(self._language).not_names):
            return
        precedes_name = np.roll(self.labels.names >= 0, -1)
        places = self._some_plain_words(np.where(precedes_name, _AFTER_NOT_NAME, _NOT_NAMES))
        weights = 1 / np.array([*map(len, listed)])  # Shorter words are commoner.
        chosen = self._rng.choice(listed, len(places), p=weights / weights.sum())
        self._write(places, [name_key(word, self._language) for word in chosen], CAPITAL)

    def add_numbers(self) -> None:
        """As in scores and prices. After a wiki's names, a number is mostly part of the name."""
        places = self._some_plain_words(_BEFORE_NUMBER * np.roll(self.labels.names >= 0, 1))
        self._write(places, [str(int(10 ** self._rng.uniform(0, 3))) for _ in places], NUMBER)

    def relist_names(self, share: float) -> None:
        """Names in a list lose their comma or conjunction, or get a sign in its place."""
        words, names = self.words, self.labels.names
        conjunction = name_key(rules_of(self._language).conjunction, self._language)
        # Two people's names side by side would pass for one person's.
        is_named = (names >= 0) & ~np.isin(self.labels.types, (PERSON, UNTYPED))
        is_dropped = words.among([conjunction]) & (names < 0) & np.roll(is_named, 1) & np.roll(is_named, -1)
        is_dropped &= self._sometimes(share)
        follows_comma = (words.gaps == COMMA) & is_named & np.roll(is_named, 1) & (names != np.roll(names, 1))
        places = np.flatnonzero(np.roll(is_dropped, 1) | (follows_comma & self._sometimes(share)))
        gaps = np.array([(gap, mark_of(sign)) for gap, sign in _LIST_GAPS], np.uint8)
        words.gaps[places], words.marks[places] = self._rng.choice(gaps, len(places)).T
        self._keep(np.flatnonzero(~is_dropped))

    def make_tags(self) -> Flags:
        """Some names, and some other phrases, become one word after "#" or "@"."""
        words, names = self.words, self.labels.names
        firsts = np.flatnonzero((names >= 0) & (names != np.roll(names, 1)) & self._sometimes(_TAGGED))
        is_tag, is_kept, places, keys = np.zeros(len(words), bool), np.ones(len(words), bool), [], []
        for first in [*firsts.tolist(), *self._some_plain_words(_TAGGED_PHRASES).tolist()]:
            reach = _LONGEST_TAG + 1 if names[first] >= 0 else self._rng.integers(_LONGEST_TAG) + 1
            end = first + int(np.cumprod(names[first : first + reach] == names[first]).sum())
            if end - first <= _LONGEST_TAG and is_kept[first:end].all() and not is_tag[first:end].any():
                places.append(first)
                keys.append("".join(words.keys[index] for index in words.key_index[first:end]))
                is_tag[first], is_kept[first + 1 : end] = True, False
        self._write(np.array(places, int), keys, self._rng.choice([CAPITAL, LOWER], len(places)))
        words.gaps[is_tag] = MARK
        words.marks[is_tag] = self._rng.choice([mark_of("#"), mark_of("@")], len(places))
        self._keep(np.flatnonzero(is_kept))
        return is_tag[is_kept]

    def cut(self) -> Flags:
        """Into pieces and lines. Returns where the pieces open."""
        words, labels = self.words, self.labels
        names, gaps, marks = labels.names, words.gaps, words.marks
        is_named, follows_sentence = names >= 0, words.follows_sentence
        is_inner = is_named & (names == np.roll(names, 1))
        is_inner |= labels.is_doubtful & np.roll(labels.is_doubtful, 1)
        chances = np.select(
            [gaps == PARAGRAPH, follows_sentence, is_named],
            [0.8, _CUT_AT_SENTENCE, _CUT_AT_NAME],
            _CUT_ANYWHERE,
        )
        opens = self._sometimes(chances) & ~is_inner & (gaps != JOIN)
        opens[0] = True
        # A line ends between two names far more often than inside one.
        gaps[(gaps == SPACE) & self._sometimes(_BROKEN_LINE)] = LINE
        is_broken = (follows_sentence | (gaps == COMMA)) & ~is_inner & (words.shapes != LOWER)
        is_broken &= self._sometimes(0.05)
        gaps[is_broken], marks[is_broken] = LINE, mark_of(" ")
        gaps[opens] = PARAGRAPH
        return opens

    def change_case(self, opens: Flags, boldness: float) -> None:
        words, labels, rng, sometimes = self.words, self.labels, self._rng, self._sometimes
        style = rng.random(opens.sum())[np.cumsum(opens) - 1]
        bounds = np.cumsum([0, _ALL_LOWER, boldness * _STRAY_CAPITALS, boldness * _TITLE_CASE, _ALL_UPPER])
        lower, stray, title, upper = ((low <= style) & (style < high) for low, high in pairwise(bounds))
        shapes, lengths, stray = words.shapes, words.ends - words.starts, stray & (labels.names < 0)
        is_cased, is_long = words.capitalised | (shapes == LOWER), lengths > 3
        raised = opens | (stray & sometimes(0.08)) | (title & (is_long | sometimes(0.3)))
        shapes[(shapes == LOWER) & raised & (words.gaps != JOIN)] = CAPITAL
        shouted = upper | labels.some_names(_UPPER, rng) | (stray & is_long & sometimes(0.02))
        shapes[is_cased & shouted & (lengths > 1)] = UPPER
        shapes[is_cased & (lower | labels.some_names(_LOWER, rng))] = LOWER

    def _sometimes(self, share: float | NDArray[np.floating]) -> Flags:
        return self._rng.random(len(self.words)) < share

    def _some_plain_words(self, share: float | NDArray[np.floating]) -> Ints:
        is_plain = (self.words.shapes == LOWER) & (self.labels.names < 0) & ~self.labels.is_doubtful
        return np.flatnonzero(is_plain & (self.words.gaps != JOIN) & self._sometimes(share))

    def _write(self, places: Ints, keys: list[str], shapes: int | Ints) -> None:
        words, labels = self.words, self.labels
        words.key_index[places] = len(words.keys) + np.arange(len(keys))
        words.ends[places] = words.starts[places] + np.array([*map(len, keys)], int)
        words.shapes[places] = shapes
        words.keys.extend(keys)
        labels.types[places[labels.names[places] < 0]] = UNTYPED

    def _keep(self, rows: Ints) -> None:
        arrays = ("key_index", "starts", "ends", "shapes", "gaps", "marks")
        self.words = replace(
            self.words, keys=[*self.words.keys], **{name: getattr(self.words, name)[rows] for name in arrays}
        )
        self.labels = WordLabels(*(values[rows] for values in vars(self.labels).values()))
