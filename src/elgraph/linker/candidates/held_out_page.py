"""What a training page itself adds to the graph.

A link that is counted in the prior and the in-links makes both look too good when it is the example. With
the page's share taken away, an entity that only this page knows is gone, which gives true NIL examples.
"""

from collections.abc import Sequence

import numpy as np

from elgraph.arrays import Flags, Ints
from elgraph.linker.candidates.name_table import COUNTS, Rows
from elgraph.linker.mentions.passages import HeldOutPage
from elgraph.wiki.names import VIA_BITS

_NO_USES = (0, 0, 0)


def subtract_pages(rows: Rows, queries: Ints, keys: Sequence[str], pages: Sequence[HeldOutPage]) -> Flags:
    """Takes each query's page out of the rows that it found. Returns which rows would then still exist."""
    found = [
        (pages[at], keys[at], entity)
        for at, entity in zip(queries.tolist(), rows["entity"].tolist(), strict=True)
    ]
    rows["inlinks"] -= np.array([entity in page.targets for page, _, entity in found], bool)
    uses = np.array([page.anchors.get((key, entity), _NO_USES) for page, key, entity in found], np.int32)
    for name, column in zip(COUNTS, uses.reshape(-1, len(COUNTS)).T, strict=True):
        rows[name] = np.maximum(rows[name] - column, 0)
    is_named = (rows["count"] > 0) | (rows["via"] != VIA_BITS["anchor"])
    is_hidden = np.array([entity in page.hidden for page, _, entity in found], bool)
    return is_named & ~is_hidden & (rows["inlinks"] + rows["has_page"] > 0)
