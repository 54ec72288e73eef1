import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.linker.mentions.detector import MentionDetector
from elgraph.linker.models import Models

PIECES = [
    "Abraham",
    "Lincoln",
    "New",
    "York",
    "The",
    "NASA",
    "Inc",
    "of",
    "7",
    "北京",
    ".",
    ",",
    '"',
    "\n",
    "'s",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join)


@pytest.fixture(scope="module")
def detector(linker):
    return MentionDetector(Models.of(linker.build), concepts=False)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(TEXTS, max_size=5))
def test_texts_that_are_tagged_together_do_not_affect_each_other(detector, texts):
    for text, together in zip(texts, detector.tag(texts), strict=True):
        (alone,) = detector.tag([text])
        np.testing.assert_allclose(together.inside, alone.inside, atol=1e-4)
        np.testing.assert_allclose(together.type_logits, alone.type_logits, atol=1e-4)
        assert detector.detect(together) == detector.detect(alone)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "They hired Mary John, Russell Dyk and Webb Jennings.",
            ["Mary John", "Russell Dyk", "Webb Jennings"],
        ),
        ("After leaving Athens, Aristotle taught.", ["Athens", "Aristotle"]),
        ("Velmora Systems signed the lease.", ["Velmora Systems"]),
        ("Prices fell in Angola on Friday.", ["Angola"]),
    ],
)
def test_a_small_wiki_finds_whole_names(detector, text, names):
    assert [text[start:end] for start, end in detector.detect(*detector.tag([text]))] == names
