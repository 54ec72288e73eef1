"""How each candidate was found under the mention's name, and how often that name means it."""

import numpy as np

from elgraph.linker.candidates.merging import LookUp
from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs
from elgraph.wiki.names import SOURCES, VIA_BITS

_SOURCES = [source for source in (*SOURCES, "folded") if source != "anchor"]


def compute(inputs: SignalInputs) -> NamedColumns:
    found = inputs.candidates
    by_look_up = {
        "share": found.shares_by_look_up,
        "log_weight": found.log_weights_by_look_up,
        "is_full_name": found.is_full_by_look_up,
    }
    return {
        "score": np.log(found.promise + 1e-4),
        "share": found.shares,
        "log_share": np.log(found.shares),
        "log_count": np.log1p(found.counts),
        "log_count_in_this_case": np.log1p(found.same_case_counts),
        **{
            f"{name}_{kind.name.lower()}": table[:, kind]
            for name, table in by_look_up.items()
            for kind in LookUp
        },
        **{f"via_{source}": found.via & VIA_BITS[source] > 0 for source in _SOURCES},
    }


SIGNAL = Signal("name_match", Group.NAME, compute)
