"""Markdown onto a page, by pulldown-cmark, which tells where in the source each piece stands."""

import re
from collections.abc import Callable
from typing import Any

import pyromark
from pyromark import Options

from elgraph.documents import check_limit
from elgraph.formats.markup.html_source import write_html
from elgraph.formats.markup.page import Page
from elgraph.turns import giving_way

# The parser returns all its events at once, and each mark may make one of half a kilobyte.
MAX_MARKDOWN_MARKS = 500_000

_MARKS = "\n\r*_~`[]<>|&\\!#+-"
# The parser's own rule would also hide the text between two rules. Front matter opens with a key.
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+) *\r?\n(?=(?:#[^\n]*\n)*+(?:\[|[^\n:=.,]{1,50}[:=])).*?^(?:\1|\.\.\.) *\r?$",
    re.DOTALL | re.MULTILINE,
)
_PARSER = pyromark.Markdown(
    options=Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_GFM
    | Options.ENABLE_WIKILINKS
    | Options.ENABLE_HEADING_ATTRIBUTES
)
_INLINE = ("Emphasis", "Strong", "Strikethrough", "Link")
_UNSEEN = ("CodeBlock", "Image")
_ADDRESSES = ("Autolink", "Email")


def write_markdown(page: Page, source: str) -> None:
    check_limit("The Markdown has", sum(map(source.count, _MARKS)), "marks and line ends", MAX_MARKDOWN_MARKS)
    source = re.sub("\r(?!\n)", "\n", source)  # The parser misses a code fence after a lone CR.
    if front := _FRONT_MATTER.match(source):
        source = " " * front.end() + source[front.end() :]
    # Half a surrogate pair, which JSON can hold, becomes one "?".
    encoded = source.encode(errors="replace")
    offset_of = _offsets(encoded)
    events: Any = _PARSER.events_with_range(encoded.decode())
    for event, place in giving_way(events):
        kind, value = _named(event)
        if kind == "End":
            if (name := _named(value)[0]) != "HtmlBlock":
                page.close(name)
            page.gap(_gap_around(name))
            continue
        start = offset_of(place["start"])
        if kind == "Start":
            name, fields = _named(value)
            is_address = name == "Link" and fields["link_type"] in _ADDRESSES
            page.gap(_gap_around(name))
            if name == "HtmlBlock":
                write_html(page, source, start, offset_of(place["end"]))
                continue
            if is_address:
                page.omit((start, start + 1))
            page.open(name, (start, start + 1), hidden=is_address or name in _UNSEEN)
        elif kind == "Text":
            page.write(value, (start, offset_of(place["end"])))
        elif kind == "InlineHtml":
            write_html(page, source, start, offset_of(place["end"]))
        elif kind == "Code":
            page.omit((start, start + 1))
        elif kind != "Html":
            page.gap("\n" if kind == "HardBreak" else " ")


def _named(tagged: str | dict[str, Any]) -> tuple[str, Any]:
    return (tagged, None) if isinstance(tagged, str) else next(iter(tagged.items()))


def _gap_around(name: str) -> str:
    return "" if name in _INLINE else " " if name == "Image" else "\n\n"


def _offsets(encoded: bytes) -> Callable[[int], int]:
    """From bytes to characters. Each is counted from the last, which is near."""
    last = characters = 0

    def offset_of(byte: int) -> int:
        nonlocal last, characters
        characters += len(encoded[last:byte].decode()) - len(encoded[byte:last].decode())
        last = byte
        return characters

    return int if encoded.isascii() else offset_of
