"""How much the wiki uses the mention's name at all, and for how many entities."""

import numpy as np

from elgraph.linker.candidates.merging import LookUp
from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs


def compute(inputs: SignalInputs) -> NamedColumns:
    totals = inputs.candidates.totals
    return {
        f"log_{name}_{kind.name.lower()}": np.log1p(table[:, kind])
        for name, table in (("links", totals.links), ("entities", totals.entities))
        for kind in LookUp
    }


SIGNAL = Signal("name_use", Group.NAME, compute, per_mention=True)
