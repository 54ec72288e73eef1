"""Trains the SA-ESF network on pairs of a mention and a right or wrong entity, by equation 15."""

from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from elgraph.arrays import Flags, Ints, ranges
from elgraph.embeddings.device import training_device
from elgraph.linker.candidates.merging import Candidates
from elgraph.linker.one_thread import one_thread
from elgraph.linker.ranking.sa_esf_bilstm import Entities, SaEsf
from elgraph.linker.ranking.scorer import ScorerInputs
from elgraph.progress import Progress
from elgraph.training.labelled_batches import UNLABELLED, LabelledBatch

# How often each of an entity's three parts is hidden, so that the network copes with entities that lack it.
_HIDDEN_SHARE = 0.1
_SOLE_CANDIDATE_SHARE = 0.25


@dataclass(frozen=True)
class Pairs:
    mention_words: Ints  # a row per mention
    sizes: Ints  # each mention's number of pairs
    entities: Ints
    right: Flags


def choose_pairs(shortlists: Iterable[tuple[LabelledBatch, Candidates]], inputs: ScorerInputs) -> Pairs:
    """Each labelled mention with its shortlist or, as in the paper, with its entity and random ones."""
    settings, rng = inputs.settings, np.random.default_rng(0)
    uses: Counter[int] = Counter()
    parts = []
    for labelled, shortlist in shortlists:
        truths = labelled.truths
        if settings.random_negatives:
            chosen = np.flatnonzero(truths >= 0)
            counts = np.zeros(len(chosen))
            for at, entity in enumerate(truths[chosen].tolist()):
                counts[at] = uses[entity] = uses[entity] + 1
            chosen = chosen[counts <= (settings.examples_per_entity or np.inf)]
            wrong = rng.integers(
                len(inputs.entities.vectors.profiles), size=(len(chosen), settings.random_negatives)
            )
            entities = np.column_stack([truths[chosen], wrong]).ravel()
            sizes = np.full(len(chosen), settings.random_negatives + 1)
        else:
            sizes = np.bincount(shortlist.mentions, minlength=len(truths))
            wanted = (
                (truths != UNLABELLED)
                & (sizes + (rng.random(len(truths)) < _SOLE_CANDIDATE_SHARE) > 1)
                & (sizes > 0)
            )
            chosen, entities, sizes = (
                np.flatnonzero(wanted),
                shortlist.entities[wanted[shortlist.mentions]],
                sizes[wanted],
            )
        right = entities == np.repeat(truths[chosen], sizes)
        parts.append((inputs.mention_words(labelled.batch)[chosen], sizes, entities, right))
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))


def train_scorer(network: SaEsf, pairs: Pairs, inputs: ScorerInputs, progress: Progress) -> SaEsf:
    settings = inputs.settings
    device = training_device(progress)
    network = network.to(device)
    if not len(pairs.entities):
        return network.cpu()
    ids, entity_rows = np.unique(pairs.entities, return_inverse=True)
    descriptions = np.concatenate(
        [inputs.description_words(ids[start : start + 2_000].tolist()) for start in range(0, len(ids), 2_000)]
    )
    batches = min(-(-len(pairs.entities) // settings.scorer_batch), len(pairs.sizes))
    steps = batches * settings.scorer_epochs
    optimiser = torch.optim.Adam(network.parameters(), settings.scorer_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, steps)
    stops, rng = np.cumsum(pairs.sizes), np.random.default_rng(0)

    def sometimes(count: int) -> torch.Tensor:
        return torch.from_numpy(rng.random(count) >= _HIDDEN_SHARE).to(device)

    threads = nullcontext() if settings.has_large_scorer else one_thread()
    with progress.task("Training the SA-ESF scorer", steps) as advance, threads:
        for _ in range(settings.scorer_epochs):
            for chosen in np.array_split(rng.permutation(len(pairs.sizes)), batches):
                mention_rows, rows = ranges(stops[chosen] - pairs.sizes[chosen], stops[chosen])
                used, used_rows = np.unique(entity_rows[rows], return_inverse=True)
                words, present = inputs.embed(descriptions[used], device)
                structure, identity = inputs.entity_vectors(ids[used], device)
                entities = Entities(
                    structure * sometimes(len(used))[:, None],
                    identity * sometimes(len(used))[:, None],
                    network.read_descriptions(words),
                    present & sometimes(len(used)),
                )
                logits, _ = network(
                    inputs.mentions(pairs.mention_words[chosen], device),
                    entities,
                    torch.from_numpy(mention_rows).to(device),
                    torch.from_numpy(used_rows).to(device),
                )
                loss = binary_cross_entropy_with_logits(
                    logits, torch.from_numpy(pairs.right[rows]).to(logits)
                )
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()
                advance(1)
    return network.cpu()
