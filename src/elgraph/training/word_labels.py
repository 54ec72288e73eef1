"""What a wiki's links say of each word: whether it is in a name, where names end, and their types.

Editors link a name once and leave many unlinked, so an unlinked capital is only weak evidence against a name.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from elgraph.arrays import Flags, Ints, ranges
from elgraph.embeddings.hashing import find, hash_strings
from elgraph.embeddings.pages import JoinedPages, Page
from elgraph.embeddings.vocabulary import TOTAL, UNKNOWN
from elgraph.entity_types import ORGANISATION, OTHER, PERSON, PLACE, UNTYPED
from elgraph.graph.rows import batches
from elgraph.linker.mentions.lexicon import OFTEN_LINKED, Entries, known_phrases, phrases
from elgraph.linker.models import Models
from elgraph.wiki.names import name_key, not_name_keys, title_base
from elgraph.wiki.words import CASELESS, COMMA, JOIN, LOWER, NUMBER, SPACE, Words

_EVERYDAY = 0.6  # above this share in lower case, a capital that opens a sentence says nothing
_SELDOM_IN_NAMES = 0.1
_RARE = 5
_SURELY_LINKED = 0.4
_FAMILIAR, _SOME_PAGES = 8, 3  # pages that link it
_NAMED = [PERSON, ORGANISATION, PLACE]
_STRIDE = np.uint64(0x2545F4914F6CDD1D)  # sets the hashes of one page apart from the next


@dataclass(frozen=True)
class WordLabels:
    names: Ints  # the number of each word's name, or -1
    is_doubtful: Flags  # it may be in a name that nobody linked
    types: NDArray[np.int8]  # also of the links that are no names

    def some_names(self, share: float, rng: np.random.Generator) -> Flags:
        """All words of a random share of the names."""
        return (self.names >= 0) & (rng.random(self.names.max() + 2) < share)[self.names]


def sentence_case_lengths(tables: Path) -> Ints:
    """For each entity, its title's number of words if the last is in lower case, as in "Чёрное море"."""
    lengths = [np.zeros(0, np.int8)]
    for batch in batches(tables, "entities", columns=["title"]):
        bases = pc.replace_substring_regex(batch["title"], r" \(.*", "")
        closes_in_lower = pc.match_substring_regex(bases, r" \p{Ll}+$").to_numpy()
        counts = pc.count_substring_regex(bases, r"[\pL\pN]+").to_numpy()
        lengths.append((np.minimum(counts, 100) * closes_in_lower).astype(np.int8))
    return np.concatenate(lengths)


