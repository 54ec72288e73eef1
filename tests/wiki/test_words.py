import unicodedata

import numpy as np
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.wiki import words as w
from elgraph.wiki.names import name_key, short_names


def spelled(text, language="en"):
    found = w.split_words(text, language)
    return [text[start:end] for start, end in zip(found.starts, found.ends, strict=True)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("O'Neal uses C++.", ["O", "Neal", "uses", "C++"]),
        ("😀Cafe\u0301 👍🏽 ok", ["Cafe\u0301", "ok"]),
        ("नई दिल्ली में", ["नई", "दिल्ली", "में"]),
        ("東京タワーへ", ["東", "京", "タワー", "へ"]),
        ("", []),
    ],
)
def test_words_keep_their_marks_and_unspaced_scripts_are_cut_finely(text, expected):
    assert spelled(text) == expected


def test_chinese_is_segmented_alike_in_both_scripts():
    assert spelled("😀我喜欢数学。", "zh") == ["我", "喜欢", "数学"]
    assert spelled("😀我喜歡數學。", "zh") == ["我", "喜歡", "數學"]


def test_line_ends_of_any_system_are_the_same_gap():
    text = "One two\nthree.\nFour\n\nfive"
    gaps = [w.PARAGRAPH, w.SPACE, w.LINE, w.PARAGRAPH, w.PARAGRAPH]
    for end in ("\n", "\r\n", "\r"):
        assert w.split_words(text.replace("\n", end), "en").gaps.tolist() == gaps


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(st.characters(), max_size=40), st.sampled_from(["en", "zh"]))
def test_words_are_in_order_and_inside_the_text(text, language):
    found = w.split_words(text, language)
    edges = np.stack([found.starts, found.ends], axis=1).ravel()
    assert (np.diff([0, *edges, len(text)]) >= 0).all()
    assert (found.ends > found.starts).all()


@pytest.mark.parametrize(
    ("one", "other", "language"),
    [
        ("São Paulo", "#SaoPaulo", "en"),
        ("U.S.", "us", "en"),
        ("Łódź", "LODZ", "en"),
        ("Straße", "STRASSE", "de"),
        ("數學", "数学", "zh"),
    ],
)
def test_spellings_of_one_name_share_a_key(one, other, language):
    assert name_key(one, language) == name_key(other, language)


def test_keys_keep_what_tells_names_apart():
    assert len({name_key(name, "en") for name in ("C", "C++", "C#", "C$")}) == 4
    assert name_key("#C", "en") == name_key("C", "en")
    assert name_key("दिल", "hi") != name_key("दाल", "hi")


@settings(derandomize=True, max_examples=200)
@given(st.text(max_size=20))
def test_a_key_does_not_depend_on_unicode_composition(name):
    assert name_key(unicodedata.normalize("NFD", name), "en") == name_key(name, "en")


def test_short_names():
    assert short_names("Ada Lovelace", "en") == {"ada": "head", "lovelace": "tail"}
    assert short_names("Lima, Ohio", "en")["lima"] == "base"
    assert short_names("Acme Corporation (fiction)", "en")["acme"] == "base"
    assert short_names("World Health Organization", "en")["who"] == "acronym"
    assert short_names("Peru", "en") == {}
    assert short_names("Гоголь, Никанор Петрович", "ru")["никаноргоголь"] == "base"


def test_every_character_is_in_words_as_its_unicode_properties_say():
    unspaced = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    spaced = rf"[[\p{{L}}\p{{N}}]--[{unspaced}\p{{Katakana}}]]"
    word = regex.compile(
        rf"{spaced}[{spaced}\p{{M}}\u00ad\u200c\u200d]*|[\p{{Katakana}}&&\p{{L}}][\p{{Katakana}}ー\p{{M}}]*"
        r"|[\p{L}\p{N}]\p{M}*",
        regex.V1,
    )
    known = (
        each for each in map(chr, range(0x80, 0xF0000)) if unicodedata.category(each) not in ("Cn", "Cs")
    )
    text = " ".join(f"a{each}b {each * 2} カ{each} 中{each}" for each in list(known)[::7])
    assert spelled(text) == word.findall(text)
