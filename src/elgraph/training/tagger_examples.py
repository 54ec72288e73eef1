"""Labelled pieces of wiki pages, rewritten like other text: brief, in any case, and about strangers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags, ranges
from elgraph.embeddings.pages import JoinedPages, Page
from elgraph.embeddings.vocabulary import TOTAL, UNKNOWN
from elgraph.entity_types import EVENT, OTHER, PERSON, WORK
from elgraph.languages import rules_of
from elgraph.linker.mentions.tagger import DILATIONS
from elgraph.linker.mentions.word_features import WordFeatures, word_features
from elgraph.linker.models import Models
from elgraph.training.word_labels import WordLabels, label_words
from elgraph.wiki.names import name_key
from elgraph.wiki.words import (
    CAPITAL,
    COMMA,
    DOT,
    JOIN,
    LINE,
    LOWER,
    PARAGRAPH,
    SPACE,
    UPPER,
    Words,
    mark_of,
)

# Shares of the pieces.
_ALL_LOWER, _STRAY_CAPITALS, _TITLE_CASE, _ALL_UPPER, _WITHOUT_NAMES = 0.15, 0.15, 0.04, 0.03, 0.3
# Shares of the names.
_HIDDEN, _UNKNOWN_WORDS, _RECOMBINED, _LOWER, _UPPER = 0.25, 0.08, 0.3, 0.03, 0.02
_UNKNOWN_COUNT = 4
_NEED_CAPITALS = [WORK, EVENT, OTHER]
_CUT_AT_SENTENCE, _CUT_AT_NAME, _CUT_ANYWHERE = 0.5, 0.04, 0.015
_LOST_COMMA, _BROKEN_LINE, _NOT_NAMES = 0.1, 0.004, 0.003


@dataclass(frozen=True)
class TaggerExamples:
    """Pieces end to end, with absent words between them."""

    features: WordFeatures
    present: Flags
    inside: Flags
    continues: Flags
    is_doubtful: Flags
    continues_is_known: Flags
    types: NDArray[np.int8]


def tagger_examples(
    pages: list[Page], models: Models, rng: np.random.Generator, words_at_once: int
) -> Iterator[TaggerExamples]:
    vocabulary = models.words.vocabulary
    joined = JoinedPages.of(pages, vocabulary.language)
    if not len(joined.words):
        return
    labels = label_words(pages, joined, vocabulary.word_ids(joined.words), models)
    words, opens = _restyled(
        _with_not_names(_with_strangers(joined.words, labels, rng), labels, vocabulary.language, rng),
        labels,
        rng,
    )
    ids = vocabulary.word_ids(words)
    labels = _without_lowered_titles(labels, joined.words, words)
    is_named = labels.names >= 0
    # An unknown word has no vector and is no known name, but keeps its letters.
    # The rarer it is, the likelier it is known from this page alone.
    rarity = _UNKNOWN_COUNT / (_UNKNOWN_COUNT + vocabulary.counts[ids, TOTAL])
    is_unknown = rng.random(len(words.keys))[words.key_index] < rarity
    is_unknown |= _some_names(labels, _UNKNOWN_WORDS, rng) & (rarity > 0.02)
    features = word_features(
        words,
        np.where(is_unknown, UNKNOWN, ids),
        vocabulary,
        models.lexicon,
        _some_names(labels, _HIDDEN, rng) | is_unknown,
        is_unknown,
    )
    continues = is_named & (labels.names == np.roll(labels.names, 1)) & ~opens
    # Unlinked capitals may be one name or two, unless punctuation or a line's end parts them.
    continues_is_known = ~(labels.is_doubtful & np.roll(labels.is_doubtful, 1)) | (words.gaps >= LINE)

    starts = np.flatnonzero(opens)
    ends = np.append(starts[1:], len(words))
    kept = np.flatnonzero(
        (np.add.reduceat(is_named, starts) > 0) | (rng.random(len(starts)) < _WITHOUT_NAMES)
    )
    rng.shuffle(kept)
    pieces, rows = ranges(starts[kept], ends[kept] + max(DILATIONS))
    present = rows < ends[kept][pieces]
    rows = np.minimum(rows, len(words) - 1)
    parts = np.cumsum(ends[kept] - starts[kept] + max(DILATIONS))[pieces] // words_at_once
    for part in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(parts)) + 1) if len(rows) else ():
        at = rows[part]
        yield TaggerExamples(
            WordFeatures(
                features.ids[at], features.symbols[at], features.numbers[at], features.by_capitals[at]
            ),
            present[part],
            is_named[at],
            continues[at],
            labels.is_doubtful[at],
            continues_is_known[at],
            labels.types[at],
        )


def _without_lowered_titles(labels: WordLabels, written: Words, restyled: Words) -> WordLabels:
    """Nearly any phrase is some work's title, so in lower case those and their like are no names."""
    names = labels.names
    has_capital = np.zeros(names.max() + 2, bool)
    has_capital[names[restyled.capitalised]] = True
    was_lowered = np.zeros_like(has_capital)
    was_lowered[names[written.capitalised & ~has_capital[names]]] = True
    dropped = (names >= 0) & was_lowered[names] & np.isin(labels.types, _NEED_CAPITALS)
    return replace(labels, names=np.where(dropped, -1, names), is_doubtful=labels.is_doubtful | dropped)


