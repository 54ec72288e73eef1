"""A question's words, and the full-text query for each."""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

import regex
import snowballstemmer

from elgraph.documents import Span
from elgraph.graph.corpus.matching import all_of, any_of, nearly, phrase, prefix
from elgraph.languages import rules_of
from elgraph.wiki import chinese
from elgraph.wiki.names import name_key

# As the index cuts text: "U.S.", "O'Neil" and "1,000" are one word, and Chinese stands apart.
_LETTER = r"[[\p{L}\p{N}\p{M}_]--\p{Han}]"
_WORD = regex.compile(rf"(\p{{Han}}+)|{_LETTER}+(?:(?:[.'’&-]|(?<=\d),(?=\d)){_LETTER}+)*", regex.V1)
_CONTRACTION = regex.compile(r"(?:n['’]t|['’](?:s|re|ve|ll|d|m))$")
_ACCENTED = regex.compile(r"[\p{Latin}--\p{ASCII}]", regex.V1)
_LONGEST_WORD = 255
_SHORTEST_STEM = 4
_SHORTEST_RESPELT, _MOST_RESPELT = 6, 2
_STEMMERS = {
    **{"ca": "catalan", "da": "danish", "de": "german", "es": "spanish", "fi": "finnish", "fr": "french"},
    **{"hu": "hungarian", "it": "italian", "lt": "lithuanian", "nl": "dutch", "no": "norwegian"},
    **{"pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish", "tr": "turkish"},
}


class Word(NamedTuple):
    start: int
    end: int
    text: str
    is_telling: bool  # no stop word

    @property
    def span(self) -> Span:
        return self.start, self.end


def words_of(text: str, language: str) -> list[Word]:
    stop_words = _stop_words(language)

    def is_telling(word: str) -> bool:
        is_acronym = len(word) > 1 and word.isupper() and not text.isupper()
        return is_acronym or _CONTRACTION.sub("", word.lower()) not in stop_words

    return [Word(start, end, text[start:end], is_telling(text[start:end])) for start, end in _spans(text)]


def capitalised_runs(text: str, words: Sequence[Word]) -> list[Span]:
    """Each stretch of two or more capitalised words, which may be one name whatever its words mean."""
    runs: list[Span] = []
    for first, second in pairwise(words):
        are_capitalised = all(word.is_telling and word.text[0].isupper() for word in (first, second))
        if are_capitalised and text[first.end : second.start].isspace():
            runs.append((runs.pop()[0] if runs and runs[-1][1] == first.end else first.start, second.end))
    return runs


def _spans(text: str) -> Iterator[Span]:
    for match in _WORD.finditer(text):
        if match[1]:
            yield from (
                (match.start() + start, match.start() + end) for start, end in chinese.segment(match[1])
            )
        elif len(match[0]) <= _LONGEST_WORD:
            yield match.span()


@cache
def _stop_words(language: str) -> frozenset[str]:
    """The index drops English ones in any language, and Chinese ones are words in no other."""
    lists = tomllib.loads((files(__package__) / "stop_words.toml").read_text(encoding="utf-8"))
    return frozenset(word for code in ("en", "zh", language) for word in lists.get(code, "").split())


def name_query(name: str, language: str) -> str:
    """Its words in a row or, where they have endings, all in one passage. Empty for a name such as "US"."""
    words = words_of(name.lower(), language)
    if not any(word.is_telling for word in words):
        return ""
    if rules_of(language).case_ending:
        return all_of(word_query(word.text, language) for word in words if word.is_telling)
    return _exactly(name, language)


def word_query(word: str, language: str) -> str:
    """The index stems only English, so in other languages a word also matches by the start of its stem."""
    stem = ""
    if (algorithm := _STEMMERS.get(language)) and word.isalpha():
        # A stemmer may also respell, as from "ё" to "е", and the index does not.
        stem = word[: len(snowballstemmer.stemmer(algorithm).stemWord(word.lower()))]
    halves = [half for half in word.split("-") if len(half) >= _SHORTEST_STEM and half.isalpha()]
    return any_of(
        [
            *(_exactly(each, language) for each in (word, *halves)),
            prefix(stem) * (len(stem) >= _SHORTEST_STEM),
        ]
    )


def respelt(words: Iterable[str]) -> str:
    """Names are spelt in several ways, as "Dynamo" and "Dinamo" are. Each walks the index's words."""
    names = [word for word in words if word.isalpha() and word.istitle() and len(word) >= _SHORTEST_RESPELT]
    return any_of(nearly(without_accents(name)) for name in names[-_MOST_RESPELT:])


def _exactly(text: str, language: str) -> str:
    """As it is written, and as a document without accents or in simplified script would have it."""
    if chinese.is_chinese(language):
        return any_of(map(phrase, [text, chinese.simplify(text)]))
    return any_of(map(phrase, [text, without_accents(text)]))


def without_accents(text: str) -> str:
    return _ACCENTED.sub(lambda letter: name_key(letter[0], "en"), text)
