"""How often the linker is right on labelled documents, beside the most frequent sense."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from elgraph.documents import MAX_CANDIDATES, Document, Link, LinkedText, entity_key
from elgraph.errors import InputError
from elgraph.formats.labels import GoldDocument, has_answers
from elgraph.graph.gold_labels import gold_entities
from elgraph.graph.own_entities import describe
from elgraph.graph.queries import Graph

if TYPE_CHECKING:
    from elgraph import Linker

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Measures:
    """Over a whole set. A link counts if it has a title, and is right on exact span and title."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, right: int, answered: int, wanted: int) -> "Measures":
        return cls(_share(right, answered), _share(right, wanted), _share(2 * right, answered + wanted))


@dataclass(frozen=True)
class NameScores:
    """How well names are found in raw text and typed, whatever they are linked to."""

    mentions: int  # NIL included
    spans: Measures
    typed: Measures | None  # None if no link has a type


@dataclass(frozen=True)
class Scores:
    """A figure is None if the set lacks the labels for it, or its run was left out."""

    documents: int
    mentions: int = 0  # those with a gold title, over which all shares but the calibration error are taken
    in_knowledge_base: float | None = None
    candidate_recall: float | None = None
    accuracy: float | None = None  # the same as given.recall
    baseline_accuracy: float | None = None
    calibration_error: float | None = None
    given: Measures | None = None
    given_baseline: Measures | None = None
    end_to_end: Measures | None = None
    end_to_end_baseline: Measures | None = None
    names: NameScores | None = None
    right_answers: float | None = None  # the title, or NIL if the knowledge base lacks it


def evaluate(
    linker: "Linker",
    gold: Sequence[GoldDocument],
    *,
    threshold: float | None = None,
    end_to_end: bool = True,
    advance: Callable[[float], None] = lambda amount: None,
) -> Scores:
    """Link the documents with mentions given and, if `end_to_end`, from raw text.

    A set that labels only names is linked from raw text alone. In all, it advances by 1 a document.
    """
    is_linked = has_answers(gold)
    step, top = 0.5 if is_linked and end_to_end else 1, MAX_CANDIDATES if is_linked else 0

    def linked(documents: Iterable[Document]) -> Iterator[LinkedText]:
        for document in linker.link_many(documents, threshold=threshold, top=top):
            advance(step)
            yield document

    names = NameTally(gold)
    detected = names.counting(linked(Document(each.id, each.text) for each in gold))
    if not is_linked:
        if not end_to_end:
            raise InputError("It has no titles, so only the run from raw text can be measured.")
        deque(detected, maxlen=0)
        return Scores(len(gold), names=names.scores())
    known = known_titles(linker.graph, gold)
    scores = score_given(gold, known, linked(document.with_mentions() for document in gold))
    if not end_to_end:
        return scores
    ours, baseline = score_detected(gold, known, detected)
    return replace(scores, end_to_end=ours, end_to_end_baseline=baseline, names=names.scores())


def known_titles(graph: Graph, gold: Iterable[GoldDocument]) -> dict[str, str]:
    """Each gold label that the graph knows, with the `entity_key` of its entity."""
    found = gold_entities(graph, gold)
    own = describe(graph, [entity.id for entity in found.values() if entity.id < 0])
    return {label: own[each.id].reference if each.id in own else each.title for label, each in found.items()}


def most_frequent_sense(link: Link) -> str | None:
    """The candidate with the highest prior. Ties go by title, so that they owe nothing to our ranking."""
    best = min(link.candidates, key=lambda c: (-c.prior, c.title != link.text, c.title), default=None)
    return None if best is None else entity_key(best)


