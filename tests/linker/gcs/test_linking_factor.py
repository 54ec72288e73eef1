import json
from dataclasses import asdict
from itertools import combinations
from math import exp
from statistics import fmean

import numpy as np
import pytest

from elgraph.linker.gcs.linking_factor import GcsWeights, group_strengths, linking_factors


def random_relatedness(size, seed):
    upper = np.triu(np.random.default_rng(seed).random((size, size), np.float32), 1)
    return upper + upper.T + np.eye(size, dtype=np.float32)


def brute_force(relatedness, size, sigma):
    """GSF_n word for word from its definition."""
    rows, strengths = relatedness.tolist(), []
    for group in combinations(range(len(rows)), size):
        for reference in group:
            positions = [rows[member][reference] for member in group]
            peak = fmean(positions)
            strengths.append(min(exp(-((position - peak) ** 2) / (2 * sigma**2)) for position in positions))
    return fmean(strengths) if strengths else 0.0


@pytest.mark.parametrize("mentions", range(1, 8))
@pytest.mark.parametrize("sigma", [0.1, 0.45])
def test_group_strength_is_exact_up_to_seven_mentions(mentions, sigma):
    relatedness = random_relatedness(mentions, seed=mentions)
    expected = [brute_force(relatedness, size, sigma) for size in range(3, 11)]
    assert group_strengths(relatedness[:, :, None], sigma)[:, 0] == pytest.approx(expected, rel=1e-4)


def test_sampled_group_strength_is_within_the_stated_error():
    errors = []
    for seed, mentions in enumerate([8, 9, 10, 11, 12, 13] * 2):
        relatedness, sigma = random_relatedness(mentions, seed), [0.1, 0.2, 0.3, 0.45, 0.7][seed % 5]
        estimates = group_strengths(relatedness[:, :, None], sigma)[:, 0]
        errors += [abs(estimates[n - 3] - brute_force(relatedness, n, sigma)) for n in range(3, 11)]
    assert max(errors) < 0.05
    assert fmean(errors) < 0.01


def test_an_even_group_beats_one_with_an_outlier_and_a_higher_pair_sum():
    even, uneven = np.full((4, 4), 0.6), np.full((4, 4), 0.95)
    uneven[3] = uneven[:, 3] = 0.3
    both = np.stack([even, uneven], axis=2)
    both[range(4), range(4)] = 1
    local = np.zeros((4, 2))
    assert linking_factors(local, both, GcsWeights(pair=1)).argmax() == 1
    assert linking_factors(local, both, GcsWeights(theta=(0, 0, 0, 1), pair=1)).argmax() == 0


def test_unrelated_entities_are_a_weak_group():
    assert group_strengths(np.eye(5)[:, :, None], sigma=0.1).max() < 1e-6


def test_linking_factor_follows_its_formula():
    relatedness, local = random_relatedness(6, seed=0), -np.arange(6.0)
    expected = (
        sum((0.01 * n**3 - 0.1 * n**2 + 0.2 * n + 3) * brute_force(relatedness, n, 0.2) for n in range(3, 7))
        + 2 * fmean(relatedness[pair] for pair in combinations(range(6), 2))
        + 0.5 * local.mean()
    )
    weights = GcsWeights(theta=(0.01, -0.1, 0.2, 3), pair=2, local=0.5, sigma=0.2)
    assert linking_factors(local[:, None], relatedness[:, :, None], weights) == pytest.approx(
        [expected], 1e-5
    )


def test_weights_survive_json():
    weights = GcsWeights(theta=(1, 2, 3, 4), pair=0.5, local=2, sigma=0.2)
    assert GcsWeights(**json.loads(json.dumps(asdict(weights)))) == weights
