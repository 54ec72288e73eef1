"""Infoboxes, found by their shape so that any language's are."""

import re
from collections.abc import Iterator

from elgraph.wiki.templates import arguments

_MIN_FIELDS = 4
_MAX_RELATION_CHARACTERS = 60
_CITATION = ("cite", "citation", "multiple ", "quote", "navbox", "sidebar", "campaignbox", "noteta")
_NAME_FIELD = re.compile(
    r"(?:(?:official|native|full|birth|other|short|common|conventional_long|conventional_short|nick|club"
    r"|company|former|alt|alternate|alternative|real|stage|ring|trade|trading|team|party|agency)_?)?names?"
    r"|alias(?:es)?|aka|also_known_as|acronym|abbreviation|abbr|demonyms?|pseudonym|airline|binomial"
    r"|nom|nombre|nome|naam|namn|navn|nazwa|nimi|jméno|název|имя|название|назва"
    r"|姓名|本名|名[称稱前字]|[别別][名称稱]|[简簡][称稱]|[全昵暱][名称稱]|이름"
)
_NOT_A_FACT = re.compile(r"image|caption|footnote|logo|alt$|_ref$|_note|^notes?$|_type$|_title$|^module|map")


def is_infobox(name: str, template: str, in_lead: bool) -> bool:
    """Named so, or a template of the lead with a field on each of several lines."""
    if name.startswith(("infobox", "taxobox", "geobox")):
        return True
    return (
        in_lead
        and min(template.count("\n"), template.count("=")) >= _MIN_FIELDS
        and not name.startswith(_CITATION)
    )


def fields(template: str) -> Iterator[tuple[str, str]]:
    """Each filled field. "Birth place 2" is named "birth_place"."""
    for argument in arguments(template):
        key, _, value = argument.partition("=")
        if value := value.strip():
            key = "_".join(key.lower().split()).rstrip("0123456789_")
            if 0 < len(key) <= _MAX_RELATION_CHARACTERS and "[" not in key and "{" not in key:
                yield key, value


def holds_names(key: str) -> bool:
    return _NAME_FIELD.fullmatch(key) is not None


def holds_facts(key: str) -> bool:
    return _NOT_A_FACT.search(key) is None
