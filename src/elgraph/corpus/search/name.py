"""A part of a question that stands for an entity."""

from typing import NamedTuple

from elgraph.documents import Span
from elgraph.graph.corpus.lookups import CorpusEntity, Key


class Name(NamedTuple):
    span: Span
    key: Key
    entity: CorpusEntity
    spelling: str  # as documents may write it
    others: tuple[CorpusEntity, ...] = ()  # in the corpus, that it may mean too
    is_absent: bool = False  # from the corpus, so that its words are sought in its place


def overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def is_inside(inner: Span, outer: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1] and inner != outer
