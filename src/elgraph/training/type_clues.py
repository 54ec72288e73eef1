"""What tells an entity's type: its title, its lead, its vectors, and the words beside links to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from elgraph.arrays import Flags, Floats, Ints, group_positions, mapped
from elgraph.embeddings.corpus import read_parts
from elgraph.embeddings.vectors import padded
from elgraph.embeddings.vocabulary import PADDING, Vocabulary
from elgraph.graph.rows import batches
from elgraph.training.run import TrainingRun
from elgraph.wiki.names import title_base

# The kinds of words, and how many of each are read.
FIELDS = {"first": 1, "last": 1, "name": 5, "rest": 2, "lead": 20, "before": 6, "after": 6}
_BRACKETS = re.compile(r"[(（][^()（）]*[)）]")


@dataclass(frozen=True)
class Clues:
    ids: Ints  # of the entities
    words: NDArray[np.int32]  # [entities, all fields' words]
    vectors: NDArray[np.float16]  # its topic and skip-gram vectors
    shapes: NDArray[np.float16]  # of its title
    cases: NDArray[np.float16]  # how often its anchors, and its title's words, are in lower case

    def take(self, rows: Ints) -> "Clues":
        return Clues(*(values[rows] for values in vars(self).values()))

    @classmethod
    def join(cls, parts: list["Clues"]) -> "Clues":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


class ClueReader:
    def __init__(self, run: TrainingRun, vocabulary: Vocabulary, lower_shares: Floats) -> None:
        self._run, self._vocabulary, self._lower_shares = run, vocabulary, lower_shares
        self._neighbours = _neighbours(run, vocabulary)

    def read(self, chosen: Flags) -> Iterator[Clues]:
        """Of these entities, in batches."""

        def parts() -> Iterator[tuple[pa.Table, NDArray[np.int32], Floats]]:
            for table in batches(self._run.build.tables, "entities", columns=["id", "title", "description"]):
                table = table.filter(chosen[table["id"].to_numpy()])
                if len(ids := table["id"].to_numpy()):
                    yield table, self._neighbours[ids], self._lower_shares[ids]

        return self._run.over_entities(partial(_clues, self._run.folder, self._vocabulary.language), parts())


def lower_shares(run: TrainingRun) -> Floats:
    """The share of each entity's anchors that are in lower case. Caseless scripts count as none."""
    lower, every = np.zeros((2, run.graph.entity_count), np.float32)
    for batch in batches(run.build.tables, "refers_to", 1_000_000, ["entity", "count", "lower"]):
        entities, counts, lowers = (column.to_numpy() for column in batch.columns)
        np.add.at(lower, entities, lowers.astype(np.float32))
        np.add.at(every, entities, counts.astype(np.float32))
    return lower / (every + 0.5) * (lower.sum() < 0.8 * every.sum())


def _neighbours(run: TrainingRun, vocabulary: Vocabulary) -> NDArray[np.int32]:
    """For each entity, the words before and after a few of the links to it."""
    width, count = FIELDS["before"], run.graph.entity_count
    found, seen = np.zeros((count, 2, width), np.int32), np.zeros(count, int)
    for part in read_parts(run.work, vocabulary):
        first, end, entities = part.links[np.argsort(part.links[:, 2], stable=True)].T
        slots, ids = (seen[entities] + group_positions(entities)) % width, np.append(part.ids, PADDING)
        found[entities, :, slots] = np.column_stack([ids[first - 1], ids[end]])
        np.add.at(seen, entities, 1)
    return found.reshape(len(found), -1)


def _clues(folder: Path, language: str, part: tuple[pa.Table, NDArray[np.int32], Floats]) -> Clues:
    (table, neighbours, anchors_lower), vocabulary = part, Vocabulary.load(folder, language)
    profiles, id_vectors = mapped(folder / "profiles.npy"), mapped(folder / "id_vectors.npy")
    ids, count, encode = table["id"].to_numpy(), len(table), vocabulary.encode
    titles, descriptions = table["title"].to_pylist(), table["description"].to_pylist()
    bases = [title_base(title, language) for title in titles]
    owners, name = encode(bases)
    rests = [title[len(base) :] for title, base in zip(titles, bases, strict=True)]
    leads = [
        _BRACKETS.sub("", text[:400])[len(base) :] for text, base in zip(descriptions, bases, strict=True)
    ]
    last = np.zeros((count, 1), np.int64)
    last[owners, 0] = name
    fields: list[NDArray[Any]] = [
        padded(owners, name, count, FIELDS["first"]),
        last,
        padded(owners, name, count, FIELDS["name"]),
        padded(*encode(rests), count, FIELDS["rest"]),
        padded(*encode(leads), count, FIELDS["lead"]),
        neighbours,
    ]
    shapes = [
        (base[1:] == base[1:].lower(), base.istitle(), base.isupper(), base[:1].isdigit(), rest[:1] == ",")
        for base, rest in zip(bases, rests, strict=True)
    ]
    sizes = np.eye(4)[np.clip(np.bincount(owners, minlength=count), 1, 4) - 1]
    word_cases = [vocabulary.lower_share[words] for words in fields[:2]]
    numbers = (
        4 * np.hstack([profiles["topic"][ids], id_vectors[profiles["id_row"][ids]]]),
        2 * np.hstack([shapes, sizes]),
        4 * np.hstack([anchors_lower[:, None], *word_cases]),
    )
    return Clues(ids, np.hstack(fields).astype(np.int32), *(each.astype(np.float16) for each in numbers))
