"""Other spellings under which a mention may be known: strategy 1 of SA-ESF, noise removal, and beyond."""

import re
from functools import lru_cache
from typing import NamedTuple

import regex

from elgraph.languages import rules_of
from elgraph.wiki.names import MAX_NAME_CHARACTERS, initials, name_key, without_legal_form

MAX_WORDS = 8
_CAMEL_BREAK = regex.compile(r"_|(?<=\p{Ll})(?=[\p{Lu}\d])|(?<=\p{Lu})(?=\p{Lu}\p{Ll}|\d)")
_WORD_BREAK = re.compile(r"[\s,/·•・-]+")
_NUMERAL = re.compile(r"\d+|\b[IVX]+\b(?!\.)")
_NICKNAME = re.compile(r'(.+) ["“„«](.+)["”“»] (.+)')
_ADDRESS = re.compile(r"^(?:https?://)?(?:www\.)?([\w-]+)(?:\.[a-z]{2,3})+/?$")


class Spelling(NamedTuple):
    key: str
    cleaned: tuple[str, ...]  # keys without a possessive, article, title, company suffix or plural ending
    words: tuple[str, ...]  # the keys of the cleaned name's words
    stems: tuple[str, ...]  # and those without their case endings
    acronym: str


@lru_cache(maxsize=1 << 15)
def spelling(name: str, language: str) -> Spelling:
    rules = rules_of(language)
    name = " ".join(name[:MAX_NAME_CHARACTERS].split())
    key = name_key(name, language)
    bare = _ADDRESS.sub(r"\1", rules.possessive_pattern.sub("", name))
    plain = rules.opener_pattern.sub("", bare)
    base = without_legal_form(plain.title() if plain.isupper() and " " in plain else plain, language)
    cleaned = [name_key(form, language) for form in {bare: 0, plain: 0, base: 0} if form != name]
    if len(key) > 3:
        plurals = ((old, new) for old in rules.plurals if key.endswith(old) for new in rules.plurals[old])
        cleaned += [key.removesuffix(old) + new for old, new in plurals]
    if nickname := _NICKNAME.fullmatch(base):
        cleaned += [name_key(first + nickname[3], language) for first in nickname.group(1, 2)]
    if "&" in base:
        cleaned.append(name_key(base.replace("&", rules.conjunction), language))
    words = tuple(filter(None, (name_key(word, language) for word in _WORD_BREAK.split(base))))
    distinct = tuple(other for other in dict.fromkeys(cleaned) if other and other != key)
    stems = tuple(rules.case_ending_pattern.sub("", word) for word in words) if rules.case_ending else words
    return Spelling(key, distinct, words, stems, name_key(initials(base), language))


def number_key(name: str, language: str) -> str | None:
    """The key of "7 (number)" for "7" or "seven". Pages link bare numbers only to years and the like."""
    rules = rules_of(language)
    digits = str(rules.numerals.index(name.lower())) if name.lower() in rules.numerals else name
    is_small = digits.isdecimal() and len(digits) <= 3
    return digits + rules.number_qualifier if is_small and rules.number_qualifier else None


def part_keys(name: str, language: str) -> list[str]:
    """The keys of a name less some of its words. A hashtag is split at capitals.

    Its numerals stay, as they tell "Charles VI" from every other Charles.
    """
    rules = rules_of(language)
    words = spelling(name if " " in name else _CAMEL_BREAK.sub(" ", name), language).words
    if not 2 <= len(words) <= MAX_WORDS:
        return []
    unjoined = tuple(word for word in words if word != rules.conjunction)
    parts = [words[1:], words[:-1], (rules.definite_article, *words), unjoined]
    if len(words) > 2:
        parts += [words[2:], words[:-2], (words[0], words[-1]), (words[0], *words[2:])]
    if len(words) > 4:
        parts += [words[:2], words[-2:]]
    if len(words) == 2:
        parts.append(words[::-1])
    numerals = {word.lower() for word in _NUMERAL.findall(name)}.intersection(words)
    keys = dict.fromkeys("".join(part) for part in parts if numerals.issubset(part))
    return [key for key in keys if len(key) > 1 and key != "".join(words)]
