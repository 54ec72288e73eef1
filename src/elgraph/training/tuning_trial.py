"""Judges tuned rankers, and fits their confidence and threshold, on labels that they were not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags
from elgraph.linker.models import Models
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.ranking.calibration import fit_curve
from elgraph.linker.results.decision import Answers, Decision
from elgraph.training.labelled_batches import NOT_IN_GRAPH, UNLABELLED, LabelledBatch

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

    decisions: list[Decision]
    labelled: Flags  # among all mentions of the decisions
    truths: NDArray[np.int64]
    wins: Flags  # whether the winning candidate is the right one
    probabilities: NDArray[np.float64]  # the ranker's, for that winner

    @classmethod
    def of(cls, fold: list[LabelledBatch], pipeline: Pipeline) -> "Trial":
        decisions = [pipeline.decide(labelled.batch) for labelled in fold]
        truths = np.concatenate([labelled.truths for labelled in fold])
        winners = np.concatenate(
            [np.append(each.shortlist.candidates.entities, UNLABELLED)[each.winners] for each in decisions]
        )
        scores = np.concatenate(
            [np.append(each.ranking.candidates.astype(float), -np.inf)[each.winners] for each in decisions]
        )
        labelled = truths != UNLABELLED
        return cls(
            decisions, labelled, truths[labelled], (winners == truths)[labelled], np.exp(scores[labelled])
        )

    def __len__(self) -> int:
        return len(self.truths)

    def marks(self, curve: list[float], threshold: float) -> NDArray[np.float64]:
        """[mentions, 2]: whether the answer, NIL included, is right; and its confidence's squared error."""
        answers = [Answers.of(decision, curve, threshold) for decision in self.decisions]
        is_linked = np.concatenate([each.is_linked for each in answers])[self.labelled]
        confidences = np.concatenate([each.confidences for each in answers])[self.labelled]
        right = np.where(is_linked, self.wins, self.truths == NOT_IN_GRAPH)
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
        right, confidence = ((self.after - self.before) * (1, -1)).T
        return self._is_real(right) or (bool(right.sum() >= 0) and self._is_real(confidence))

    def _is_real(self, gains: NDArray[np.float64]) -> bool:
        chance = _STANDARD_ERRORS * np.linalg.norm(np.bincount(self.groups, gains))
        return bool(gains.sum() > chance and gains.mean() >= _LEAST_GAIN)

    def __str__(self) -> str:
        (right_before, error_before), (right_after, error_after) = self.before.mean(0), self.after.mean(0)
        return (
            f"right answers {right_before:.3f} to {right_after:.3f} and Brier score {error_before:.3f} to "
            f"{error_after:.3f}, on {len(self.groups):,} labels that it did not fit"
        )
