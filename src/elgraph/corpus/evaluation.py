"""How often the linker is right on labelled documents, beside the most frequent sense."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING, Any

from elgraph.documents import MAX_CANDIDATES, Document, Link, LinkedText
from elgraph.formats.labels import GoldDocument
from elgraph.formats.table import format_table
from elgraph.graph.gold_labels import gold_entities
from elgraph.graph.queries import Graph

if TYPE_CHECKING:
    from elgraph import Linker

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Measures:
    """Over a whole set. An answer counts if it has a title, and is right on exact span and title."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, right: int, answered: int, titled: int) -> "Measures":
        return cls(_share(right, answered), _share(right, titled), _share(2 * right, answered + titled))


@dataclass(frozen=True)
class Scores:
    documents: int
    mentions: int  # those with a gold title, over which all shares but the calibration error are taken
    in_knowledge_base: float
    candidate_recall: float
    accuracy: float  # the same as given.recall
    baseline_accuracy: float
    calibration_error: float
    given: Measures
    given_baseline: Measures
    end_to_end: Measures | None = None
    end_to_end_baseline: Measures | None = None


def evaluate(
    linker: "Linker",
    gold: Sequence[GoldDocument],
    *,
    threshold: float | None = None,
    end_to_end: bool = True,
    advance: Callable[[float], None] = lambda amount: None,
) -> Scores:
    """Link the documents with mentions given and, if `end_to_end`, from raw text. Each one advances by 1."""

    def linked(documents: Iterable[Document]) -> Iterator[LinkedText]:
        for document in linker.link_many(documents, threshold=threshold, top=MAX_CANDIDATES):
            advance(1)
            yield document

    known = known_titles(linker.graph, gold)
    scores = score_given(gold, known, linked(document.with_mentions() for document in gold))
    if not end_to_end:
        return scores
    ours, baseline = score_detected(gold, known, linked(Document(each.id, each.text) for each in gold))
    return replace(scores, end_to_end=ours, end_to_end_baseline=baseline)


def known_titles(graph: Graph, gold: Iterable[GoldDocument]) -> dict[str, str]:
    """Each gold label that the graph knows, with the title of its entity."""
    return {label: entity.title for label, entity in gold_entities(graph, gold).items()}


def most_frequent_sense(link: Link) -> str | None:
    """The candidate with the highest prior. Ties go by title, so that they owe nothing to our ranking."""
    best = min(link.candidates, key=lambda c: (-c.prior, c.title != link.text, c.title), default=None)
    return None if best is None else best.title


def score_given(
    gold: Sequence[GoldDocument], known: Mapping[str, str], linked: Iterable[LinkedText]
) -> Scores:
    """`linked` holds one link for each gold mention. `known` comes from `known_titles`."""
    ours, baseline = _Tally(), _Tally()
    in_knowledge_base = recalled = 0
    marks: list[tuple[float, bool]] = []
    for document, result in zip(gold, linked, strict=True):
        for mention, link in zip(document.mentions, result.links, strict=True):
            title = known.get(mention.title or "")
            in_knowledge_base += title is not None
            recalled += any(candidate.title == title for candidate in link.candidates)
            ours.add(link.title, title)
            baseline.add(most_frequent_sense(link), title)
            # Here alone, NIL is right for an entity that the knowledge base lacks.
            marks.append((link.confidence, link.title == title))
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
    )


def score_detected(
    gold: Sequence[GoldDocument], known: Mapping[str, str], linked: Iterable[LinkedText]
) -> tuple[Measures, Measures]:
    """The linker's measures from raw text, and those of the most frequent sense on the same spans."""
    ours, baseline = _Tally(), _Tally()
    for document, result in zip(gold, linked, strict=True):
        titles = {(each.start, each.end): known.get(each.title) for each in document.mentions if each.title}
        for link in result.links:
            title = titles.get((link.start, link.end))
            ours.add(link.title, title)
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


def mean_scores(sets: Sequence[Scores]) -> Scores:
    """Each share's mean with every set weighing the same, and the sums of the counts."""

    def combined(values: Sequence[Any]) -> Any:
        if None in values:
            return None
        if isinstance(values[0], tuple):
            return Measures(*map(fmean, zip(*values, strict=True)))
        return sum(values) if isinstance(values[0], int) else fmean(values)

    return Scores(*map(combined, zip(*map(astuple, sets), strict=True)))


def scores_json(sets: Mapping[str, Scores]) -> dict[str, Any]:
    mean = mean_scores(list(sets.values()))
    return {"sets": {name: asdict(scores) for name, scores in sets.items()}, "mean": asdict(mean)}


def format_scores(sets: Mapping[str, Scores]) -> str:
    """Two tables with a row for each set, and one for their mean if there are several."""
    rows = [*sets.items(), *([("Mean", mean_scores(list(sets.values())))] if len(sets) > 1 else [])]
    given: list[list[object]] = [
        [
            "Set",
            "Mentions",
            "In KB",
            "Cand. recall",
            "Precision",
            "Recall",
            "F1",
            "MFS recall",
            "MFS F1",
            "ECE",
        ]
    ]
    detected: list[list[object]] = [
        ["Set", "Precision", "Recall", "F1", "MFS precision", "MFS recall", "MFS F1"]
    ]
    for name, each in rows:
        shares = [each.in_knowledge_base, each.candidate_recall, *astuple(each.given)]
        shares += [each.baseline_accuracy, each.given_baseline.f1, each.calibration_error]
        given.append([name, f"{each.mentions:,}", *(f"{share:.3f}" for share in shares)])
        if each.end_to_end and each.end_to_end_baseline:
            shares = [*astuple(each.end_to_end), *astuple(each.end_to_end_baseline)]
            detected.append([name, *(f"{share:.3f}" for share in shares)])
    text = "Mentions given (recall is accuracy)\n" + format_table(given, right=range(1, 10))
    if len(detected) > 1:
        text += "\nEnd to end, from raw text\n" + format_table(detected, right=range(1, 7))
    return text + "\nKB: knowledge base. MFS: most frequent sense. ECE: expected calibration error.\n"


@dataclass
class _Tally:
    answered: int = 0
    right: int = 0

    def add(self, answer: str | None, truth: str | None) -> None:
        self.answered += answer is not None
        self.right += answer is not None and answer == truth


def _titled(gold: Iterable[GoldDocument]) -> int:
    return sum(mention.title is not None for document in gold for mention in document.mentions)


def _share(part: float, whole: int) -> float:
    return part / whole if whole else 0.0
