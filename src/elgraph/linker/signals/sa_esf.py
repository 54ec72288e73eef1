"""The SA-ESF Bi-LSTM's similarity of each candidate to the words around its mention."""

from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs


def compute(inputs: SignalInputs) -> NamedColumns:
    return {"logit": inputs.similarities}


SIGNAL = Signal("sa_esf", Group.NEARBY_WORDS, compute, with_gaps=True, shortlist_only=True)
