"""How much each candidate is linked to, under this name and in all."""

import numpy as np

from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs


def compute(inputs: SignalInputs) -> NamedColumns:
    found = inputs.candidates
    fame = found.inlinks + 0.5
    return {
        "prior": found.priors,
        "log_inlinks": np.log(2 + found.inlinks),
        "log_share_of_inlinks": np.log(fame / np.bincount(found.mentions, fame)[found.mentions]),
        "log_share_with_this_name": np.log((found.counts + 0.5) / (fame + 0.5)),
    }


SIGNAL = Signal("popularity", Group.POPULARITY, compute)
