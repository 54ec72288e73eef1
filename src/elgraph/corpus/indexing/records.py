"""From a document and its links to the record that is stored, and back to the document."""

import hashlib
import json
import re
from bisect import bisect_right
from typing import Any

from elgraph.corpus.indexing.passages import passage_spans
from elgraph.documents import Document, LinkedText, Origin, check_limit
from elgraph.formats.markup.visible_text import visible_text
from elgraph.graph.corpus.records import MAX_INDEXED_MENTIONS, Mention, Passage, Record, Target
from elgraph.graph.kinds import META_PREFIX

MAX_META_CHARACTERS = 10_000_000
# Neo4j keeps each property's name for ever, and has room for only so many.
_MOST_FIELDS, _LONGEST_FIELD = 200, 100
_HALF_PAIR = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    """Neo4j refuses half a surrogate pair, as a message that was cut short has. Offsets stay as they are."""
    return text if text.isascii() else _HALF_PAIR.sub("\ufffd", text)


def digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=12).hexdigest()


def content_of(document: Document) -> dict[str, Any]:
    """The properties that hold all that the user gave, but for its id."""
    meta = storable(json.dumps(document.meta, ensure_ascii=False)) if document.meta else None
    check_limit("Its meta has", len(meta or ""), "characters", MAX_META_CHARACTERS)
    spans = None if document.mentions is None else [each for span in document.mentions for each in span]
    content = {"text": storable(document.text), "markup": document.markup, "spans": spans, "meta": meta}
    return content | {"digest": digest(*content.values())}


def document_of(record: Record, id_: int, origin: str) -> Document:
    """To be linked under a number, since the record's id may not be settled."""
    spans = record.content["spans"]
    mentions = None if spans is None else tuple(zip(spans[::2], spans[1::2], strict=True))
    return Document(
        id_, record.content["text"], mentions, markup=record.content["markup"], origin=Origin(origin)
    )


def meta_properties(meta: str | None) -> dict[str, Any]:
    """For the user's Cypher, which cannot read JSON."""
    plain = [
        (META_PREFIX + name, value)
        for name, value in (json.loads(meta).items() if meta else ())
        if len(name) <= _LONGEST_FIELD and name.isprintable() and _is_property(value)
    ]
    return dict(plain[:_MOST_FIELDS])


def _is_property(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(each, str) for each in value)
    return -(2**63) <= value < 2**63 if isinstance(value, int) else isinstance(value, str | float)


def passages_of(linked: LinkedText) -> list[Passage]:
    check_limit("It has", len(linked.links), "mentions", MAX_INDEXED_MENTIONS)
    seen = visible_text(linked.text, linked.markup)
    spans = list(passage_spans(seen.text))
    passages = [Passage(seen.text[start:end], *seen.to_source((start, end)), []) for start, end in spans]
    ends = [end for _, end in spans]
    for link in linked.links:
        # A given mention may be of something that nobody sees.
        if (span := seen.from_source((link.start, link.end))) is None:
            continue
        if (at := bisect_right(ends, span[0])) < len(spans) and span[1] > (first := spans[at][0]):
            start, end = max(span[0], first) - first, min(span[1], ends[at]) - first
            target = Target(link.reference or link.entity_id, link.title or link.text, link.qid)
            found = (link.text, link.confidence, link.type, link.corrected or None, target)
            passages[at].mentions.append(Mention(start, end, *found))
    return passages
