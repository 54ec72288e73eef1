"""What goes into the linker and what comes out. Offsets count code points."""

from dataclasses import dataclass, field

Span = tuple[int, int]

MAX_DOCUMENT_CHARACTERS = 10_000_000
MAX_MENTIONS = 500_000
MAX_MENTION_CHARACTERS = 1_000


@dataclass(frozen=True, slots=True)
class Document:
    """A text to link. `mentions`, if not None, replaces detection."""

    id: str | int
    text: str
    mentions: tuple[Span, ...] | None = None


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


@dataclass(frozen=True, slots=True)
class Relation:
    """The Milne-Witten relatedness of two candidates, named by title."""

    source: str
    target: str
    relatedness: float


@dataclass(frozen=True, slots=True)
class LinkedDocument:
    """A text with its links and, when an explanation was asked for, the relations between candidates."""

    id: str | int
    text: str = field(repr=False)
    links: tuple[Link, ...]
    relations: tuple[Relation, ...] = field(default=(), repr=False)
