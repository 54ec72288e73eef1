"""How well each candidate goes with what the other mentions of its passage probably mean."""

from itertools import product

import numpy as np

from elgraph.arrays import Floats, group_starts
from elgraph.linker.gcs.candidate_graph import CandidateGraph
from elgraph.linker.one_thread import matrix_product
from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs

_TIES = ("relatedness", "page_link", "topic")
_COLUMNS = (
    *(f"{way}_{tie}" for way, tie in product(("mean", "nearby", "strongest"), (*_TIES, "same_entity"))),
    *(f"best_case_{tie}" for tie in _TIES),
    "repeats_agree",
    "log_voters",
    "log_nearby_voters",
)
# This column repeats what the shortlist ranker believes of the pair, so it is no evidence of its own.
OWN_BELIEF = "related_entities.repeats_agree"
_NEARBY_WORDS = 25
_HOPE = 0.1


def compute(inputs: SignalInputs) -> NamedColumns:
    votes = [_votes(graph, inputs.beliefs[graph.pairs]) for graph in inputs.graphs]
    return dict(zip(_COLUMNS, np.concatenate([np.empty((0, len(_COLUMNS))), *votes]).T, strict=True))


def _votes(graph: CandidateGraph, beliefs: Floats) -> Floats:
    mentions, nodes = graph.mentions, graph.nodes
    voters = np.zeros((len(graph.entities), len(graph.same_name)), np.float32)
    voters[nodes, mentions] = beliefs
    ties = np.stack([graph.relatedness, graph.linked, graph.alike])
    diagonal = np.arange(len(graph.entities))
    ties[:, diagonal, diagonal] = 0
    same_entity = voters[nodes]
    # [kind of tie, candidate, voting mention]
    support = np.concatenate([matrix_product(ties, voters)[:, nodes], same_entity[None]])

    # A name has one vote however often it occurs, and none for itself.
    others = 1 - graph.same_name
    anywhere = others / graph.same_name.sum(axis=0)
    positions = graph.passage.word_ranges[:, 0].astype(np.float32)
    nearby = others * np.exp(-np.abs(positions[:, None] - positions) / _NEARBY_WORDS)
    mass = voters.sum(axis=0)
    means = [
        np.einsum("kpm,pm->pk", support, (weights / ((weights @ mass)[:, None] + 0.5))[mentions])
        for weights in (anywhere, nearby)
    ]
    strongest = (support * others[mentions]).max(axis=2).T
    # And what each other name could mean at best: towns and their teams both hang together, but not equally.
    hopes = (ties[:, nodes[:, None], nodes] * beliefs**_HOPE).transpose(2, 0, 1)
    starts = group_starts(mentions)
    weights = anywhere[:, mentions[starts]]
    weights = (weights / (weights.sum(axis=1, keepdims=True) + 0.5))[mentions]
    hoped = np.einsum("mkp,pm->pk", np.maximum.reduceat(hopes, starts) ** 2, weights)
    repeats = graph.same_name / graph.same_name.sum(axis=1, keepdims=True)
    pooled = (same_entity * repeats[mentions]).sum(axis=1)
    sizes = [np.log1p(weights @ mass)[mentions] for weights in (anywhere, nearby)]
    return np.column_stack([*means, strongest, np.sqrt(hoped), pooled, *sizes])


SIGNAL = Signal("related_entities", Group.RELATED_ENTITIES, compute, with_gaps=True, shortlist_only=True)
