from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.linker.gcs.linking_factor import GcsWeights, linking_factors
from elgraph.linker.gcs.search import Problem, choose

WEIGHTS = GcsWeights(theta=(0.001, -0.02, 0.05, 0.6), pair=2.0, local=1.0, sigma=0.3)


def random_problem(seed, mentions, candidates, *, padded=True):
    """Local scores come from a few values, so that they tie."""
    random = np.random.default_rng(seed)
    count = mentions * candidates
    upper = np.triu(random.random((count, count), np.float32) ** 2, 1)
    local = -random.integers(5, size=(mentions, candidates)).astype(np.float32) / 2
    entities = np.array([random.choice(count, candidates, replace=False) for _ in range(mentions)])
    if padded:
        padding = np.arange(candidates) > random.integers(candidates, size=(mentions, 1))
        local[padding], entities[padding] = -np.inf, -1
    return Problem(local, entities, upper + upper.T + np.eye(count, dtype=np.float32))


def shortfall(problem, weights, max_changes=np.inf):
    """How far the chosen assignment's LF is below the best of those within so many changes of it."""
    options = [np.flatnonzero(np.isfinite(row)) for row in problem.local]
    assignments = np.array([choose(problem, weights), *product(*options)])
    assignments = assignments[(assignments != assignments[0]).sum(axis=1) <= max_changes]
    mentions = np.arange(len(options))
    chosen = problem.entities[mentions, assignments].T
    local = problem.local[mentions, assignments].T
    factors = linking_factors(local, problem.relatedness[chosen[:, None], chosen], weights)
    return factors.max() - factors[0]


@pytest.mark.parametrize(
    "weights", [WEIGHTS, GcsWeights(pair=0.4), GcsWeights((0, 0, 0.3, -1), -1, 0.5, 0.2)]
)
def test_small_documents_get_the_exhaustive_optimum(weights):
    assert max(shortfall(random_problem(seed, 1 + seed % 6, 3), weights) for seed in range(60)) < 1e-5


def test_local_search_usually_finds_the_optimum_when_every_mention_is_in_doubt():
    found = [shortfall(random_problem(seed, 7, 3, padded=False), WEIGHTS) < 1e-5 for seed in range(100)]
    assert sum(found) >= 80


def test_no_single_change_improves_on_local_search():
    problems = (random_problem(seed, 7, 3, padded=False) for seed in range(50))
    assert max(shortfall(problem, WEIGHTS, max_changes=1) for problem in problems) < 1e-5


@settings(derandomize=True, deadline=None, max_examples=60)
@given(seed=st.integers(0, 999), mentions=st.integers(1, 44), candidates=st.integers(1, 8))
def test_the_order_of_mentions_and_entities_makes_no_difference(seed, mentions, candidates):
    base, random = random_problem(seed, mentions, candidates), np.random.default_rng(seed)
    rows = np.concatenate([np.arange(mentions), random.integers(mentions, size=4)])
    problem = Problem(base.local[rows], base.entities[rows], base.relatedness)
    order, renamed = random.permutation(len(rows)), random.permutation(len(base.relatedness))
    entities = renamed.argsort()[problem.entities[order]]
    shuffled = Problem(problem.local[order], entities, base.relatedness[np.ix_(renamed, renamed)])

    columns = choose(problem, WEIGHTS)

    assert np.array_equal(choose(shuffled, WEIGHTS), columns[order])
    assert np.isfinite(problem.local[np.arange(len(rows)), columns]).all()


def test_repeats_of_a_name_change_together():
    # Entity 1 fits the ten names that are sure, but any one repeat that left entity 0 would lose the others.
    relatedness = np.eye(12, dtype=np.float32)
    relatedness[1, 2:] = relatedness[2:, 1] = 0.3
    entities = np.array([[0, 1]] * 8 + [[sure, 0] for sure in range(2, 12)])
    local = np.array([[0, -0.1 - repeat / 100] for repeat in range(8)] + [[0, -np.inf]] * 10, np.float32)
    assert choose(Problem(local, entities, relatedness), GcsWeights(pair=3)).tolist() == [1] * 8 + [0] * 10


def test_default_weights_follow_the_local_score():
    problem = random_problem(0, 20, 5)
    assert np.array_equal(choose(problem, GcsWeights()), problem.local.argmax(axis=1))


def test_no_mentions():
    assert choose(Problem(np.zeros((0, 3)), np.zeros((0, 3), int), np.eye(0)), WEIGHTS).tolist() == []
