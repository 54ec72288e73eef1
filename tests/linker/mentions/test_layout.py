"""Layout is not language: however a text is laid out, its links are the same."""

import textwrap

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.linker.mentions.layout import PlainText, contact_details

PROSE = (
    "In the spring of that year Abraham Lincoln left Kentucky for good, and he settled in Illinois with his "
    "family. Much later a student at the University of Alabama wrote about Albert Einstein and Aristotle."
)
INVISIBLE = "\u00ad\u200b\u200c\u200e\u2060\ufeff"


def plain(text):
    return PlainText.of(text, {"california", "well", "known"}.__contains__).text


def answers(linker, text):
    links = linker.link(text).links
    assert all(text[link.start : link.end] == link.text for link in links)
    return [("".join(filter(str.isalpha, link.text)), link.title, link.type) for link in links]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("to cali-\nfornia", "to california"),
        ("to cali\u00ad\r\nfornia", "to california"),
        ("a well-\nknown man", "a well-known man"),
        ("met Jean-\nPaul", "met Jean-Paul"),
        ("> they flew to San\n> Francisco today", "they flew to San Francisco today"),
        ("Alaska\nAngola\nAlabama", "Alaska\nAngola\nAlabama"),
        ("Bank of Peru\nBanco Central\nGoldman Sachs", "Bank of Peru\nBanco Central\nGoldman Sachs"),
        ("a Mellor-\nknown firm", "a Mellor-known firm"),
        ("one end\n\nanother start", "one end\n\nanother start"),
        ("2 > 1", "2 > 1"),
    ],
)
def test_what_is_layout(text, expected):
    assert plain(text) == expected


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("aB 北-\n\r>." + INVISIBLE, max_size=30))
def test_each_kept_letter_leads_back_to_itself(text):
    found = PlainText.of(text, bool)
    places = np.array([at for at, each in enumerate(found.text) if each.isalpha()], np.int64)
    spans = found.to_original(np.column_stack([places, places + 1])).tolist()
    assert [text[start:end] for start, end in spans] == [each for each in text if each.isalpha()]


@pytest.mark.parametrize("quote", ["", "> ", ">> "])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_wrapping_and_quoting_change_no_answer(linker, quote, line_end):
    expected = answers(linker, PROSE)
    assert len(expected) == 6
    for width in range(30, 100, 3):
        assert (
            answers(linker, line_end.join(quote + line for line in textwrap.wrap(PROSE, width))) == expected
        )


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.dictionaries(st.integers(0, len(PROSE) - 1), st.sampled_from(INVISIBLE), max_size=40))
def test_invisible_characters_change_no_answer(linker, inserted):
    text = "".join(inserted.get(at, "") + letter for at, letter in enumerate(PROSE))
    assert answers(linker, text) == answers(linker, PROSE)


def test_a_hyphenated_name_is_one_mention(linker):
    links = linker.link("They later moved to Ken-\ntucky.").links
    assert [(link.text, link.title) for link in links] == [("Ken-\ntucky", "Kentucky")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("张伟的邮箱zhang@example.org请联系李娜", ["zhang@example.org"]),
        ("见https://example.org/a，北京大学说", ["https://example.org/a"]),
        ("请访问www.example.org了解", ["www.example.org"]),
        ("Ask jörg@example.org", ["jörg@example.org"]),
        ("Mobile: 555-010-0199, Tel. (030) 0100199", ["Mobile: 555-010-0199", "Tel. (030) 0100199"]),
        ("Germany: 83 000 000. Kennedy: (1917-1963). Berlin: 12.05.2020", []),
    ],
)
def test_where_contact_details_begin_and_end(text, expected):
    for repeats in (1, 5_000):
        long = f"{text}\n" * repeats
        assert [long[start:end] for start, end in contact_details(long)] == expected * repeats


@pytest.mark.parametrize(
    "details",
    [
        "https://example.org/Alabama/Aristotle?From=Angola",
        "www.Alabama.org",
        "example.org/Alabama",
        "Abraham.Lincoln@example.org",
        "Fax: +1 (555) 010-0199",
    ],
)
def test_contact_details_hold_no_mentions(linker, details):
    assert [link.text for link in linker.link(f"We live in Alaska. {details}").links] == ["Alaska"]
