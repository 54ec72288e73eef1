"""Labelled documents, and what all gold formats share: placing a mention and reading its title."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from urllib.parse import unquote

from elgraph.documents import Document, Link, Span, overlapping
from elgraph.errors import InputError
from elgraph.references import is_reference

OWN_ENTITY_PREFIX = "urn:elgraph:entity:"
WIKIDATA_PREFIX = "http://www.wikidata.org/entity/"

_ENTITY_ADDRESS = re.compile(
    rf"(?:https?://(?:[\w.-]+\.)?(?:dbpedia\.org/resource|wikipedia\.org/wiki)/|{OWN_ENTITY_PREFIX})(.+)"
)
_WIKIDATA_ID = re.compile(
    r"(?:(?:https?://)?(?:(?:www\.|m\.)?wikidata\.org/(?:entity|wiki(?:/Special:Entity\w+)?)"
    r"|wikidata\.dbpedia\.org/(?:resource|page))/|(?:wd|wikidata|d):)?(Q\d+)(?:/|\.(?:json|ttl|rdf|nt)|[?#]\S*)?",
    re.IGNORECASE,
)
_NIL_LABEL = re.compile(r"|NIL\d*|--NME--|--OOKBE--|\*null\*|https?://.*")


@dataclass(frozen=True, slots=True)
class GoldMention:
    """A span and what it refers to: a title, a Wikidata address, or None for NIL."""

    start: int
    end: int
    title: str | None
    type: str | None = None
    has_answer: bool = True  # False where only the name is labelled, so that a missing title is not NIL


@dataclass(frozen=True, slots=True)
class GoldDocument:
    id: str | int
    text: str = field(repr=False)
    mentions: list[GoldMention]
    # If only some names are labelled, links elsewhere than at them and at `not_names` count for nothing.
    is_partial: bool = field(default=False, kw_only=True)
    not_names: tuple[Span, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        try:
            self.with_mentions()
            Document(self.id, self.text, self.not_names)
        except InputError as error:
            raise type(error)(f"document {self.id}: {error}") from None

    def judged(self, links: Sequence[Link]) -> list[Link]:
        """Those of which the labels say whether they are right."""
        if not self.is_partial:
            return list(links)
        labelled = [*((each.start, each.end) for each in self.mentions), *self.not_names]
        return list(compress(links, overlapping(((link.start, link.end) for link in links), labelled)))

    def with_mentions(self) -> Document:
        """The document as the linker takes it, with the mentions given."""
        return Document(self.id, self.text, tuple((mention.start, mention.end) for mention in self.mentions))


def has_answers(gold: Iterable[GoldDocument]) -> bool:
    """Whether every mention says which entity it means, or NIL."""
    return all(mention.has_answer for document in gold for mention in document.mentions)


def title_of(label: str | None) -> str | None:
    """The title in a label, or its Wikidata address. Addresses of other kinds are NIL."""
    label = (label or "").strip()
    if is_reference(label):
        return label
    if label.startswith("<") and label.endswith(">"):
        label = label[1:-1]
    if qid := qid_of(label):
        # "Q10" alone may be a title, which `settle_bare_ids` decides.
        return label if label.upper() == qid else WIKIDATA_PREFIX + qid
    if address := _ENTITY_ADDRESS.fullmatch(label):
        label = unquote(address[1])
    elif _NIL_LABEL.fullmatch(label):
        return None
    return " ".join(label.replace("_", " ").split())


def qid_of(label: str) -> str | None:
    """The Wikidata id that a label spells, such as "Q42"."""
    found = _WIKIDATA_ID.fullmatch(label)
    return found[1].upper() if found else None


def settle_bare_ids(documents: list[GoldDocument]) -> list[GoldDocument]:
    labels = [mention.title for each in documents for mention in each.mentions if mention.title]
    if not (addresses := id_addresses(labels)):
        return documents

    def settled(mention: GoldMention) -> GoldMention:
        return replace(mention, title=addresses.get(mention.title or "", mention.title))

    return [replace(each, mentions=list(map(settled, each.mentions))) for each in documents]


def id_addresses(labels: Iterable[str]) -> dict[str, str]:
    """Among labels that are mostly Wikidata ids, "Q84" is London, and not the page of that title."""
    qids = [(label, qid_of(label)) for label in labels]
    ids = [(label, WIKIDATA_PREFIX + qid) for label, qid in qids if qid]
    return dict(ids) if 2 * len(ids) > len(qids) else {}


def place(text: str, start: int, end: int, words: str | None) -> Span:
    """The span of a mention. Published sets miscount a few, so its `words` win over its offsets."""
    if not words or text[start:end] == words:
        return start, end
    found = [at for at in (text.rfind(words, 0, start + len(words)), text.find(words, start)) if at >= 0]
    if not found:
        raise InputError(f"the mention {words!r} is not at {start}-{end}, or anywhere else in its text.")
    nearest = min(found, key=lambda at: abs(at - start))
    return nearest, nearest + len(words)
