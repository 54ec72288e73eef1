"""Fits the calibration to joint results whose right answers are known."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
from scipy.optimize import minimize

from elgraph.linker.ranking.calibration import Calibration
from elgraph.linker.results.decision import Decision
from elgraph.training.labelled_batches import NOT_IN_GRAPH, UNLABELLED, LabelledBatch

_PULL = 30  # about as many labels as it takes to move half of the way from the start


def fit_calibration(
    results: Sequence[tuple[LabelledBatch, Decision]],
    start: Calibration,
    weights: Sequence[np.ndarray] | None = None,
) -> Calibration:
    """By the likelihood of the right answers. Few of them leave it near `start`."""

    def loss(values: np.ndarray) -> float:
        total = _PULL * 0.1 * float(((values - astuple(start)) ** 2).sum())
        for at, (batch, decision) in enumerate(results):
            candidates = decision.shortlist.candidates
            ranking = Calibration(*values).apply(decision.ranking, candidates.mentions)
            likelihoods = np.where(batch.truths == NOT_IN_GRAPH, ranking.nil, ranking.missed)
            right = batch.is_right(candidates)
            likelihoods[candidates.mentions[right]] = ranking.candidates[right]
            total -= (np.maximum(likelihoods, -12) * (batch.truths != UNLABELLED)) @ (
                weights[at] if weights else np.ones(len(likelihoods))
            )
        return total

    fit = minimize(loss, astuple(start), bounds=[(0.2, 3), (-4, 4), (-4, 4)])
    return Calibration(*fit.x.round(4).tolist())
