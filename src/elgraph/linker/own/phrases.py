"""Whether a phrase is written as one of the user's names would be, or is an everyday word spelt like it."""

import re
from enum import IntEnum
from functools import cached_property

import numpy as np

from elgraph.embeddings.vocabulary import TOTAL, UNKNOWN, Vocabulary
from elgraph.entity_types import PERSON
from elgraph.languages import rules_of
from elgraph.languages.legal_forms import LEGAL_FORM
from elgraph.linker.mentions.detector import TaggedText
from elgraph.wiki.names import not_name_keys
from elgraph.wiki.words import CAPITAL, COMMA, DOT, JOIN, SPACE, UPPER

_EVERYDAY, _SOMETIMES = 0.25, 0.08  # shares of a word's uses that are in lower case
_COMMONEST = 2e-4  # a word that is more frequent, such as "will", is not taken for a name on a hunch
_RARE = 3e-6
_ACRONYM_LETTERS = 3
_ABBREVIATION_LETTERS = 2  # after a longer word, a full stop ends the sentence
# Everyday words are a name in any case if so few phrases would be these words by chance. Less will do
# where nothing is written with a capital.
_UNLIKELY, _UNLIKELY_WITHOUT_CAPITALS = 1e-9, 1e-7
_SENTENCE_WORDS = 10
_DIGITS = re.compile(r"\d+")
_EDGES = re.compile(r"(\W*).*?(\W*)", re.DOTALL)
_PARTS = re.compile(r"\d+|[A-Z]?[a-z]+|\S")  # where a name may be written with a space
_MARKS = re.compile(r"[^\w\s]")


class Fit(IntEnum):
    NONE = 0
    DOUBTFUL = 1  # only the context can tell
    SURE = 2


class Usage:
    """How usual each word of a text is."""

    def __init__(self, tagged: TaggedText, vocabulary: Vocabulary, total_words: int) -> None:
        self.tagged, self.text, self.words = tagged, tagged.plain.text, tagged.words
        self.language = vocabulary.language
        keys, index = self.words.keys, self.words.key_index
        dates = not_name_keys(self.language)
        self.always_capitalised = np.array([key in dates or key.isdecimal() for key in keys], bool)[index]
        is_tiny = np.array([len(key) == 1 and key.isascii() for key in keys], bool)[index]
        self.lower_shares = np.where(self.always_capitalised | is_tiny, 1, vocabulary.lower_share[tagged.ids])
        self.everyday = self.lower_shares > _EVERYDAY
        self.unknown = (tagged.ids == UNKNOWN) & ~self.everyday
        # Numbers are not counted, and any one of them is about as frequent as a common word.
        counted = np.maximum(vocabulary.counts[tagged.ids, TOTAL], 1) / total_words
        self.frequencies = np.where(
            self.unknown, 0, np.where(self.always_capitalised, _COMMONEST * 2, counted)
        )
        self.opens_sentence, self.capitalised = self.words.opens_sentence, self.words.capitalised

    def keys(self, first: int, end: int) -> list[str]:
        return [self.words.keys[at] for at in self.words.key_index[max(first, 0) : end].tolist()]


