"""The trained vectors, and one fixed-size profile per entity, all memory-mapped."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from elgraph.arrays import Floats, Ints, best_of_groups, group_positions, mapped, unit
from elgraph.embeddings.vocabulary import RESERVED, Vocabulary
from elgraph.wiki.names import title_base

TITLE_WORDS = 6
KEYWORDS = 24
COMMON_WORD_WEIGHT = 0.3

Profiles = NDArray[Any]


def profile_type(dimensions: int) -> np.dtype[Any]:
    return np.dtype(
        [
            ("inlinks", "i4"),
            ("id_row", "i4"),  # row 0 of both vector tables is zero, and stands for a missing vector
            ("structure_row", "i4"),
            ("title_words", "i4", TITLE_WORDS),
            ("keywords", "i4", KEYWORDS),  # the most telling words of its description and link contexts
            ("topic", "f2", dimensions),  # the mean vector of its title, description and link contexts
            ("has_page", "?"),
            ("name_hash", "u4"),  # of its title's base, as it is spelt
            ("title_kind", "u1"),
        ]
    )


PLAIN, QUALIFIED, PLACED, NUMBERED = range(4)


def spelling_hash(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))


def title_kind(title: str) -> int:
    if title[:1].isdigit():
        return NUMBERED
    return QUALIFIED if title.endswith(")") else PLACED if ", " in title else PLAIN


@dataclass(frozen=True)
class WordVectors:
    vocabulary: Vocabulary
    vectors: Floats
    common_direction: Floats  # shared by all texts, so it tells none apart

    @classmethod
    def load(cls, folder: Path, language: str) -> "WordVectors":
        vocabulary = Vocabulary.load(folder, language)
        return cls(vocabulary, mapped(folder / "word_vectors.npy"), mapped(folder / "common_direction.npy"))

    def bags(self, owners: Ints, ids: Ints, count: int) -> sparse.csr_array:
        """Word weights, a row per owner. Owners are sorted."""
        bounds = np.searchsorted(owners, np.arange(count + 1))
        return sparse.csr_array((self.vocabulary.weights[ids], ids, bounds), (count, len(self.vocabulary)))

    def topics(self, owners: Ints, ids: Ints, count: int) -> Floats:
        """A unit vector for each owner's words."""
        sums = self.bags(owners, ids, count) @ self.vectors
        return unit(sums - np.outer(sums @ self.common_direction, self.common_direction))

    def telling(self, owners: Ints, ids: Ints, count: int) -> sparse.csr_array:
        """How often each owner has each word that is rare enough to be a keyword."""
        kept = self.vocabulary.weights[ids] > COMMON_WORD_WEIGHT
        ones = np.ones(int(kept.sum()), np.float32)
        return sparse.csr_array((ones, (owners[kept], ids[kept])), (count, len(self.vocabulary)))

    def describe(
        self,
        titles: Sequence[str],
        descriptions: Sequence[str],
        context_topics: Floats | None = None,
        context_words: sparse.csr_array | None = None,
    ) -> Profiles:
        """Profiles with the fields that come from text filled in."""
        count = len(titles)
        profiles = np.zeros(count, profile_type(self.vectors.shape[1]))
        profiles["title_kind"] = [title_kind(title) for title in titles]
        profiles["name_hash"] = [
            spelling_hash(title_base(title, self.vocabulary.language)) for title in titles
        ]
        title, description = self.vocabulary.encode(titles), self.vocabulary.encode(descriptions)
        profiles["title_words"] = padded(*title, count, TITLE_WORDS)

        topics = 0.5 * self.topics(*title, count) + 1.5 * self.topics(*description, count)
        profiles["topic"] = unit(topics if context_topics is None else topics + context_topics)

        words = 2 * self.telling(*description, count)
        found = (words if context_words is None else words + context_words).tocoo()
        scores = np.sqrt(found.data) * self.vocabulary.weights[found.col] ** 2
        best = best_of_groups(scores, found.row, KEYWORDS)
        profiles["keywords"] = padded(found.row[best], found.col[best], count, KEYWORDS)
        return profiles


def padded(owners: Ints, ids: Ints, count: int, width: int) -> Ints:
    """Each owner's first ids as a row. Owners are sorted."""
    rows = np.zeros((count, width), np.int64)
    positions = group_positions(owners)
    kept = positions < width
    rows[owners[kept], positions[kept]] = ids[kept]
    return rows


def input_scale(vectors: NDArray[Any]) -> float:
    """For a network's input, since unit vectors have components too small for its initial weights."""
    return vectors.shape[-1] ** 0.5 / 2


def common_direction(vocabulary: Vocabulary, vectors: Floats) -> Floats:
    mass = (vocabulary.counts[:, 0] * vocabulary.weights).astype(np.float32)
    return unit(mass[RESERVED:] @ vectors[RESERVED:])


@dataclass(frozen=True)
class EntityVectors:
    profiles: Profiles
    ids: NDArray[np.float16]  # skip-gram
    structures: NDArray[np.float16]  # CombinE
    canonical: NDArray[np.int32]  # see synonyms.py
    types: NDArray[np.uint8]  # [entities, TYPES] in 255ths, or all 0

    @classmethod
    def load(cls, folder: Path) -> "EntityVectors":
        return cls(
            *(
                mapped(folder / f"{name}.npy")
                for name in ("profiles", "id_vectors", "structure_vectors", "canonical", "types")
            )
        )
