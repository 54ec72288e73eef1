"""Chooses each passage's entities together, by GCS."""

import numpy as np

from elgraph.arrays import Floats, Ints, best_of_groups
from elgraph.linker.coherence import Neighbourhood
from elgraph.linker.gcs import GcsWeights
from elgraph.linker.gcs_search import choose

# A mention that is all but certainly NIL would only mislead the others.
_LEAST_PROBABILITY = 0.1


def players(graph: Neighbourhood, scores: Floats) -> Ints:
    """The mentions of a passage that take part in the joint choice."""
    return np.flatnonzero(np.bincount(graph.mentions, np.exp(scores[graph.pairs])) >= _LEAST_PROBABILITY)


def choose_jointly(
    graphs: list[Neighbourhood], scores: Floats, owners: Ints, mention_count: int, weights: GcsWeights
) -> Ints:
    """Each mention's winning row of the shortlist, or -1 if it has no candidate."""
    winners = np.full(mention_count, -1)
    best = best_of_groups(scores, owners, 1)
    winners[owners[best]] = best
    for graph in graphs:
        playing = players(graph, scores)
        if len(playing) > 1:
            problem, rows = graph.problem(scores, playing)
            winners[graph.first_mention + playing] = rows[np.arange(len(playing)), choose(problem, weights)]
    return winners
