"""The batches that a run has linked so far, so that the next run need not link them again.

A line holds one batch's results, under a digest of all that they depend on: the texts, the options and the
knowledge base's version. So a line is either right for a batch or does not match it, whoever wrote it.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import fields
from operator import attrgetter
from typing import IO, Any

from elgraph.documents import Candidate, Document, Link, Reason, Relation
from elgraph.errors import InputError, LimitError
from elgraph.formats.linked_document import LinkedDocument

Results = list[LinkedDocument | InputError]

_FORMAT = 1
_NAMES = {kind: [each.name for each in fields(kind)] for kind in (Link, Candidate, Reason, Relation)}
_VALUES = {kind: attrgetter(*names) for kind, names in _NAMES.items()}


class Journal:
    def __init__(self, file: IO[bytes]) -> None:
        """`file` is open to read and to append."""
        self._file = file
        self._file.seek(0)
        self.replayed = 0  # documents

    def replay(self, batch: list[Document], settings: object) -> Results | None:
        """The next line's results, if they are this batch's. If not, it and all later lines are dropped."""
        start = self._file.tell()
        key, _, stored = self._file.readline().partition(b" ")
        if key == _key(batch, settings) and stored[:64] == _digest([stored[65:]]):
            self.replayed += len(batch)
            return list(map(_restored, batch, json.loads(stored[65:])))
        self._file.truncate(start)
        return None

    def record(self, batch: list[Document], settings: object, results: Results) -> None:
        stored = (
            json.dumps(list(map(_stored, results)), separators=(",", ":"), default=_values).encode() + b"\n"
        )
        self._file.write(b" ".join((_key(batch, settings), _digest([stored]), stored)))
        self._file.flush()


def _key(batch: list[Document], settings: object) -> bytes:
    # An error names its document's origin.
    described = ((each.text, each.mentions, each.markup, str(each.origin or each.id)) for each in batch)
    return _digest(json.dumps(each).encode() for each in ([_FORMAT, *_NAMES.values(), settings], *described))


def _digest(parts: Iterable[bytes]) -> bytes:
    return hashlib.sha256(b"".join(parts)).hexdigest().encode()


def _stored(result: LinkedDocument | InputError) -> object:
    if isinstance(result, InputError):
        return {"error": str(result), "is_limit": isinstance(result, LimitError)}
    return result.links, result.relations


def _values(value: Any) -> object:
    # NumPy's numbers are not JSON's.
    return _VALUES[type(value)](value) if type(value) in _VALUES else value.item()


def _restored(document: Document, stored: Any) -> LinkedDocument | InputError:
    if isinstance(stored, dict):
        return (LimitError if stored["is_limit"] else InputError)(stored["error"])
    links, relations = stored
    return LinkedDocument(
        document.id,
        document.text,
        tuple(map(_link, links)),
        tuple(Relation(*values[:-1], references=tuple(values[-1])) for values in relations),
        meta=document.meta,
        markup=document.markup,
        origin=document.origin,
    )


def _link(values: list[Any]) -> Link:
    named = dict(zip(_NAMES[Link], values, strict=True))
    named["candidates"] = tuple(map(_candidate, named["candidates"]))
    if named["reason"]:
        cause, sentence, words, entities = named["reason"]
        named["reason"] = Reason(cause, sentence, tuple(words), tuple(entities))
    return Link(**named)


def _candidate(values: list[Any]) -> Candidate:
    named = dict(zip(_NAMES[Candidate], values, strict=True))
    named["attention"] = tuple(map(tuple, named["attention"]))
    return Candidate(**named)
