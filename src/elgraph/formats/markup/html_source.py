"""HTML onto a page, by the standard library's parser, which alone tells where in the source it is."""

import re
from html import unescape
from html.parser import HTMLParser

from elgraph.formats.markup.page import Page
from elgraph.turns import give_way, giving_way

_REFERENCE = re.compile(r"&(?:#[0-9]{1,8}(?![0-9])|#[xX][0-9a-fA-F]{1,8}|[a-zA-Z][a-zA-Z0-9]{1,31});?")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def write_html(page: Page, source: str, offset: int = 0) -> None:
    """`source` stands at `offset` in its file."""
    # The "<" ends the last text. `close` would too, but takes quadratic time over tags that never end.
    # Its own decoding of references, which loses their places, fails on very long numbers.
    _Parser(page, source + "<", offset).feed(source.replace("&", "_") + "<")


class _Parser(HTMLParser):
    def __init__(self, page: Page, source: str, offset: int) -> None:
        super().__init__()
        self._page, self._source, self._offset = page, source, offset
        self._line, self._line_start = 1, 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        hidden = any(
            (name == "hidden" and value != "until-found")
            or (name == "style" and _HIDING_STYLE.search(value or ""))
            for name, value in attrs
        )
        start = self._offset + self._position()
        # Some pages hide all until their scripts have run.
        self._page.open(tag, (start, start + 1), hidden=hidden and tag not in ("html", "body"))

    def handle_endtag(self, tag: str) -> None:
        self._page.close(tag)

    def handle_data(self, data: str) -> None:
        start = self._position()
        end = min(start + len(data), len(self._source) - 1)
        for reference in giving_way(_REFERENCE.finditer(self._source, start, end)):
            self._write(self._source[start : reference.start()], start, reference.start())
            self._write(unescape(reference[0]), *reference.span())
            start = reference.end()
        self._write(self._source[start:end], start, end)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Browsers take Word's <![if ...]> and the like for comments."""
        return self.parse_bogus_comment(i)

    def _write(self, text: str, start: int, end: int) -> None:
        self._page.write(text, (self._offset + start, self._offset + end))

    def _position(self) -> int:
        give_way()
        line, column = self.getpos()
        for _ in range(line - self._line):
            self._line_start = self._source.index("\n", self._line_start) + 1
        self._line = line
        return self._line_start + column
