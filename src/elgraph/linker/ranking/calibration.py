"""From the ranker's probability for a winner to how often such a winner is right."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags

KNOTS = (0.0, 0.3, 0.8, 0.95, 1.0)
_EXAMPLES_TO_MOVE_A_KNOT = 100


def calibrated(probabilities: NDArray[np.floating], curve: Sequence[float]) -> NDArray[np.float64]:
    return np.interp(probabilities, KNOTS, curve)


def fit_curve(probabilities: NDArray[np.floating], right: Flags, start: Sequence[float]) -> list[float]:
    """A rising curve through the share of right answers around each knot. With no evidence it is `start`."""
    nearness = np.array([calibrated(probabilities, peak) for peak in np.eye(len(KNOTS)).tolist()])
    gaps = nearness @ (right - calibrated(probabilities, start))
    gaps /= nearness.sum(axis=1) + _EXAMPLES_TO_MOVE_A_KNOT
    return np.maximum.accumulate(np.clip(np.array(start) + gaps, 0, 1)).round(4).tolist()
