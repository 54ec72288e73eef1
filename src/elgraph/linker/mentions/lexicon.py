"""Which phrases are names, and how the wiki writes and links each. The graph gives their candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags, Ints, mapped
from elgraph.embeddings.hashing import Hashes, find, hash_strings
from elgraph.entity_types import TYPES
from elgraph.wiki.words import PARAGRAPH, Words

MAX_NAME_WORDS = 12
OFTEN_LINKED = 0.1  # a share of the pages that have a phrase

# Shares are of the pages that have the phrase, in a sample.
ENTRY = np.dtype(
    [
        ("linked_capitalised", "f2"),  # those that link it, among those that have it capitalised
        ("linked_otherwise", "f2"),
        ("inside_link", "f2"),  # those that have it inside some link, when capitalised
        ("lower_share", "f2"),
        ("log_linked", "f2"),  # how many link it
        ("log_fame", "f2"),  # the most in-links of an entity that it is a full name of
        ("is_title", "f2"),  # of a page or a redirect
        ("types", "f2", len(TYPES)),  # of the entities that it names; these add up to less if links are few
    ]
)
Entries = NDArray[Any]


@dataclass(frozen=True)
class Lexicon:
    hashes: Hashes
    entries: Entries
    has_entity: Flags  # else only red links use it

    @classmethod
    def load(cls, folder: Path) -> "Lexicon":
        return cls(*(mapped(folder / f"name_{part}.npy") for part in ("hashes", "entries", "has_entity")))

    def save(self, folder: Path) -> None:
        for part, values in vars(self).items():
            np.save(folder / f"name_{part}.npy", values)

    def names_entity(self, hashes: Hashes) -> Flags:
        rows = find(self.hashes, hashes)
        return (rows >= 0) & self.has_entity[rows] if len(self.hashes) else rows >= 0

    def keys_of_entities(self, keys: Sequence[str]) -> list[str]:
        return [
            key
            for key, is_known in zip(keys, self.names_entity(hash_strings(keys)[0]), strict=True)
            if is_known
        ]


def phrases(words: Words, may_start: Flags, longest: int = MAX_NAME_WORDS) -> tuple[Ints, Ints, Hashes]:
    """The first word, end and hash of each phrase that could be a name: none crosses a sentence's end."""
    hashes, shifts = (values[words.key_index] for values in hash_strings(words.keys))
    joins = np.append((words.gaps != PARAGRAPH) & ~words.follows_sentence, False)
    firsts = np.flatnonzero(may_start)
    # [length, phrase]; positions past the text's end repeat its last word, and are cut off by `joins`.
    positions = firsts + np.arange(longest)[:, None]
    unbroken = joins.take(positions, mode="clip")
    unbroken[0] = True
    scales = np.ones(positions.shape, np.uint64)
    np.cumprod(shifts.take(positions[:-1], mode="clip"), axis=0, out=scales[1:])
    joined = np.cumsum(hashes.take(positions, mode="clip") * scales, axis=0, dtype=np.uint64)
    lengths, which = np.nonzero(np.logical_and.accumulate(unbroken))
    return firsts[which], firsts[which] + lengths + 1, joined[lengths, which]


def known_phrases(
    words: Words, table: Hashes, longest: int, may_start: Flags | None = None
) -> tuple[Ints, Ints, Ints]:
    """The first word and end of each phrase that the sorted table has, in any case, and its row there."""
    first, end, hashes = phrases(
        words, np.ones(len(words), bool) if may_start is None else may_start, longest
    )
    order = np.argsort(hashes)  # In order, the searches stay in the processor's cache.
    rows = np.empty(len(order), np.int64)
    rows[order] = find(table, hashes[order])
    return first[rows >= 0], end[rows >= 0], rows[rows >= 0]
