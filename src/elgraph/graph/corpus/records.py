"""An indexed document as plain values. It names entities by reference, so any build can store it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

# A document is written in one transaction, which must fit in the server's memory.
MAX_INDEXED_MENTIONS = 200_000
_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 1_000, 400_000


class Target(NamedTuple):
    """What a mention refers to."""

    key: str  # an entity's reference, or the `entity_id` of a NIL
    name: str
    qid: str | None = None


class Mention(NamedTuple):
    start: int  # in its passage
    end: int
    text: str
    confidence: float
    type: str | None
    corrected: bool | None
    target: Target


class Passage(NamedTuple):
    text: str
    start: int  # in its document
    end: int
    mentions: list[Mention]


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    content: dict[str, Any]  # its `digest`, and the properties that this stands for
    state: dict[str, Any]  # the others: where it is from, and how it was linked
    passages: list[Passage]


def is_full(documents: int, characters: int) -> bool:
    """Whether these are enough for one transaction."""
    return documents >= _BATCH_DOCUMENTS or characters >= _BATCH_CHARACTERS


def transaction_sized[T](items: Iterable[T], characters: Callable[[T], int]) -> Iterator[list[T]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += characters(item)
        if is_full(len(batch), size):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
