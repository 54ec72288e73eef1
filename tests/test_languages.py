from importlib.resources import files

import pytest

from elgraph.languages import Language, rules_of

CODES = sorted(file.name[:-5] for file in files("elgraph.languages").iterdir() if file.name.endswith(".toml"))


def cuts_from(rules, name):
    patterns = (rules.opener_pattern, rules.possessive_pattern, rules.legal_form_pattern)
    return any(pattern.search(name) for pattern in patterns)


@pytest.mark.parametrize("code", CODES)
def test_each_file_gives_rules_that_leave_a_plain_name_alone(code):
    assert rules_of(code) != Language()
    assert not cuts_from(rules_of(code), "Ada Lovelace")


def test_a_variety_has_the_rules_of_its_language():
    assert (rules_of("simple"), rules_of("de-formal")) == (rules_of("en"), rules_of("de"))


@pytest.mark.parametrize("code", ["vi", "", "../languages/en"])
def test_a_language_without_a_file_has_no_rules(code):
    assert rules_of(code) == Language()
    assert not any(cuts_from(rules_of(code), name) for name in ("The Hague", "Ada's", "Acme Inc.", " ."))
