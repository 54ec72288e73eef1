"""What goes into the linker and what comes out. Offsets count code points."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, get_args

from elgraph.errors import InputError, LimitError
from elgraph.json_values import json_value
from elgraph.references import PAGE

Span = tuple[int, int]
Markup = Literal["html", "markdown"]
# Hears of a document that cannot be used. If it returns, the others are still worked on.
OnError = Callable[[InputError], None]

MAX_DOCUMENT_CHARACTERS = 10_000_000
MAX_MENTIONS = 500_000
MAX_EXPLAINED_MENTIONS = 50_000
MAX_MENTION_CHARACTERS = 1_000
MAX_CANDIDATES = 30
EXPLAINED_CANDIDATES = 5
BATCH_CHARACTERS = 100_000
BATCH_DOCUMENTS = 256


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a document comes from. As a string, it names the document in errors."""

    name: str
    default_id: str | int | None = None  # the id that it got for want of one from the user
    file: str | None = (
        None  # its resolved path and its line or row, which are the same however it was reached
    )
    is_extracted: bool = False  # whether its text stands nowhere in the file, as for a PDF

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Document:
    """A text to link. `mentions`, if not None, replaces detection. `meta` comes back, as JSON's values.

    With `markup`, only what a reader sees of `text` is linked. Offsets still index `text`.
    """

    id: str | int
    text: str
    mentions: tuple[Span, ...] | None = None
    meta: dict[str, Any] = field(default_factory=dict, hash=False, kw_only=True)
    markup: Markup | None = field(default=None, kw_only=True)
    origin: Origin | None = field(default=None, compare=False, repr=False, kw_only=True)

    @classmethod
    def unnamed(cls, default_id: str | int, text: str, mentions: tuple[Span, ...] | None = None) -> Self:
        """A text that the user gave no id. Saving it never replaces another text."""
        return cls(default_id, text, mentions, origin=Origin(f"Document {default_id!r}", default_id))

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InputError(f"A document's text must be a string, not {type(self.text).__name__}.")
        check_limit("The document has", len(self.text), "characters", MAX_DOCUMENT_CHARACTERS)
        if not isinstance(self.meta, dict):
            raise InputError(f"A document's meta must be a dict, not {type(self.meta).__name__}.")
        if self.meta:
            object.__setattr__(self, "meta", json_value(self.meta))
        if self.markup is not None and self.markup not in get_args(Markup):
            raise InputError(f'The markup must be "html" or "markdown", not {self.markup!r:.80}.')
        if self.mentions is not None:
            given = tuple(self.mentions)
            check_limit("The document has", len(given), "mentions", MAX_MENTIONS)
            object.__setattr__(self, "mentions", tuple(_checked_span(span, len(self.text)) for span in given))


def _checked_span(span: Span, length: int) -> Span:
    try:
        start, end = map(operator.index, span)
    except (TypeError, ValueError):
        raise InputError(f"A mention must be two whole numbers, start and end, not {span!r:.80}.") from None
    if not 0 <= start < end <= length:
        raise InputError(f"The mention from {start} to {end} is no part of a text of {length:,} characters.")
    check_limit(f"The mention at {start} has", end - start, "characters", MAX_MENTION_CHARACTERS)
    return start, end


def overlapping(spans: Iterable[Span], others: Sequence[Span]) -> list[bool]:
    """For each span, whether it shares a character with any of the others."""
    taken = bytearray(max((end for _, end in others), default=0))
    for start, end in others:
        taken[start:end] = b"\1" * (end - start)
    return [taken.find(1, start, end) >= 0 for start, end in spans]


def fail(error: InputError) -> None:
    raise error


def without_errors[T](results: Iterable[T | InputError], on_error: OnError) -> Iterator[T]:
    for result in results:
        if isinstance(result, InputError):
            on_error(result)
        else:
            yield result


