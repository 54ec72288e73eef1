"""Labelled pieces of wiki pages, in batches for the tagger."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags, Floats, Ints, ranges
from elgraph.embeddings.pages import JoinedPages, Page
from elgraph.embeddings.vocabulary import TOTAL, UNKNOWN, Vocabulary
from elgraph.entity_types import EVENT, OTHER, WORK
from elgraph.linker.mentions.tagger import SPACING
from elgraph.linker.mentions.word_features import WordFeatures, word_features
from elgraph.linker.models import Models
from elgraph.training.restyling import restyled
from elgraph.training.word_labels import WordLabels, label_words
from elgraph.wiki.words import LINE, LOWER, Words, mark_of

_WITHOUT_NAMES = 0.3  # the share of such pieces that is kept
_HIDDEN, _UNKNOWN_WORDS = 0.25, 0.08  # shares of the names
_UNKNOWN_COUNT = 4
_NEED_CAPITALS = [WORK, EVENT, OTHER]
_HOMONYM_WEIGHT = 8
_ENOUGH_WORDS = 5_000_000


@dataclass(frozen=True)
class TaggerExamples:
    """Pieces end to end, with absent words between them."""

    features: WordFeatures
    present: Flags
    inside: Flags
    continues: Flags
    weights: Floats  # of `inside`
    continues_is_known: Flags
    types: NDArray[np.int8]


def sufficiency(vocabulary: Vocabulary) -> float:
    """Below 1, the wiki knows too few names to tell them from stray capitals and from their neighbours."""
    return min(vocabulary.counts[:, TOTAL].sum() / _ENOUGH_WORDS, 1)


def tagger_examples(
    pages: list[Page], models: Models, title_lengths: Ints, rng: np.random.Generator, words_at_once: int
) -> Iterator[TaggerExamples]:
    vocabulary = models.words.vocabulary
    joined = JoinedPages.of(pages, vocabulary.language)
    if not len(joined.words):
        return
    labels = label_words(pages, joined, vocabulary.word_ids(joined.words), models, title_lengths)
    text = restyled(joined.words, labels, vocabulary.language, sufficiency(vocabulary), rng)
    words, opens = text.words, text.opens
    ids = vocabulary.word_ids(words)
    labels = _without_lowered_titles(text.labels, words)
    is_named = labels.names >= 0
    # An unknown word has no vector and is no known name, but keeps its letters.
    # The rarer it is, the likelier it is known from this page alone.
    rarity = _UNKNOWN_COUNT / (_UNKNOWN_COUNT + vocabulary.counts[ids, TOTAL])
    is_unknown = rng.random(len(words.keys))[words.key_index] < rarity
    is_unknown |= labels.some_names(_UNKNOWN_WORDS, rng) & (rarity > 0.02)
    is_unknown &= ~text.is_tag
    features = word_features(
        words,
        np.where(is_unknown, UNKNOWN, ids),
        vocabulary,
        models.lexicon,
        labels.some_names(_HIDDEN, rng) | is_unknown,
        is_unknown,
    )
    continues = is_named & (labels.names == np.roll(labels.names, 1)) & ~opens
    # Unlinked capitals may be one name or two, unless punctuation or a line's end parts them.
    is_parted = (words.gaps >= LINE) & (words.marks != mark_of('"'))
    continues_is_known = ~(labels.is_doubtful & np.roll(labels.is_doubtful, 1)) | is_parted | opens
    # Words such as "turkey" teach that the sentence decides, but are far rarer than their namesakes.
    is_homonym = (words.shapes == LOWER) & ~is_named & ~is_unknown & (vocabulary.lower_share[ids] < 0.3)
    weights = np.select(
        [labels.is_doubtful, is_homonym & (ids != UNKNOWN)],
        [models.settings.unlinked_weight, _HOMONYM_WEIGHT],
        1,
    ).astype(np.float32)

    starts = np.flatnonzero(opens)
    ends = np.append(starts[1:], len(words))
    kept = np.flatnonzero(
        (np.add.reduceat(is_named, starts) > 0) | (rng.random(len(starts)) < _WITHOUT_NAMES)
    )
    rng.shuffle(kept)
    pieces, rows = ranges(starts[kept], ends[kept] + SPACING)
    present = rows < ends[kept][pieces]
    rows = np.minimum(rows, len(words) - 1)
    parts = np.cumsum(ends[kept] - starts[kept] + SPACING)[pieces] // words_at_once
    for part in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(parts)) + 1) if len(rows) else ():
        at = rows[part]
        yield TaggerExamples(
            WordFeatures(features.ids[at], features.symbols[at], features.numbers[at], features.priors[at]),
            present[part],
            is_named[at],
            continues[at],
            weights[at],
            continues_is_known[at],
            labels.types[at],
        )


def _without_lowered_titles(labels: WordLabels, words: Words) -> WordLabels:
    """Nearly any phrase is some work's title, so in lower case those and their like are no names."""
    names = labels.names
    has_capital = np.zeros(names.max() + 2, bool)
    has_capital[names[words.shapes != LOWER]] = True
    dropped = (names >= 0) & ~has_capital[names] & np.isin(labels.types, _NEED_CAPITALS)
    return replace(labels, names=np.where(dropped, -1, names), is_doubtful=labels.is_doubtful | dropped)