def score_given(
    gold: Sequence[GoldDocument], known: Mapping[str, str], linked: Iterable[LinkedText]
) -> Scores:
    """`linked` holds one link for each gold mention. `known` comes from `known_titles`."""
    ours, baseline = _Tally(), _Tally()
    in_knowledge_base = recalled = right_answers = 0
    marks: list[tuple[float, bool]] = []
    for document, result in zip(gold, linked, strict=True):
        for mention, link in zip(document.mentions, result.links, strict=True):
            title = known.get(mention.title or "")
            in_knowledge_base += title is not None
            recalled += any(entity_key(candidate) == title for candidate in link.candidates)
            answer = entity_key(link) or None
            ours.add(answer, title)
            baseline.add(most_frequent_sense(link), title)
            # In these two, NIL is right for an entity that the knowledge base lacks.
            right_answers += mention.title is not None and answer == title
            marks.append((link.confidence, answer == title))
    titled = _titled(gold)
    return Scores(
        documents=len(gold),
        mentions=titled,
        in_knowledge_base=_share(in_knowledge_base, titled),
        candidate_recall=_share(recalled, titled),
        accuracy=_share(ours.right, titled),
        baseline_accuracy=_share(baseline.right, titled),
        calibration_error=calibration_error(marks),
        given=Measures.of(ours.right, ours.answered, titled),
        given_baseline=Measures.of(baseline.right, baseline.answered, titled),
        right_answers=_share(right_answers, titled),
    )


def score_detected(
    gold: Sequence[GoldDocument], known: Mapping[str, str], linked: Iterable[LinkedText]
) -> tuple[Measures, Measures]:
    """The linker's measures from raw text, and those of the most frequent sense on the same spans."""
    ours, baseline = _Tally(), _Tally()
    for document, result in zip(gold, linked, strict=True):
        titles = {(each.start, each.end): known.get(each.title) for each in document.mentions if each.title}
        for link in document.judged(result.links):
            title = titles.get((link.start, link.end))
            ours.add(entity_key(link) or None, title)
            baseline.add(most_frequent_sense(link), title)
    titled = _titled(gold)
    return Measures.of(ours.right, ours.answered, titled), Measures.of(
        baseline.right, baseline.answered, titled
    )


def calibration_error(marks: Sequence[tuple[float, bool]]) -> float:
    """The gap between confidence and accuracy in bins of equal width, weighted by their sizes."""
    gaps: defaultdict[int, float] = defaultdict(float)
    for confidence, is_right in marks:
        gaps[min(int(confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1)] += confidence - is_right
    return _share(sum(map(abs, gaps.values())), len(marks))


@dataclass
class _Tally:
    answered: int = 0
    right: int = 0

    def add(self, answer: object, truth: object) -> None:
        self.answered += answer is not None
        self.right += answer is not None and answer == truth


class NameTally:
    """Typed figures count only the types that the gold uses, since many sets label just a few."""

    def __init__(self, gold: Sequence[GoldDocument]) -> None:
        self._documents = gold
        self._gold = [{(each.start, each.end): each.type for each in document.mentions} for document in gold]
        self._typed_gold = Counter(type_ for spans in self._gold for type_ in spans.values() if type_)
        self._spans, self._typed = _Tally(), _Tally()
        self._has_types = False

    def counting(self, linked: Iterable[LinkedText]) -> Iterator[LinkedText]:
        for document, types, result in zip(self._documents, self._gold, linked, strict=True):
            for link in document.judged(result.links):
                span = link.start, link.end
                self._spans.add(span, span if span in types else None)
                self._has_types |= link.type is not None
                # A gold name without a type can show no type to be wrong.
                if link.type in self._typed_gold and (span not in types or types[span]):
                    self._typed.add(link.type, types.get(span))
            yield result

    def scores(self) -> NameScores | None:
        if not self._typed_gold:
            return None
        mentions = sum(map(len, self._gold))
        typed = Measures.of(self._typed.right, self._typed.answered, self._typed_gold.total())
        spans = Measures.of(self._spans.right, self._spans.answered, mentions)
        return NameScores(mentions, spans, typed if self._has_types else None)


def _titled(gold: Iterable[GoldDocument]) -> int:
    return sum(mention.title is not None for document in gold for mention in document.mentions)


def _share(part: float, whole: int) -> float:
    return part / whole if whole else 0.0
