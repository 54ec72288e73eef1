"""Whether the mention is spelt just as the candidate's title is. Keys ignore case and marks."""

import numpy as np

from elgraph.embeddings.vectors import spelling_hash
from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs


def compute(inputs: SignalInputs) -> NamedColumns:
    profiles, rows = inputs.profiles
    written = np.array([*map(spelling_hash, inputs.batch.names)])
    return {"as_title": profiles["name_hash"][rows] == written[inputs.candidates.mentions]}


SIGNAL = Signal("exact_spelling", Group.NAME, compute)
