"""64-bit string hashes that can be joined, so that all n-grams of a text are looked up at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

_POWERS: Hashes = np.cumprod(np.array([1] + [0x9E3779B97F4A7C15] * 4095, np.uint64), dtype=np.uint64)


def hash_strings(strings: Sequence[str]) -> tuple[Hashes, Hashes]:
    """Each string's hash and shift, where `hash(a + b) == hash(a) + shift(a) * hash(b)`."""
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    codes = np.frombuffer("".join(strings).encode("utf-32-le"), np.uint32)
    ends = np.cumsum(lengths)
    positions = np.arange(len(codes)) - np.repeat(ends - lengths, lengths)
    sums = np.zeros(len(codes) + 1, np.uint64)
    np.cumsum(codes * _POWERS.take(positions, mode="wrap"), out=sums[1:])
    return sums[ends] - sums[ends - lengths], _POWERS.take(lengths, mode="wrap")


def find(table: Hashes, hashes: Hashes) -> NDArray[np.int64]:
    """Each hash's position in the sorted table, or -1."""
    if not len(table):
        return np.full(len(hashes), -1)
    positions = np.minimum(np.searchsorted(table, hashes), len(table) - 1)
    return np.where(table[positions] == hashes, positions, -1)
