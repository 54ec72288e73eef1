"""The cosines of each candidate's topic and skip-gram vectors with the words around its mention."""

from itertools import product

import numpy as np
import torch

from elgraph.arrays import group_positions
from elgraph.linker.mentions.passages import REACHES
from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs

_BLOCK = 12
_BLOCKS_AT_ONCE = 64  # more falls out of the processor's cache


def compute(inputs: SignalInputs) -> NamedColumns:
    batch, mentions, (profiles, rows) = inputs.batch, inputs.candidates.mentions, inputs.profiles
    vectors = {"topic": profiles["topic"], "id": inputs.entities.vectors.ids[profiles["id_row"]]}
    names = [f"{vector}_{scope}" for vector, scope in product(vectors, REACHES)]
    if not len(rows):
        return dict.fromkeys(names, np.empty(0))
    # [mentions, size, scopes]
    contexts = np.stack([inputs.words.topics(*batch.around[scope], len(batch)) for scope in REACHES], axis=2)
    # Each mention's candidates fill whole blocks, so that one product serves all mentions.
    places = group_positions(mentions) % _BLOCK
    opens = places == 0
    blocks = np.cumsum(opens) - 1
    grid = np.zeros((int(opens.sum()), _BLOCK), np.int64)
    grid[blocks, places] = rows
    stacked = torch.from_numpy(np.stack([*vectors.values()], axis=1)).float().numpy()
    cuts = range(_BLOCKS_AT_ONCE, len(grid), _BLOCKS_AT_ONCE)
    cosines = np.concatenate(
        [
            stacked.take(part, axis=0).reshape(len(part), -1, stacked.shape[2]) @ contexts[owners]
            for part, owners in zip(np.split(grid, cuts), np.split(mentions[opens], cuts), strict=True)
        ]
    )
    return dict(zip(names, cosines.reshape(len(grid), -1, len(names))[blocks, places].T, strict=True))


SIGNAL = Signal("topic", Group.TOPIC, compute, with_gaps=True)
