import re

import pytest

from elgraph.linker.cache import BatchCache
from elgraph.linker.mentions.spelling import (
    ACRONYM,
    HEAD,
    NO_LONG_FORM,
    TAIL,
    long_forms,
    part_keys,
    spelling,
)


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("Darwin’s", "darwin"),
        ("an apple", "apple"),
        ("Dr. Ada Lovelace", "adalovelace"),
        ("Acme Corp.", "acme"),
        ("ACME HOLDINGS", "acme"),
        ("batteries", "battery"),
    ],
)
def test_noise_is_removed(name, key):
    assert key in spelling(name, "en").cleaned


def test_parts_of_names_and_hashtags():
    assert "lincoln" in part_keys("President Lincoln", "en")
    assert "adalovelace" in part_keys("Ada K. Lovelace", "en")
    assert "adalovelace" in part_keys("#AdaLovelaceDay", "en")


def test_short_forms_take_the_nearest_earlier_long_form():
    text = (
        "[Curie] [Marie Curie] [Curie] [Pierre Curie] [Curie] [Marie] [World Trade Body] [WTB] [Wtb] [body]"
    )
    found = list(re.finditer(r"\[(.*?)\]", text))
    none = (None, NO_LONG_FORM)
    assert long_forms([each[1] for each in found], [each.span(1) for each in found], "en") == [
        ("Marie Curie", TAIL),
        none,
        ("Marie Curie", TAIL),
        none,
        ("Pierre Curie", TAIL),
        ("Marie Curie", HEAD),
        none,
        ("World Trade Body", ACRONYM),
        none,
        none,
    ]


def test_a_long_form_chapters_away_is_no_long_form():
    assert long_forms(["Marie Curie", "Curie"], [(0, 11), (90_000, 90_005)], "en")[1] == (None, NO_LONG_FORM)


def test_the_cache_answers_more_than_it_holds_and_drops_the_least_recently_used():
    loads = []
    cache = BatchCache(lambda keys: loads.append(keys) or [-key for key in keys], 10)
    assert cache.get(range(30)) == {key: -key for key in range(30)}
    assert cache.get([29, 0, 0]) == {29: -29, 0: 0}
    assert loads[1:] == [[0]]
