"""Which longer name in the text a surname, a first name or an acronym stands for."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from elgraph.documents import Span
from elgraph.embeddings.vocabulary import Vocabulary
from elgraph.linker.mentions.spelling import MAX_WORDS, spelling
from elgraph.turns import giving_way
from elgraph.wiki.names import name_key

_REACH = 8_000  # characters
_DEFINING_GAP = 3  # as in "World Trade Body (WTB)"
# A given name is seldom in lower case, and another capital mostly follows it.
EVERYDAY, _LEADING, _SELDOM_A_SURNAME = 0.2, 0.55, 0.6


class Shortening(IntEnum):
    NONE = 0
    TAIL = 1
    HEAD = 2
    ACRONYM = 3


class LongForm(NamedTuple):
    """If it `is_sure`, both name one entity. Else it is only evidence, as "Texas Tech" is for "Texas"."""

    mention: int = -1
    name: str | None = None
    way: Shortening = Shortening.NONE
    is_sure: bool = False


def long_forms(
    names: Sequence[str], spans: Sequence[Span], personal: Sequence[float], language: str
) -> list[LongForm]:
    """For each mention, in text order. `personal` is its probability of naming a person."""
    spellings = [spelling(name, language) for name in giving_way(names)]
    longer: dict[str, list[tuple[int, Shortening]]] = defaultdict(list)
    for index, (_, _, _, words, acronym) in giving_way(enumerate(spellings)):
        is_person = personal[index] > 0.5
        if (
            2 <= len(words) <= MAX_WORDS
            and (is_person or not names[index].islower())
            and not words[-1].isdecimal()
        ):
            forms = {acronym: Shortening.ACRONYM} if len(acronym) > 1 else {}
            if index + 1 < len(names) and _defines(
                acronym, spellings[index + 1].key, spans[index : index + 2]
            ):
                forms[spellings[index + 1].key] = Shortening.ACRONYM
            forms |= {"".join(words[:cut]): Shortening.HEAD for cut in range(1, len(words))}
            forms |= {"".join(words[cut:]): Shortening.TAIL for cut in range(1, len(words))}
            for key, way in forms.items():
                longer[key].append((index, way))

    def long_form(short: int, long: int, way: Shortening) -> LongForm:
        if way == Shortening.ACRONYM:
            is_defined = (
                abs(max(spans[short][0], spans[long][0]) - min(spans[short][1], spans[long][1]))
                <= _DEFINING_GAP
            )
            is_sure = (
                is_defined
                or (len(names[short]) > 2 and personal[long] <= 0.5)
                or (names[short], long) in defined
            )
            if is_defined:
                defined.add((names[short], long))
        else:
            # "Paris" may be the city beside "Paris Hilton", and "Martin Luther" is no King.
            is_given_name = len(spellings[short].words) == 1 and personal[short] > 0.5
            is_personal = personal[short] > 0.02 if way == Shortening.TAIL else is_given_name
            is_sure = personal[long] > 0.5 and is_personal
        return LongForm(long, names[long], way, is_sure)

    defined: set[tuple[str, int]] = set()
    found = []
    for index, (name, short) in giving_way(enumerate(zip(names, spellings, strict=True))):
        options = longer.get("".join(short.words if name.isupper() else short.stems), [])
        place = bisect_left(options, (index, 0))
        # The nearest earlier one, else the next; and a sure one before any other.
        near = [
            long_form(index, other, way)
            for other, way in [*options[max(place - 3, 0) : place][::-1], *options[place : place + 1]]
            if abs(spans[other][0] - spans[index][0]) <= _REACH
            and spellings[other].stems != short.stems
            and (way != Shortening.ACRONYM or name.isupper())
            and (names[other].islower() or not name.islower())
        ]
        found.append(max(near, key=lambda form: form.is_sure, default=LongForm()))
    return found


def _defines(initials: str, following: str, spans: Sequence[Span]) -> bool:
    """An acronym straight after a name may leave out some of its initials."""
    letters = iter(initials)
    is_next = spans[1][0] - spans[0][1] <= _DEFINING_GAP
    return is_next and len(following) > 2 and all(letter in letters for letter in following)


def fullest_mentions(forms: Sequence[LongForm]) -> list[int]:
    """For each mention, the one that surely names the same entity most fully."""
    fullest = []
    for mention in giving_way(range(len(forms))):
        # Each step leads to a name of more words.
        while forms[mention].is_sure:
            mention = forms[mention].mention
        fullest.append(mention)
    return fullest


def looks_personal(name: str, vocabulary: Vocabulary) -> bool:
    """For where no type is known: two or three capitalised words, of which the first is like a given name."""
    parts = name.split()
    if not 2 <= len(parts) <= 3 or not all(part[0].isupper() for part in parts):
        return False
    given, family = vocabulary.key_ids(
        [name_key(part, vocabulary.language) for part in (parts[0], parts[-1])]
    )
    is_given = vocabulary.leading_share[given] > _LEADING and vocabulary.lower_share[given] < EVERYDAY
    return bool(is_given and vocabulary.lower_share[family] < _SELDOM_A_SURNAME)
