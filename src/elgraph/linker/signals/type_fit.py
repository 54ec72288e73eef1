"""How well each candidate's type fits the one that the tagger gives its mention."""

import numpy as np

from elgraph.entity_types import TYPES
from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs


def compute(inputs: SignalInputs) -> NamedColumns:
    candidates = inputs.candidates
    wanted, shares = inputs.batch.types[candidates.mentions], inputs.entities.type_shares(candidates.entities)
    fit = np.einsum("ij,ij->i", wanted, shares)
    # The user's entities may be of any type, so they are taken to have their mention's.
    is_own = candidates.entities < 0
    shares[is_own], fit[is_own] = wanted[is_own], wanted[is_own].sum(axis=1)
    return {"fit": fit, "log_fit": np.log(fit + 0.01), **dict(zip(TYPES, shares.T, strict=True))}


SIGNAL = Signal("type_fit", Group.TYPE, compute)
