"""The JSON that the service reads and writes, as its OpenAPI description shows it."""

from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Discriminator, Field, StrictInt, StrictStr, Tag

from elgraph.documents import Document, Markup
from elgraph.entity_types import TYPES
from elgraph.errors import InputError
from elgraph.formats.row_documents import with_own_meta

MAX_REQUEST_DOCUMENTS = 10_000
_TYPES = f"One of {', '.join(TYPES)}, or the type that you gave your entity."


class MentionIn(BaseModel):
    """Offsets count code points."""

    start: StrictInt
    end: StrictInt


class DocumentIn(BaseModel):
    """Other keys come back as `meta`."""

    model_config = ConfigDict(
        extra="allow", json_schema_extra={"examples": [{"text": "Lincoln was born in Kentucky."}]}
    )

    text: StrictStr | None = Field(description="Null, as in an empty cell, has no links.")
    id: StrictStr | StrictInt | None = Field(None, description="By default its place in the request, from 1.")
    mentions: list[MentionIn] | None = Field(None, fail_fast=True, description="Replaces detection.")
    markup: Markup | None = Field(None, description="Link only what a reader sees. Offsets index `text`.")

    def to_document(self, number: int) -> Document:
        spans = None if self.mentions is None else tuple((span.start, span.end) for span in self.mentions)
        name, others = number if self.id is None else self.id, self.model_extra or {}
        try:
            for key, value in others.items():
                # It would otherwise turn detection on without a word.
                if spans is None and isinstance(value, list) and _is_like_mentions(key):
                    raise InputError(f'has the key {key!r:.40}. Spell it "mentions", or put it under "meta".')
            return Document(name, self.text or "", spans, meta=with_own_meta(others), markup=self.markup)
        except InputError as error:
            raise type(error)(f"Document {name!r:.100}: {error}") from None


def _is_like_mentions(key: str) -> bool:
    return 6 < len(key) < 11 and bool(get_close_matches(key.lower(), ["mentions"], cutoff=0.8))


DocumentsIn = Annotated[
    Annotated[DocumentIn, Tag("document")]
    | Annotated[list[DocumentIn], Field(max_length=MAX_REQUEST_DOCUMENTS, fail_fast=True), Tag("documents")],
    Discriminator(lambda body: "documents" if isinstance(body, list) else "document"),
]


class CandidateOut(BaseModel):
    title: str
    url: str | None
    qid: str | None
    score: float = Field(description="The probability that this candidate is right.")
    prior: float = Field(description="Its share of the links that use this name.")
    context: float | None = Field(description="The SA-ESF similarity.")
    coherence: float | None = Field(description="Its mean relatedness to the entities chosen nearby.")
    entity_id: str = Field(description="As in links to it.")
    contributions: dict[str, float] = Field(
        {}, description="With `explain`: by group of signals, the parts of log(its score / its best rival's)."
    )


class ReasonOut(BaseModel):
    cause: str = Field(description="The group of signals that gave most of the lead, or what else decided.")
    sentence: str
    words: list[str] = Field(description="Those behind that group.")
    entities: list[str] = Field(description="The titles of those behind it.")


class LinkOut(BaseModel):
    start: int
    end: int
    text: str
    title: str | None = Field(description="Null for a name that is not in the knowledge base.")
    url: str | None
    qid: str | None
    confidence: float = Field(description="The probability that the answer, null included, is right.")
    type: str | None = Field(description=f"{_TYPES} Null if the knowledge base has no types.")
    entity_id: str = Field(
        description="Your id, else the Wikidata id, else the title; with no title, `nil:` and the name."
    )
    corrected: bool = Field(description="Whether one of your corrections decided it.")
    reason: ReasonOut | None = Field(None, description="Present with `explain`.")
    candidates: list[CandidateOut] = Field([], description="Best first. Present with `top` or `explain`.")


class DocumentOut(BaseModel):
    id: str | int
    links: list[LinkOut]
    meta: dict[str, Any] = Field({}, description="The document's other keys, if it has any.")


class EntityOut(BaseModel):
    title: str
    url: str | None
    qid: str | None
    description: str
    has_page: bool
    inlink_count: int
    type: str | None = Field(description=f"{_TYPES} Null if it has none.")
    entity_id: str = Field(description="As in links to it.")
    reference: str = Field(description="A way to write it that can mean no other entity.")
    meta: dict[str, Any] = Field(description="The other columns of the row that you added.")


class Meaning(EntityOut):
    count: int = Field(description="How many links use the name for this entity.")


class Health(BaseModel):
    status: str = "ok"
    wiki: str
    build: str
    entities: int
    version: str = Field(description="It changes whenever answers may.")


class Problem(BaseModel):
    detail: str
