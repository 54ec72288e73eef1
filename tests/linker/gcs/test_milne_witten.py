import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.graph.queries import Entity
from elgraph.linker.gcs.milne_witten import milne_witten


def entity(number, pages, keep=None):
    hashes = sorted(page * 2654435761 % 2**32 for page in pages)[:keep]
    return Entity(number, str(number), "", None, None, True, len(pages), np.array(hashes, "<u4").tobytes())


def by_the_formula(x, y, articles):
    if not x & y:
        return 0
    small, large = sorted((len(x), len(y)))
    return max(0, 1 - math.log(large / len(x & y)) / math.log(articles / small))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sets(st.integers(0, 20)), min_size=1, max_size=6), st.sets(st.integers(0, 20), max_size=2))
def test_equals_the_formula_on_sets(sets, without):
    relatedness, linked = milne_witten([entity(*each) for each in enumerate(sets)], 100, sorted(without))
    sets = [pages - without for pages in sets]
    for row, x in enumerate(sets):
        for column, y in enumerate(sets):
            expected = 1 if row == column else by_the_formula(x, y, 100)
            assert relatedness[row, column] == pytest.approx(expected, abs=1e-5)
            assert linked[row, column] == (row in y)


def test_a_hubs_sample_gives_nearly_the_exact_value():
    rng = np.random.default_rng(0)
    sets = [set(rng.choice(400_000, size, replace=False).tolist()) for size in (200_000, 90_000, 5_000)]
    relatedness, _ = milne_witten([entity(n, pages, keep=8192) for n, pages in enumerate(sets)], 7_000_000)
    for row, column in ((0, 1), (0, 2), (1, 2)):
        assert relatedness[row, column] == pytest.approx(
            by_the_formula(sets[row], sets[column], 7e6), abs=0.02
        )
