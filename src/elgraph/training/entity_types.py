"""Spreads types from the seeds to every entity, by its title, its lead and the words beside links to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from elgraph.arrays import Floats, Ints, group_positions, mapped
from elgraph.embeddings.corpus import read_parts
from elgraph.embeddings.vectors import WordVectors, input_scale, padded
from elgraph.embeddings.vocabulary import PADDING
from elgraph.entity_types import OTHER, TYPES, UNTYPED
from elgraph.graph.rows import batches
from elgraph.linker.one_thread import one_thread
from elgraph.training.run import TrainingRun
from elgraph.training.type_seeds import seed_types
from elgraph.wiki.names import title_base

# The words that tell an entity's type, and how many of each are read.
_FIELDS = {"first": 1, "last": 1, "name": 5, "rest": 2, "lead": 20, "before": 6, "after": 6}
_MOST_EXAMPLES = 200_000
_BATCH, _LEAST_STEPS, _EPOCHS = 256, 150, 4
_SURE, _LEAST_SUPPORT = 0.9, 0.15
_ENOUGH_TO_JUDGE = 5_000  # seeds
_CAPITALISED_OTHER = 0.2
_BRACKETS = re.compile(r"[(（][^()（）]*[)）]")


@dataclass(frozen=True)
class _Clues:
    words: NDArray[np.int32]  # [entities, all fields' words]
    vectors: NDArray[np.float16]  # its topic and skip-gram vectors
    shapes: NDArray[np.float16]  # of its title
    cases: NDArray[np.float16]  # how often its anchors, and its title's words, are in lower case

    def take(self, rows: Ints) -> "_Clues":
        return _Clues(*(values[rows] for values in vars(self).values()))

    @classmethod
    def join(cls, parts: list["_Clues"]) -> "_Clues":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


class _Classifier(nn.Module):
    def __init__(self, vectors: Floats, clues: _Clues) -> None:
        super().__init__()
        numbers = sum(values.shape[1] for values in (clues.vectors, clues.shapes, clues.cases))
        self._vectors = torch.from_numpy(vectors) * input_scale(vectors)
        self.hidden = nn.Linear(len(_FIELDS) * vectors.shape[1] + numbers, 128)
        self.output = nn.Sequential(nn.ReLU(), nn.Dropout(0.2), nn.Linear(128, len(TYPES)))

    def forward(self, clues: _Clues) -> Tensor:
        fields = dict(
            zip(_FIELDS, torch.from_numpy(clues.words).split([*_FIELDS.values()], dim=1), strict=True)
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
    lower_shares = _lower_shares(run)
    shares = np.zeros((count, len(TYPES)), np.uint8)
    with run.progress.task("Learning entity types"):
        seeds = seed_types(run)
        seeds[list(run.given_types)] = list(run.given_types.values())
        seeded = int((seeds != UNTYPED).sum())
        if seeded:
            # What the wiki mostly links in lower case is a concept, in any language.
            seeds[(seeds == UNTYPED) & (lower_shares > 0.6) & _some_of(lower_shares > 0.6, seeded // 2)] = (
                OTHER
            )
            neighbours = _neighbours(run, words)
            network = _train(_clues(run, words, neighbours, lower_shares), seeds, words)
            for rows, clues in _clues(run, words, neighbours, lower_shares):
                shares[rows] = np.maximum(255 * _predict(network, clues), 0).round()
            # A seed that all else speaks against is a pattern's slip, unless the user gave it.
            least = 255 * _LEAST_SUPPORT * (seeded >= _ENOUGH_TO_JUDGE)
            stands = (seeds != UNTYPED) & (shares[np.arange(count), seeds] >= least)
            stands[list(run.given_types)] = True
            shares[stands] = 255 * np.eye(len(TYPES), dtype=np.uint8)[seeds[stands]]
    np.save(run.folder / "types.npy", shares)
    run.record({"Types": f"from {seeded:,} seeds" if seeded else "none, for want of seeds"})


def _some_of(flags: NDArray[np.bool_], most: int) -> NDArray[np.bool_]:
    return flags & (np.random.default_rng(0).random(len(flags)) * flags.sum() < most)


def _train(read: Iterator[tuple[slice, _Clues]], seeds: Ints, words: WordVectors) -> _Classifier:
    """Seeds favour well-kept pages, so a second round also learns from the first's surest answers."""
    is_seed = _some_of(seeds != UNTYPED, _MOST_EXAMPLES)
    chosen = is_seed | _some_of(seeds == UNTYPED, 2 * int(is_seed.sum()))
    clues = _Clues.join([clues.take(np.flatnonzero(chosen[rows])) for rows, clues in read])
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
def _fit(network: _Classifier, clues: _Clues, labels: Ints) -> None:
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


