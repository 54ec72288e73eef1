"""Labelled documents, and what all gold formats share: placing a mention and reading its title."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from elgraph.documents import Document, Span
from elgraph.errors import InputError

OWN_ENTITY_PREFIX = "urn:elgraph:entity:"

_ENTITY_ADDRESS = re.compile(
    rf"(?:https?://(?:[\w.-]+\.)?(?:dbpedia\.org/resource|wikipedia\.org/wiki)/|{OWN_ENTITY_PREFIX})(.+)"
)
_NIL_LABEL = re.compile(r"|NIL\d*|--NME--|--OOKBE--|\*null\*|https?://.*")


@dataclass(frozen=True, slots=True)
class GoldMention:
    """A span and the title that it refers to, None for NIL."""

    start: int
    end: int
    title: str | None


@dataclass(frozen=True, slots=True)
class GoldDocument:
    id: str | int
    text: str = field(repr=False)
    mentions: list[GoldMention]

    def __post_init__(self) -> None:
        try:
            self.with_mentions()
        except InputError as error:
            raise type(error)(f"document {self.id}: {error}") from None

    def with_mentions(self) -> Document:
        """The document as the linker takes it, with the mentions given."""
        return Document(self.id, self.text, tuple((mention.start, mention.end) for mention in self.mentions))


def title_of(label: str | None) -> str | None:
    """The title in a label, which is a title or a Wikipedia or DBpedia address. Other addresses are NIL."""
    label = (label or "").strip()
    if address := _ENTITY_ADDRESS.fullmatch(label):
        label = unquote(address[1])
    elif _NIL_LABEL.fullmatch(label):
        return None
    return " ".join(label.replace("_", " ").split())


def place(text: str, start: int, end: int, words: str | None) -> Span:
    """The span of a mention. Published sets miscount a few, so its `words` win over its offsets."""
    if not words or text[start:end] == words:
        return start, end
    found = [at for at in (text.rfind(words, 0, start + len(words)), text.find(words, start)) if at >= 0]
    if not found:
        raise InputError(f"the mention {words!r} is not at {start}-{end}, or anywhere else in its text.")
    nearest = min(found, key=lambda at: abs(at - start))
    return nearest, nearest + len(words)
