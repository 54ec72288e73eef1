"""What linking reads in bulk, packed into separate nodes that no relationship leads to.

So the nodes that people look at stay readable, and linking never walks a hub's links or all the meanings of
a name. A block serves several names or entities, since a node for each would double the store.
"""

from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from elgraph.arrays import Ints, group_starts, ranges
from elgraph.graph.rows import batches, row_count, whole_runs

ENTITIES_PER_BLOCK = 8
# A block of candidates is rows of this, in the order of the names' hashes. `via` is a set of VIA_BITS.
CANDIDATE = np.dtype(
    [("name_hash", "<u8"), *((field, "<i4") for field in ("entity", "count", "lower", "upper", "via"))]
)
_CANDIDATES_PER_BLOCK = 32  # at most, on average

Packed = str | bytes  # Base64, or in a graph that was stored without it, the bytes themselves


def block_bits(tables: Path) -> int:
    """How many of the first bits of a name's hash make the number of its block."""
    return max((row_count(tables, "candidates") // _CANDIDATES_PER_BLOCK).bit_length(), 1)


def name_blocks(hashes: NDArray[np.uint64], bits: int) -> Ints:
    return (hashes >> np.uint64(64 - bits)).astype(np.int64)


def pack_candidates(tables: Path, size: int) -> Iterator[pa.Table]:
    bits = block_bits(tables)
    numbered = (
        batch.append_column("block", [name_blocks(batch["name_hash"].to_numpy(), bits)])
        for batch in batches(tables, "candidates", size)
    )
    for batch in whole_runs(numbered, "block"):
        rows = np.empty(len(batch), CANDIDATE)
        for field in CANDIDATE.names or ():
            rows[field] = batch[field].to_numpy()
        blocks = batch["block"].to_numpy()
        starts = group_starts(blocks)
        packed = [rows[start:stop].tobytes() for start, stop in pairwise([*starts, len(rows)])]
        yield pa.table({"block": blocks[starts], "packed": _in_base64(packed)})


def unpack_candidates(blocks: Iterable[Packed], hashes: NDArray[np.uint64]) -> tuple[NDArray[Any], Ints]:
    """The rows of these names, and the place among `hashes` of each. The blocks come in order."""
    rows = np.frombuffer(b"".join(map(_part, blocks)), CANDIDATE)
    known = np.ascontiguousarray(rows["name_hash"])
    places, found = ranges(known.searchsorted(hashes), known.searchsorted(hashes, side="right"))
    return rows[found], places


def pack_inlinks(tables: Path, size: int) -> Iterator[pa.Table]:
    """Each block holds its entities' in-link sets end to end, and `bounds` says where each begins."""
    numbered = (
        batch.append_column("block", [batch["id"].to_numpy().astype(np.int64) // ENTITIES_PER_BLOCK])
        for batch in batches(tables, "entities", size, ["id", "inlinks"])
    )
    for batch in whole_runs(numbered, "block"):
        sets = batch["inlinks"].to_pylist()
        groups = [
            sets[start : start + ENTITIES_PER_BLOCK] for start in range(0, len(sets), ENTITIES_PER_BLOCK)
        ]
        yield pa.table(
            {
                "block": batch["block"].to_numpy()[::ENTITIES_PER_BLOCK],
                "bounds": pa.array(
                    [[0, *accumulate(map(len, group))] for group in groups], pa.list_(pa.int32())
                ),
                "packed": _in_base64(map(b"".join, groups)),
            }
        )


def unpack_inlinks(entity: int, bounds: Sequence[int], packed: Packed) -> bytes:
    place = entity % ENTITIES_PER_BLOCK
    return _part(packed, bounds[place], bounds[place + 1])


def _in_base64(blocks: Iterable[bytes]) -> pa.Array:
    """The bulk importer takes bytes only as a list of numbers, which is slow, and stores no empty text."""
    return pa.array((b2a_base64(block, newline=False) or None for block in blocks), pa.string())


def _part(packed: Packed, start: int = 0, stop: int | None = None) -> bytes:
    if isinstance(packed, bytes):
        return packed[start:stop]
    if stop is None:
        stop = len(packed)
    # Four characters hold three bytes.
    return a2b_base64(packed[start // 3 * 4 : (stop + 2) // 3 * 4])[start % 3 :][: stop - start]
