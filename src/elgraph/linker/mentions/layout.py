"""A text without its layout: line wraps, hyphenation, quoting and invisible characters."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from elgraph.arrays import Ints
from elgraph.documents import Span
from elgraph.turns import give_way, giving_way

# Soft hyphens, zero-width characters and marks of writing direction. A soft hyphen takes its line break.
_INVISIBLE = r"\u00ad(?:[ \t]*\r?\n[ \t>]*)?|[\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]"
_QUOTING = r"(?:^|(?<=\r))[ \t]{0,8}(?:>[ \t]?)+"
_UNSEEN = re.compile(f"{_INVISIBLE}|{_QUOTING}", re.MULTILINE)
_LINE = re.compile(r"\S[^\r\n]*")
_HYPHENATED = re.compile(r"([^\W\d_]{1,40})[-‐]$")
_OPENING_WORD = re.compile(r"[^\W\d_]*")
_UNSPACED_SCRIPTS = r"\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef"
_UNSPACED = re.compile(f"[{_UNSPACED_SCRIPTS}]")
_PROSE = re.compile(r"(?<!\S)[^\W\d_]+")
_WIDEST_WRAP = 140
_LONGEST_SYLLABLE = 4
_LEAST_PROSE = 0.3  # the share of words in lower case that tells prose from a list
# An address ends where a script without spaces begins.
_LETTER = rf"[^\W{_UNSPACED_SCRIPTS}]"
_PART = rf"(?:{_LETTER}|-){{1,64}}"
_PATH = rf"[^\s<>\"{_UNSPACED_SCRIPTS}]+"
# Dates, years and most amounts have fewer than ten digits.
_PHONE = r"(?:(?:\+|\((?=\d{2,4}\)))\d(?:[ ()./-]{0,3}\d){6,14}|\d(?:[ ()./-]{0,3}\d){9,14})"
# Web and e-mail addresses, and a phone number with its label.
_CONTACT_DETAILS = re.compile(
    rf"(?<!{_LETTER})(?<![.+-])(?:(?:[a-zA-Z]{{2,10}}://|www\.|mailto:){_PATH}"
    rf"|(?:{_LETTER}|[.+-]){{1,64}}@{_PART}(?:\.{_PART})+"
    rf"|(?:{_PART}\.){{1,4}}[a-z]{{2,6}}/{_PATH}"
    rf"|[^\W\d{_UNSPACED_SCRIPTS}]{{1,12}}(?:\.?:|\.(?= ?[+(]))[ \t]{{0,4}}{_PHONE})"
)

# A stretch of whole lines, or of whole words if a line is very long.
_STRETCH = re.compile(r".{1,100000}(?:\n|\Z)|.{1,100000}\s|.{1,100000}", re.DOTALL)

Edit = tuple[int, int, str]


@dataclass(frozen=True)
class PlainText:
    """`text` is what is linked. If it is not the user's, `origins` has each character's offset there."""

    text: str
    origins: Ints | None = None

    @classmethod
    def of(cls, text: str, is_word: Callable[[str], bool]) -> "PlainText":
        plain = cls(text)
        if not text.isascii() or ">" in text:
            plain = plain._edited([(*found.span(), "") for found in _UNSEEN.finditer(text)])
        if "\n" in text or "\r" in text:
            plain = plain._edited(list(_wraps(plain.text, is_word)))
        return plain

    def to_original(self, spans: Ints) -> Ints:
        if self.origins is None:
            return spans
        starts, ends = spans.T
        return np.column_stack([self.origins.take(starts, mode="clip"), self.origins[ends - 1] + 1])

    def from_original(self, spans: Sequence[Span]) -> Sequence[Span]:
        if self.origins is None or not spans:
            return spans
        return [(start, end) for start, end in np.searchsorted(self.origins, spans).tolist()]

    def _edited(self, edits: list[Edit]) -> "PlainText":
        """No edit is longer than what it replaces."""
        if not edits:
            return self
        kept, parts, position = np.ones(len(self.text), bool), [], 0
        for start, end, replacement in giving_way(edits):
            kept[start + len(replacement) : end] = False
            parts += [self.text[position:start], replacement]
            position = end
        origins = np.flatnonzero(kept) if self.origins is None else self.origins[kept]
        # A text of nothing but layout stays as it is, so that mentions in it keep a place.
        return PlainText("".join([*parts, self.text[position:]]), origins) if len(origins) else self


def contact_details(text: str) -> Iterator[Span]:
    for stretch in _STRETCH.finditer(text):
        give_way()
        if any(mark in stretch[0] for mark in (":", "@", "/", "+", "(", "www.")):
            yield from (found.span() for found in _CONTACT_DETAILS.finditer(text, *stretch.span()))


def _wraps(text: str, is_word: Callable[[str], bool]) -> Iterator[Edit]:
    for lines in _paragraphs(text):
        width = max(len(line) for _, line in lines)
        words = [word for _, line in lines for word in _PROSE.findall(line[:200])]
        is_prose = sum(map(str.islower, words)) >= _LEAST_PROSE * max(len(words), 1)
        for (start, line), (following_start, following) in giving_way(pairwise(lines)):
            end, opening = start + len(line), following.split(maxsplit=1)[0]
            is_full = width <= _WIDEST_WRAP and len(line) + len(opening) >= 0.9 * width
            if (broken := _HYPHENATED.search(line[-41:])) and following[0].isalpha():
                rest = _OPENING_WORD.findall(following[:40])[0]
                is_compound = not is_word(broken[1] + rest) and is_word(rest)
                is_compound &= is_word(broken[1]) or len(rest) > _LONGEST_SYLLABLE
                keeps_hyphen = is_compound or (rest[0].isupper() and not broken[1].isupper())
                yield end - 1 + keeps_hyphen, following_start, ""
            elif _UNSPACED.match(line[-1]) and _UNSPACED.match(following):
                if is_full and len(line) >= 10:
                    yield end, following_start, ""
            elif following[0].islower() or (is_full and is_prose):
                yield end, following_start, " "


def _paragraphs(text: str) -> Iterator[list[tuple[int, str]]]:
    """The start and the text of each line, in runs without an empty one."""
    lines: list[tuple[int, str]] = []
    end = 0
    for found in giving_way(_LINE.finditer(text)):
        between = text[end : found.start()]
        if lines and (between.count("\n") or between.count("\r")) > 1:
            yield lines
            lines = []
        lines.append((found.start(), found[0].rstrip()))
        end = found.end()
    if lines:
        yield lines
