import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.embeddings.corpus import CorpusPart
from elgraph.embeddings.hashing import hash_strings
from elgraph.embeddings.skipgram import expanded_sentences
from elgraph.embeddings.skipgram_training import LINE_END


def lines(stream):
    return [
        line[1:].tolist() for line in np.split(stream, np.flatnonzero(stream == LINE_END)[1:]) if len(line)
    ]


def test_the_papers_expansions_of_a_page():
    # "10 [11 12] 13 [14]. 15 [16]": links to entities 0 and 1, and to 2, which gets no vector.
    part = CorpusPart(
        ids=np.arange(10, 17),
        sentence_starts=np.array([1, 0, 0, 0, 0, 1, 0], bool),
        page_starts=np.array([0]),
        page_entities=np.array([3]),
        links=np.array([[1, 3, 0], [4, 5, 1], [6, 7, 2]]),
    )
    partial = set()
    for seed in range(20):
        streams = expanded_sentences(part, np.array([100, 101, -1, 103]), np.random.default_rng(seed))
        text, some, every, entities = map(lines, streams)
        assert text == [[10, 11, 12, 13, 14], [15, 16]]
        assert every == [[10, 100, 13, 101]]
        assert entities == [[103, 100, 101]]
        partial.update(map(tuple, some))
    assert {(10, 100, 13, 14), (10, 11, 12, 13, 101)} <= partial


@settings(derandomize=True, max_examples=100)
@given(st.text(max_size=30), st.text(max_size=30))
def test_hashes_join(left, right):
    hashes, shifts = hash_strings([left, right, left + right])
    assert (int(hashes[0]) + int(shifts[0]) * int(hashes[1])) % 2**64 == int(hashes[2])
