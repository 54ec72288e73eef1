"""How well each candidate fits the words just before and after its mention, in their order."""

import numpy as np

from elgraph.embeddings.vocabulary import PADDING
from elgraph.linker.ranking.wording import REACH
from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs


def compute(inputs: SignalInputs) -> NamedColumns:
    batch, (profiles, rows) = inputs.batch, inputs.profiles
    beside = np.append(batch.word_ids, PADDING)[batch.window(REACH)]
    pairs = inputs.candidates.mentions, profiles["id_row"][rows]
    return {"fit": inputs.wording.fits(beside, inputs.words.vectors, *pairs)}


SIGNAL = Signal("wording", Group.NEARBY_WORDS, compute, with_gaps=True)
