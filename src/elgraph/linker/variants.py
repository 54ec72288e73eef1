"""Other spellings under which a mention may be known: strategy 1 of SA-ESF, noise removal, and beyond."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from elgraph.documents import Span
from elgraph.turns import giving_way
from elgraph.wiki.names import MAX_NAME_CHARACTERS, initials, name_key, without_legal_form

NO_LONG_FORM, TAIL, HEAD, ACRONYM = range(4)

_LONG_FORM_REACH = 8_000  # characters
_MAX_WORDS = 8
_POSSESSIVE = re.compile(r"\s?['’]s?$", re.IGNORECASE)
_ADJUNCT = re.compile(r"^(?:the|an?|mrs?|ms|dr|sir|prof|sen|rep|gov|gen)\.?\s+", re.IGNORECASE)
_CAMEL_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]|\d)")
_WORD_BREAK = re.compile(r"[\s,/·•・-]+")
_ADDRESS = re.compile(r"^(?:https?://)?(?:www\.)?([\w-]+)(?:\.[a-z]{2,3})+/?$")
_NUMERAL_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMERALS = {word: str(value) for value, word in enumerate(_NUMERAL_WORDS.split())}
_ENDINGS = [
    (ending, stem)
    for endings, stems in (
        ("ing ed er ers", ("", "e", "ing")),
        ("an ans ian ians ese i is al ic", ("", "a", "e", "y", "ia")),
    )
    for ending in endings.split()
    for stem in stems
    if stem != ending
]
_PLURALS = (("ies", "y"), ("es", ""), ("s", ""), ("men", "man"))


class Spelling(NamedTuple):
    key: str
    cleaned: tuple[str, ...]  # keys without a possessive, article, title, company suffix or plural ending
    words: tuple[str, ...]  # the keys of the cleaned name's words
    acronym: str


@lru_cache(maxsize=1 << 15)
def spelling(name: str, language: str) -> Spelling:
    name = " ".join(name[:MAX_NAME_CHARACTERS].split())
    key = name_key(name, language)
    bare = _ADDRESS.sub(r"\1", _POSSESSIVE.sub("", name))
    plain = _ADJUNCT.sub("", bare)
    base = without_legal_form(plain.title() if plain.isupper() and " " in plain else plain)
    cleaned = [name_key(form, language) for form in {bare: 0, plain: 0, base: 0} if form != name]
    if len(key) > 3:
        cleaned += [key.removesuffix(ending) + stem for ending, stem in _PLURALS if key.endswith(ending)]
    if "&" in base:
        cleaned.append(name_key(base.replace("&", "and"), language))
    words = tuple(filter(None, (name_key(word, language) for word in _WORD_BREAK.split(base))))
    distinct = tuple(other for other in dict.fromkeys(cleaned) if other and other != key)
    return Spelling(key, distinct, words, name_key(initials(base), language))


def number_key(name: str) -> str | None:
    """The key of "7 (number)" for "7" or "seven". Pages link bare numbers only to years and the like."""
    digits = _NUMERALS.get(name.lower(), name)
    return f"{digits}number" if digits.isdecimal() and len(digits) <= 3 else None


def part_keys(name: str, language: str) -> list[str]:
    """The keys of a name less some of its words, or of one word's stems. A hashtag is split at capitals."""
    words = spelling(name if " " in name else _CAMEL_BREAK.sub(" ", name), language).words
    if len(words) == 1 and len(words[0]) > 4:
        return [
            words[0].removesuffix(ending) + stem for ending, stem in _ENDINGS if words[0].endswith(ending)
        ]
    if not 2 <= len(words) <= _MAX_WORDS:
        return []
    parts = [words[1:], words[:-1], ("the", *words), tuple(word for word in words if word != "and")]
    if len(words) > 2:
        parts += [words[2:], words[:-2], (words[0], words[-1]), (words[0], *words[2:])]
    if len(words) > 4:
        parts += [words[:2], words[-2:]]
    if len(words) == 2:
        parts.append(words[::-1])
    keys = dict.fromkeys("".join(part) for part in parts)
    return [key for key in keys if len(key) > 1 and key != "".join(words)]


def long_forms(names: Sequence[str], spans: Sequence[Span], language: str) -> list[tuple[str | None, int]]:
    """For each mention, in text order, the longer one nearby that it may stand for, and in what way."""
    spellings = [spelling(name, language) for name in giving_way(names)]
    longer: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for index, (_, _, words, acronym) in giving_way(enumerate(spellings)):
        if 2 <= len(words) <= _MAX_WORDS and not names[index].islower() and not words[-1].isdecimal():
            forms = {acronym: ACRONYM} if len(acronym) > 1 else {}
            forms |= {"".join(words[:cut]): HEAD for cut in range(1, len(words))}
            forms |= {"".join(words[cut:]): TAIL for cut in range(1, len(words))}
            for key, way in forms.items():
                longer[key].append((index, way))

    found: list[tuple[str | None, int]] = []
    for index, (name, short) in giving_way(enumerate(zip(names, spellings, strict=True))):
        options = longer.get("".join(short.words), [])
        place = bisect_left(options, (index, 0))
        # The nearest earlier one, else the next.
        near = [
            (names[other], way)
            for other, way in options[max(place - 1, 0) : place + 1]
            if abs(spans[other][0] - spans[index][0]) <= _LONG_FORM_REACH
            and other != index
            and (way != ACRONYM or name.isupper())
        ]
        found.append(near[0] if near and not name.islower() else (None, NO_LONG_FORM))
    return found
