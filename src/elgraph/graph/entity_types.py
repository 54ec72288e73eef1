"""Writing the types that training has learnt onto a loaded graph's entities."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from elgraph.entity_types import TYPES
from elgraph.graph.queries import Graph
from elgraph.graph.schema import OURS, STAMP
from elgraph.progress import Progress

ENTITIES_PER_TRANSACTION = 20_000

# One walk along the index on `id`. A type that stays is not written, so a second training logs little.
SET_TYPES = f"""
MATCH (e:ElgraphEntity {{{OURS}}}) WHERE $first <= e.id < $first + size($types)
WITH e, $names[$types[e.id - $first]] AS type WHERE coalesce(e.type, '') <> type
SET e.type = nullif(type, '')
"""
_SET_DIGEST = f"{STAMP} SET stamp.types_digest = $digest"
_NAMES = [*TYPES, ""]


def write_types(graph: Graph, shares: NDArray[np.uint8], progress: Progress) -> None:
    """Give each of Wikipedia's entities its likeliest type, or none if its shares are all 0.

    If it is cut short, the next call puts all right, whichever types it is given.
    """
    types = np.where(shares.any(axis=1), shares.argmax(axis=1), len(TYPES)).astype(np.uint8)
    digest = hashlib.sha256(types.tobytes()).hexdigest()
    if [row[0] for row in graph.connection.read(f"{STAMP} RETURN stamp.types_digest")] == [digest]:
        return
    _write(graph, _SET_DIGEST, digest=None)
    with progress.task("Writing types into the graph", len(types)) as advance:
        for first in range(0, len(types), ENTITIES_PER_TRANSACTION):
            batch = types[first : first + ENTITIES_PER_TRANSACTION]
            _write(graph, SET_TYPES, first=first, types=batch.tolist(), names=_NAMES)
            advance(len(batch))
    _write(graph, _SET_DIGEST, digest=digest)


def _write(graph: Graph, statement: str, **parameters: object) -> None:
    graph.edit(lambda run: run(statement, **parameters))
