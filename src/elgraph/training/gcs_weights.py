"""Fits the weights of the linking factor by logistic regression."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from elgraph.linker.gcs.linking_factor import SIZE_POWERS, GcsWeights, group_strengths, pair_strengths
from elgraph.linker.gcs.search import MAX_LOCAL_GAP, Problem, change_one, choose

SIGMAS = np.array([0.1, 0.2, 0.3, 0.45, 0.7])
# Pulls towards the local score alone, strongest first.
PENALTIES = (300.0, 30.0, 3.0, 0.3)
HOLD_BACK_EVERY = 3
MIN_LOCAL_WEIGHT = 0.05
# n³, n², n and 1 differ in scale and are nearly collinear, so cubics are fitted in an orthonormal basis.
_CUBICS, _FROM_THETA = np.linalg.qr(SIZE_POWERS)


def features(local: np.ndarray, relatedness: np.ndarray) -> np.ndarray:
    """[sigmas, assignments, terms] of which LF is a weighted sum: CP, SR and four of GSF."""
    plain = np.stack([local.mean(axis=0, dtype=float), pair_strengths(relatedness)], axis=1)
    strengths = group_strengths(relatedness, SIGMAS).transpose(0, 2, 1) @ _CUBICS
    return np.concatenate([np.broadcast_to(plain, (len(SIGMAS), *plain.shape)), strengths], axis=2)


def fit_logistic(
    examples: np.ndarray, penalty: float, least_pair: float | None = None
) -> tuple[int, np.ndarray]:
    """The index of the best sigma and its coefficients, which give each example a high score.

    `examples` is [sigmas, count, terms] with CP first. A negative example is given negated.
    """
    prior = np.eye(examples.shape[2])[0]
    bounds = [(MIN_LOCAL_WEIGHT, None), (least_pair, None)] + [(None, None)] * (len(prior) - 2)

    def loss(coefficients: np.ndarray, rows: np.ndarray) -> tuple[float, np.ndarray]:
        scores, drift = rows @ coefficients, coefficients - prior
        value = np.logaddexp(0, -scores).sum() + penalty * (drift @ drift) / 2
        return value, penalty * drift - expit(-scores) @ rows

    fits = [minimize(loss, prior, args=(rows,), jac=True, bounds=bounds) for rows in examples]
    best = int(np.argmin([fit.fun for fit in fits]))
    return best, fits[best].x


def _as_weights(sigma_index: int, coefficients: np.ndarray) -> GcsWeights:
    local, pair, *cubic = coefficients.tolist()
    return GcsWeights(tuple(np.linalg.solve(_FROM_THETA, cubic)), pair, local, float(SIGMAS[sigma_index]))


def _right_minus_wrong(problem: Problem, gold: np.ndarray) -> np.ndarray | None:
    """Features of an assignment with one mention right, less those with that mention wrong.

    The other mentions keep the local score's choice. Their gold entities would be better company than
    linking ever has, and coherence would be trusted too much.
    """
    in_reach = problem.gaps() <= MAX_LOCAL_GAP
    contested = (gold >= 0) & in_reach[np.arange(len(gold)), gold] & (in_reach.sum(axis=1) > 1)
    mentions, columns = np.nonzero(in_reach & contested[:, None])
    if not len(mentions):
        return None
    assignments = change_one(problem.local.argmax(axis=1), mentions, columns)
    # One mention is 1/M of each mean; undoing that puts long and short documents on one scale.
    rows = len(gold) * features(*problem.gather(assignments))
    is_right = columns == gold[mentions]
    right_of = np.flatnonzero(is_right)[np.searchsorted(mentions[is_right], mentions[~is_right])]
    return rows[:, right_of] - rows[:, ~is_right]


def fit_weights(
    problems: Sequence[Problem],
    gold: Sequence[np.ndarray],
    *,
    least_pair: float | None = None,
) -> GcsWeights:
    """Weights that link a held-back third of the problems at least as well as the local score alone.

    `gold` holds each mention's right column, or -1 if unknown. With
    `least_pair`, SR has at least that weight, also in the plain choice that the fit must beat.
    """
    plain = GcsWeights(pair=least_pair or 0)
    fitted = list(zip(problems, gold, strict=True))
    held_back = fitted[::HOLD_BACK_EVERY]
    del fitted[::HOLD_BACK_EVERY]
    blocks = [rows for pair in fitted if (rows := _right_minus_wrong(*pair)) is not None]
    if not blocks:
        return plain
    examples = np.concatenate(blocks, axis=1)

    def marks(weights: GcsWeights) -> np.ndarray:
        return np.concatenate([choose(problem, weights) == columns for problem, columns in held_back])

    plain_marks = marks(plain).astype(int)

    def sure_gain(weights: GcsWeights) -> float:
        """Less its standard error, or the best of several fits would win by luck."""
        changes = marks(weights) - plain_marks
        return float(changes.sum() - np.sqrt(np.count_nonzero(changes)))

    trials = [_as_weights(*fit_logistic(examples, penalty, least_pair)) for penalty in PENALTIES]
    return max([*trials, plain], key=sure_gain)