class Phrase:
    """The characters from `start` to `stop` of a text, which touch the words from `first` to `end`."""

    def __init__(self, usage: Usage, start: int, stop: int, first: int, end: int) -> None:
        self.usage, self.start, self.stop, self.first, self.end = usage, start, stop, first, end
        self.text = " ".join(usage.text[start:stop].split())
        self.is_one_word = end - first == 1
        self._part = slice(first, end)

    @cached_property
    def is_everyday(self) -> bool:
        return bool(self.usage.everyday[self._part].all())

    @cached_property
    def is_seen_in_lower_case(self) -> bool:
        return bool(self.usage.lower_shares[self._part].min() > _SOMETIMES)

    @cached_property
    def is_coined(self) -> bool:
        """Whether it has a word that the wiki hardly uses."""
        rare = (self.usage.frequencies[self._part] < _RARE) & ~self.usage.everyday[self._part]
        return bool(rare.any())

    @property
    def is_unknown(self) -> bool:
        return bool(self.usage.unknown[self._part].all())

    @cached_property
    def is_commonest(self) -> bool:
        return self.is_everyday and bool(self.usage.frequencies[self._part].min() > _COMMONEST)

    @property
    def is_tagged(self) -> bool:
        return bool(self.usage.tagged.inside[self._part].mean() > (0.9 if self.text.islower() else 0.5))

    @property
    def seems_personal(self) -> bool:
        return bool(self.usage.tagged.types(np.array([[self.first, self.end]]))[0, PERSON] > 0.5)

    @property
    def is_attached(self) -> bool:
        """As "Don" is in "Don't", and "Neil" in "O'Neil"."""
        words, text = self.usage.words, self.usage.text
        goes_on = self.end < len(words) and words.gaps[self.end] == JOIN
        is_possessive = goes_on and rules_of(self.usage.language).possessive_pattern.fullmatch(
            text[self.stop : words.ends[self.end]]
        )
        has_spaces = self.text.lower() != self.text.upper()
        return has_spaces and bool(words.gaps[self.first] == JOIN or (goes_on and not is_possessive))

    def fit(self, name: str) -> Fit:
        """For a name with the same key."""
        if self._breaks > len(_MARKS.findall(name)) + self._has_comma or self._digits != _DIGITS.findall(
            name
        ):
            return Fit.NONE
        if self._is_other_acronym(name) or self.text.count(" ") >= len(_PARTS.findall(name)):
            return Fit.NONE
        if (
            self._is_unusual
            or self._is_unlikely
            or self._has_telling_capital
            or self.with_edges(name).has_mark
        ):
            return Fit.SURE
        if name == name.lower() and not self.is_commonest:
            return Fit.SURE
        return Fit.NONE if self.is_commonest and self.text.islower() and name != self.text else Fit.DOUBTFUL

    def with_edges(self, name: str) -> "Phrase":
        """With the marks that open and close the name, as in ".NET" and "Yahoo!", if the text has them."""
        edges, text = _EDGES.fullmatch(name), self.usage.text
        opening, closing = edges.groups() if edges else ("", "")
        start = self.start - len(opening) * text.endswith(opening, 0, self.start)
        stop = self.stop + len(closing) * text.startswith(closing, self.stop)
        is_free = self.first == 0 or start > self.usage.words.ends[self.first - 1]
        return Phrase(self.usage, start if is_free else self.start, stop, self.first, self.end)

    @property
    def has_mark(self) -> bool:
        """One that an everyday word would not have."""
        return self.text[0] in ".@+" or self.text[-1] in "+#$"

    @cached_property
    def _is_unusual(self) -> bool:
        # A small wiki lacks many short words, and has others mostly in names.
        may_be_a_word = self.is_short or (self.is_one_word and self.is_seen_in_lower_case)
        return not self.is_everyday and not (may_be_a_word and self.text.isalpha() and self.text.islower())

    @cached_property
    def is_short(self) -> bool:
        return sum(map(str.isalnum, self.text)) <= _ACRONYM_LETTERS

    def _is_other_acronym(self, name: str) -> bool:
        """ "IT" is not "It" or "it", and "SAM" is not "Sam"."""
        if not self.is_short or self.is_unknown:
            return False
        if name.isupper():
            return not self.text.isupper() and (self.is_everyday or not self.text.islower())
        is_acronym = self.text.isupper() and not self._beside(UPPER)
        return is_acronym and (self.is_everyday or not name.islower())

    @cached_property
    def _digits(self) -> list[str]:
        return _DIGITS.findall(self.text)

    @cached_property
    def _breaks(self) -> int:
        """The marks between its words that would end a name."""
        words, inner = self.usage.words, slice(self.first + 1, self.end)
        lengths = (words.ends[self._part] - words.starts[self._part])[:-1]
        gaps = words.gaps[inner]
        return int(((gaps >= COMMA) | ((gaps == DOT) & (lengths > _ABBREVIATION_LETTERS))).sum())

    @cached_property
    def _has_comma(self) -> bool:
        """As in "Acme, Inc."."""
        return "," in self.text and bool(LEGAL_FORM.fullmatch(self.text, self.text.rindex(",")))

    @cached_property
    def _is_unlikely(self) -> bool:
        around = slice(max(self.first - _SENTENCE_WORDS, 0), self.end + _SENTENCE_WORDS)
        limit = _UNLIKELY if self.usage.capitalised[around].any() else _UNLIKELY_WITHOUT_CAPITALS
        chances = self.usage.frequencies[self._part] * self.usage.lower_shares[self._part]
        return not self.is_one_word and bool(chances.prod() < limit)

    @cached_property
    def _has_telling_capital(self) -> bool:
        """One that it does not owe to opening a sentence, to a headline or to being a month."""
        usage, part = self.usage, self._part
        if self.text.isupper() and len(self.text) > 1:
            return not self._beside(UPPER)
        telling = usage.capitalised[part] & ~usage.opens_sentence[part] & ~usage.always_capitalised[part]
        has_inner_capital = any(word[1:] != word[1:].lower() for word in self.text.split())
        return has_inner_capital or (bool(telling.any()) and not self.is_part_of_a_name)

    @cached_property
    def is_part_of_a_name(self) -> bool:
        """One everyday word beside another capital, as in "Nottingham Forest" or a headline."""
        return self.is_one_word and self.is_everyday and not self.text.isupper() and self._beside(CAPITAL)

    def _beside(self, shape: int) -> bool:
        """Whether a word next to it has this shape for no reason of its own."""
        usage, words = self.usage, self.usage.words

        def is_telling(at: int) -> bool:
            if shape == UPPER:
                return bool(usage.everyday[at])
            is_opening = usage.opens_sentence[at] and (usage.everyday[at] or usage.unknown[at])
            return not (is_opening or usage.always_capitalised[at])

        return any(
            words.gaps[gap] == SPACE and words.shapes[at] == shape and is_telling(at)
            for at, gap in ((self.first - 1, self.first), (self.end, self.end))
            if 0 <= at < len(words)
        )