def label_words(
    pages: list[Page], joined: JoinedPages, ids: Ints, models: Models, title_lengths: Ints
) -> WordLabels:
    """`title_lengths` come from `sentence_case_lengths`."""
    words, vocabulary = joined.words, models.words.vocabulary
    entity_types = _types_of(models, joined.links[:, 2])
    first, end, targets = joined.links.T
    is_everyday = words.opens_sentence & (vocabulary.lower_share[ids] > _EVERYDAY)
    is_raised = words.capitalised & ~is_everyday
    known_first, known_end, rows = known_phrases(words, models.lexicon.hashes, 6)
    entries = models.lexicon.entries[rows]
    inside_link = np.ones(len(words), np.float32)
    alone = (known_end - known_first == 1) & (vocabulary.counts[ids[known_first], TOTAL] > 50)
    inside_link[known_first[alone]] = entries["inside_link"][alone]

    is_caseless = words.shapes == CASELESS
    is_name = _links_that_are_names(words, first, end, is_raised & (inside_link >= _SELDOM_IN_NAMES))
    is_as_title = is_raised[first] & (title_lengths[np.maximum(targets, 0)] == end - first)
    is_name |= is_as_title & np.isin(entity_types, _NAMED)
    # As in "de Gaulle".
    title_words = models.entities.profiles["title_words"][np.maximum(targets, 0)]
    opens_as_title = (title_words == ids[first, None]).any(axis=1) & (ids[first] != UNKNOWN)
    is_name |= opens_as_title & (entity_types == PERSON) & is_raised[end - 1]
    is_caseless_link = is_caseless[first] | is_caseless[end - 1]
    is_name |= is_caseless_link & (entity_types != OTHER)
    types = np.full(len(words), UNTYPED, np.int8)
    link, positions = ranges(first, end)
    types[positions] = entity_types[link]
    is_linked = np.zeros(len(words), bool)
    is_linked[positions] = True

    spans = np.column_stack([first, end, entity_types])[is_name]
    repeats = _repeats(pages, joined, spans, is_raised | is_caseless, models)
    familiar = _familiar_names(words, known_first, known_end, entries, is_raised)
    names = np.full(len(words), -1)
    for number, (start, stop, type_) in enumerate(np.concatenate([spans, repeats, familiar]).tolist()):
        if number < len(spans) or not is_linked[start:stop].any():
            names[start:stop], types[start:stop], is_linked[start:stop] = 2 * number, type_, True
    # "Denver, Colorado" is one link, and two names.
    commas = np.flatnonzero((words.gaps == COMMA) & (names >= 0) & (names == np.roll(names, 1)))
    for comma in commas[np.isin(types[commas], (PLACE, UNTYPED)) & words.capitalised[commas]].tolist():
        rest = names[comma : comma + 8]
        rest[rest == rest[0]] ^= 1

    may_be_name = is_caseless & (vocabulary.counts[ids, TOTAL] < _RARE)
    often = entries["linked_otherwise"] >= OFTEN_LINKED
    may_be_name[ranges(known_first[often], known_end[often])[1]] = True
    is_doubtful = (is_raised | (is_caseless & may_be_name & ~is_linked)) & (names < 0)
    # So may the lower-case words of a known name, as in "al-Qaeda".
    is_known = _is_mostly_linked(entries, OFTEN_LINKED) & (entries["types"][:, OTHER] < 0.5)
    is_known &= _has_any(is_raised, known_first, known_end) & (entries["log_fame"] > 0)
    is_doubtful[ranges(known_first[is_known], known_end[is_known])[1]] = True
    is_doubtful &= ~_names_nothing(words, vocabulary.language, is_doubtful)
    return WordLabels(names, _with_bridges(is_doubtful, words) & (names < 0), types)


def _types_of(models: Models, targets: Ints) -> Ints:
    shares = models.entities.types[np.maximum(targets, 0)]
    return np.where((targets >= 0) & (shares.max(axis=1, initial=0) > 150), shares.argmax(axis=1), UNTYPED)


def _links_that_are_names(words: Words, first: Ints, end: Ints, is_telling: Flags) -> Flags:
    """Capitals at both ends, as "Bank of England", "Apollo 11" or "Ban Ki-moon", but not "3 January"."""
    closes = (words.shapes[end - 1] != LOWER) | ((words.gaps[end - 1] == JOIN) & (end - first > 1))
    opens = (words.shapes[first] != LOWER) | (words.gaps[np.minimum(first + 1, end - 1)] == JOIN)
    return opens & closes & _has_any(is_telling, first, end)


def _has_any(flags: Flags, first: Ints, end: Ints) -> Flags:
    before = np.append(0, np.cumsum(flags))
    return before[end] > before[first]


def _is_mostly_linked(entries: Entries, share: float) -> Flags:
    return np.maximum(entries["linked_capitalised"], entries["linked_otherwise"]) >= share


