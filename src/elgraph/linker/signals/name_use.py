"""How much the wiki uses the mention's name at all, for how many entities, and in red links."""

import numpy as np

from elgraph.linker.candidates.merging import LookUp
from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs


def compute(inputs: SignalInputs) -> NamedColumns:
    totals = inputs.candidates.totals
    red_shares = {f"red_share_{kind.name.lower()}": totals.red_shares[:, kind] for kind in LookUp}
    return red_shares | {
        f"log_{name}_{kind.name.lower()}": np.log1p(table[:, kind])
        for name, table in (
            ("links", totals.links),
            ("entities", totals.entities),
            ("red_links", totals.red_links),
        )
        for kind in LookUp
    }


SIGNAL = Signal("name_use", Group.NAME, compute, per_mention=True)
