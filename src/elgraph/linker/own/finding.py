"""Finds the user's names in a text, and fits them in among the names that were detected."""

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from elgraph.arrays import Ints
from elgraph.documents import MAX_MENTION_CHARACTERS, Span
from elgraph.graph.own.name_filter import SIGNS, NameFilter, unsigned
from elgraph.languages.legal_forms import LEGAL_FORM
from elgraph.linker.catalogue import Listing
from elgraph.linker.mentions.detector import longest_ranges
from elgraph.linker.mentions.layout import contact_details
from elgraph.linker.mentions.lexicon import Lexicon
from elgraph.linker.own.phrases import Phrase, Usage
from elgraph.linker.own.rulings import Judge, Ruling
from elgraph.turns import give_way, giving_way
from elgraph.wiki.names import name_key
from elgraph.wiki.words import JOIN, PARAGRAPH, SPACE, Words

_WORDS_AT_ONCE = 4_000
_SIGNS = re.compile(f"[{re.escape(SIGNS)}♯]{{0,3}}")


class Found(NamedTuple):
    phrase: Phrase
    ruling: Ruling


def with_own_names(usage: Usage, detected: Sequence[Span], judge: Judge, lexicon: Lexicon) -> list[Span]:
    """Spans of the user's text, in order, none overlapping. Those corrected as no name are left out."""
    if not (own := _own_names(usage, judge)):
        return list(detected)
    words, plain = usage.words, usage.tagged.plain
    spans = plain.from_original(detected)
    ranges = words.covering(np.array(spans, np.int64).reshape(-1, 2)).tolist()
    owners = np.full(len(words), -1)
    for number, (phrase, _) in enumerate(own):
        owners[phrase.first : phrase.end] = number
    kept, yielding = [], set()
    added: list[Span] = []
    for given, span, (first, end) in giving_way(zip(detected, spans, ranges, strict=True)):
        met = set(owners[first:end].tolist()) - {-1}
        other = Phrase(usage, *span, first, end)
        rest = [at for at in range(first, end) if owners[at] < 0] if met else []
        if not met or (rest and not _gives_way(other, rest, [own[number] for number in met], lexicon)):
            kept.append(given)
            yielding |= met
        else:
            added += _names_among(usage, rest)
    added += [
        (phrase.start, phrase.stop)
        for number, (phrase, ruling) in enumerate(own)
        if number not in yielding and not ruling.is_no_name
    ]
    original = plain.to_original(np.array(added, np.int64).reshape(-1, 2)).tolist()
    return sorted(kept + [(start, stop) for start, stop in original])


def _gives_way(other: Phrase, rest: list[int], own: list[Found], lexicon: Lexicon) -> bool:
    """Whether a detected name only runs over the user's by mistake. `rest` are its other words.

    "Dear Ada Park" does, and "Zorblat Support". "Will Smith" and "New York Times" are names themselves.
    """
    usage = other.usage
    if any(phrase.first < other.first or phrase.end > other.end for phrase, _ in own):
        return not all(phrase.is_everyday and phrase.is_one_word for phrase, _ in own)
    last = max(phrase.stop for phrase, _ in own)
    if len(own) == 1 and rest[0] > other.first and LEGAL_FORM.fullmatch(usage.text, last, other.stop):
        return False
    if lexicon.keys_of_entities([name_key(other.text, usage.language)]):
        return False
    for phrase, ruling in own:
        if _is_lengthened(phrase, rest):
            continue
        if phrase.is_coined and not phrase.is_one_word:
            return True
        is_own = any(claim.entity < 0 for claim in ruling.claims)
        # "Acme Plumbing" is not what is left of "Acme Ltd".
        is_given = ruling.is_corrected or any(claim.is_given for claim in ruling.claims)
        may_follow = is_given and phrase.is_coined if phrase.is_one_word else is_own
        may_precede = phrase.is_coined or not phrase.is_one_word
        if all(
            usage.everyday[at]
            and (may_follow if at >= phrase.end else may_precede or usage.opens_sentence[at])
            for at in rest
        ):
            return True
    return False


def _is_lengthened(phrase: Phrase, rest: list[int]) -> bool:
    """As "Dana Reed" is in "Dana Reed-Jones", "Mary Dana Reed" and "Dana Reed Primary School"."""
    usage, gaps = phrase.usage, phrase.usage.words.gaps

    def goes_on(at: int, gap: int) -> bool:
        return at in rest and bool(usage.capitalised[at] and gaps[gap] <= SPACE)

    before, after = phrase.first - 1, phrase.end
    is_plain = usage.everyday[before] or (usage.unknown[before] and usage.opens_sentence[before])
    return (goes_on(before, phrase.first) and not is_plain) or (
        goes_on(after, after)
        and (gaps[after] == JOIN or not usage.everyday[after] or goes_on(after + 1, after + 1))
    )


