"""How well each shortlisted candidate goes with what the other mentions of its passage probably mean."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from elgraph.arrays import Floats, Ints, group_positions, group_starts
from elgraph.linker.entities import EntityTable
from elgraph.linker.gcs_search import Problem
from elgraph.linker.name_evidence import Candidates
from elgraph.linker.one_thread import product
from elgraph.linker.passages import Batch, Passage
from elgraph.linker.relatedness import milne_witten
from elgraph.linker.variants import spelling

FEATURES = 18
_NEARBY_WORDS = 25
_HOPE = 0.1


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    """The candidate graph of one passage."""

    passage: Passage
    first_mention: int
    pairs: slice  # its rows of the shortlist
    mentions: Ints  # for each of those rows: the mention, counted within the passage
    nodes: Ints  # and the entity, as a row of the matrices
    entities: Ints
    relatedness: Floats
    linked: Floats  # 1 where either entity's page links to the other
    alike: Floats  # the cosine of their topics
    same_name: Floats  # [mentions, mentions]

    def problem(self, scores: Floats, playing: Ints) -> tuple[Problem, Ints]:
        """The GCS problem of the mentions in `playing`, and the shortlist row in each of its cells."""
        places = group_positions(self.mentions)
        rows = np.full((len(self.same_name), int(places.max()) + 1), -1)
        rows[self.mentions, places] = np.arange(len(places))
        rows = rows[playing]
        local = np.where(rows >= 0, scores[self.pairs][rows], np.float32(-np.inf))
        return Problem(local, self.nodes[rows], self.relatedness), rows + self.pairs.start


def neighbourhoods(
    batch: Batch, shortlist: Candidates, table: EntityTable, article_count: int, language: str
) -> Iterator[Neighbourhood]:
    records = table.records(shortlist.entities.tolist())
    bounds = np.searchsorted(shortlist.mentions, batch.bounds).tolist()
    for passage, first, (start, stop) in zip(
        batch.passages, batch.bounds.tolist(), pairwise(bounds), strict=False
    ):
        if start == stop:
            continue
        entities, nodes = np.unique(shortlist.entities[start:stop], return_inverse=True)
        without = [passage.own_share.page] if passage.own_share else ()
        relatedness, links = milne_witten(
            [records[entity] for entity in entities.tolist()], article_count, without
        )
        topics = table.profiles(entities)["topic"].astype(np.float32)
        numbers: dict[str, int] = {}
        keys = np.array(
            [numbers.setdefault(spelling(name, language).key, len(numbers)) for name in passage.names]
        )
        yield Neighbourhood(
            passage,
            first,
            slice(start, stop),
            shortlist.mentions[start:stop] - first,
            nodes,
            entities,
            relatedness,
            (links | links.T).astype(np.float32),
            product(topics, topics.T),
            np.equal.outer(keys, keys).astype(np.float32),
        )


def coherence_features(graphs: list[Neighbourhood], beliefs: Floats) -> Floats:
    """`beliefs` is each shortlisted candidate's probability so far."""
    return np.concatenate(
        [np.empty((0, FEATURES), np.float32), *(_votes(g, beliefs[g.pairs]) for g in graphs)]
    )


def _votes(graph: Neighbourhood, beliefs: Floats) -> Floats:
    mentions, nodes = graph.mentions, graph.nodes
    voters = np.zeros((len(graph.entities), len(graph.same_name)), np.float32)
    voters[nodes, mentions] = beliefs
    ties = np.stack([graph.relatedness, graph.linked, graph.alike])
    diagonal = np.arange(len(graph.entities))
    ties[:, diagonal, diagonal] = 0
    # support[kind of tie, candidate, voting mention]; the last kind is being the same entity.
    support = np.concatenate([product(ties, voters), voters[None]])[:, nodes]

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
    pooled = (support[3] * repeats[mentions]).sum(axis=1)
    sizes = [np.log1p(weights @ mass)[mentions] for weights in (anywhere, nearby)]
    return np.column_stack([*means, strongest, np.sqrt(hoped), pooled, *sizes])
