"""Chooses each passage's entities together, by GCS."""

import numpy as np

from elgraph.arrays import Floats, Ints, best_of_groups
from elgraph.linker.gcs.candidate_graph import CandidateGraph
from elgraph.linker.gcs.linking_factor import GcsWeights, linking_factors
from elgraph.linker.gcs.search import MAX_LOCAL_GAP, MIN_GAIN, Problem, change_one, choose


def linkable_mentions(graph: CandidateGraph, scores: Floats, weights: GcsWeights) -> Ints:
    """The mentions of a passage that take part in the joint choice: one for each name."""
    speakers = _speakers(graph, scores)
    masses = np.bincount(graph.mentions, np.exp(scores[graph.pairs]), len(speakers))
    return np.flatnonzero((speakers == np.arange(len(speakers))) & (masses >= weights.least_probability))


def choose_jointly(
    graphs: list[CandidateGraph], scores: Floats, pair_mentions: Ints, mention_count: int, weights: GcsWeights
) -> tuple[Floats, Ints]:
    """Each pair's log probability given the others' choices; and each mention's winning row, or -1."""
    joint, winners = scores.copy(), np.full(mention_count, -1)
    for graph in graphs:
        participants = linkable_mentions(graph, scores, weights)
        if len(participants) > 1:
            problem, rows = graph.problem(scores, participants)
            filled = np.isfinite(problem.local)
            joint[rows[filled]] = _conditionals(problem, choose(problem, weights), weights)[filled]
            joint[graph.pairs] = _spread_to_repeats(graph, scores, joint)
    best = best_of_groups(joint, pair_mentions, 1)
    winners[pair_mentions[best]] = best
    return joint, winners


def _speakers(graph: CandidateGraph, scores: Floats) -> Ints:
    """For each mention, the surest one of its name. If all took part, repeats would support each other."""
    surest = np.zeros(len(graph.same_name))
    np.maximum.at(surest, graph.mentions, np.exp(scores[graph.pairs]))
    return (graph.same_name * (1 + surest)).argmax(axis=1)


def _spread_to_repeats(graph: CandidateGraph, scores: Floats, joint: Floats) -> Floats:
    """A repeat keeps its own evidence, and gains for each entity what its name's speaker gained."""
    local, mentions = scores[graph.pairs], graph.mentions
    gains = np.full((len(graph.same_name), len(graph.entities)), np.nan)
    gains[mentions, graph.nodes] = joint[graph.pairs] - local
    offered = gains[_speakers(graph, scores)[mentions]]
    gain = offered[np.arange(len(mentions)), graph.nodes]
    moved = local + np.where(np.isnan(gain), np.nanmin(offered, axis=1), gain)
    before, after = (np.bincount(mentions, np.exp(each, dtype=float))[mentions] for each in (local, moved))
    return moved + np.log(before / after)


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
    # The search may stop short of a better choice, but its choice stands.
    scores = np.minimum(scores, -MIN_GAIN)
    scores[everyone, columns] = 0
    return (
        scores
        + np.logaddexp.reduce(problem.local, axis=1, keepdims=True)
        - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    )