def check_limit(subject: str, count: int, things: str, limit: int) -> None:
    if count > limit:
        raise LimitError(f"{subject} {count:,} {things}, and the limit is {limit:,}.")


@dataclass(frozen=True, slots=True)
class Candidate:
    """An entity that a mention may refer to. All scores lie between 0 and 1.

    `context` and `coherence` are None for a candidate that was ruled out before they were computed.
    """

    title: str
    url: str | None
    qid: str | None
    score: float  # the probability that this candidate is right
    prior: float  # its share of the links that use this name
    context: float | None  # the SA-ESF similarity
    coherence: float | None  # its mean Milne-Witten relatedness to the entities chosen nearby
    description: str = ""
    # (start, end, weight) of the words around the mention, when an explanation was asked for.
    attention: tuple[tuple[int, int, float], ...] = ()
    entity_id: str = ""  # as a link to it would have
    reference: str | None = field(default=None, compare=False, repr=False, kw_only=True)  # as for `Link`
    # In an explanation: by group of signals, the parts of log(its score / that of the best other candidate).
    contributions: dict[str, float] | None = field(default=None, hash=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Reason:
    """What decided a link."""

    cause: str  # the group of signals that gave most of the winner's lead, or what else decided
    sentence: str
    words: tuple[str, ...] = ()  # those behind that group
    entities: tuple[str, ...] = ()  # likewise, by title


@dataclass(frozen=True, slots=True)
class Link:
    """A mention and its answer. `title` is None for NIL; `confidence` is the chance that this is right."""

    start: int
    end: int
    text: str
    title: str | None
    url: str | None
    qid: str | None
    confidence: float
    candidates: tuple[Candidate, ...] = ()  # best first
    type: str | None = None  # None if the wiki gave no types
    # The user's id, else the Wikidata id, else the title. For NIL, "nil:" and its fullest name in the text.
    entity_id: str = ""
    corrected: bool = False  # whether one of the user's corrections decided it
    # What tells the entity from all others with its title: "id:ID", "own:TITLE" or "wiki:TITLE".
    reference: str | None = field(default=None, compare=False, repr=False, kw_only=True)
    reason: Reason | None = field(default=None, kw_only=True)  # in an explanation


@dataclass(frozen=True, slots=True)
class Relation:
    """The Milne-Witten relatedness of two candidates, named by title."""

    source: str
    target: str
    relatedness: float
    references: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)

    @property
    def keys(self) -> tuple[str, ...]:
        """The `entity_key` of its source and its target."""
        return tuple(each.removeprefix(PAGE) for each in self.references) or (self.source, self.target)


def contribution_properties(contributions: dict[str, float] | None) -> dict[str, float]:
    """For graphs, which hold no mappings."""
    return {f"by_{group.replace(' ', '_')}": share for group, share in (contributions or {}).items()}


def entity_key(entity: Link | Candidate) -> str:
    """The same for all links to and candidates of one entity. For a page it is the title."""
    return entity.reference.removeprefix(PAGE) if entity.reference else entity.title or ""


@dataclass(frozen=True, slots=True)
class LinkedText:
    """A text with its links and, when an explanation was asked for, the relations between candidates."""

    id: str | int
    text: str = field(repr=False)
    links: tuple[Link, ...]
    relations: tuple[Relation, ...] = field(default=(), repr=False)
    meta: dict[str, Any] = field(default_factory=dict, hash=False, kw_only=True)
    # With markup, a link's `text` is what a reader sees between its offsets.
    markup: Markup | None = field(default=None, repr=False, kw_only=True)
    origin: Origin | None = field(default=None, compare=False, repr=False, kw_only=True)


def in_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Batches that outweigh the fixed cost of linking or sending one, while several fit in memory."""
    batch: list[Document] = []
    characters = 0
    for document in documents:
        batch.append(document)
        characters += len(document.text)
        if characters >= BATCH_CHARACTERS or len(batch) >= BATCH_DOCUMENTS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
