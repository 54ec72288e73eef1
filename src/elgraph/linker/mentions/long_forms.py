"""The longer name in the text that a surname, a first name or an acronym may stand for."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from elgraph.documents import Span
from elgraph.linker.mentions.spelling import MAX_WORDS, spelling
from elgraph.turns import giving_way

_REACH = 8_000  # characters


class Shortening(IntEnum):
    NONE = 0
    TAIL = 1
    HEAD = 2
    ACRONYM = 3


class LongForm(NamedTuple):
    name: str | None = None
    way: Shortening = Shortening.NONE


def long_forms(names: Sequence[str], spans: Sequence[Span], language: str) -> list[LongForm]:
    """For each mention, in text order."""
    spellings = [spelling(name, language) for name in giving_way(names)]
    longer: dict[str, list[tuple[int, Shortening]]] = defaultdict(list)
    for index, (_, _, words, acronym) in giving_way(enumerate(spellings)):
        if 2 <= len(words) <= MAX_WORDS and not names[index].islower() and not words[-1].isdecimal():
            forms = {acronym: Shortening.ACRONYM} if len(acronym) > 1 else {}
            forms |= {"".join(words[:cut]): Shortening.HEAD for cut in range(1, len(words))}
            forms |= {"".join(words[cut:]): Shortening.TAIL for cut in range(1, len(words))}
            for key, way in forms.items():
                longer[key].append((index, way))

    found = []
    for index, (name, short) in giving_way(enumerate(zip(names, spellings, strict=True))):
        options = longer.get("".join(short.words), [])
        place = bisect_left(options, (index, 0))
        # The nearest earlier one, else the next.
        near = [
            LongForm(names[other], way)
            for other, way in options[max(place - 1, 0) : place + 1]
            if abs(spans[other][0] - spans[index][0]) <= _REACH
            and other != index
            and (way != Shortening.ACRONYM or name.isupper())
        ]
        found.append(near[0] if near and not name.islower() else LongForm())
    return found
