"""The cosines of each candidate's topic and skip-gram vectors with the words around its mention."""

from itertools import product

import numpy as np

from elgraph.arrays import group_positions
from elgraph.linker.mentions.passages import REACHES
from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs


def compute(inputs: SignalInputs) -> NamedColumns:
    batch, mentions, (profiles, rows) = inputs.batch, inputs.candidates.mentions, inputs.profiles
    vectors = {"topic": profiles["topic"], "id": inputs.entities.vectors.ids[profiles["id_row"]]}
    names = [f"{vector}_{scope}" for vector, scope in product(vectors, REACHES)]
    if not len(rows):
        return dict.fromkeys(names, np.empty(0))
    # [mentions, size, scopes]
    contexts = np.stack([inputs.words.topics(*batch.around[scope], len(batch)) for scope in REACHES], axis=2)
    places = group_positions(mentions)
    grid = np.zeros((len(batch), int(places.max()) + 1), np.int64)
    grid[mentions, places] = rows
    stacked = np.stack([*vectors.values()], axis=1).astype(np.float32)
    cosines = stacked[grid].reshape(len(batch), -1, stacked.shape[2]) @ contexts
    return dict(zip(names, cosines.reshape(len(batch), -1, len(names))[mentions, places].T, strict=True))


SIGNAL = Signal("topic", Group.TOPIC, compute, with_gaps=True)
