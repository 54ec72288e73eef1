"""Operations on ragged data held as flat arrays, and on arrays stored in a folder."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]


def mapped(path: Path) -> NDArray[Any]:
    """A stored array, read from disk as it is used. Copy-on-write, as torch refuses read-only memory."""
    return np.asarray(np.load(path, mmap_mode="c"))


def ranges(starts: NDArray[Any], stops: NDArray[Any]) -> tuple[Ints, Ints]:
    """All of `range(start, stop)` for each pair, end to end, after the number of the pair of each value."""
    lengths = stops - starts
    owners = np.arange(len(starts)).repeat(lengths)
    return owners, np.arange(len(owners)) + (stops - lengths.cumsum()).repeat(lengths)


def previous(values: NDArray[Any]) -> NDArray[Any]:
    """`np.roll(values, 1)`, which takes several times as long on a short text."""
    return np.concatenate([values[-1:], values[:-1]])


def following(values: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([values[1:], values[:1]])


def group_starts(groups: NDArray[Any]) -> Ints:
    """Where each run of equal values begins."""
    changes = np.empty(len(groups), bool)
    changes[:1], changes[1:] = True, groups[1:] != groups[:-1]
    return changes.nonzero()[0]


def run_lengths(starts: Ints, total: int) -> Ints:
    return np.concatenate([starts[1:], [total]]) - starts


def distinct(values: Ints) -> Ints:
    """`np.unique`, by sorting, which is several times faster on integers than its hash table."""
    ordered = np.sort(values)
    return ordered[group_starts(ordered)]


def group_reduce(operation: np.ufunc, values: NDArray[Any], groups: NDArray[Any]) -> NDArray[Any]:
    """For each row, `operation` over all rows of its group. Groups are runs."""
    starts = group_starts(groups)
    return operation.reduceat(values, starts).repeat(run_lengths(starts, len(groups)), axis=0)


def group_positions(groups: NDArray[Any]) -> Ints:
    """For each row, its place within its run."""
    starts = group_starts(groups)
    return np.arange(len(groups)) - starts.repeat(run_lengths(starts, len(groups)))


def best_of_groups(scores: NDArray[Any], groups: NDArray[Any], count: int) -> Ints:
    """The rows of each group's `count` highest scores: by group, best first, and ties in row order."""
    order = np.lexsort((-scores, groups))
    return order[group_positions(groups[order]) < count]


def unit(vectors: NDArray[Any]) -> Floats:
    """Rows scaled to length 1. Zero rows stay zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return (vectors / np.maximum(lengths, 1e-6)).astype(np.float32, copy=False)
