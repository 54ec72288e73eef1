"""Which phrases are names, and how often the wiki links them. It finds spans; the graph gives candidates."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags, Floats, Ints, mapped
from elgraph.embeddings.hashing import Hashes, find, hash_strings
from elgraph.wiki.names import name_key
from elgraph.wiki.words import COMMA, DOT, LINE, Words

MAX_NAME_WORDS = 12
_ABBREVIATION_LETTERS = 3
# Columns of the statistics: the share of pages that link the phrase, among those that have it capitalised
# and those that have it otherwise; the share that have it inside some link; how often it is in lower case.
LINKED_CAPITALISED, LINKED_OTHERWISE, INSIDE_LINK, LOWER_SHARE = range(4)


@dataclass(frozen=True)
class Lexicon:
    hashes: Hashes
    statistics: NDArray[np.float16]
    alphabet: str = ""  # the letters that the wiki's names are mostly made of
    own: "Lexicon | None" = None

    @classmethod
    def load(cls, folder: Path) -> "Lexicon":
        alphabet = (folder / "alphabet.txt").read_text("utf-8")
        return cls(mapped(folder / "name_hashes.npy"), mapped(folder / "name_statistics.npy"), alphabet)

    def save(self, folder: Path) -> None:
        np.save(folder / "name_hashes.npy", self.hashes)
        np.save(folder / "name_statistics.npy", self.statistics)
        (folder / "alphabet.txt").write_text(self.alphabet, "utf-8")

    def with_own_names(self, names: Iterable[str], language: str) -> "Lexicon":
        """The user's names are always detected, but in lower case only if they were given so."""
        ordered = sorted(names, key=lambda name: name[:1].isupper() or name != name.lower())
        hashes, first = np.unique(
            hash_strings([name_key(n, language) for n in ordered])[0], return_index=True
        )
        rows = [(1, ordered[index] == ordered[index].lower(), 1, 0) for index in first]
        return replace(self, own=Lexicon(hashes, np.array(rows, np.float16)) if rows else None)

    def look_up(self, hashes: Hashes) -> tuple[Flags, Floats, Flags]:
        """Which phrases are names, their statistics, and which of them are the user's."""
        rows = find(self.hashes, hashes)
        statistics = np.zeros((len(rows), 4), np.float32)
        statistics[rows >= 0] = self.statistics[rows[rows >= 0]]
        if self.own is None:
            return rows >= 0, statistics, np.zeros(len(rows), bool)
        is_own, own_statistics, _ = self.own.look_up(hashes)
        statistics[is_own] = own_statistics[is_own]
        return (rows >= 0) | is_own, statistics, is_own

    def near_misses(self, keys: list[str]) -> list[list[str]]:
        """For each key, the names that keep its first letter and differ by one other, or by a swap of two."""
        letters = ["", *self.alphabet]
        # Each edit is a left part, a letter or none, and a right part; their hashes join without the strings.
        sides = [
            (number, key[:cut], right)
            for number, key in enumerate(keys)
            for cut in range(1, len(key) + 1)
            for right in (
                key[cut:],
                key[cut + 1 :],
                key[cut + 1 : cut + 2] + key[cut : cut + 1] + key[cut + 2 :],
            )
        ]
        (left, left_shift), (right, _), (letter, letter_shift) = map(
            hash_strings, ([side[1] for side in sides], [side[2] for side in sides], letters)
        )
        hashes = left[:, None] + left_shift[:, None] * (letter + letter_shift * right[:, None])
        tried = np.ones(hashes.shape, bool)
        tried[2::3, 1:] = False
        edits = np.flatnonzero(tried)
        edits = edits[np.argsort(hashes.ravel()[edits])]  # in order, the searches stay in the cache
        found: list[set[str]] = [set() for _ in keys]
        for edit in edits[find(self.hashes, hashes.ravel()[edits]) >= 0].tolist():
            number, before, after = sides[edit // len(letters)]
            found[number].add(before + letters[edit % len(letters)] + after)
        return [sorted(names - {key}) for key, names in zip(keys, found, strict=True)]


def phrases(
    words: Words, may_start: Flags, may_end: Flags, longest: int = MAX_NAME_WORDS
) -> tuple[Ints, Ints, Hashes]:
    """The first word, end and hash of each phrase that could be a name: none crosses a sentence's end."""
    hashes, shifts = (values[words.key_index] for values in hash_strings(words.keys))
    joins = np.append((words.gaps <= LINE) | (words.gaps == COMMA), False)
    joins[1:-1] &= (words.gaps[1:] != DOT) | ((words.ends - words.starts)[:-1] <= _ABBREVIATION_LETTERS)
    firsts = np.flatnonzero(may_start)
    # [length, phrase]; positions past the text's end repeat its last word, and are cut off by `joins`.
    positions = firsts + np.arange(longest)[:, None]
    unbroken = joins.take(positions, mode="clip")
    unbroken[0] = True
    scales = np.ones(positions.shape, np.uint64)
    np.cumprod(shifts.take(positions[:-1], mode="clip"), axis=0, out=scales[1:])
    joined = np.cumsum(hashes.take(positions, mode="clip") * scales, axis=0)
    lengths, which = np.nonzero(np.logical_and.accumulate(unbroken) & may_end.take(positions, mode="clip"))
    return firsts[which], firsts[which] + lengths + 1, joined[lengths, which]
