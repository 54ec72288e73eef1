"""The spaCy component: `nlp.add_pipe("elgraph")`.

spaCy imports this module whenever it makes any pipeline, so the linker is imported on first use.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

from elgraph.documents import MAX_MENTION_CHARACTERS, Document, Link
from elgraph.errors import InputError
from elgraph.linker.mentions.ner import NUMERIC_LABELS

if TYPE_CHECKING:
    from elgraph import Linker

NIL = "NIL"  # as spaCy's own EntityLinker writes it
UNTYPED_LABEL = "ENTITY"  # spaCy drops an entity that has no label

_LINK_FIELDS = ("title", "url", "qid", "confidence", "type", "entity_id", "corrected")
_CANDIDATE_FIELDS = ("title", "url", "qid", "score", "prior", "context", "coherence", "entity_id")

for _field in _LINK_FIELDS:
    Span.set_extension(f"kb_{_field}", default=None, force=True)
Span.set_extension("kb_candidates", default=(), force=True)


@Language.factory(
    "elgraph",
    assigns=["doc.ents", "token.ent_kb_id"],
    default_config={
        "home": None,
        "kb_id": "title",
        "threshold": None,
        "top": 5,
        "concepts": False,
        "only_own": False,
        "only_types": [],
        "labels_discard": sorted(NUMERIC_LABELS),
    },
)
def make_component(
    nlp: Language,
    name: str,
    home: str | None,
    kb_id: str,
    threshold: float | None,
    top: int,
    concepts: bool,
    only_own: bool,
    only_types: list[str],
    labels_discard: list[str],
) -> "LinkerComponent":
    if kb_id not in ("title", "qid", "entity_id"):
        raise InputError(f'kb_id must be "title", "qid" or "entity_id", not {kb_id!r}.')
    return LinkerComponent(
        home,
        kb_id=kb_id,
        threshold=threshold,
        top=top,
        concepts=concepts,
        labels_discard=labels_discard,
        only_own=only_own,
        only_types=only_types,
    )


class LinkerComponent:
    """Links `doc.ents`, and finds them first if no earlier component has looked for any."""

    def __init__(
        self,
        home: str | None,
        *,
        kb_id: str,
        threshold: float | None,
        top: int,
        concepts: bool,
        labels_discard: Iterable[str],
        only_own: bool = False,
        only_types: Iterable[str] = (),
    ) -> None:
        self.home = home
        self.kb_id = kb_id
        self.threshold = threshold
        self.top = top
        self.concepts = concepts
        self.only_own = only_own
        self.only_types = tuple(only_types)
        self.labels_discard = frozenset(labels_discard)
        self._linker: Linker | None = None

    @property
    def linker(self) -> "Linker":
        from elgraph import Linker

        if self._linker is None:
            self._linker = Linker.open(self.home, concepts=self.concepts)
        return self._linker

    def close(self) -> None:
        """Release the models and connections. The next document opens them again."""
        if self._linker:
            self._linker.close()
            self._linker = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_linker": None}

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            mentions = [self._mentions(doc) for doc in batch]
            documents = [
                Document("document", doc.text, None if spans is None else tuple(map(_offsets, spans)))
                for doc, spans in zip(batch, mentions, strict=True)
            ]
            results = self.linker.link_many(
                documents,
                threshold=self.threshold,
                top=self.top,
                only_own=self.only_own,
                only_types=self.only_types,
            )
            for doc, spans, result in zip(batch, mentions, results, strict=True):
                if spans is None:
                    linked = _set_detected_entities(doc, result.links)
                else:
                    linked = list(zip(spans, result.links, strict=True))
                for entity in doc.ents:
                    _set_kb_id(entity, NIL)
                for entity, link in linked:
                    self._annotate(entity, link)
                yield doc

    def _mentions(self, doc: Doc) -> list[Span] | None:
        if not doc.has_annotation("ENT_IOB"):
            return None
        return [
            entity
            for entity in doc.ents
            if entity.label_ not in self.labels_discard
            and entity.end_char - entity.start_char <= MAX_MENTION_CHARACTERS
        ]

    def _annotate(self, entity: Span, link: Link) -> None:
        _set_kb_id(entity, getattr(link, self.kb_id) or link.title or NIL)
        for field in _LINK_FIELDS:
            entity._.set(f"kb_{field}", getattr(link, field))
        # Plain values only, so that `Doc.to_bytes` and `DocBin` can store them.
        entity._.kb_candidates = tuple(
            {field: getattr(candidate, field) for field in _CANDIDATE_FIELDS} for candidate in link.candidates
        )


def _offsets(span: Span) -> tuple[int, int]:
    return span.start_char, span.end_char


def _set_kb_id(entity: Span, kb_id: str) -> None:
    for token in entity:
        token.ent_kb_id_ = kb_id


def _set_detected_entities(doc: Doc, links: Iterable[Link]) -> list[tuple[Span, Link]]:
    """Widen each mention to whole tokens. Where two then share a token, the longer stays."""
    by_span: dict[Span, Link] = {}
    for link in links:
        if span := doc.char_span(link.start, link.end, link.type or UNTYPED_LABEL, alignment_mode="expand"):
            by_span.setdefault(span, link)
    entities = filter_spans(by_span)
    doc.set_ents(entities)
    return [(entity, by_span[entity]) for entity in entities]
