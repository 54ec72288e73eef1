"""Finds the names in a text, from capitals and from how the wiki writes and links each phrase."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import merge
from itertools import islice

import numpy as np

from elgraph.arrays import Flags, Floats, Ints
from elgraph.documents import MAX_MENTION_CHARACTERS, Span
from elgraph.embeddings.vocabulary import TOTAL, Vocabulary
from elgraph.languages import rules_of
from elgraph.linker.mentions.lexicon import (
    INSIDE_LINK,
    LINKED_CAPITALISED,
    LINKED_OTHERWISE,
    LOWER_SHARE,
    MAX_NAME_WORDS,
    Lexicon,
    phrases,
)
from elgraph.linker.mentions.name_runs import Piece, join_pieces
from elgraph.turns import give_way, giving_way
from elgraph.wiki.words import CASELESS, COMMA, JOIN, LINE, LOWER, NUMBER, SPACE, STOP, UPPER, Words

_WORDS_AT_ONCE = 20_000

EVERYDAY = 0.2  # a word that is in lower case more often than this needs evidence to be a name
SENTENCE_START = 0.6  # and above this, a capital at the start of a sentence is none
LEADING = 0.55  # a word that another capital follows more often than this is like a given name
RARE = 20  # a word seen fewer times says nothing by never being linked
# Shares of the pages that have a phrase: those that link it, and those that have it inside some link.
LINKED, OFTEN_LINKED = 0.1, 0.3
CONCEPT, CASELESS_NAME = 0.04, 0.2
IN_NAMES = 0.42


@dataclass(frozen=True)
class MentionDetector:
    vocabulary: Vocabulary
    lexicon: Lexicon
    concepts: bool = False

    def detect(self, text: str, words: Words, ids: Ints, limit: int | None = None) -> list[Span]:
        """Spans in order, none overlapping. If there are more than `limit`, the search stops just past it."""
        if not len(words):
            return []
        trusted, namelike = self._judge_capitals(words, ids)
        word_statistics = np.tile(np.array([0.5, 0, 0.7, 0], np.float32), (len(words), 1))
        names: list[tuple[int, int]] = []
        concepts: list[tuple[int, int]] = []
        for start in range(0, len(words), _WORDS_AT_ONCE):
            give_way()
            self._known_phrases(words, start, namelike, trusted, word_statistics, names, concepts)

        taken = bytearray(len(words))
        known = (Piece(first, end, True, True, False, False) for first, end in sorted(_longest(names, taken)))
        single = self._single_words(words, ids, namelike & ~np.frombuffer(taken, bool), word_statistics)
        found = list(
            islice(
                join_pieces(
                    giving_way(merge(known, single)),
                    words,
                    trusted,
                    rules_of(self.vocabulary.language).particles,
                ),
                limit and limit + 1,
            )
        )
        if limit and len(found) > limit:
            return [_characters(text, words, first, end) for first, end in found]
        if concepts:
            found = sorted(_longest(found + concepts, bytearray(len(words))))
        found = self._with_short_forms(found, words, ids)
        spans = [_characters(text, words, first, end) for first, end in giving_way(found)]
        return [(start, end) for start, end in spans if end - start <= MAX_MENTION_CHARACTERS]

    def _judge_capitals(self, words: Words, ids: Ints) -> tuple[Flags, Flags]:
        """Where a capital is the writer's choice, and which words look like part of a name."""
        capitalised, lower_share = words.capitalised, self.vocabulary.lower_share[ids]
        line = np.cumsum((words.gaps >= STOP) | (words.gaps == LINE)) - 1
        is_long = words.ends - words.starts > 3
        plain = np.bincount(line, (words.shapes == LOWER) & is_long)
        raised = np.bincount(line, capitalised & (lower_share > SENTENCE_START))
        headline = (plain == 0) & (raised >= 2)
        upper = words.shapes == UPPER
        in_pair = upper & np.roll(upper, 1) & (words.gaps <= SPACE)
        trusted = capitalised & ~words.opens_sentence & ~headline[line] & ~in_pair & ~np.roll(in_pair, -1)
        trusted_elsewhere = np.bincount(words.key_index, trusted)[words.key_index] > 0
        plausible = (lower_share < SENTENCE_START) | (trusted_elsewhere & (lower_share < 0.9))
        return trusted, trusted | (capitalised & plausible)

    def _known_phrases(
        self,
        words: Words,
        start: int,
        namelike: Flags,
        trusted: Flags,
        word_statistics: Floats,
        names: list[tuple[int, int]],
        concepts: list[tuple[int, int]],
    ) -> None:
        """Collect the phrases that begin in one stretch of text, and note the statistics of single words."""
        part = words.part(start, start + _WORDS_AT_ONCE + MAX_NAME_WORDS)
        capitalised = part.capitalised
        any_case = self.concepts or self.lexicon.own is not None
        may_start = (part.shapes != LOWER) | any_case
        may_end = may_start | (part.gaps == JOIN)
        may_start[_WORDS_AT_ONCE:] = False
        first, end, hashes = phrases(part, may_start, may_end)
        known, statistics, is_own = self.lexicon.look_up(hashes)
        first, end, statistics, is_own = first[known], end[known], statistics[known], is_own[known]
        single = end - first == 1
        word_statistics[start + first[single]] = statistics[single]

        def count(flags: Flags) -> Ints:
            sums = np.concatenate([[0], np.cumsum(flags)])
            return sums[end] - sums[first]

        linked, linked_otherwise = statistics[:, LINKED_CAPITALISED], statistics[:, LINKED_OTHERWISE]
        opening, closing = part.shapes[first], part.shapes[end - 1]
        stretch = slice(start, start + len(part))
        telling = namelike[stretch] & (word_statistics[stretch, INSIDE_LINK] >= OFTEN_LINKED)
        has_comma = count(part.gaps == COMMA) > (part.gaps[first] == COMMA)
        has_break = count(part.gaps == LINE) > (part.gaps[first] == LINE)
        # Capitals throughout, as "Ada Lovelace"; or linked often enough, as "Bank of England".
        plain_name = namelike[start + first] & namelike[start + end - 1] & ~has_break
        plain_name &= (count(part.shapes == LOWER) == 0) & (count(telling) > 0)
        needed = np.where(namelike[start + first], LINKED, np.where(opening == UPPER, 0.5, OFTEN_LINKED))
        name = capitalised[first] & capitalised[end - 1] & (plain_name | (linked > needed))
        name &= (statistics[:, LOWER_SHARE] < EVERYDAY) | ((linked >= 0.5) & (count(trusted[stretch]) > 0))
        # "Apollo 11", but not "3 January".
        numbered = (opening == NUMBER) & capitalised[end - 1] | capitalised[first] & (closing == NUMBER)
        name |= (
            numbered
            & (linked >= OFTEN_LINKED)
            & (statistics[:, LOWER_SHARE] < EVERYDAY)
            & (count(telling) > 0)
        )
        # "McDonald's" and "Ban Ki-moon", but not "Japan's".
        suffixed = capitalised[first] & (closing == LOWER) & (part.gaps[end - 1] == JOIN)
        name |= suffixed & (linked_otherwise >= OFTEN_LINKED)
        name &= ~single & (~has_comma | ((end - first > 3) & (linked >= 0.5)))

        length = part.ends[end - 1] - part.starts[first]
        caseless = ((opening == CASELESS) | (closing == CASELESS)) & ~has_comma & (length > 1)
        name |= caseless & (linked_otherwise >= (CONCEPT if self.concepts else CASELESS_NAME))
        name |= is_own & ~single & (capitalised[first] | (linked_otherwise > 0))
        names += zip((start + first[name]).tolist(), (start + end[name]).tolist(), strict=True)

        # These only fill the places that names leave.
        concept = is_own & single & (capitalised[first] | (linked_otherwise > 0))
        if self.concepts:
            concept |= (linked_otherwise >= CONCEPT) & (closing == LOWER) & ~has_comma & (length > 2)
        concepts += zip((start + first[concept]).tolist(), (start + end[concept]).tolist(), strict=True)

    def _single_words(
        self, words: Words, ids: Ints, chosen: Flags, word_statistics: Floats
    ) -> Iterator[Piece]:
        at = np.flatnonzero(chosen)
        statistics, word = word_statistics[at], ids[at]
        is_letter = (words.ends - words.starts)[at] == 1
        linked, lower_share = statistics[:, LINKED_CAPITALISED], self.vocabulary.lower_share[word]
        uses = self.vocabulary.counts[word, TOTAL]
        in_names = (statistics[:, INSIDE_LINK] >= IN_NAMES) | (linked >= LINKED / 2) | (uses < RARE)
        proper = lower_share < EVERYDAY
        is_name = np.where(
            proper, in_names, linked >= np.where(lower_share < SENTENCE_START, 0.15, OFTEN_LINKED)
        )
        is_name &= ~is_letter
        leading = self.vocabulary.leading_share[word]
        stands_alone = is_name & (leading < 0.4) & (uses >= 50)
        stands_alone &= linked >= LINKED / 2
        leads = ((leading > LEADING) & in_names) | is_letter
        columns = (at, at + 1, is_name, stands_alone, leads, proper & ~in_names & ~is_letter)
        return map(Piece, *(column.data for column in columns))

    def _with_short_forms(
        self, found: list[tuple[int, int]], words: Words, ids: Ints
    ) -> list[tuple[int, int]]:
        """Add the lone surnames that are everyday words too, as "Young" after "Neil Young"."""
        is_surname = np.zeros(len(words.keys), bool)
        free = words.capitalised & ~words.opens_sentence
        for first, end in giving_way(found):
            free[first:end] = False
            if end - first == 2 and self.vocabulary.lower_share[ids[first]] < EVERYDAY:
                is_surname[words.key_index[end - 1]] |= self.vocabulary.leading_share[ids[first]] > LEADING
        extra = np.flatnonzero(free & is_surname[words.key_index] & (words.ends - words.starts > 2)).tolist()
        return sorted(found + [(word, word + 1) for word in extra])


def _longest(spans: list[tuple[int, int]], taken: bytearray) -> list[tuple[int, int]]:
    """The spans that remain when longer ones, then earlier ones, take their words first."""
    kept = []
    for first, end in giving_way(sorted(spans, key=lambda span: (span[0] - span[1], span[0]))):
        if taken.find(1, first, end) < 0:
            taken[first:end] = b"\1" * (end - first)
            kept.append((first, end))
    return kept


def _characters(text: str, words: Words, first: int, end: int) -> Span:
    start, stop = int(words.starts[first]), int(words.ends[end - 1])
    # The last full stop of "U.S." is part of the name.
    if end - first > 1 and text[stop - 2] == "." and text[stop : stop + 1] == ".":
        stop += 1
    return start, stop
