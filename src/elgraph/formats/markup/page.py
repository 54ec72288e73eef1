"""From elements and text to what a browser would show, with each character's place in the source."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter

from elgraph.documents import Span


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_UNSEEN = _names(
    "annotation annotation-xml audio canvas datalist desc iframe metadata noembed noframes noscript object "
    "plaintext pre rp rt script select style template textarea title video xml xmp"
)
_INLINE_CODE = _names("code kbd samp tt")
_END_TAG = re.compile(rf"</({'|'.join(_UNSEEN | _INLINE_CODE)})[\s>]", re.IGNORECASE)
_BLOCKS = _names(
    "address article aside blockquote body button caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre "
    "section summary table td th tr ul"
)
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_PARAGRAPH = "\n\n"
# From the narrowest to the widest. Where several meet, the widest stays.
_GAPS = ("", " ", "\n", _PARAGRAPH)
# A footnote's number is no part of the name before it.
_GAP_AROUND = dict.fromkeys(_BLOCKS, _PARAGRAPH) | {
    "br": "\n",
    "img": " ",
    "input": " ",
    "sup": " ",
    "text": " ",
}
# HTML lets these end tags be left out.
_ENDED_BY = {
    "p": _BLOCKS - {"button"},
    "li": _names("li"),
    **dict.fromkeys(("dd", "dt"), _names("dd dt")),
    **dict.fromkeys(("td", "th"), _names("td th tr")),
    **dict.fromkeys(("rp", "rt"), _names("rp rt")),
    "tr": _names("tr"),
}
_MAY_END = {
    tag: [ended for ended, by in _ENDED_BY.items() if tag in by] for tag in _BLOCKS | _ENDED_BY.keys()
}
# Nothing inside these ends an element around them.
_SCOPES = _UNSEEN | _names("button dl ol ruby table ul")
_MOST_LEFT_OPEN = 20
_SOFT_HYPHEN = "\xad"
_WORDS = re.compile(r"[^ \t\r\n\f\xad]++(?:[ \t\r\n\f][^ \t\r\n\f\xad]++)*+")
_TO_SPACES = str.maketrans("\t\r\n\f", "    ")
_OMISSION = "…"  # for code or an address within a sentence


class Page:
    """A piece of it that is as long as its source maps letter by letter; any other, such as &amp;, whole."""

    def __init__(self, source: str, *, shows_preformatted: bool = False) -> None:
        # A tag that is closed nowhere is a word in brackets, as in List<Object>, and hides nothing.
        self._unseen = {end_tag[1].lower() for end_tag in _END_TAG.finditer(source)} | {"rp", "rt"}
        if shows_preformatted:
            self._unseen.discard("pre")
        self._pieces: list[str] = []
        self._bounds, self._source_starts, self._source_ends = array("q", [0]), array("q"), array("q")
        self._open: list[str] = []
        self._open_counts: Counter[str] = Counter()
        self._hidden_from: int | None = None  # the depth of the outermost element that is not seen
        self._gap = ""
        self._last_link_end = 0  # in pieces

    def open(self, tag: str, source: Span, *, hidden: bool = False) -> None:
        while ended := self._ended_by(tag):
            self.close(ended)
        if tag == "a" and not self._gap and self._last_link_end == len(self._pieces):
            self.gap("\n")  # Links that touch are a menu, which a style sheet spaces out.
        if not hidden:
            self.gap(_GAP_AROUND.get(tag, ""))
            if tag in _INLINE_CODE and tag in self._unseen:
                self.omit(source)
        if tag not in _VOID:
            if self._hidden_from is None and (hidden or tag in self._unseen):
                self._hidden_from = len(self._open)
            self._open.append(tag)
            self._open_counts[tag] += 1

    def close(self, tag: str) -> None:
        """Also whatever was left open inside it."""
        if not self._open_counts[tag]:
            self.gap(_GAP_AROUND[tag] if tag in ("p", "br") else "")
            return
        if tag == "a":
            self._last_link_end = len(self._pieces)
        closed = None
        while closed != tag:
            closed = self._open.pop()
            self._open_counts[closed] -= 1
            self.gap(_GAP_AROUND.get(closed, ""))
            if self._hidden_from == len(self._open):
                self._hidden_from = None

    def gap(self, gap: str) -> None:
        if self._hidden_from is None and _GAPS.index(gap) > _GAPS.index(self._gap):
            self._gap = gap

    def omit(self, source: Span) -> None:
        if self._hidden_from is None:
            self._add(_OMISSION, source)

    def write(self, text: str, source: Span) -> None:
        if self._hidden_from is not None:
            return
        start, is_literal, position = source[0], len(text) == source[1] - source[0], 0
        for words in _WORDS.finditer(text):
            if text[position : words.start()].strip(_SOFT_HYPHEN):
                self.gap(" ")
            position = words.end()
            place = (start + words.start(), start + position) if is_literal else source
            self._add(words[0].translate(_TO_SPACES), place)
        if text[position:].strip(_SOFT_HYPHEN):
            self.gap(" ")

    def text(self) -> str:
        return "".join(self._pieces)

    def has_only_preformatted_text(self) -> bool:
        return not self._pieces and "pre" in self._unseen

    def to_source(self, span: Span) -> Span:
        """For a span of `text()` that is not empty."""
        first, last = bisect_right(self._bounds, span[0]) - 1, bisect_left(self._bounds, span[1]) - 1
        start = self._source_starts[first] + (span[0] - self._bounds[first]) * self._is_literal(first)
        return start, self._source_ends[last] - (self._bounds[last + 1] - span[1]) * self._is_literal(last)

    def from_source(self, span: Span) -> Span | None:
        """None if nothing of it is seen."""
        first, last = bisect_right(self._source_ends, span[0]), bisect_left(self._source_starts, span[1]) - 1
        if first > last:
            return None
        start = self._bounds[first] + max(span[0] - self._source_starts[first], 0) * self._is_literal(first)
        end = self._bounds[last + 1] - max(self._source_ends[last] - span[1], 0) * self._is_literal(last)
        return start, end

    def _ended_by(self, tag: str) -> str | None:
        if any(map(self._open_counts.get, ended := _MAY_END.get(tag, ()))):
            for each in reversed(self._open[-_MOST_LEFT_OPEN:]):
                if each in ended or each in _SCOPES:
                    return each if each in ended else None
        return None

    def _is_literal(self, piece: int) -> bool:
        return len(self._pieces[piece]) == self._source_ends[piece] - self._source_starts[piece]

    def _add(self, text: str, source: Span) -> None:
        gap, self._gap = self._gap, ""
        if gap and self._pieces:
            # Only an empty line keeps two names apart for sure.
            if text[0].isupper() and (gap == "\n" or self._pieces[-1] == _OMISSION):
                gap = _PARAGRAPH
            self._append(gap, (self._source_ends[-1], self._source_ends[-1]))
        self._append(text, source)

    def _append(self, text: str, source: Span) -> None:
        self._pieces.append(text)
        self._bounds.append(self._bounds[-1] + len(text))
        self._source_starts.append(source[0])
        self._source_ends.append(source[1])
