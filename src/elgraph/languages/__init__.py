"""How each language writes names. The rules are data, in a TOML file each; without one there are none."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files

_SAME_AS = {"simple": "en"}
_NEVER = "(?!)"


@dataclass(frozen=True)
class Language:
    # Words that open a mention and are no part of the name: articles and titles.
    openers: list[str] = field(default_factory=list)
    definite_article: str = ""
    conjunction: str = ""  # what "&" stands for
    # Patterns for what closes a name and is no part of it.
    possessive: str = ""
    legal_forms: list[str] = field(default_factory=list)
    closing_abbreviations: list[str] = field(default_factory=list)  # in lower case; they keep their full stop
    # An ending, and those that the singular may have in its place. Other endings are learnt from the wiki.
    plurals: dict[str, list[str]] = field(default_factory=dict)
    most_endings: int = 120
    case_ending: str = ""  # a pattern for what a word's key ends in and its stem does not
    numerals: list[str] = field(default_factory=list)  # from zero
    number_qualifier: str = ""  # as in the title "7 (number)"
    team_word: str = ""  # closes the titles of teams that go by their country's name
    # Words that have a capital and name nothing. A wiki has too few of them for the tagger to learn that.
    not_names: list[str] = field(default_factory=list)
    surname_first: bool = False  # people's titles are "Surname, Given Names"
    # By type, RE2 patterns for a page's "category", "lead", "kind" (its infobox's name or its title's
    # qualifier) and "title", and for an infobox "field" that links to it. All but "title" ignore case.
    # Line breaks are dropped.
    type_seeds: dict[str, dict[str, str]] = field(default_factory=dict)

    @cached_property
    def opener_pattern(self) -> re.Pattern[str]:
        return re.compile(rf"^(?:{_any_of(self.openers)})\.?\s+", re.IGNORECASE)

    @cached_property
    def possessive_pattern(self) -> re.Pattern[str]:
        return re.compile(f"(?:{self.possessive or _NEVER})$", re.IGNORECASE)

    @cached_property
    def case_ending_pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<=\w{{3}})(?:{self.case_ending or _NEVER})$")

    @cached_property
    def legal_form_pattern(self) -> re.Pattern[str]:
        conjunctions = _any_of(["&", self.conjunction])
        return re.compile(rf"(?:,? (?:{conjunctions}))?,? (?:{_any_of(self.legal_forms)})\.?$")


@cache
def rules_of(code: str) -> Language:
    name = f"{_SAME_AS.get(code, code.partition('-')[0])}.toml"
    for file in files(__package__).iterdir():
        if file.name == name:
            return Language(**tomllib.loads(file.read_text(encoding="utf-8")))
    return Language()


def _any_of(patterns: list[str]) -> str:
    return "|".join(filter(None, patterns)) or _NEVER
