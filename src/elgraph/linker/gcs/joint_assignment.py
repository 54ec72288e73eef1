"""Chooses each passage's entities together, by GCS."""

import numpy as np

from elgraph.arrays import Floats, Ints, best_of_groups
from elgraph.linker.gcs.candidate_graph import CandidateGraph
from elgraph.linker.gcs.linking_factor import GcsWeights, linking_factors
from elgraph.linker.gcs.search import MAX_LOCAL_GAP, Problem, change_one, choose


def linkable_mentions(graph: CandidateGraph, scores: Floats, weights: GcsWeights) -> Ints:
    """The mentions of a passage that take part in the joint choice."""
    return np.flatnonzero(
        np.bincount(graph.mentions, np.exp(scores[graph.pairs])) >= weights.least_probability
    )


def choose_jointly(
    graphs: list[CandidateGraph], scores: Floats, pair_mentions: Ints, mention_count: int, weights: GcsWeights
) -> tuple[Floats, Ints]:
    """Each pair's log probability given the others' choices; and each mention's winning row, or -1."""
    scores, winners = scores.copy(), np.full(mention_count, -1)
    best = best_of_groups(scores, pair_mentions, 1)
    winners[pair_mentions[best]] = best
    for graph in graphs:
        participants = linkable_mentions(graph, scores, weights)
        if len(participants) > 1:
            problem, rows = graph.problem(scores, participants)
            columns = choose(problem, weights)
            winners[graph.first_mention + participants] = rows[np.arange(len(participants)), columns]
            filled = np.isfinite(problem.local)
            scores[rows[filled]] = _conditionals(problem, columns, weights)[filled]
    return scores, winners


def _conditionals(problem: Problem, columns: Ints, weights: GcsWeights) -> Floats:
    """CP, with each mention's probability shared out anew by the linking factor of each candidate."""
    count, everyone = len(columns), np.arange(len(columns))
    scores = problem.local - problem.local[everyone, columns, None]
    is_other = problem.gaps() <= MAX_LOCAL_GAP
    is_other[everyone, columns] = False
    if not is_other.any():
        return problem.local
    factors = linking_factors(
        *problem.gather(np.vstack([columns, change_one(columns, *np.nonzero(is_other))])), weights
    )
    scores[is_other] = (factors[1:] - factors[0]) * count / weights.local
    scores = np.minimum(scores, 0)
    return (
        scores
        + np.logaddexp.reduce(problem.local, axis=1, keepdims=True)
        - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    )
