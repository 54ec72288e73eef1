from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.wiki.language import LinkRules, Site, fold_prefix
from elgraph.wiki.titles import TitleCase, normalize_title, page_url


@pytest.mark.parametrize(
    ("raw", "title"),
    [
        ("new_York#History", "New York"),
        (" : a__b\u00a0\u3000c ", "A b c"),
        ("AT&amp;T", "AT&T"),
        ("Barnes&noble", "Barnes&noble"),
        ("caf%C3%A9", "Café"),
        ("100% Pure", "100% Pure"),
        ("e\u0301cole", "École"),
        ("\u200eIsrael\u202c", "Israel"),
        ("ß", "ß"),
        ("თბილისი", "თბილისი"),
        ("#Section", ""),
    ],
)
def test_titles_are_spelled_as_mediawiki_stores_them(raw, title):
    assert normalize_title(raw) == title


@pytest.mark.parametrize(
    ("language", "titles"),
    [
        *((language, ["İl", "İlçe", "Irmak", "Il"]) for language in ("tr", "az", "gag")),
        ("kaa", ["Il", "Ilçe", "Írmak", "Il"]),
        ("it", ["Il", "Ilçe", "Irmak", "Il"]),
    ],
)
def test_a_language_may_have_special_capitals(language, titles):
    rules = LinkRules(Site(f"{language}wiki", language, ""))
    assert list(map(rules.article, ["il", f":{language}:ilçe", "ırmak", "Il"])) == titles


def test_a_dotted_capital_hides_no_prefix():
    rules = LinkRules(Site("azwiki", "az", "", frozenset([fold_prefix("İstifadəçi")])))
    links = [":it:Roma", ":image:A", "istifadəçi:A", "İstifadəçi:A", "il: bir"]
    assert list(map(rules.article, links)) == ["", "", "", "", "İl: bir"]


def test_accents_are_composed_only_in_what_may_be_a_title():
    assert normalize_title("e\u0301" * 127 + "_" * 5000 + "#" + "x" * 5000) == "É" + "é" * 126
    accents = "A" + "\u0301\u0323" * 1000
    assert normalize_title(accents) == accents
    assert LinkRules(Site("enwiki", "en", "")).article(accents) == ""


def test_a_url_keeps_the_whole_title_in_its_path():
    url = page_url("https://en.wikipedia.org/wiki/", 'Who? "AC/DC" & é (band)')
    assert url == "https://en.wikipedia.org/wiki/Who%3F_%22AC/DC%22_%26_%C3%A9_(band)"
    assert normalize_title(unquote(url).partition("/wiki/")[2]) == 'Who? "AC/DC" & é (band)'


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("aiZ9 _#%&;.'(é"), st.sampled_from(["en", "tr"]), st.booleans())
def test_the_short_cut_for_plain_links_agrees_with_full_normalisation(raw, language, case_sensitive):
    title = normalize_title(raw, TitleCase(language, case_sensitive))
    rules = LinkRules(Site("xxwiki", language, "", case_sensitive=case_sensitive))
    assert rules.article(raw) == ("" if "\ufffd" in title else title)
