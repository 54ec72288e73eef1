"""A corpus's passages as a search gives them, and their formats."""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from elgraph.formats.escaping import csv_text, json_text, printable

MAX_QUESTION_CHARACTERS = 5_000
MAX_PASSAGES = 1_000
_WIDTH = 100


@dataclass(frozen=True, slots=True)
class Mention:
    """Offsets count code points in the passage's text. `title` is None for an unknown entity."""

    start: int
    end: int
    text: str
    title: str | None
    entity_id: str
    type: str | None
    matched: bool  # whether it is of an entity, or has a word, that was asked for


@dataclass(frozen=True, slots=True)
class Passage:
    """`text` is what a reader sees. `start` and `end` index the document as it was read, markup and all."""

    document: str
    index: int
    start: int
    end: int
    score: float
    text: str
    mentions: tuple[Mention, ...]
    meta: dict[str, Any] = field(hash=False)

    def marked(self, mark: Callable[[Mention], str] = lambda mention: f"[{mention.text}]") -> str:
        """The text, with each mention that was asked for as `mark` writes it."""
        pieces, at = [], 0
        for mention in self.mentions:
            if mention.matched and mention.start >= at:
                pieces += [self.text[at : mention.start], mark(mention)]
                at = mention.end
        return "".join([*pieces, self.text[at:]])

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "mentions": [*map(asdict, self.mentions)]}


@dataclass(frozen=True, slots=True)
class Meaning:
    """`title` is None for an unknown entity. `mentions` counts those in the corpus."""

    title: str | None
    entity_id: str
    mentions: int


@dataclass(frozen=True, slots=True)
class SoughtEntity(Meaning):
    """What the name `text` in a question was taken for, and the `others` in the corpus that it may mean."""

    text: str
    others: tuple[Meaning, ...]


@dataclass(frozen=True, slots=True)
class SearchResult:
    question: str
    entities: tuple[SoughtEntity, ...]
    words: tuple[str, ...]  # the others, which were sought as text
    passages: tuple[Passage, ...]  # best first

    def to_json(self) -> dict[str, Any]:
        return {
            "question": self.question,
            "entities": [{**asdict(each), "others": [*map(asdict, each.others)]} for each in self.entities],
            "words": list(self.words),
            "passages": [passage.to_json() for passage in self.passages],
        }


def table_chunks(result: SearchResult) -> Iterator[str]:
    for entity in result.entities:
        others = ", ".join(f"{_named(other)} ({other.mentions:,})" for other in entity.others)
        count = f"{entity.mentions:,} mention{'s' * (entity.mentions != 1)}"
        yield (
            printable(f"{entity.text} = {_named(entity)}, {count}.{f' Not: {others}.' * bool(others)}") + "\n"
        )
    if result.words:
        yield printable(f"Words: {', '.join(result.words)}") + "\n"
    if not result.passages:
        yield "No passage matches.\n"
    for rank, passage in enumerate(result.passages, 1):
        yield printable(f"{rank}. {passage.document}  {meta_line(passage.meta)}").rstrip().join("\n\n")
        text = printable(" ".join(passage.marked().split()))
        yield textwrap.fill(text, _WIDTH, initial_indent="   ", subsequent_indent="   ") + "\n"


def _named(meaning: Meaning) -> str:
    return meaning.title or meaning.entity_id


def meta_line(meta: dict[str, Any]) -> str:
    """The first few short fields, which tell a reader what document this is."""
    shown = (f"{name}: {value}" for name, value in meta.items() if isinstance(value, str | int | float))
    return " · ".join([text for text in shown if len(text) <= _WIDTH and not text.endswith(": ")][:3])


def json_chunks(result: SearchResult) -> Iterator[str]:
    yield json_text(result.to_json()) + "\n"


def csv_chunks(result: SearchResult) -> Iterator[str]:
    """A row for each passage, with a column for each field of `meta`."""
    fields = list({name: None for passage in result.passages for name in passage.meta})
    yield csv_text([["document", "index", "start", "end", "score", "text", *(f"meta_{n}" for n in fields)]])
    for each in result.passages:
        values = (each.meta.get(name) for name in fields)
        cells = [json_text(value) if isinstance(value, dict | list | bool) else value for value in values]
        text = " ".join(each.marked().split())
        yield csv_text([[each.document, each.index, each.start, each.end, each.score, text, *cells]])


WRITERS: dict[str, Callable[[SearchResult], Iterator[str]]] = {
    "table": table_chunks,
    "json": json_chunks,
    "csv": csv_chunks,
}
