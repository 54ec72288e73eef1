"""What a reader sees of a document, and the way between its offsets and the file's."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from elgraph.documents import Link, LinkedText, Markup, Span
from elgraph.formats.markup.page import Page
from elgraph.turns import giving_way


@dataclass(frozen=True, slots=True)
class VisibleText:
    text: str
    to_source: Callable[[Span], Span]
    from_source: Callable[[Span], Span | None]  # None for a span of which nothing is seen


def visible_text(source: str, markup: Markup | None) -> VisibleText:
    """Without `markup`, all of it is seen."""
    if markup is None:
        return VisibleText(source, lambda span: span, lambda span: span)
    page = Page(source)
    if markup == "html":
        from elgraph.formats.markup.html_source import write_html

        write_html(page, source, 0, len(source))
        if page.has_only_preformatted_text():  # as a letter has that a mail program saved
            page = Page(source, shows_preformatted=True)
            write_html(page, source, 0, len(source))
    else:
        from elgraph.formats.markup.markdown_source import write_markdown

        write_markdown(page, source)
    return VisibleText(page.text(), page.to_source, page.from_source)


def as_seen[Linked: LinkedText](document: Linked) -> Linked:
    """With the visible text, and offsets into that. A given mention that nobody sees is left out."""
    if document.markup is None:
        return document
    seen = visible_text(document.text, document.markup)
    links = tuple(
        moved(link, span, seen.from_source)
        for link in giving_way(document.links)
        if (span := seen.from_source((link.start, link.end)))
    )
    return replace(document, text=seen.text, links=links, markup=None)


def moved(link: Link, span: Span, move: Callable[[Span], Span | None]) -> Link:
    """The link at `span`, with the words that its candidates attended to where `move` puts them."""
    candidates = tuple(
        replace(each, attention=tuple((*to, word[2]) for word in each.attention if (to := move(word[:2]))))
        if each.attention
        else each
        for each in link.candidates
    )
    return replace(link, start=span[0], end=span[1], candidates=candidates)