def _names_among(usage: Usage, rest: list[int]) -> Iterator[Span]:
    """What is left of a detected name: each run of these words, without everyday ones at its ends."""
    for run in np.split(rest, np.flatnonzero(np.diff(rest) > 1) + 1) if rest else ():
        # A small wiki lacks many of the words that open a sentence.
        is_plain = usage.everyday[run] | (usage.unknown[run] & usage.opens_sentence[run])
        if len(telling := run[~is_plain & usage.capitalised[run]]):
            start, stop = int(usage.words.starts[telling[0]]), int(usage.words.ends[telling[-1]])
            if not LEGAL_FORM.fullmatch(" " + usage.text[start:stop]):
                yield start, stop


def _own_names(usage: Usage, judge: Judge) -> list[Found]:
    listed = list(_listed_phrases(usage, judge))
    if not listed:
        return []
    in_address = bytearray(len(usage.text))
    for start, stop in contact_details(usage.text):
        in_address[start:stop] = b"\1" * (stop - start)
    listed = [
        (phrase, listing)
        for phrase, listing in giving_way(listed)
        if in_address.find(1, phrase.start, phrase.stop) < 0 and (phrase.is_coined or not phrase.is_attached)
    ]
    rulings = [judge.ruling(phrase, listing, is_name=False) for phrase, listing in giving_way(listed, 100)]
    # A word that is surely a name in one sentence is one where it opens another.
    sure = {phrase.text for (phrase, _), ruling in zip(listed, rulings, strict=True) if ruling}
    by_range: dict[tuple[int, int], Found] = {}
    for (phrase, listing), ruling in giving_way(zip(listed, rulings, strict=True), 100):
        if ruling is None and phrase.text in sure and not phrase.is_commonest and not phrase.text.islower():
            ruling = judge.ruling(phrase, listing, is_name=True)
        if ruling and ruling.is_sure:
            by_range.setdefault((phrase.first, phrase.end), Found(phrase.with_edges(ruling.name), ruling))
    ranges = longest_ranges(np.array(list(by_range), np.int64).reshape(-1, 2), len(usage.words))
    return [by_range[first, end] for first, end in ranges.tolist()]


def _listed_phrases(usage: Usage, judge: Judge) -> Iterator[tuple[Phrase, Listing]]:
    """Of those with the same words, the ones with more signs come first."""
    words, text = usage.words, usage.text
    keys = [unsigned(key) for key in words.keys]
    sizes = np.array([*map(len, keys)], np.int64)
    for offset in range(0, len(words), _WORDS_AT_ONCE):
        give_way()
        firsts = np.arange(offset, min(offset + _WORDS_AT_ONCE, len(words)))
        options = []
        for first, end in _filtered_ranges(words, keys, sizes, firsts, judge.catalogue.filter):
            start, stop = int(words.starts[first]), int(words.ends[end - 1])
            signs = _SIGNS.match(text, stop)
            for wide_start in range(start - (text[start - 1 : start] == "+"), start + 1):
                for wide_stop in range(signs.end() if signs else stop, stop - 1, -1):
                    if wide_stop - wide_start < MAX_MENTION_CHARACTERS:
                        key = name_key(text[wide_start:wide_stop], usage.language)
                        options.append((key, wide_start, wide_stop, first, end))
        listings = judge.catalogue.listings(option[0] for option in options)
        for key, start, stop, first, end in options:
            is_bare = (start, stop) == (words.starts[first], words.ends[end - 1])
            if key in listings and (is_bare or key.encode() != unsigned(key)):
                yield Phrase(usage, start, stop, first, end), listings[key]


def _filtered_ranges(
    words: Words, keys: list[bytes], sizes: Ints, firsts: Ints, names: NameFilter
) -> Iterator[tuple[int, int]]:
    """The ranges of words, from these on, whose keys together may be one of the user's."""
    hashes, lengths, lasts = np.zeros(len(firsts), np.int64), np.zeros(len(firsts), np.int64), firsts
    while len(firsts):
        index = words.key_index[lasts]
        hashes = np.array([*map(zlib.crc32, map(keys.__getitem__, index.tolist()), hashes.tolist())])
        # A word without a key counts too, so that a phrase must end.
        lengths = lengths + np.maximum(sizes[index], 1)
        hits = names.may_have(hashes)
        yield from zip(firsts[hits].tolist(), (lasts[hits] + 1).tolist(), strict=True)
        lasts = lasts + 1
        goes_on = (lasts < len(words)) & (lengths < names.longest)
        goes_on &= words.gaps.take(lasts, mode="clip") != PARAGRAPH
        firsts, lasts, hashes, lengths = (each[goes_on] for each in (firsts, lasts, hashes, lengths))
