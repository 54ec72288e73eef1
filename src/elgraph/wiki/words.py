"""Text as arrays of words, with each word's letter case and what separates it from the one before."""

import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from elgraph.arrays import previous
from elgraph.turns import give_way
from elgraph.wiki import chinese
from elgraph.wiki.names import MAX_NAME_CHARACTERS, name_key

# Shapes of words.
LOWER, CAPITAL, UPPER, NUMBER, CASELESS = range(5)
# Gaps between words, from the tightest to the widest.
JOIN, SPACE, DOT, LINE, COMMA, MARK, STOP, PARAGRAPH = range(8)
MARK_BUCKETS = 256
_LONGEST_ABBREVIATION = 3
_PLAIN_MARKS = str.maketrans("‘’“”«»„‐‑–", '\'\'"""""--—')

# Scripts without spaces are cut finely; the name lexicon puts the pieces together again.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_SIGN = r"(?:\+\+|(?<=[A-Za-z])[#♯](?!\w))?"
_ASCII_WORD = re.compile(rf"([A-Za-z0-9]+{_SIGN})", re.ASCII)
# Beyond these there are no letters, and no marks but the selectors of variants.
_SCRIPT_CODES = (range(0x80, 0xD800), range(0xE000, 0x33500), range(0xE0100, 0xE01F0))
_JOINERS = frozenset({"", "_", "-", "‐", "‑", "'", "’", "&", ".", "·", "•", "・"})
_SENTENCE_ENDS = frozenset('.!?:…。！？।؟"“«')


@dataclass(frozen=True, slots=True)
class Words:
    """`keys` holds each distinct spelling's name key; the arrays have one item per word of the text."""

    keys: list[str]
    key_index: NDArray[np.int32]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    shapes: NDArray[np.uint8]
    gaps: NDArray[np.uint8]
    marks: NDArray[np.uint8]  # the punctuation in each gap, hashed
    last_mark: int  # and that after the last word

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def capitalised(self) -> NDArray[np.bool_]:
        return (self.shapes == CAPITAL) | (self.shapes == UPPER)

    @property
    def opens_sentence(self) -> NDArray[np.bool_]:
        return (self.gaps >= STOP) | (self.gaps == DOT) | (self.gaps == LINE)

    @property
    def follows_sentence(self) -> NDArray[np.bool_]:
        """After a full stop that closes no abbreviation."""
        return (self.gaps == DOT) & (previous(self.ends - self.starts) > _LONGEST_ABBREVIATION)

    def among(self, keys: Iterable[str]) -> NDArray[np.bool_]:
        return np.fromiter(map(set(keys).__contains__, self.keys), bool, len(self.keys))[self.key_index]

    def part(self, first: int, end: int) -> "Words":
        if first == 0 and end >= len(self):
            return self
        used, key_index = np.unique(self.key_index[first:end], return_inverse=True)
        keys = [self.keys[index] for index in used.tolist()]
        rest = {
            name: getattr(self, name)[first:end] for name in ("starts", "ends", "shapes", "gaps", "marks")
        }
        last_mark = int(self.marks[end]) if end < len(self) else self.last_mark
        return Words(keys, key_index.astype(np.int32), **rest, last_mark=last_mark)

    @classmethod
    def joined(cls, texts: Sequence["Words"], spacing: int) -> "Words":
        """End to end, each followed by `spacing` blank words. Offsets stay those of their own text."""
        keys = {"": 0}
        blank = {"key_index": 0, "starts": 0, "ends": 1, "shapes": NUMBER, "gaps": PARAGRAPH, "marks": 0}
        spaces = {name: np.full(spacing, blank[name], getattr(texts[0], name).dtype) for name in blank}
        parts: dict[str, list[NDArray[Any]]] = {name: [] for name in blank}
        for text in texts:
            numbers = np.array([keys.setdefault(key, len(keys)) for key in text.keys], np.int32)
            renumbered = replace(text, key_index=numbers[text.key_index])
            for name, listed in parts.items():
                listed += getattr(renumbered, name), spaces[name]
        arrays = {name: np.concatenate(listed) for name, listed in parts.items()}
        ends = np.array([len(text) + spacing for text in texts]).cumsum()
        arrays["marks"][ends - spacing] = [text.last_mark for text in texts]
        return cls([*keys], **arrays, last_mark=0)

    def covering(self, spans: NDArray[np.int64]) -> NDArray[np.int64]:
        """For each row of character offsets, the range of the words that it touches."""
        first = np.searchsorted(self.ends, spans[:, 0], side="right")
        return np.stack([first, np.maximum(first, np.searchsorted(self.starts, spans[:, 1]))], axis=1)


