"""Spreads types from the seeds to every entity, by its title, its lead and the words beside links to it."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from elgraph.arrays import Floats, Ints
from elgraph.embeddings.vectors import WordVectors, input_scale
from elgraph.embeddings.vocabulary import PADDING
from elgraph.entity_types import OTHER, TYPES, UNTYPED
from elgraph.linker.one_thread import one_thread
from elgraph.training.run import TrainingRun
from elgraph.training.type_clues import FIELDS, ClueReader, Clues, lower_shares
from elgraph.training.type_seeds import seed_types

_MOST_EXAMPLES = 200_000
_BATCH, _LEAST_STEPS, _EPOCHS = 256, 150, 4
_SURE, _LEAST_SUPPORT = 0.9, 0.15
_ENOUGH_TO_JUDGE = 5_000  # seeds
_CAPITALISED_OTHER = 0.2


class _Classifier(nn.Module):
    def __init__(self, vectors: Floats, clues: Clues) -> None:
        super().__init__()
        numbers = sum(values.shape[1] for values in (clues.vectors, clues.shapes, clues.cases))
        self._vectors = torch.from_numpy(vectors) * input_scale(vectors)
        self.hidden = nn.Linear(len(FIELDS) * vectors.shape[1] + numbers, 128)
        self.output = nn.Sequential(nn.ReLU(), nn.Dropout(0.2), nn.Linear(128, len(TYPES)))

    def forward(self, clues: Clues) -> Tensor:
        fields = dict(
            zip(FIELDS, torch.from_numpy(clues.words).split([*FIELDS.values()], dim=1), strict=True)
        )
        vectors, shapes, cases = (
            torch.from_numpy(values).float() for values in (clues.vectors, clues.shapes, clues.cases)
        )
        if self.training:
            # Many seeds owe their type to the form of their title, which the other entities lack.
            is_shapeless, is_nameless = torch.rand(2, len(shapes), 1) < torch.tensor([[[0.5]], [[0.2]]])
            shapes = shapes * ~is_shapeless
            for field in ("first", "last", "name", "rest"):
                fields[field] = fields[field] * ~(is_nameless | (torch.rand(len(shapes), 1) < 0.25))
            # Entities without a page have no lead, and mostly one link.
            is_bare = torch.rand(len(clues.words), 1) < 0.5
            fields["lead"] = fields["lead"] * ~is_bare
            for side in ("before", "after"):
                fields[side] = fields[side] * ~(is_bare & (torch.rand(fields[side].shape) < 0.5))
        means = [
            nn.functional.embedding_bag(ids, self._vectors, padding_idx=PADDING) for ids in fields.values()
        ]
        inputs = torch.cat([*means, vectors, shapes, cases], dim=1)
        return self.output(self.hidden(nn.functional.dropout(inputs, 0.1, self.training)))


def train_types(run: TrainingRun) -> None:
    """Saves each entity's share of each type, in 255ths. With no seeds, all are 0."""
    words, count = WordVectors.load(run.folder, run.build.language), run.graph.entity_count
    lower = lower_shares(run)
    shares = np.zeros((count, len(TYPES)), np.uint8)
    with run.progress.task("Learning entity types", count) as advance:
        seeds = seed_types(run)
        seeds[list(run.given_types)] = list(run.given_types.values())
        seeded = int((seeds != UNTYPED).sum())
        if seeded:
            # What the wiki mostly links in lower case is a concept, in any language.
            seeds[(seeds == UNTYPED) & (lower > 0.6) & _some_of(lower > 0.6, seeded // 2)] = OTHER
            reader = ClueReader(run, words.vocabulary, lower)
            network = _train(reader, seeds, words)
            for clues in reader.read(np.ones(count, bool)):
                advance(len(clues.ids))
                shares[clues.ids] = np.maximum(255 * _predict(network, clues), 0).round()
            # A seed that all else speaks against is a pattern's slip, unless the user gave it.
            least = 255 * _LEAST_SUPPORT * (seeded >= _ENOUGH_TO_JUDGE)
            stands = (seeds != UNTYPED) & (shares[np.arange(count), seeds] >= least)
            stands[list(run.given_types)] = True
            shares[stands] = 255 * np.eye(len(TYPES), dtype=np.uint8)[seeds[stands]]
    np.save(run.folder / "types.npy", shares)
    run.record({"Types": f"from {seeded:,} seeds" if seeded else "none, for want of seeds"})


def _some_of(flags: NDArray[np.bool_], most: int) -> NDArray[np.bool_]:
    return flags & (np.random.default_rng(0).random(len(flags)) * flags.sum() < most)


def _train(reader: ClueReader, seeds: Ints, words: WordVectors) -> _Classifier:
    """Seeds favour well-kept pages, so a second round also learns from the first's surest answers."""
    is_seed = _some_of(seeds != UNTYPED, _MOST_EXAMPLES)
    chosen = is_seed | _some_of(seeds == UNTYPED, 2 * int(is_seed.sum()))
    clues = Clues.join([*reader.read(chosen)])
    labels = seeds[chosen]
    torch.manual_seed(0)
    network = _Classifier(words.vectors, clues)
    _fit(network, clues, labels)
    guesses = _predict(network, clues)
    _fit(
        network,
        clues,
        np.where((labels == UNTYPED) & (guesses.max(axis=1) > _SURE), guesses.argmax(axis=1), labels),
    )
    return network


@one_thread()
def _fit(network: _Classifier, clues: Clues, labels: Ints) -> None:
    labelled = np.flatnonzero(labels != UNTYPED)
    steps = max(_EPOCHS * len(labelled) // _BATCH, _LEAST_STEPS)
    optimiser = torch.optim.AdamW(network.train().parameters(), 3e-3, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, steps)
    # Years and species are easily seeded, but a capitalised stranger is seldom one of them.
    weights = np.where((labels == OTHER) & (clues.cases[:, 0] < 0.5), _CAPITALISED_OTHER, 1)[labelled]
    for rows in np.random.default_rng(0).choice(labelled, (steps, _BATCH), p=weights / weights.sum()):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(clues.take(rows)), torch.from_numpy(labels[rows])).backward()
        optimiser.step()
        schedule.step()


@one_thread()
@torch.inference_mode()
def _predict(network: _Classifier, clues: Clues) -> Floats:
    parts = np.array_split(np.arange(len(clues.words)), len(clues.words) // 4096 + 1)
    return torch.cat([network.eval()(clues.take(rows)).softmax(dim=1) for rows in parts]).numpy()
