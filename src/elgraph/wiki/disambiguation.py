"""Telling a disambiguation page from an article, for a dump that comes without the wiki's own list."""

import re
from collections.abc import Iterable

from elgraph.wiki.names import without_qualifier

# The usual names of the template that marks a disambiguation page, in lower case.
_TEMPLATE = re.compile(
    r"(?!italic)(?:[\w -]+ )?disambiguation(?: cleanup)?|disamb(?:ig)?(?:-[\w-]+)?|dab|mathdab"
    r"|(?:hn|geo|road|school|number)dis|begriffsklärung|homonymie|desambigua\w+|disambigua|ujednoznacznienie"
    r"|förgrening|täsmennyssivu|rozcestník|неоднозначность|многозначность|aimai|曖昧さ回避|消歧[义義]|동음이의"
)
_MAX_OPENING_CHARACTERS = 300
# Beside the name: "may also refer to", but not "is a genus of beetles".
_MAX_FORMULA_WORDS = 4
_BRACKETED = re.compile(r"[(（][^()（）]*+[)）]")
# Chinese and Japanese have no spaces, and about two characters a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff,:：—–-]+")
# All that the parts of a series or a long list differ in: numbers, letters of the alphabet and subtitles.
_NUMBERING = re.compile(r"\d+s?|\b(?:[IVX]+|[A-ZА-Я])\b|[:：].*|\W")


def is_marked(title: str, wikitext: str, template_names: Iterable[str]) -> bool:
    return (
        "__DISAMBIG__" in wikitext
        or title.endswith(" (disambiguation)")
        or any(map(_TEMPLATE.fullmatch, template_names))
    )


def list_opening(text: str) -> str:
    """A page's first line, if it is short and ends in a colon."""
    opening = text[: max(0, text.find("\n", 0, _MAX_OPENING_CHARACTERS))]
    return opening if opening.endswith((":", "：")) else ""


def lists_namesakes(title: str, opening: str, opening_has_links: bool, items: list[str]) -> bool:
    """Whether `items`, the titles in a list, are other things of the page's name and not its subject's parts.

    `opening` is the line before the list, without its names in bold. A genus, a family or a series lists
    titles that hold its name too, but it first says what it is. So the more the opening says, the
    stronger the list must be.
    """
    name = without_qualifier(title).lower()
    # "Mars (god)", "Mars, Pennsylvania"
    homonyms = [item for item in items if without_qualifier(item).partition(", ")[0].lower() == name]
    if opening_has_links:
        return _differ(homonyms) and 2 * len(homonyms) > len(items)
    if _differ(homonyms):
        return True
    words = _WORD.findall(_BRACKETED.sub("", opening).lower().replace(name, " "))
    namesakes = [item for item in items if name in item.lower() and not _is_part(item, name)]
    return len(words) <= _MAX_FORMULA_WORDS and _differ(namesakes) and 2 * len(namesakes) >= len(items)


def _differ(titles: list[str]) -> bool:
    return len({_NUMBERING.sub("", title) for title in titles}) > 1


def _is_part(title: str, name: str) -> bool:
    """Whether it adds to the name only a species' epithet, a number or a subtitle."""
    if not title.lower().startswith(name):
        return False
    rest = title[len(name) :]
    return (rest.strip().isalpha() and rest.islower()) or (bool(rest) and not _NUMBERING.sub("", rest))
