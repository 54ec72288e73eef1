import re

from elgraph.linker.mentions.long_forms import Shortening, long_forms


def test_short_forms_take_the_nearest_earlier_long_form():
    text = (
        "[Curie] [Marie Curie] [Curie] [Pierre Curie] [Curie] [Marie] [World Trade Body] [WTB] [Wtb] [body]"
    )
    found = list(re.finditer(r"\[(.*?)\]", text))
    none = (None, Shortening.NONE)
    assert long_forms([each[1] for each in found], [each.span(1) for each in found], "en") == [
        ("Marie Curie", Shortening.TAIL),
        none,
        ("Marie Curie", Shortening.TAIL),
        none,
        ("Pierre Curie", Shortening.TAIL),
        ("Marie Curie", Shortening.HEAD),
        none,
        ("World Trade Body", Shortening.ACRONYM),
        none,
        none,
    ]


def test_a_long_form_chapters_away_is_no_long_form():
    assert long_forms(["Marie Curie", "Curie"], [(0, 11), (90_000, 90_005)], "en")[1] == (
        None,
        Shortening.NONE,
    )