def split_words(text: str, language: str) -> Words:
    parts = _segmented(text) if chinese.is_chinese(language) else _pattern(text).split(text)
    give_way()
    words = parts[1::2]
    offsets = np.cumsum(np.fromiter(map(len, parts), np.int64, len(parts)))
    spellings = {word: index for index, word in enumerate(dict.fromkeys(words))}
    described = [_describe(word[:MAX_NAME_CHARACTERS], language) for word in spellings]
    key_index = np.fromiter(map(spellings.__getitem__, words), np.int32, len(words))
    give_way()
    between = parts[0:-1:2]
    kinds = {gap: _gap_kind(gap) | mark_of(gap) << 8 for gap in set(between)}
    gaps, marks = (
        np.fromiter(map(kinds.__getitem__, between), "<u2", len(words)).view(np.uint8).reshape(-1, 2).T.copy()
    )
    gaps[:1] = PARAGRAPH
    shapes = np.array([shape for _, shape in described], np.uint8)[key_index]
    return Words(
        [key for key, _ in described],
        key_index,
        offsets[0:-1:2],
        offsets[1::2],
        shapes,
        gaps,
        marks,
        mark_of(parts[-1]),
    )


def _pattern(text: str) -> re.Pattern[str]:
    return _ASCII_WORD if text.isascii() else _any_word()


@cache
def _any_word() -> re.Pattern[str]:
    """For `re`, which is twice as fast as `regex`, but knows no scripts."""
    codes = np.concatenate([np.arange(each.start, each.stop, dtype="<u4") for each in _SCRIPT_CODES])
    characters = codes.tobytes().decode("utf-32-le")

    def ranges(properties: str) -> str:
        return "".join(f"{run[0]}-{run[-1]}" for run in regex.findall(f"[{properties}]+", characters))

    katakana, marks = ranges(r"\p{Katakana}"), ranges(r"\p{M}")
    spaced = rf"[^\W_{ranges(_UNSPACED)}{katakana}]"
    # Those sets are slow to test, so ASCII never reaches them.
    plain, other = "[A-Za-z0-9]", r"(?=[^\0-\x7f])"
    rest = rf"{plain}*+(?:{other}(?:{spaced}|[{marks}\u00ad\u200c\u200d]){plain}*+)*+{_SIGN}"
    unspaced = rf"(?=[{katakana}])\w[{katakana}ー{marks}]*|\w[{marks}]*"
    return re.compile(rf"({plain}{rest}|{other}(?:{spaced}{rest}|{unspaced}))")


def _segmented(text: str) -> list[str]:
    """Gaps and Jieba's words in turn, as a pattern's `split` gives them."""
    parts, position = [], 0
    for start, end in chinese.segment(text):
        if text[start].isalnum():
            parts += [text[position:start], text[start:end]]
            position = end
    return [*parts, text[position:]]


@lru_cache(maxsize=1 << 16)
def _describe(word: str, language: str) -> tuple[str, int]:
    if word[0].isdigit() and (len(word) > 2 or not word.isupper()):
        shape = NUMBER  # "26th" and "96F", but not "3M"
    elif word.isupper():
        shape = UPPER if len(word) > 1 else CAPITAL
    elif word != word.lower():
        shape = CAPITAL
    else:
        shape = LOWER if word.islower() else CASELESS
    return name_key(word, language), shape


def mark_of(gap: str) -> int:
    return (
        zlib.crc32("".join(gap[:8].translate(_PLAIN_MARKS).split())[:2].encode(errors="replace"))
        % MARK_BUCKETS
    )


def _gap_kind(gap: str) -> int:
    if gap in _JOINERS:
        return JOIN
    marks = gap.strip()
    lines = len(f"{gap} ".splitlines()) - 1
    if lines > 1 or (lines and not _SENTENCE_ENDS.isdisjoint(marks)):
        return PARAGRAPH
    if lines:
        return STOP if marks else LINE
    if marks in {"", "&"}:
        return SPACE if len(gap) <= 3 and "\t" not in gap else MARK
    if marks == ".":
        return DOT if gap[0] == "." else STOP
    if marks == ",":
        return COMMA
    return MARK if _SENTENCE_ENDS.isdisjoint(marks) else STOP
