"""Names: the key under which spellings of one name meet, and the short forms of a title."""

import hashlib
import re
import unicodedata
from functools import cache
from typing import Any

from elgraph.languages import rules_of
from elgraph.wiki.chinese import is_chinese, simplify

MAX_NAME_CHARACTERS = 255
# Among a name's candidates, this stands for all that it names and that has no page: its red links.
ABSENT = -(2**31)

# Where a name comes from. The first five are read from the dump, the rest cut from titles.
SOURCES = ("title", "anchor", "redirect", "disambiguation", "alias", "base", "head", "tail", "acronym")
# A set of sources is an integer with these bits. Linking adds the last two, which the graph does not store.
VIA_BITS = {source: 1 << place for place, source in enumerate((*SOURCES, "own", "folded"))}

_ASCII_NOISE = bytes(code for code in range(128) if not chr(code).isalnum() and chr(code) != "+")
_UNDECOMPOSABLE = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
_QUALIFIER = re.compile(r"\s*[(（][^()（）]*[)）]$")
_CLOSING_SIGN = re.compile(r"(?<=[^\W\d_])([#$])(?!\w)")
_NAME_DOT = re.compile("[·•・]")


class _KeyCharacters(dict[int, str]):
    """A `str.translate` table that keeps letters, digits and the marks that spell vowels."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        is_accent = 0x300 <= code <= 0x36F or 0x591 <= code <= 0x5C7 or 0x64B <= code <= 0x652
        is_selector = 0xFE00 <= code <= 0xFE0F
        is_letter = unicodedata.category(character)[0] in "LNM" or character == "+"
        keep = is_letter and not is_accent and not is_selector
        self[code] = _UNDECOMPOSABLE.get(character, character) if keep else ""
        return self[code]


_KEY_CHARACTERS = _KeyCharacters()


def via_bits(*sources: str) -> int:
    return sum(VIA_BITS[source] for source in sources)


WHOLE_NAME = via_bits("title", "redirect")
FULL_NAME = WHOLE_NAME | via_bits("base", "alias", "disambiguation")
CUT_NAME = via_bits("head", "tail", "acronym")


def name_key(name: str, language: str) -> str:
    """A name without case, accents, punctuation or spaces, so "#SaoPaulo" meets "São Paulo".

    The signs of "C#", "C++" and "US$" stay.
    """
    if "#" in name or "♯" in name or "$" in name:
        parts = _CLOSING_SIGN.split(name.replace("♯", "#"))
        return "".join(part if at % 2 else _folded(part, language) for at, part in enumerate(parts))
    return _folded(name, language)


def _folded(name: str, language: str) -> str:
    if name.isascii():
        return name.encode().translate(None, _ASCII_NOISE).decode().lower()
    if is_chinese(language):
        name = simplify(name)
    return unicodedata.normalize(
        "NFC", unicodedata.normalize("NFKD", name).casefold().translate(_KEY_CHARACTERS)
    )


def name_hash(key: str) -> int:
    """The first half of its MD5, which SQL can compute too."""
    return int.from_bytes(hashlib.md5(key.encode(), usedforsecurity=False).digest()[:8])


def unlinked_weight(is_whole: Any, is_full: Any, log_inlinks: Any) -> Any:
    """How many links a name is worth to an entity, beside those counted. For arrays and for SQL."""
    return 0.5 * is_whole + (0.02 + 0.08 * is_full) * log_inlinks * log_inlinks


def without_qualifier(title: str) -> str:
    """ "Mercury (planet)" as "Mercury"."""
    return _QUALIFIER.sub("", title) if title.endswith((")", "）")) else title


def without_legal_form(name: str, language: str) -> str:
    """ "Apple Inc." as "Apple"."""
    return rules_of(language).legal_form_pattern.sub("", name)


@cache
def not_name_keys(language: str) -> frozenset[str]:
    """Of the words that have a capital and name nothing."""
    return frozenset(name_key(word, language) for word in rules_of(language).not_names)


def title_base(title: str, language: str) -> str:
    """A title without its qualifier, its place and its legal form: "Paris, Texas" as "Paris"."""
    return without_legal_form(without_qualifier(title).partition(", ")[0], language)


def initials(name: str) -> str:
    return "".join([word[0] for word in name.replace("-", " ").split() if word[0].isupper()])


def short_names(title: str, language: str) -> dict[str, str]:
    """The keys of the short forms by which a text may name this title, each with its source."""
    plain, base = without_qualifier(title), title_base(title, language)
    words = base.split() if base.isascii() else _NAME_DOT.sub(" ", base).split()
    forms: list[tuple[str, str]] = []
    if 2 <= len(words) <= 5 and not words[0][0].isdigit():
        if not words[-1][0].islower():
            forms.append((words[-1], "tail"))
            if len(words) > 2:
                forms.append((words[-2] + words[-1], "tail"))
                if words[1].endswith("."):
                    forms.append((words[0] + words[-1], "base"))
            forms.append((words[0], "head"))
        elif (team := rules_of(language).team_word) and team in words[-1]:
            forms.append((words[0], "head"))
        if len(words) > 2 and not words[1][0].islower():
            forms.append((words[0] + words[1], "head"))
    if 3 <= len(words) <= 9 and 3 <= len(acronym := initials(plain.partition(", ")[0])) <= 6:
        forms.append((acronym, "acronym"))
    if rules_of(language).surname_first and (given := plain.partition(", ")[2].split()):
        forms += [(given[0] + base, "base"), ("".join(given) + base, "base"), (base + given[0], "base")]
    if base != title:
        forms += [(base, "base"), (plain, "base")]
    return {key: source for form, source in forms if len(key := name_key(form, language)) > 1}
