"""What the tagger is told of each word: its spelling, the gaps beside it, and the known names around it."""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags, Floats, Ints, previous, ranges
from elgraph.embeddings.vocabulary import CAPITALISED, INSIDE, TOTAL, Vocabulary
from elgraph.entity_types import PERSON
from elgraph.linker.mentions.lexicon import ENTRY, OFTEN_LINKED, Lexicon, known_phrases
from elgraph.wiki.words import COMMA, JOIN, LINE, MARK_BUCKETS, PARAGRAPH, SPACE, Words

_LONGEST_NAME = 8
_PARTING = 4  # a logit
_AFFIX_BUCKETS, _COMMON_WORDS = 8192, 3000
# Each of these has an embedding for every value.
SYMBOLS = {
    "word": _COMMON_WORDS,
    "prefix": _AFFIX_BUCKETS,
    "suffix": _AFFIX_BUCKETS,
    "ending": _AFFIX_BUCKETS,
    "shape_and_gap": 5 * (PARAGRAPH + 1),
    "shape_and_length": 5 * 6,
    "mark_before": MARK_BUCKETS,
    "mark_after": MARK_BUCKETS,
}
_FIRST_SYMBOLS = np.cumsum([0, *SYMBOLS.values()], dtype=np.int32)[:-1]
_ENTRY_SIZE = ENTRY.itemsize // 2
_SCALES = np.zeros((), ENTRY)
_SCALES[...] = (2, 2, 2, 2, 0.4, 0.3, 1, 2)
# The word as a name; and the best longer name that begins with it, ends with it, or runs into it.
NUMBERS = 4 + 4 * (_ENTRY_SIZE + 1)


@dataclass(frozen=True, slots=True)
class WordFeatures:
    ids: Ints
    symbols: NDArray[np.int32]  # [words, SYMBOLS], counted through all of them
    numbers: NDArray[np.float16]  # [words, NUMBERS]
    # [words, 2]: the logits of being in a name, and of continuing one, that the tagger starts from.
    priors: Floats


def word_features(
    words: Words,
    ids: Ints,
    vocabulary: Vocabulary,
    lexicon: Lexicon,
    hidden: Flags | None = None,
    unknown: Flags | None = None,
) -> WordFeatures:
    """In training, a `hidden` word is part of no longer name, and an `unknown` one is no name by itself."""
    affixes = np.array([*map(_affixes, words.keys)], np.int32).reshape(-1, 3)[words.key_index].T
    lengths = np.minimum(words.ends - words.starts, 6) - 1
    columns = (
        np.where(ids < _COMMON_WORDS, ids, 0),
        *affixes,
        words.gaps * 5 + words.shapes,
        lengths * 5 + words.shapes,
        words.marks,
        np.append(words.marks[1:], np.uint8(words.last_mark)),
    )
    symbols = np.array(columns, np.int32).T + _FIRST_SYMBOLS

    first, end, rows = known_phrases(words, lexicon.hashes, _LONGEST_NAME)
    entries = lexicon.entries[rows]
    table = np.zeros((len(rows) + 1, _ENTRY_SIZE + 1), np.float32)
    table[:-1, :-1] = entries.view(np.float16).reshape(-1, _ENTRY_SIZE)
    table[:-1, :-1] *= _SCALES[None].view(np.float16)
    linked = np.maximum(entries["linked_capitalised"], entries["linked_otherwise"]).astype(np.float32)
    strength = linked + 0.2 * (entries["is_title"] + (entries["log_fame"] > 0))
    table[:-1, -1] = (strength > 0) * np.minimum(end - first, 4) / 2
    is_longer = (end - first > 1) & (strength > 0)
    # A key has no punctuation, so "Mary John, Russell Dyk" seems to hold "John Russell".
    is_parted = (words.gaps == LINE) | (words.gaps == COMMA)
    partings = is_parted.cumsum()
    is_longer &= (partings[first] == partings[end - 1]) | (entries["types"][:, PERSON] < 0.3)
    if hidden is not None:
        hidden_before = np.concatenate([[0], np.cumsum(hidden)])
        is_longer &= hidden_before[end] == hidden_before[first]
    best = np.full((4, len(words)), len(rows))
    alone, beginning, ending, continuing = best
    alone[first[end - first == 1]] = np.flatnonzero(end - first == 1)
    if unknown is not None:
        alone[unknown] = len(rows)
    # Where several names compete for a word, the one that is written last stays.
    longer = np.flatnonzero(is_longer)
    longer = longer[np.argsort(((end - first) * np.sqrt(strength))[longer], stable=True)]
    beginning[first[longer]], ending[end[longer] - 1] = longer, longer
    which, inside = ranges(first[longer] + 1, end[longer])
    continuing[inside] = longer[which]

    lower_share = vocabulary.lower_share[ids]
    counts = vocabulary.counts[ids]
    uses = np.log1p([counts[:, TOTAL], counts[:, INSIDE] - counts[:, CAPITALISED]]) / 5
    habits = np.column_stack([2 * lower_share, 2 * vocabulary.leading_share[ids], *uses])
    numbers = np.hstack(
        [habits, table[best.T].reshape(len(words), -1)], dtype=np.float16, casting="same_kind"
    )
    is_name = words.capitalised & (~words.opens_sentence | (lower_share < 0.5))
    continues = is_name & np.append(False, is_name[:-1]) & (words.gaps <= SPACE)
    # As in "McDonald's": the wiki often links the name together with its closing letters.
    is_linked = np.append(entries["linked_otherwise"] >= OFTEN_LINKED, False)[ending]
    is_ending = is_linked & (words.gaps == JOIN) & ~words.capitalised & previous(words.capitalised)
    priors = np.column_stack([is_name, continues]) * 4 - 2 + 8 * is_ending[:, None]
    # Hardly any name but a known one runs over a comma or a line's end.
    priors[is_parted & (continuing == len(rows)), 1] -= _PARTING
    return WordFeatures(ids, np.ascontiguousarray(symbols), numbers, priors.astype(np.float32))


@lru_cache(maxsize=1 << 16)
def _affixes(key: str) -> tuple[int, ...]:
    parts = (key[:3], key[-3:], key[-2:]) if not key.isdecimal() else (f"{len(key)} digits",) * 3
    return tuple(zlib.crc32(part.encode(errors="replace")) % _AFFIX_BUCKETS for part in parts)
