"""How well each candidate fits the words just before and after its mention, in their order."""

from elgraph.linker.ranking.wording import REACH
from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs


def compute(inputs: SignalInputs) -> NamedColumns:
    beside, (profiles, rows) = inputs.batch.words_beside(REACH), inputs.profiles
    pairs = inputs.candidates.mentions, profiles["id_row"][rows]
    return {"fit": inputs.wording.fits(beside, inputs.words.vectors, *pairs)}


SIGNAL = Signal("wording", Group.NEARBY_WORDS, compute, with_gaps=True)
