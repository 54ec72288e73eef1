import numpy as np
import pytest

from elgraph.linker.gcs.linking_factor import GcsWeights
from elgraph.linker.gcs.search import Problem, choose
from elgraph.training.gcs_weights import fit_weights


def labelled_problems(seed, count, relate):
    """Problems with a noisy local score. `relate(random, size)` gives the SR between the right entities."""
    random, problems, golds = np.random.default_rng(seed), [], []
    for _ in range(count):
        mentions = random.integers(4, 9)
        gold, entities = random.integers(2, size=mentions), np.arange(2 * mentions).reshape(mentions, 2)
        local = random.normal(size=(mentions, 2)) + np.eye(2)[gold]
        local -= np.logaddexp.reduce(local, axis=1, keepdims=True)
        relatedness, right = random.random((2 * mentions, 2 * mentions)), entities[range(mentions), gold]
        relatedness[np.ix_(right, right)] = relate(random, (mentions, mentions))
        upper = np.triu(relatedness, 1)
        relatedness = upper + upper.T + np.eye(2 * mentions)
        problems.append(Problem(local.astype(np.float32), entities, relatedness.astype(np.float32)))
        golds.append(gold)
    return problems, golds


def accuracy(weights, problems, golds):
    return np.concatenate(
        [choose(p, weights) == gold for p, gold in zip(problems, golds, strict=True)]
    ).mean()


def closely(random, size):
    return random.uniform(0.6, 1, size)


def evenly(random, size):
    return np.full(size, 0.5)


def by_chance(random, size):
    return random.random(size)


def test_relatedness_is_used_when_it_tells_right_from_wrong():
    weights = fit_weights(*labelled_problems(0, 150, closely))
    unseen = labelled_problems(1, 150, closely)
    assert accuracy(weights, *unseen) > accuracy(GcsWeights(), *unseen) + 0.1
    assert any(weights.theta)


def test_groups_find_evenness_that_no_weight_of_pairs_can():
    seen, unseen = labelled_problems(0, 300, evenly), labelled_problems(1, 300, evenly)
    pairs_only = max(accuracy(GcsWeights(pair=pair), *unseen) for pair in (-3, -1, 0, 1, 3))
    assert accuracy(fit_weights(*seen), *unseen) > pairs_only + 0.02


@pytest.mark.parametrize("count", [2, 5, 150])
def test_useless_relatedness_does_no_harm(count):
    weights = fit_weights(*labelled_problems(0, count, by_chance))
    unseen = labelled_problems(1, 300, by_chance)
    assert accuracy(weights, *unseen) > accuracy(GcsWeights(), *unseen) - 0.01


def test_without_labels_the_local_score_decides():
    problems, golds = labelled_problems(0, 6, closely)
    assert fit_weights(problems, [np.full_like(gold, -1) for gold in golds]) == GcsWeights()
    assert fit_weights([], []) == GcsWeights()