def _some_names(labels: WordLabels, share: float, rng: np.random.Generator) -> Flags:
    return (labels.names >= 0) & (rng.random(labels.names.max() + 2) < share)[labels.names]


def _with_strangers(words: Words, labels: WordLabels, rng: np.random.Generator) -> Words:
    """Some people get the first or the last name of another."""
    names, key_index = labels.names, words.key_index.copy()
    starts, ends = words.starts.copy(), words.ends.copy()
    is_person = (labels.types == PERSON) & (names >= 0) & (words.shapes == CAPITAL) & (ends - starts > 2)
    same_before, same_after = names == np.roll(names, 1), names == np.roll(names, -1)
    for is_part in (same_after & ~same_before, same_before & ~same_after):
        pool = np.flatnonzero(is_person & is_part)
        chosen = pool[rng.random(len(pool)) < _RECOMBINED / 2]
        key_index[chosen] = words.key_index[rng.choice(pool, len(chosen))]
    return replace(words, key_index=key_index)


def _with_not_names(words: Words, labels: WordLabels, language: str, rng: np.random.Generator) -> Words:
    """A few everyday words give way to capitalised ones that name nothing."""
    if not (listed := rules_of(language).not_names):
        return words
    places = np.flatnonzero(
        (words.shapes == LOWER) & (labels.names < 0) & (rng.random(len(words)) < _NOT_NAMES)
    )
    lengths = np.array([*map(len, listed)])
    # Shorter words are commoner.
    chosen = rng.choice(len(listed), len(places), p=1 / lengths / (1 / lengths).sum())
    key_index, ends, shapes = words.key_index.copy(), words.ends.copy(), words.shapes.copy()
    key_index[places], ends[places], shapes[places] = (
        len(words.keys) + chosen,
        words.starts[places] + lengths[chosen],
        CAPITAL,
    )
    keys = [*words.keys, *(name_key(word, language) for word in listed)]
    return replace(words, keys=keys, key_index=key_index, ends=ends, shapes=shapes)


def _restyled(words: Words, labels: WordLabels, rng: np.random.Generator) -> tuple[Words, Flags]:
    """The words in other cases and with other gaps, and where each piece opens."""

    def sometimes(share: float | NDArray[np.float64]) -> Flags:
        return rng.random(len(words)) < share

    names, gaps, marks, shapes = labels.names, words.gaps.copy(), words.marks.copy(), words.shapes.copy()
    is_named = names >= 0
    is_inner = (is_named & (names == np.roll(names, 1))) | (
        labels.is_doubtful & np.roll(labels.is_doubtful, 1)
    )
    ends_sentence = (gaps == DOT) & (np.roll(words.ends - words.starts, 1) > 3)
    chances = np.select(
        [gaps == PARAGRAPH, ends_sentence, is_named], [0.8, _CUT_AT_SENTENCE, _CUT_AT_NAME], _CUT_ANYWHERE
    )
    opens = sometimes(chances) & ~is_inner & (gaps != JOIN)
    opens[0] = True
    is_lost = (gaps == COMMA) & is_named & np.roll(is_named, 1) & ~is_inner & sometimes(_LOST_COMMA)
    gaps[is_lost], marks[is_lost] = SPACE, mark_of(" ")
    # A line ends between two names far more often than inside one.
    gaps[(gaps == SPACE) & sometimes(_BROKEN_LINE)] = LINE
    is_broken = (ends_sentence | (gaps == COMMA)) & ~is_inner & (shapes != LOWER) & sometimes(0.05)
    gaps[is_broken], marks[is_broken] = LINE, mark_of(" ")
    gaps[opens] = PARAGRAPH

    style = rng.random(opens.sum())[np.cumsum(opens) - 1]
    lower, stray, title, upper = (
        (low <= style) & (style < high)
        for low, high in pairwise(np.cumsum([0, _ALL_LOWER, _STRAY_CAPITALS, _TITLE_CASE, _ALL_UPPER]))
    )
    is_cased, is_long = words.capitalised | (shapes == LOWER), words.ends - words.starts > 3
    raised = opens | (stray & ~is_named & sometimes(0.08)) | (title & (is_long | sometimes(0.3)))
    shapes[(shapes == LOWER) & raised & (gaps != JOIN)] = CAPITAL
    shouted = upper | _some_names(labels, _UPPER, rng) | (stray & ~is_named & is_long & sometimes(0.02))
    shapes[is_cased & shouted & (words.ends - words.starts > 1)] = UPPER
    shapes[is_cased & (lower | _some_names(labels, _LOWER, rng))] = LOWER
    return replace(words, gaps=gaps, marks=marks, shapes=shapes), opens
