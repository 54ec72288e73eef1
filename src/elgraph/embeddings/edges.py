"""The links and infobox facts that structure vectors are learnt from."""

from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from elgraph.arrays import Flags, Ints
from elgraph.graph.rows import batches

_BATCH = 1_000_000


def sample_edges(tables: Path, inlinks: Ints, held_out: Flags, budget: int) -> tuple[NDArray[np.int32], int]:
    """[source, relation, target] by relation and source, and the number of relations. That of links is 0.

    Over the budget, hubs lose edges first: each entity keeps about the same number of its in-links.
    """
    cap = int(inlinks.max(initial=1))
    while cap > 1 and np.minimum(inlinks, cap).sum() > budget:
        cap = cap * 3 // 4
    rng = np.random.default_rng(0)
    facts = pq.read_table(tables / "facts.parquet", columns=["relation"], read_dictionary=["relation"])
    relations = pc.unique(facts["relation"]).cast("string").sort()
    edges = [np.empty((3, 0), np.int32)]
    for name in ("links", "facts"):
        for batch in batches(tables, name, _BATCH):
            sources, targets = batch["source"].to_numpy(), batch["target"].to_numpy()
            kinds = np.zeros_like(sources)
            if name == "facts":
                kinds += 1 + pc.index_in(batch["relation"], relations).to_numpy()
            kept = ~held_out[sources] & (rng.random(len(targets)) * inlinks[targets] < cap)
            edges.append(np.stack([sources, kinds, targets], dtype=np.int32)[:, kept])
    joined = np.concatenate(edges, axis=1)
    # Both tables have each source's targets in order.
    order = np.argsort(joined[1].astype(np.int64) << 32 | joined[0], stable=True)
    return joined[:, order], 1 + len(relations)
