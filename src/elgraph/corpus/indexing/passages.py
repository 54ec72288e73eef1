"""Cutting a text into the passages that are stored. The cuts depend on the text alone, not on its links."""

import re
from collections.abc import Iterator

import regex

from elgraph.documents import Span

LONGEST_PASSAGE = 800
_SHORTEST = 250
_VISIBLE = re.compile(r"\S")  # by `re`, whose white space is that of `str.strip`
_CLOSERS = r"""["'”’»)\]」』]{0,3}"""
# Best first, each searched from the end. A full stop after a capital or a short word may be that of "St.".
_BREAKS = [
    regex.compile(pattern, regex.REVERSE)
    for pattern in (
        r"(?<=\S)(?=[^\S\r\n]{0,9}(?:\r\n|\r(?!\n)|\n)[^\S\r\n]{0,9}[\r\n])",
        rf"(?<=(?:\b[\p{{Ll}}\d]{{2,30}}|\p{{L}}{{5}}|[)%\p{{Lo}}]) ?[.!?।؟]{_CLOSERS})(?=\s+[^\s\p{{Ll}}])"
        rf"|(?<=[。！？]{_CLOSERS})(?![」』”])",
        r"(?=[\r\n])",
        r"(?<=\b\p{Ll}{1,30}[,;:]?)(?=\s+\p{Ll})|(?<=[，；、])",
        r"(?=\s)",
    )
]


def passage_spans(text: str) -> Iterator[Span]:
    """All that is not white space lies in exactly one."""
    end, last = 0, len(text.rstrip())
    while first := _VISIBLE.search(text, end):
        start = first.start()
        end = last if last - start <= LONGEST_PASSAGE else _cut(text, start, last)
        yield start, start + len(text[start:end].rstrip())


def _cut(text: str, start: int, last: int) -> int:
    limit = min(start + LONGEST_PASSAGE, last - _SHORTEST // 2)
    # With a margin, since a break is known by what follows it.
    window = text[start : limit + 20]
    for pattern in _BREAKS:
        for found in pattern.finditer(window, _SHORTEST):
            if start + found.start() <= limit:
                return start + found.start()
    return limit
