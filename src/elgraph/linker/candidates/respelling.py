"""Known names that differ a little from a mention: by a slip, or by endings that the wiki's links show."""

import json
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from pathlib import Path

import numpy as np

from elgraph.embeddings.hashing import hash_strings
from elgraph.linker.mentions.lexicon import Lexicon

LONGEST_ENDING, SHORTEST_STEM = 3, 3
_MOST_FORMS_OF_A_WORD, _MOST_INFLECTED_WORDS = 12, 3


@dataclass(frozen=True)
class Respelling:
    alphabet: str  # the letters that the wiki's names are mostly made of
    endings: list[tuple[str, str]]  # an anchor's, and its title's in its place; the commonest first

    @classmethod
    def load(cls, folder: Path) -> "Respelling":
        return cls(**json.loads((folder / "respelling.json").read_bytes()))

    def save(self, folder: Path) -> None:
        (folder / "respelling.json").write_text(
            json.dumps({"alphabet": self.alphabet, "endings": self.endings})
        )

    def uninflected(self, names: list[tuple[str, ...]], lexicon: Lexicon) -> list[list[str]]:
        """For each name's words, the known keys that they give with other endings."""
        tried = {
            words: ["".join(forms) for forms in islice(product(*map(self._forms, words)), 1, None)]
            for words in set(names)
            if len(words) <= _MOST_INFLECTED_WORDS
        }
        known = set(lexicon.keys_of_entities([key for keys in tried.values() for key in keys]))
        return [[key for key in tried.get(words, ()) if key in known] for words in names]

    def near_misses(self, keys: list[str], lexicon: Lexicon) -> list[list[str]]:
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
        for edit in edits[lexicon.names_entity(hashes.ravel()[edits])].tolist():
            number, before, after = sides[edit // len(letters)]
            found[number].add(before + letters[edit % len(letters)] + after)
        return [sorted(names - {key}) for key, names in zip(keys, found, strict=True)]

    @cached_property
    def _replacements(self) -> dict[str, list[str]]:
        table: dict[str, list[str]] = {}
        for old, new in self.endings:
            table.setdefault(old, []).append(new)
        return table

    def _forms(self, word: str) -> list[str]:
        cuts = range(max(len(word) - LONGEST_ENDING, SHORTEST_STEM), len(word))
        forms = (word[:cut] + new for cut in cuts for new in self._replacements.get(word[cut:], ()))
        return [*dict.fromkeys([word, *forms])][:_MOST_FORMS_OF_A_WORD]
