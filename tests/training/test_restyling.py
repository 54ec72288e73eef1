from collections import Counter

import numpy as np
import pytest

from elgraph.entity_types import PERSON, PLACE, UNTYPED
from elgraph.training.restyling import restyled
from elgraph.training.word_labels import WordLabels
from elgraph.wiki.words import JOIN, NUMBER, split_words

SENTENCE = "Later they took Ada May Lovelace from Oslo, New York and Rome to their home. "
NAMES = [-1, -1, -1, 0, 0, 0, -1, 1, 2, 2, -1, 3, -1, -1, -1]
COPIES = 600


@pytest.fixture(scope="module", params=range(3))
def text(request):
    words = split_words(SENTENCE * COPIES, "en")
    names = np.array([name if name < 0 else name + 4 * copy for copy in range(COPIES) for name in NAMES])
    types = np.select([names < 0, names % 4 == 0], [UNTYPED, PERSON], PLACE).astype(np.int8)
    labels = WordLabels(names, np.zeros(len(words), bool), types)
    result = restyled(words, labels, "en", 1, np.random.default_rng(request.param))
    assert (words.shapes == split_words(SENTENCE * COPIES, "en").shapes).all()
    return result


def keys_of(text):
    return np.array(text.words.keys)[text.words.key_index]


def test_every_name_keeps_its_letters_and_stays_in_one_piece(text):
    keys, names = keys_of(text), text.labels.names
    spelt = Counter("".join(keys[names == name]) for name in range(4 * COPIES))
    assert spelt == dict.fromkeys(["adamaylovelace", "oslo", "newyork", "rome"], COPIES)
    assert not (text.opens & (names >= 0) & (names == np.roll(names, 1))).any()


def test_what_is_added_is_no_name(text):
    keys, is_named = keys_of(text), text.labels.names >= 0
    is_added = (text.words.shapes == NUMBER) | np.isin(keys, ["our", "monday", "hey"])
    assert is_added.sum() > 10 and not is_named[is_added].any()


def test_names_become_tags_and_lists_lose_their_separators(text):
    keys = keys_of(text)
    assert "newyork" in keys[text.is_tag]
    assert ((keys == "rome") & (np.roll(keys, 1) == "york") & (text.words.gaps == JOIN)).any()