def _repeats(pages: list[Page], joined: JoinedPages, spans: Ints, may_start: Flags, models: Models) -> Ints:
    """Rows like those of `spans`, longest first: where a page repeats its title, a link or a surname."""
    words, language = joined.words, models.words.vocabulary.language
    page_of = np.searchsorted(joined.page_starts, np.arange(len(words)), side="right") - 1
    known: dict[tuple[int, str], int] = {}
    keys = [words.keys[index] for index in words.key_index.tolist()]
    for start, stop, type_ in spans.tolist():
        known[page_of[start], "".join(keys[start:stop])] = type_
        if type_ == PERSON and stop - start > 1 and len(keys[stop - 1]) > 3:
            known.setdefault((page_of[start], keys[stop - 1]), type_)
    linked = set(known)
    page_types = _types_of(models, np.array([page.entity for page in pages], np.int64)).tolist()
    for number, (page, type_) in enumerate(zip(pages, page_types, strict=True)):
        if type_ != OTHER and (base := title_base(page.title, language).split()):
            known[number, name_key("".join(base), language)] = type_
            if type_ == PERSON and len(base[-1]) > 3:
                known[number, name_key(base[-1], language)] = type_
    table = (
        hash_strings([key for _, key in known])[0]
        + np.array([page for page, _ in known], np.uint64) * _STRIDE
    )
    order = np.argsort(table)
    first, end, hashes = phrases(words, may_start, 8)
    rows = find(table[order], hashes + page_of[first].astype(np.uint64) * _STRIDE)
    found = np.flatnonzero((rows >= 0) & _is_whole(words, first, end, may_start & words.capitalised))
    # Only a link shows that a name closes in lower case.
    is_linked = np.array([key in linked for key in known], bool)[order[rows[found]]]
    found = found[is_linked | (words.shapes[end[found] - 1] != LOWER)]
    found = found[np.argsort(first[found] - end[found], stable=True)]
    return np.column_stack(
        [first[found], end[found], np.array([*known.values()], np.int64)[order[rows[found]]]]
    )


def _familiar_names(words: Words, first: Ints, end: Ints, entries: Entries, is_raised: Flags) -> Ints:
    """Likewise the known names of people, organisations and places. Editors seldom link the best known."""
    shares = entries["types"].astype(np.float32)
    is_familiar = (entries["log_linked"] >= np.log1p(_FAMILIAR)) & (shares[:, _NAMED].sum(axis=1) > 0.8)
    is_familiar &= is_raised[first] & (words.ends[end - 1] - words.starts[first] > 1)
    is_familiar &= words.shapes[end - 1] != LOWER
    # And any longer name that is linked wherever it occurs, whatever its type and the case of its ends.
    is_sure = _is_mostly_linked(entries, _SURELY_LINKED) & (entries["log_linked"] >= np.log1p(_SOME_PAGES))
    is_sure &= (end - first > 1) & (entries["log_fame"] > 0) & (shares[:, OTHER] < 0.3)
    is_familiar |= is_sure & _links_that_are_names(words, first, end, is_raised)
    found = np.flatnonzero(is_familiar & _is_whole(words, first, end, is_raised))
    found = found[np.argsort(first[found] - end[found], stable=True)]
    types = np.where(shares[found].max(axis=1) > 0.8, shares[found].argmax(axis=1), UNTYPED)
    return np.column_stack([first[found], end[found], types])


def _is_whole(words: Words, first: Ints, end: Ints, is_raised: Flags) -> Flags:
    """Beside another capital, a phrase may be only a part of a name."""
    is_tight, is_raised = np.append(words.gaps <= SPACE, False), np.append(is_raised, False)
    is_part = (is_tight[first] & is_raised[first - 1]) | (is_tight[end] & is_raised[end])
    return ~is_part


def _names_nothing(words: Words, language: str, is_doubtful: Flags) -> Flags:
    places = np.arange(len(words))
    is_listed = words.among(not_name_keys(language))
    return is_listed & _is_whole(words, places, places + 1, is_doubtful)


def _with_bridges(is_doubtful: Flags, words: Words) -> Flags:
    """Also a short word between two doubtful ones, a number after one, and a capital or prefix before it."""
    before = np.roll(is_doubtful, 1) & (words.gaps <= SPACE)
    after = np.roll(is_doubtful & (words.gaps <= SPACE), -1)
    is_short = words.ends - words.starts <= 3
    may_open = after & (words.capitalised | np.roll(words.gaps == JOIN, -1))
    return is_doubtful | may_open | (before & ((after & is_short) | (words.shapes == NUMBER)))