@torch.inference_mode()
def _predict(network: _Classifier, clues: _Clues) -> Floats:
    parts = np.array_split(np.arange(len(clues.words)), len(clues.words) // 4096 + 1)
    return torch.cat([network.eval()(clues.take(rows)).softmax(dim=1) for rows in parts]).numpy()


def _lower_shares(run: TrainingRun) -> Floats:
    """The share of each entity's anchors that are in lower case. Caseless scripts count as none."""
    lower, every = np.zeros((2, run.graph.entity_count), np.float32)
    for batch in batches(run.build.tables, "refers_to", 1_000_000, ["entity", "count", "lower"]):
        entities, counts, lowers = (column.to_numpy() for column in batch.columns)
        np.add.at(lower, entities, lowers.astype(np.float32))
        np.add.at(every, entities, counts.astype(np.float32))
    return lower / (every + 0.5) * (lower.sum() < 0.8 * every.sum())


def _neighbours(run: TrainingRun, words: WordVectors) -> NDArray[np.int32]:
    """For each entity, the words before and after a few of the links to it."""
    width = _FIELDS["before"]
    found, seen = (
        np.zeros((run.graph.entity_count, 2, width), np.int32),
        np.zeros(run.graph.entity_count, int),
    )
    for part in read_parts(run.work, words.vocabulary):
        first, end, entities = part.links[np.argsort(part.links[:, 2], stable=True)].T
        slots, ids = (seen[entities] + group_positions(entities)) % width, np.append(part.ids, PADDING)
        found[entities, :, slots] = np.column_stack([ids[first - 1], ids[end]])
        np.add.at(seen, entities, 1)
    return found.reshape(len(found), -1)


def _clues(
    run: TrainingRun, words: WordVectors, neighbours: NDArray[np.int32], lower_shares: Floats
) -> Iterator[tuple[slice, _Clues]]:
    profiles, encode = mapped(run.folder / "profiles.npy"), words.vocabulary.encode
    id_vectors = mapped(run.folder / "id_vectors.npy")
    for table in batches(run.build.tables, "entities", columns=["id", "title", "description"]):
        ids, titles, descriptions = (column.to_pylist() for column in table.columns)
        rows, count = slice(ids[0], ids[-1] + 1), len(ids)
        bases = [title_base(title, run.build.language) for title in titles]
        owners, name = encode(bases)
        rests = [title[len(base) :] for title, base in zip(titles, bases, strict=True)]
        leads = [
            _BRACKETS.sub("", text[:400])[len(base) :] for text, base in zip(descriptions, bases, strict=True)
        ]
        last = np.zeros((count, 1), np.int64)
        last[owners, 0] = name
        fields: list[NDArray[Any]] = [
            padded(owners, name, count, _FIELDS["first"]),
            last,
            padded(owners, name, count, _FIELDS["name"]),
            padded(*encode(rests), count, _FIELDS["rest"]),
            padded(*encode(leads), count, _FIELDS["lead"]),
            neighbours[rows],
        ]
        shapes = [
            (
                base[1:] == base[1:].lower(),
                base.istitle(),
                base.isupper(),
                base[:1].isdigit(),
                rest[:1] == ",",
            )
            for base, rest in zip(bases, rests, strict=True)
        ]
        sizes = np.eye(4)[np.clip(np.bincount(owners, minlength=count), 1, 4) - 1]
        word_cases = [words.vocabulary.lower_share[ids] for ids in fields[:2]]
        numbers = (
            4 * np.hstack([profiles["topic"][rows], id_vectors[profiles["id_row"][rows]]]),
            2 * np.hstack([shapes, sizes]),
            4 * np.hstack([lower_shares[rows, None], *word_cases]),
        )
        yield rows, _Clues(np.hstack(fields).astype(np.int32), *(each.astype(np.float16) for each in numbers))
