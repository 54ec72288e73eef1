"""Hashes of all that the user has named, so that linking asks the graph only about phrases that may be there.

A filter may say yes to what is not there, but never no to what is. So a change only appends to it, and a
linker reads only the blocks that it lacks. It is written anew once half of its names are gone.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags
from elgraph.entity_types import type_key
from elgraph.graph.bolt import Run
from elgraph.graph.queries import Graph
from elgraph.graph.schema import DELETE_NODES, OURS, STAMP

# Signs stay in a name's key, but not always in the words of a text.
SIGNS = "+#$"
_NO_SIGNS = str.maketrans("", "", SIGNS)
_FULL_BLOCK_BYTES = 1 << 16

_BLOCKS = f"MATCH (n:ElgraphNameFilter {{{OURS}}})"
_READ = f"""
{STAMP}
WITH coalesce(stamp.last_filter_block, 0) AS last
RETURN last, COLLECT {{ {_BLOCKS} WHERE n.block > $seen RETURN [n.packed, n.longest] }}
"""
_OPEN_BLOCK = (
    f"{_BLOCKS} WHERE n.bytes < $full AND n.block > $after RETURN n.block, n.packed, n.longest LIMIT 1"
)
_WRITE = f"""
{STAMP}
SET stamp.last_filter_block = coalesce(stamp.last_filter_block, 0) + 1,
  stamp.filtered_names = coalesce(stamp.filtered_names, 0) + $names
MERGE (n:ElgraphNameFilter {{block: coalesce($block, stamp.last_filter_block), {OURS}}})
SET n += {{block: stamp.last_filter_block, packed: $packed, bytes: $bytes, longest: $longest}}
"""
COUNT_GONE = f"{STAMP} SET stamp.gone_names = coalesce(stamp.gone_names, 0) + $names"
COUNTS = f"{STAMP} RETURN stamp.filtered_names, coalesce(stamp.gone_names, 0), stamp.last_filter_block"
ALL_ENTRIES = f"""
MATCH (o:ElgraphOwn {{{OURS}}})
RETURN [(name:ElgraphName)-[:NAMES]->(o) | name.key] AS keys,
  head([(o)-[:DESCRIBES]->(e:ElgraphEntity) | e.id]) AS id, o.type AS type
UNION ALL
MATCH (c:ElgraphCorrection {{{OURS}}}) RETURN [c.key] AS keys, null AS id, null AS type
"""
DROP_OLD_BLOCKS = f"""
{STAMP} SET stamp.filtered_names = stamp.filtered_names - $names, stamp.gone_names = 0
WITH stamp {_BLOCKS} WHERE n.block <= $last {DELETE_NODES}
"""

# A row's name keys, the id of its entity, and its type.
Entry = tuple[Sequence[str], int | None, str | None]


def unsigned(key: str) -> bytes:
    """What is hashed of a key. CRC-32 can go on from one word's hash to that of a phrase."""
    return key.translate(_NO_SIGNS).encode(errors="replace")


def _type_hash(name: str) -> int:
    return zlib.crc32(b"\0" + type_key(name).encode(errors="replace"))


def append_to_filter(run: Run, entries: Sequence[Entry], after: int = 0) -> None:
    """Small changes fill up one block, but none up to `after`."""
    keys = [unsigned(key) for row_keys, _, _ in entries for key in row_keys]
    pages = [id_ for _, id_, _ in entries if id_ is not None and id_ >= 0]
    types = map(_type_hash, {type_ for _, _, type_ in entries if type_})
    block, packed, longest = next(iter(run(_OPEN_BLOCK, full=_FULL_BLOCK_BYTES, after=after)), (None, b"", 0))
    packed += np.array([*map(zlib.crc32, keys), *pages, *types], "<u4").tobytes()
    longest = max(longest, *map(len, keys), 0)
    run(_WRITE, block=block, packed=packed, bytes=len(packed), longest=longest, names=len(keys))


@dataclass(frozen=True)
class NameFilter:
    hashes: NDArray[np.uint32] = field(default_factory=lambda: np.empty(0, np.uint32))  # sorted
    longest: int = 0  # the most bytes in a key
    last_block: int = 0

    def updated(self, graph: Graph) -> "NameFilter":
        for last, found in graph.connection.read(_READ, seen=self.last_block):
            # A block that is deleted while it is read comes back empty.
            if blocks := [(packed, longest) for packed, longest in found if packed and longest is not None]:
                hashes = np.concatenate(
                    [self.hashes, *(np.frombuffer(packed, "<u4") for packed, _ in blocks)]
                )
                hashes.sort()
                return NameFilter(hashes, max(self.longest, *(longest for _, longest in blocks)), last)
        return self

    def may_have(self, hashes: NDArray[Any] | Sequence[int]) -> Flags:
        """For the hashes of names, or for the ids of pages that rows may add to."""
        wanted = np.asarray(hashes).astype(np.uint32)
        if not len(self.hashes):
            return np.zeros(len(wanted), bool)
        return self.hashes.take(self.hashes.searchsorted(wanted), mode="clip") == wanted

    def may_have_keys(self, keys: Iterable[str]) -> Flags:
        return self.may_have([zlib.crc32(unsigned(key)) for key in keys])

    def may_have_type(self, name: str) -> bool:
        return bool(self.may_have([_type_hash(name)])[0])
