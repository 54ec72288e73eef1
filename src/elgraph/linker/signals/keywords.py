"""Which words of each candidate's title, and of its keywords, stand near its mention."""

import numpy as np

from elgraph.arrays import distinct
from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs

_ABSENT, _IN_WIDE, _IN_NEAR, _IN_MENTION = range(4)


def compute(inputs: SignalInputs) -> NamedColumns:
    batch, vocabulary, (profiles, rows) = inputs.batch, inputs.words.vocabulary, inputs.profiles
    # places[mention, slot of a word]: the closest scope in which the mention's text has that word.
    present = distinct(batch.word_ids)
    slots = np.zeros(len(vocabulary), np.int32)
    slots[present] = np.arange(1, len(present) + 1)
    places = np.zeros((len(batch), len(present) + 1), np.uint8)
    scopes = {
        _IN_WIDE: batch.around["wide"],
        _IN_NEAR: batch.around["near"],
        _IN_MENTION: batch.mention_words(),
    }
    for place, (mentions, ids) in scopes.items():
        places[mentions, slots[ids]] = place

    columns: NamedColumns = {}
    for field in ("title_words", "keywords"):
        ids = profiles[field]
        weights = (vocabulary.weights[ids] ** 2).take(rows, axis=0)
        firsts = inputs.candidates.mentions * places.shape[1]
        found = places.take(slots[ids].take(rows, axis=0) + firsts[:, None])
        in_wide, in_near, absent = (
            np.vecdot(weights, found == place) for place in (_IN_WIDE, _IN_NEAR, _ABSENT)
        )
        columns |= {
            f"{field}_near": np.log1p(in_near),
            f"{field}_found": np.log1p(in_wide + in_near),
            f"{field}_share_found": (in_wide + in_near) / (in_wide + in_near + absent + 0.5),
            f"{field}_absent": np.log1p(absent),
        }
    return columns


SIGNAL = Signal("keywords", Group.NEARBY_WORDS, compute, with_gaps=True)
