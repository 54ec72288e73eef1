"""The scores of several sets and their mean, as tables and as JSON."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, astuple, fields, is_dataclass
from statistics import fmean
from typing import Any

from elgraph.corpus.evaluation import Scores
from elgraph.formats.table import format_table

Row = list[float | None]


def mean_scores(sets: Sequence[Scores]) -> Scores:
    """Each share's mean over the sets that have it, all weighing the same, and the sums of the counts."""

    def combined(given: Sequence[Any]) -> Any:
        if not (values := [value for value in given if value is not None]):
            return None
        if is_dataclass(first := values[0]) and not isinstance(first, type):
            return type(first)(*(combined([getattr(each, f.name) for each in values]) for f in fields(first)))
        return sum(values) if isinstance(first, int) else fmean(values)

    return combined(sets)


def scores_json(sets: Mapping[str, Scores]) -> dict[str, Any]:
    mean = mean_scores(list(sets.values()))
    return {"sets": {name: asdict(scores) for name, scores in sets.items()}, "mean": asdict(mean)}


def format_scores(sets: Mapping[str, Scores]) -> str:
    """Each table has a row for each set that has its figures, and one for their mean if there are several."""

    def table(heading: str, columns: list[str], row_of: Callable[[Scores], Row | None]) -> str:
        shown = [(name, scores) for name, scores in sets.items() if row_of(scores)]
        if len(shown) > 1:
            shown.append(("Mean", mean_scores([scores for _, scores in shown])))
        rows = [["Set", *columns], *([name, *map(_cell, row_of(scores) or ())] for name, scores in shown)]
        return f"{heading}\n{format_table(rows, right=range(1, len(rows[0])))}" if shown else ""

    measures = ["Precision", "Recall", "F1"]
    given = table(
        "Mentions given (recall is accuracy)",
        ["Mentions", "In KB", "Cand. recall", *measures, "MFS recall", "MFS F1", "ECE", "Right answers"],
        _given_row,
    )
    detected = table(
        "End to end, from raw text", [*measures, "MFS precision", "MFS recall", "MFS F1"], _detected_row
    )
    names = table(
        "Names in raw text, by exact span",
        ["Names", *measures, "Typed precision", "Typed recall", "Typed F1"],
        _names_row,
    )
    key = given and "KB: knowledge base. MFS: most frequent sense. ECE: expected calibration error.\n"
    return "\n".join(filter(None, [given, detected, names, key]))


def _given_row(scores: Scores) -> Row | None:
    if not (scores.given and scores.given_baseline):
        return None
    ours = [scores.mentions, scores.in_knowledge_base, scores.candidate_recall, *astuple(scores.given)]
    baseline = [scores.baseline_accuracy, scores.given_baseline.f1]
    return [*ours, *baseline, scores.calibration_error, scores.right_answers]


def _detected_row(scores: Scores) -> Row | None:
    ours, baseline = scores.end_to_end, scores.end_to_end_baseline
    return [*astuple(ours), *astuple(baseline)] if ours and baseline else None


def _names_row(scores: Scores) -> Row | None:
    if not (names := scores.names):
        return None
    return [names.mentions, *astuple(names.spans), *(astuple(names.typed) if names.typed else [None] * 3)]


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
