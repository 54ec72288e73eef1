import numpy as np

from elgraph.linker.candidates.merging import Hits, merge_hits
from elgraph.linker.candidates.name_table import ROW
from elgraph.linker.mentions.passages import LetterCases
from elgraph.linker.settings import TrainingSettings
from elgraph.wiki.names import via_bits


def test_only_the_most_linked_are_kept_but_never_is_the_users_entity_cut():
    rows = np.zeros(41, ROW)
    rows["entity"], rows["count"], rows["via"] = np.arange(41), np.arange(100, 59, -1), via_bits("anchor")
    rows["entity"][40], rows["count"][40], rows["via"][40] = -1, 1, via_bits("own", "base")
    hits = Hits(rows, *np.zeros((3, 41), np.int64))

    found = merge_hits(hits, LetterCases(*np.zeros((3, 1), bool)), TrainingSettings(most_candidates=30))

    assert found.entities.tolist() == [*range(30), -1]
