"""Chooses each passage's entities together, by GCS."""

import numpy as np

from elgraph.arrays import Floats, Ints, best_of_groups
from elgraph.linker.gcs.candidate_graph import CandidateGraph
from elgraph.linker.gcs.linking_factor import GcsWeights
from elgraph.linker.gcs.search import choose


def linkable_mentions(graph: CandidateGraph, scores: Floats, weights: GcsWeights) -> Ints:
    """The mentions of a passage that take part in the joint choice."""
    return np.flatnonzero(
        np.bincount(graph.mentions, np.exp(scores[graph.pairs])) >= weights.least_probability
    )


def choose_jointly(
    graphs: list[CandidateGraph], scores: Floats, pair_mentions: Ints, mention_count: int, weights: GcsWeights
) -> Ints:
    """Each mention's winning row of the shortlist, or -1 if it has no candidate."""
    winners = np.full(mention_count, -1)
    best = best_of_groups(scores, pair_mentions, 1)
    winners[pair_mentions[best]] = best
    for graph in graphs:
        participants = linkable_mentions(graph, scores, weights)
        if len(participants) > 1:
            problem, rows = graph.problem(scores, participants)
            winners[graph.first_mention + participants] = rows[
                np.arange(len(participants)), choose(problem, weights)
            ]
    return winners
