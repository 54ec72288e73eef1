"""What a training page itself adds to the graph.

A link that is counted in the prior and the in-links makes both look too good when it is the example. With
the page's share taken away, an entity that only this page knows is gone, which gives true NIL examples.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from elgraph.linker.name_table import COUNT, ENTITY, HAS_PAGE, INLINKS, UPPER_COUNT, VIA, VIA_BITS, Rows


@dataclass(frozen=True)
class OwnShare:
    pages: list[int]
    targets: Counter[int]  # how many of the pages link to each entity
    anchors: dict[tuple[str, int], list[int]]  # uses of a key for an entity: all, in lower case, in capitals

    def subtract(self, key: str, rows: Rows) -> Rows:
        touched = [
            (at, entity) for at, entity in enumerate(rows[:, ENTITY].tolist()) if entity in self.targets
        ]
        if not touched:
            return rows
        rows = rows.copy()
        for at, entity in touched:
            rows[at, INLINKS] -= self.targets[entity]
            rows[at, COUNT : UPPER_COUNT + 1] -= self.anchors.get((key, entity), 0)
        np.maximum(rows, 0, out=rows, where=np.arange(rows.shape[1]) != ENTITY)
        named = (rows[:, COUNT] > 0) | (rows[:, VIA] != VIA_BITS["anchor"])
        return rows[named & ((rows[:, INLINKS] > 0) | (rows[:, HAS_PAGE] > 0))]
