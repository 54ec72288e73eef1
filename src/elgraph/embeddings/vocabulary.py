"""The words that have vectors, with how the wiki writes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Floats, Ints, mapped
from elgraph.wiki.words import NUMBER, Words, split_words

PADDING, UNKNOWN = 0, 1
RESERVED = 2
# Columns of the counts. All but the first count only words inside a sentence, where case means something.
TOTAL, INSIDE, CAPITALISED, BEFORE_CAPITAL = range(4)


@dataclass(frozen=True)
class Vocabulary:
    language: str
    ids: dict[str, int]
    counts: NDArray[np.int64]  # [words, 4]
    lower_share: Floats  # how often a word is in lower case; low for names and for unknown words
    leading_share: Floats  # how often a capitalised word has another one after it; high for given names
    weights: Floats  # smooth inverse frequency: near 0 for "the", near 1 for rare words

    @classmethod
    def of(cls, language: str, words: Sequence[str], counts: NDArray[np.int64]) -> "Vocabulary":
        weights = 1 / (1 + counts[:, TOTAL] / max(int(counts[:, TOTAL].sum()), 1) / 2e-4)
        weights[:RESERVED] = 0
        return cls(
            language,
            {word: index for index, word in enumerate(words, RESERVED)},
            counts,
            ((counts[:, INSIDE] - counts[:, CAPITALISED]) / (counts[:, INSIDE] + 1)).astype(np.float32),
            ((counts[:, BEFORE_CAPITAL] + 1) / (counts[:, CAPITALISED] + 2)).astype(np.float32),
            weights.astype(np.float32),
        )

    @classmethod
    def load(cls, folder: Path, language: str) -> "Vocabulary":
        words = (folder / "words.txt").read_text("utf-8").split()
        return cls.of(language, words, mapped(folder / "word_counts.npy"))

    def save(self, folder: Path) -> None:
        (folder / "words.txt").write_text("\n".join(self.ids), "utf-8")
        np.save(folder / "word_counts.npy", self.counts)

    def __len__(self) -> int:
        return len(self.counts)

    def key_ids(self, keys: Sequence[str]) -> Ints:
        return np.array([self.ids.get(key, UNKNOWN) for key in keys], np.int64)

    def word_ids(self, words: Words) -> Ints:
        return self.key_ids(words.keys)[words.key_index]

    def encode(self, texts: Sequence[str]) -> tuple[Ints, Ints]:
        """The words of all texts, without numbers, as the number of its text and the id of each."""
        words = split_words("\n".join(texts), self.language)
        ends = np.cumsum([len(text) + 1 for text in texts])
        kept = words.shapes != NUMBER
        return np.searchsorted(ends, words.starts[kept], side="right"), self.word_ids(words)[kept]
