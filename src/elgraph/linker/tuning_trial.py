"""Judges tuned rankers, and fits their confidence and threshold, on labels that they were not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags
from elgraph.linker.calibration import fit_curve
from elgraph.linker.lessons import NOT_IN_GRAPH, UNLABELLED, Lesson
from elgraph.linker.models import Models
from elgraph.linker.outcome import Outcome, Verdict
from elgraph.linker.pipeline import Pipeline

_LABELS_FOR_HALF_TRUST = 300
_THRESHOLDS = np.linspace(0.1, 0.6, 11).tolist()
_STANDARD_ERRORS = 2
_LEAST_GAIN = 0.01


def trust(labels: int) -> float:
    """How far to go from an untuned value to the one that fits this many labels."""
    return labels / (labels + _LABELS_FOR_HALF_TRUST)


@dataclass(frozen=True)
class Trial:
    """One fold, linked. The arrays have an item for each labelled mention."""

    outcomes: list[Outcome]
    labelled: Flags  # among all mentions of the outcomes
    truths: NDArray[np.int64]
    wins: Flags  # whether the winning candidate is the right one
    probabilities: NDArray[np.float64]  # the ranker's, for that winner

    @classmethod
    def of(cls, fold: list[Lesson], pipeline: Pipeline) -> "Trial":
        outcomes = [pipeline.decide(lesson.batch) for lesson in fold]
        truths = np.concatenate([lesson.truths for lesson in fold])
        winners = np.concatenate(
            [np.append(each.shortlist.candidates.entities, UNLABELLED)[each.winners] for each in outcomes]
        )
        scores = np.concatenate(
            [np.append(each.scores.astype(float), -np.inf)[each.winners] for each in outcomes]
        )
        labelled = truths != UNLABELLED
        return cls(
            outcomes, labelled, truths[labelled], (winners == truths)[labelled], np.exp(scores[labelled])
        )

    def __len__(self) -> int:
        return len(self.truths)

    def marks(self, curve: list[float], threshold: float) -> NDArray[np.float64]:
        """[mentions, 2]: whether the answer, NIL included, is right; and its confidence's squared error."""
        verdicts = [Verdict.of(outcome, curve, threshold) for outcome in self.outcomes]
        answered = np.concatenate([verdict.answered for verdict in verdicts])[self.labelled]
        confidences = np.concatenate([verdict.confidences for verdict in verdicts])[self.labelled]
        right = np.where(answered, self.wins, self.truths == NOT_IN_GRAPH)
        return np.column_stack([right, (confidences - right) ** 2])


def fit_abstention(trials: Sequence[Trial], untuned: Models) -> tuple[list[float], float]:
    """The confidence curve, and the threshold with the most right answers. Few labels move both little."""
    if not trials:
        return untuned.calibration, untuned.threshold
    probabilities = np.concatenate([trial.probabilities for trial in trials])
    wins = np.concatenate([trial.wins for trial in trials])
    curve = fit_curve(probabilities, wins, untuned.calibration)
    best = max(
        sorted(_THRESHOLDS, key=lambda threshold: abs(threshold - untuned.threshold)),
        key=lambda threshold: sum(trial.marks(curve, threshold)[:, 0].sum() for trial in trials),
    )
    return curve, round(untuned.threshold + trust(len(wins)) * (best - untuned.threshold), 2)


@dataclass(frozen=True)
class Comparison:
    """The marks of the untuned and the tuned models, on the same mentions."""

    before: NDArray[np.float64]
    after: NDArray[np.float64]
    groups: NDArray[np.int64]  # mentions of one entity stand or fall together, so they count as one witness

    @classmethod
    def of(cls, before: list[Trial], after: list[Trial], untuned: Models) -> "Comparison":
        truths = np.concatenate([trial.truths for trial in after])
        distinct = np.where(truths == NOT_IN_GRAPH, NOT_IN_GRAPH - np.arange(len(truths)), truths)
        unseen = [
            trial.marks(*fit_abstention([other for other in after if other is not trial], untuned))
            for trial in after
        ]
        return cls(
            np.concatenate([trial.marks(untuned.calibration, untuned.threshold) for trial in before]),
            np.concatenate(unseen),
            np.unique(distinct, return_inverse=True)[1],
        )

    @property
    def is_better(self) -> bool:
        """More right answers than chance explains; or no fewer, and a confidence that is surely truer."""
        answers, confidence = ((self.after - self.before) * (1, -1)).T
        return self._is_real(answers) or (bool(answers.sum() >= 0) and self._is_real(confidence))

    def _is_real(self, gains: NDArray[np.float64]) -> bool:
        chance = _STANDARD_ERRORS * np.linalg.norm(np.bincount(self.groups, gains))
        return bool(gains.sum() > chance and gains.mean() >= _LEAST_GAIN)

    def __str__(self) -> str:
        (right_before, error_before), (right_after, error_after) = self.before.mean(0), self.after.mean(0)
        return (
            f"right answers {right_before:.3f} to {right_after:.3f} and Brier score {error_before:.3f} to "
            f"{error_after:.3f}, on {len(self.groups):,} labels that it did not fit"
        )
