"""How the mention is written, what type it seems to have, and how much text there is."""

import numpy as np

from elgraph.embeddings.vocabulary import TOTAL
from elgraph.entity_types import TYPES
from elgraph.linker.mentions.coreference import Shortening
from elgraph.linker.mentions.spelling import spelling
from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs


def compute(inputs: SignalInputs) -> NamedColumns:
    batch, vocabulary = inputs.batch, inputs.words.vocabulary
    names, cases = batch.names, batch.letter_cases
    spaces = np.array([name.count(" ") for name in names])
    ways = np.array([long_form.way for long_form in batch.long_forms])
    openings = vocabulary.key_ids(
        [spelling(each.name, vocabulary.language).words[0] if each.name else "" for each in batch.long_forms]
    )
    mentions, ids = batch.mention_words()
    lengths = np.maximum(batch.ends - batch.firsts, 1)
    traits = {
        "lower_share": vocabulary.lower_share[ids],
        "leading_share": vocabulary.leading_share[ids],
        "log_frequency": np.log1p(vocabulary.counts[ids, TOTAL]),
    }
    return {
        "is_lower": cases.lower,
        "is_acronym": cases.acronym,
        "opens_sentence": cases.unsure,
        "is_one_word": spaces == 0,
        "is_many_words": spaces > 1,
        "length": np.minimum([len(name) for name in names], 12) / 12,
        "opens_with_digit": np.array([name[:1].isdigit() for name in names]),
        **{f"is_{way.name.lower()}_of_long_form": ways == way for way in Shortening if way},
        **{name: np.bincount(mentions, trait, len(batch)) / lengths for name, trait in traits.items()},
        "long_form_lower_share": vocabulary.lower_share[openings],
        "long_form_leading_share": vocabulary.leading_share[openings],
        **{f"is_{name}": shares for name, shares in zip(TYPES, batch.types.T, strict=True)},
        "log_words_around": np.log1p(np.minimum(batch.ceilings - batch.floors, 200)),
    }


SIGNAL = Signal("mention_shape", Group.NAME, compute, per_mention=True)
