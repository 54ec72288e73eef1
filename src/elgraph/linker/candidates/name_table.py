"""What the wiki has under each name key, cached."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Ints, group_starts
from elgraph.graph.queries import Graph
from elgraph.linker.cache import BatchCache
from elgraph.linker.entities import EntityTable
from elgraph.wiki.names import ABSENT, VIA_BITS

COUNTS = (
    "count",
    "lower",
    "upper",
)  # the links that use a name for an entity: all, in lower case, in capitals
ROW = np.dtype([(name, "i4") for name in ("entity", *COUNTS, "via", "inlinks", "has_page")])
Rows = NDArray[Any]


class NameTable:
    def __init__(self, graph: Graph, entities: EntityTable) -> None:
        self._graph = graph
        self._entities = entities
        # As bytes, which join many times faster than structured arrays.
        self._cache = BatchCache(self._fetch, 50_000)

    def get(self, keys: Sequence[str]) -> tuple[Rows, Ints]:
        """The rows of all keys, end to end, and the place in `keys` of each."""
        table = self._cache.get(keys)
        found = [table[key] for key in keys]
        sizes = np.fromiter(map(len, found), np.int64, len(found)) // ROW.itemsize
        return np.frombuffer(bytearray().join(found), ROW), np.repeat(np.arange(len(keys)), sizes)

    def inlinks(self, entities: Sequence[int]) -> dict[int, int]:
        counts = self._entities.profiles(np.array(entities, np.int64))["inlinks"].tolist()
        return dict(zip(entities, counts, strict=True))

    def _fetch(self, keys: list[str]) -> list[bytes]:
        stored, places = self._graph.candidates(keys)
        rows = np.zeros(len(stored), ROW)
        for name in ("entity", *COUNTS, "via"):
            rows[name] = stored[name]
        rows, places = _folded(rows, places, self._entities.canonical(rows["entity"]))
        profiles = self._entities.profiles(rows["entity"])
        rows["inlinks"], rows["has_page"] = profiles["inlinks"], profiles["has_page"]
        is_red = rows["entity"] == ABSENT
        rows["inlinks"][is_red], rows["has_page"][is_red] = 0, True
        bounds = np.searchsorted(places, np.arange(len(keys) + 1)).tolist()
        data = rows.tobytes()
        return [data[start * ROW.itemsize : stop * ROW.itemsize] for start, stop in pairwise(bounds)]


def _folded(rows: Rows, places: Ints, canonical: Ints) -> tuple[Rows, Ints]:
    """Give the anchor counts of probable redirects to their targets. Both stay candidates."""
    is_folded = canonical != rows["entity"]
    moving = is_folded & (rows["count"] > 0)
    moved = rows[moving]
    moved["entity"], moved["via"] = canonical[moving], VIA_BITS["anchor"]
    for name in COUNTS:
        rows[name][is_folded] = 0
    rows["via"][is_folded] = VIA_BITS["folded"]
    rows, places = np.concatenate([rows, moved]), np.concatenate([places, places[moving]])
    pairs = places << 32 | rows["entity"].astype(np.uint32)
    order = np.argsort(pairs)
    rows, starts = rows[order], group_starts(pairs[order])
    merged = rows[starts]
    for name in COUNTS:
        merged[name] = np.add.reduceat(rows[name], starts)
    merged["via"] = np.bitwise_or.reduceat(rows["via"], starts)
    return merged, places[order[starts]]
