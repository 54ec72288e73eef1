"""The pipeline links what a reader sees. The user gets offsets into their own text, and their `meta` back."""

from dataclasses import replace

from elgraph.documents import MAX_DOCUMENT_CHARACTERS, Document, Span, check_limit
from elgraph.errors import InputError
from elgraph.formats.linked_document import LinkedDocument
from elgraph.formats.markup.visible_text import moved, visible_text
from elgraph.turns import giving_way


class SeenDocument:
    """Link `plain`, and hand the result to `restored`."""

    def __init__(self, document: Document) -> None:
        self._given = self.plain = document
        if document.markup is None:
            return
        self._seen = visible_text(document.text, document.markup)
        parts, length, spans = [self._seen.text], len(self._seen.text), []
        for start, end in document.mentions or ():
            # Each given mention gets a link, so one that nobody sees stands apart after the text.
            if (span := self._seen.from_source((start, end))) is None:
                length += 2 + end - start
                check_limit(
                    "With its unseen mentions, the text has", length, "characters", MAX_DOCUMENT_CHARACTERS
                )
                parts.append(document.text[start:end])
                span = (length - (end - start), length)
            spans.append(span)
        mentions = None if document.mentions is None else tuple(spans)
        self.plain = Document(document.id, "\n\n".join(parts), mentions, origin=document.origin)

    def restored(self, linked: LinkedDocument | InputError) -> LinkedDocument | InputError:
        if isinstance(linked, InputError):
            return linked
        given, links = self._given, linked.links
        if given.markup is not None:
            spans = given.mentions or [self._seen.to_source((link.start, link.end)) for link in links]
            links = tuple(
                moved(link, span, self._to_source)
                for link, span in giving_way(zip(links, spans, strict=True))
            )
        elif not given.meta:
            return linked
        return replace(linked, text=given.text, links=links, meta=given.meta, markup=given.markup)

    def _to_source(self, span: Span) -> Span | None:
        return self._seen.to_source(span) if span[1] <= len(self._seen.text) else None
