"""Finds the assignment of candidates to mentions with the highest linking factor."""

from dataclasses import dataclass
from math import prod

import numpy as np

from elgraph.linker.gcs.linking_factor import GROUP_SIZES, GcsWeights, linking_factors

# A candidate that the local score finds e^5, about 150, times less likely than the best is never chosen.
MAX_LOCAL_GAP = 5.0
# All assignments are scored if their number times the squared number of mentions is at most this.
MAX_EXHAUSTIVE_WORK = 32_768
MAX_MOVES = 32
# Smaller gains are rounding; taking them could make the search go round in circles.
MIN_GAIN = 1e-6


@dataclass(frozen=True)
class Problem:
    """Mentions to link together. An assignment is one column for each mention."""

    local: np.ndarray  # [mentions, candidates] CP as a log-probability; -inf pads
    entities: np.ndarray  # [mentions, candidates] rows of `relatedness`
    relatedness: np.ndarray  # [entities, entities] symmetric, from 0 to 1, with 1 on the diagonal

    def gaps(self) -> np.ndarray:
        """How far each candidate's CP is below its mention's best."""
        return self.local.max(axis=1, keepdims=True) - self.local

    def gather(self, assignments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """CP and SR as `linking_factors` takes them, for assignments [count, mentions]."""
        places = (
            np.ascontiguousarray(assignments.T) + self.local.shape[1] * np.arange(len(self.local))[:, None]
        )
        chosen = self.entities.take(places)
        return self.local.take(places), self.relatedness.take(
            chosen[:, None] * len(self.relatedness) + chosen
        )


def change_one(assignment: np.ndarray, mentions: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A copy of the assignment for each (mention, column), with that one change."""
    changed = np.tile(assignment, (len(mentions), 1))
    changed[np.arange(len(mentions)), mentions] = columns
    return changed


def choose(problem: Problem, weights: GcsWeights) -> np.ndarray:
    """The winning column of each mention. The order of mentions and of entities makes no difference."""
    best = problem.local.argmax(axis=1)
    # No change of one mention can gain more than this from SR and GSF, as both lie between 0 and 1.
    reach = 2 * abs(weights.pair) + np.abs(weights.by_size) @ GROUP_SIZES
    in_reach = problem.gaps() <= min(MAX_LOCAL_GAP, reach / weights.local)
    if not reach or np.count_nonzero(in_reach) == len(best):
        return best

    local = np.where(in_reach, problem.local, -np.inf)
    entities = np.where(in_reach, problem.entities, problem.entities[np.arange(len(best)), best, None])
    # Sampled groups and ties go by position, so positions must follow from the mentions' content alone.
    centrality = problem.relatedness.sum(axis=1, dtype=float)
    keys = np.hstack([entities, centrality[entities], local])
    order = np.lexsort(keys.T)
    ordered = Problem(local[order], entities[order].astype(np.intp), problem.relatedness)

    is_small = prod(in_reach.sum(axis=1).tolist()) * len(best) ** 2 <= MAX_EXHAUSTIVE_WORK
    columns = _try_all(ordered, weights) if is_small else _climb(ordered, weights)

    # Mentions that are alike in every way have no order of their own, so they share one answer.
    keys = keys[order]
    for twin in np.flatnonzero((keys[1:] == keys[:-1]).all(axis=1)).tolist():
        columns[twin + 1] = columns[twin]
    best[order] = columns
    return best


def _try_all(problem: Problem, weights: GcsWeights) -> np.ndarray:
    counts = np.isfinite(problem.local).sum(axis=1)
    strides = counts.cumprod() // counts
    ranks = np.arange(counts.prod())[:, None] // strides % counts
    assignments = np.argsort(-problem.local, axis=1, kind="stable")[np.arange(len(counts)), ranks]
    return assignments[linking_factors(*problem.gather(assignments), weights).argmax()]


def _climb(problem: Problem, weights: GcsWeights) -> np.ndarray:
    """Steepest ascent from the local scores' choice. Pair gains propose the moves and LF judges them."""
    position = _Position(problem, weights)
    while True:
        assignments = np.vstack([position.columns, position.neighbours()])
        factors = linking_factors(*problem.gather(assignments), weights)
        if not factors.max() > factors[0] + MIN_GAIN:
            return position.columns
        position.move_to(assignments[factors.argmax()])


class _Position:
    """An assignment, with what each candidate would earn from CP and SR against it, kept up to date."""

    def __init__(self, problem: Problem, weights: GcsWeights) -> None:
        self._problem = problem
        self._mentions = np.arange(len(problem.local))
        self._pair_weight = 2 * weights.pair / max(1, len(problem.local) - 1)
        self.columns = problem.local.argmax(axis=1)
        self._earnings = weights.local * problem.local + self._support(self._mentions, self.columns).sum(
            axis=0
        )

    def _support(self, mentions: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """[given, mentions, candidates]: what each given candidate adds to those of the other mentions."""
        entities = self._problem.entities
        support = self._problem.relatedness[entities[mentions, columns]].take(entities, axis=1)
        support[np.arange(len(mentions)), mentions] = 0
        return self._pair_weight * support

    def _shifts(self, mentions: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._support(mentions, columns) - self._support(mentions, self.columns[mentions])

    def move_to(self, columns: np.ndarray) -> None:
        changed = np.flatnonzero(columns != self.columns)
        self._earnings += self._shifts(changed, columns[changed]).sum(axis=0)
        self.columns = columns

    def neighbours(self) -> np.ndarray:
        """The most promising changes of one mention: alone, and with the mentions that would follow it."""
        losses = self._earnings[self._mentions, self.columns, None] - self._earnings
        losses[self._mentions, self.columns] = np.inf
        moves = losses.argsort(axis=None, kind="stable")[: min(MAX_MOVES, np.isfinite(losses).sum())]
        mentions, columns = np.divmod(moves, losses.shape[1])

        # Two related candidates, or the repeats of one name, can win together though each loses alone.
        replies = (self._earnings + self._shifts(mentions, columns)).argmax(axis=2)
        replies[np.arange(len(moves)), mentions] = columns
        entities = self._problem.entities
        offers = (entities == entities[mentions, columns, None, None]) & np.isfinite(self._earnings)
        repeats = np.where(offers.any(axis=2), offers.argmax(axis=2), self.columns)
        joint = np.vstack([replies, repeats])
        joint = joint[(joint != self.columns).sum(axis=1) > 1]
        return np.vstack([change_one(self.columns, mentions, columns), joint])
