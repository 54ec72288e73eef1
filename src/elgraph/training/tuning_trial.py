"""Judges tuned rankers, and fits their calibration, on labels that they were not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from elgraph.linker.models import Models
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.ranking.calibration import Calibration
from elgraph.linker.results.decision import Answers, Decision
from elgraph.training.calibration import fit_calibration
from elgraph.training.labelled_batches import NOT_IN_GRAPH, UNLABELLED, LabelledBatch

_LABELS_FOR_HALF_TRUST = 300
_STANDARD_ERRORS = 2
_LEAST_GAIN = 0.01


def trust(labels: int) -> float:
    """How far to go from an untuned value to the one that fits this many labels."""
    return labels / (labels + _LABELS_FOR_HALF_TRUST)


@dataclass(frozen=True)
class Trial:
    """One fold, linked."""

    results: list[tuple[LabelledBatch, Decision]]

    @classmethod
    def of(cls, fold: list[LabelledBatch], pipeline: Pipeline) -> "Trial":
        return cls([(labelled, pipeline.decide(labelled.batch)) for labelled in fold])

    @property
    def truths(self) -> NDArray[np.int64]:
        return np.concatenate(
            [labelled.truths[labelled.truths != UNLABELLED] for labelled, _ in self.results]
        )

    def marks(self, calibration: Calibration) -> NDArray[np.float64]:
        """[labels, 2]: whether the answer, NIL included, is right; and its confidence's squared error."""
        rows = []
        for labelled, decision in self.results:
            answers = Answers.of(decision, calibration, None)
            winners = np.append(decision.shortlist.candidates.entities, NOT_IN_GRAPH)[decision.winners]
            right = np.where(answers.is_linked, winners, NOT_IN_GRAPH) == labelled.truths
            rows.append(
                np.column_stack([right, (answers.confidences - right) ** 2])[labelled.truths != UNLABELLED]
            )
        return np.concatenate(rows)


def calibration_for(trials: Sequence[Trial], untuned: Models) -> Calibration:
    return fit_calibration([result for trial in trials for result in trial.results], untuned.calibration)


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
            trial.marks(calibration_for([other for other in after if other is not trial], untuned))
            for trial in after
        ]
        return cls(
            np.concatenate([trial.marks(untuned.calibration) for trial in before]),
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
