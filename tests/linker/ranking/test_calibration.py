import numpy as np
import pytest

from elgraph.linker.ranking.calibration import KNOTS, calibrated, fit_curve


def test_a_fitted_curve_recovers_the_true_rate_of_right_answers():
    rng = np.random.default_rng(0)
    probabilities = rng.random(50_000)
    curve = fit_curve(probabilities, rng.random(50_000) < 0.7 * probabilities, KNOTS)
    assert calibrated(np.array([0.3, 0.9]), curve) == pytest.approx([0.21, 0.63], abs=0.04)
    start = [0, 0.5, 0.6, 0.7, 0.9]
    assert fit_curve(np.empty(0), np.empty(0, bool), start) == start
