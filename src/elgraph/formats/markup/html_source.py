"""HTML onto a page, split into tags and text as the WHATWG's tokenizer does it.

Parsers that build a tree forget where in the source a text stood, and the standard library's takes
200 times the memory of a long tag. These patterns never backtrack.
"""

import re
from html import unescape

from elgraph.formats.markup.page import Page
from elgraph.turns import give_way, giving_way

_SPACE = r"\t\n\f\r "
_NAME = rf"[^{_SPACE}/>][^{_SPACE}/=>]*+"
_EQUALS = rf"[{_SPACE}]*+=[{_SPACE}]*+"
_VALUE = rf"""(?:"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+)"""
_ATTRIBUTE = re.compile(rf"({_NAME})(?:{_EQUALS}({_VALUE}))?")
# What is never closed reaches to the end of the source. Word's <![if ...]> counts as a comment.
_MARKUP = re.compile(
    rf"<(?P<closes>/?)(?P<tag>[a-zA-Z][^{_SPACE}/>]*+)"
    rf"(?P<attributes>(?:[{_SPACE}/]*+{_NAME}(?:{_EQUALS}{_VALUE}|))*+)(?P<end>[{_SPACE}/]*+>?)"
    r"|<!--(?:-?>|.*?(?:--!?>|\Z))"
    r"|<[!?/][^>]*+>?",
    re.DOTALL,
)
_RAW_TEXT_ENDS = {tag: re.compile(rf"</{tag}[{_SPACE}/>]|\Z", re.IGNORECASE) for tag in ("script", "style")}
_REFERENCE = re.compile(r"&(?:#[0-9]{1,8}(?![0-9])|#[xX][0-9a-fA-F]{1,8}|[a-zA-Z][a-zA-Z0-9]{1,31});?")
_MAY_HIDE = re.compile("hidden|none", re.IGNORECASE)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def write_html(page: Page, source: str, start: int, end: int) -> None:
    """The part of `source` from `start` to `end`."""
    while markup := _MARKUP.search(source, start, end):
        give_way()
        _write_text(page, source, start, markup.start())
        start = markup.end()
        if not (tag := (markup["tag"] or "").lower()):
            continue
        if not markup["closes"]:
            # Some pages hide all until their scripts have run.
            hidden = tag not in ("html", "body") and _is_hidden(markup["attributes"])
            page.open(tag, (markup.start(), markup.start() + 1), hidden=hidden)
        if markup["closes"] or markup["end"].endswith("/>"):
            page.close(tag)
        elif tag in _RAW_TEXT_ENDS:
            start = next(_RAW_TEXT_ENDS[tag].finditer(source, start, end)).start()
    _write_text(page, source, start, end)


def _write_text(page: Page, source: str, start: int, end: int) -> None:
    if source.find("&", start, end) >= 0:
        for reference in giving_way(_REFERENCE.finditer(source, start, end)):
            page.write(source[start : reference.start()], (start, reference.start()))
            page.write(unescape(reference[0]), reference.span())
            start = reference.end()
    page.write(source[start:end], (start, end))


def _is_hidden(attributes: str) -> bool:
    return bool(_MAY_HIDE.search(attributes)) and any(
        (name.lower() == "hidden" and "until-found" not in value)
        or (name.lower() == "style" and _HIDING_STYLE.search(value))
        for name, value in (each.groups("") for each in giving_way(_ATTRIBUTE.finditer(attributes)))
    )
