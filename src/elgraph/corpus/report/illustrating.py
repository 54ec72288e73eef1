"""Chooses what the report's page shows: the ties of its network, and example passages."""

from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np

from elgraph.corpus.report.pairs import SIGNIFICANT, PairScorer, ScoredPair, varied
from elgraph.corpus.report.tally import Tally
from elgraph.graph.corpus.lookups import StoredPassage, stored_passages
from elgraph.graph.queries import Graph

_HUBS = 30
_PARTNERS = 200  # the leading entities, among which a hub's ties are sought
_TIES_OF_A_HUB = 3
_TRIED_TIES = 5
_LEADING_PAIRS = 20
_TRIED_PASSAGES = 8


def network_of(scorer: PairScorer, ranked: Sequence[int]) -> list[ScoredPair]:
    """The best pairs, and the strongest ties of the first of these entities. Any first few make a picture."""
    (first, second, _), best = scorer.all, scorer.best(_LEADING_PAIRS)
    ranked = ranked[:_PARTNERS]
    places = np.flatnonzero(np.isin(first, ranked) & np.isin(second, ranked))
    tried = (places[(first[places] == hub) | (second[places] == hub)][:_TRIED_TIES] for hub in ranked)
    by_hub = [each.tolist() for each in tried if len(each)][:_HUBS]
    scorer.scored(list(chain(*by_hub)))
    ties = [sorted(scorer.scored(each), key=lambda pair: -pair.score)[:_TIES_OF_A_HUB] for each in by_hub]
    turns = zip_longest(ties, ([pair] for pair in best), fillvalue=())
    least = min(SIGNIFICANT, best[-1].score) if best else SIGNIFICANT
    return list({pair[:2]: pair for turn in turns for pair in chain(*turn) if pair.score >= least}.values())


def entity_examples(graph: Graph, tally: Tally, entities: Sequence[int]) -> dict[int, list[StoredPassage]]:
    """For each entity, passages that are about it rather than list it."""
    ids = {}
    for entity in entities:
        rows, times = tally.passages_of(entity)
        ranked = rows[np.argsort(-np.minimum(times, 3) / (tally.breadths[rows] + 3), kind="stable")]
        ids[entity] = [tally.passage_ids[row] for row in ranked[:_TRIED_PASSAGES]]
    stored = stored_passages(graph, chain(*ids.values()))
    return {
        entity: varied([stored[id_] for id_ in ids[entity] if id_ in stored], tally.keys[entity])
        for entity in entities
    }
