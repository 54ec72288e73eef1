"""Group Co-existence Strength: how well a set of entities fits in one document.

    position of e in group S = SR(e, r) for a reference member r;  peak = mean position
    GSF(S) = min over e in S of exp(-(position - peak)² / 2σ²), averaged over the choice of r
    LF     = Σ_n (θ1 n³ + θ2 n² + θ3 n + θ4) GSF_n + φ2 SR + φ1 CP,   n = 3..10

GSF_n, SR and CP are means (over groups of n, pairs and mentions) where the paper has sums, so that one
set of weights fits any number of mentions. Every function scores many assignments at once. They are on
the last axis, which makes each gather a copy of whole rows.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from math import ceil, comb

import numpy as np

from elgraph.linker.one_thread import matrix_product

GROUP_SIZES = np.arange(3, 11)
SIZE_POWERS = np.vander(GROUP_SIZES, 4).astype(float)  # a row (n³, n², n, 1) for each size
# A term is a group with one choice of reference. This many cover every size up to 7 mentions.
MAX_EXACT_TERMS = 140
MIN_SAMPLED_TERMS = 80
MIN_SAMPLE_ROUNDS = 3


@dataclass(frozen=True)
class GcsWeights:
    """The weights of LF. The defaults choose by the local score alone."""

    theta: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)
    pair: float = 0.0
    local: float = 1.0
    sigma: float = 0.3
    # A mention that is all but certainly NIL would only mislead the others.
    least_probability: float = 0.1

    def __post_init__(self) -> None:
        object.__setattr__(self, "theta", tuple(map(float, self.theta)))  # JSON gives a list

    @property
    def by_size(self) -> np.ndarray:
        """The weight of GSF_n for each of GROUP_SIZES."""
        return SIZE_POWERS @ self.theta


@dataclass(frozen=True)
class _Terms:
    # [9, terms]: flat index of (reference, member), padded with (reference, reference), at distance 0.
    pairs: np.ndarray
    sizes: np.ndarray  # [terms, 1]
    averaging: np.ndarray  # [GROUP_SIZES, terms]: takes the mean of each size's terms


def _groups(mentions: int, size: int) -> np.ndarray:
    """[terms, size] members, the reference first: all there are if few, or else a seeded sample."""
    if comb(mentions, size) * size <= MAX_EXACT_TERMS:
        rings = np.array(list(combinations(range(mentions), size)))
    else:
        # Windows round a shuffled ring use every mention equally often, which lowers the error.
        random = np.random.default_rng([mentions, size])
        rounds = max(MIN_SAMPLE_ROUNDS, ceil(MIN_SAMPLED_TERMS / mentions))
        rings = np.array([random.permutation(mentions) for _ in range(rounds)])
    length = rings.shape[1]
    return rings[:, (np.arange(length)[:, None] + np.arange(size)) % length].reshape(-1, size)


@lru_cache(maxsize=64)
def _terms(mentions: int) -> _Terms:
    blocks, sizes = [], []
    for size in GROUP_SIZES[mentions >= GROUP_SIZES].tolist():
        groups = _groups(mentions, size)
        references = groups[:, :1]
        members = np.hstack([groups[:, 1:], references.repeat(GROUP_SIZES[-1] - size, axis=1)])
        blocks.append(references * mentions + members)
        sizes += [size] * len(groups)
    of_size = GROUP_SIZES[:, None] == sizes
    return _Terms(
        np.vstack(blocks).T.copy(),
        np.array(sizes, np.float32)[:, None],
        (of_size / of_size.sum(axis=1, keepdims=True).clip(min=1)).astype(np.float32),
    )


def group_strengths(relatedness: np.ndarray, sigma: float | np.ndarray) -> np.ndarray:
    """GSF_n as [GROUP_SIZES, assignments], from relatedness [mentions, mentions, assignments].

    Sizes above the number of mentions get 0. An array of sigmas adds its axis in front.
    """
    mentions, _, assignments = relatedness.shape
    if mentions < GROUP_SIZES[0]:
        return np.zeros((*np.shape(sigma), len(GROUP_SIZES), assignments), np.float32)
    terms = _terms(mentions)
    distances = (1 - relatedness).reshape(-1, assignments).take(terms.pairs, axis=0)
    # The member farthest from the peak is at one end: the reference (distance 0) or the least related.
    peak = distances.sum(axis=0) / terms.sizes
    farthest = np.maximum(peak, distances.max(axis=0) - peak)
    strengths = np.exp(np.multiply.outer(np.float32(-0.5 / sigma**2), farthest * farthest))
    return matrix_product(terms.averaging.astype(strengths.dtype, copy=False), strengths)


def pair_strengths(relatedness: np.ndarray) -> np.ndarray:
    """Mean SR of each assignment, from relatedness [mentions, mentions, assignments]."""
    mentions = len(relatedness)
    return (relatedness.sum(axis=(0, 1), dtype=float) - mentions) / max(1, mentions * (mentions - 1))


def linking_factors(local: np.ndarray, relatedness: np.ndarray, weights: GcsWeights) -> np.ndarray:
    """LF of each assignment, from CP [mentions, assignments] and SR [mentions, mentions, assignments]."""
    factors = weights.local * local.mean(axis=0, dtype=float) + weights.pair * pair_strengths(relatedness)
    if any(weights.theta):
        factors += weights.by_size @ group_strengths(relatedness, weights.sigma)
    return factors
