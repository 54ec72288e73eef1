"""Counts, on a sample of pages, how often each name is written and how often it is linked."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from elgraph.arrays import Floats, Ints, distinct, mapped, ranges
from elgraph.embeddings.hashing import Hashes, find, hash_strings
from elgraph.embeddings.pages import JoinedPages, Page, Share, read_pages
from elgraph.embeddings.vectors import EntityVectors
from elgraph.entity_types import TYPES
from elgraph.graph.rows import batches
from elgraph.linker.mentions.lexicon import ENTRY, MAX_NAME_WORDS, Entries, Lexicon, known_phrases
from elgraph.wiki.words import CASELESS, LOWER, NUMBER

_PAGES_AT_ONCE = 50
_LONGEST_LOWER_CASE_NAME = 4
_EVENTS = ("capitalised", "capitalised_linked", "inside_link", "other", "other_linked", "lower", "seen")


def index_names(tables: Path, work: Path) -> None:
    hashes = [
        hash_strings(batch["key"].to_pylist())[0]
        for table in ("names", "red_names")
        for batch in batches(tables, table)
    ]
    np.save(work / "name_hashes.npy", distinct(np.concatenate([np.empty(0, np.uint64), *hashes])))


def count_names(shard: Path, *, work: Path, share: Share, language: str) -> dict[str, Ints]:
    return _events(read_pages(shard, work, share), mapped(work / "name_hashes.npy"), language)


@contextmanager
def without_pages(lexicon: Lexicon, pages: list[Page], work: Path, language: str) -> Iterator[None]:
    """For a while, the lexicon is as if it had not counted these pages."""
    events, totals = _events(pages, lexicon.hashes, language), mapped(work / "name_counts.npy")
    rows = distinct(np.concatenate([*events.values()]))
    whole, entries = lexicon.entries[rows], lexicon.entries[rows]
    counts = {
        event: np.maximum(total[rows] - np.bincount(rows.searchsorted(events[event]), minlength=len(rows)), 0)
        for event, total in zip(_EVENTS, totals, strict=True)
    }
    _set_shares(entries, counts)
    lexicon.entries[rows] = entries
    try:
        yield
    finally:
        lexicon.entries[rows] = whole


def _events(pages: list[Page], table: Hashes, language: str) -> dict[str, Ints]:
    """For each of the events, the row of a name once for every page on which it happens."""
    events = {event: [np.empty(0, np.int64)] for event in _EVENTS}
    for start in range(0, len(pages), _PAGES_AT_ONCE):
        joined = JoinedPages.of(pages[start : start + _PAGES_AT_ONCE], language)
        words, (link_firsts, link_ends, _) = joined.words, joined.links.T
        is_lower = words.shapes == LOWER
        kinds = (
            known_phrases(words, table, MAX_NAME_WORDS, ~is_lower),
            known_phrases(words, table, _LONGEST_LOWER_CASE_NAME, is_lower),
        )
        first, end, rows = map(np.concatenate, zip(*kinds, strict=True))

        end_of_link = np.zeros(len(words), np.int64)
        end_of_link[link_firsts] = link_ends
        linked = end_of_link[first] == end
        # Dates are links in older pages, but that does not make a month a name.
        link, position = ranges(link_firsts, link_ends)
        dated = np.bincount(link, words.shapes[position] == NUMBER, len(link_firsts)) > 0
        in_link = np.zeros(len(words), bool)
        in_link[position[~dated[link]]] = True

        uninformative = words.opens_sentence[first] & (end - first == 1) & (words.shapes[first] != CASELESS)
        last, is_capitalised = words.shapes[end - 1], words.capitalised
        capitalised = (is_capitalised[first] | (words.shapes[first] == NUMBER)) & is_capitalised[end - 1]
        capitalised |= is_capitalised[first] & (last == NUMBER)
        other = ~capitalised & ~uninformative
        capitalised &= ~uninformative | linked
        page_rows = np.searchsorted(joined.page_starts, first, side="right") * len(table) + rows
        happenings = {
            "capitalised": capitalised,
            "capitalised_linked": capitalised & linked,
            "inside_link": capitalised & in_link[first] & in_link[end - 1],
            "other": other,
            "other_linked": other & linked,
            "lower": other & (words.shapes[first] == LOWER) & (last == LOWER),
            "seen": ~uninformative,
        }
        for event, happening in happenings.items():
            events[event].append(distinct(page_rows[happening]) % max(len(table), 1))
    return {event: np.concatenate(found) for event, found in events.items()}


def save_counts(work: Path, counted: Iterable[dict[str, Ints]]) -> None:
    size = len(mapped(work / "name_hashes.npy"))
    pages = {event: np.zeros(size, np.float32) for event in _EVENTS}
    for events in counted:
        for event, names in events.items():
            np.add.at(pages[event], names, np.float32(1))
    np.save(work / "name_counts.npy", np.stack([*pages.values()]))


def _set_shares(entries: Entries, pages: dict[str, Floats]) -> None:
    entries["linked_capitalised"] = pages["capitalised_linked"] / (pages["capitalised"] + 1)
    entries["linked_otherwise"] = pages["other_linked"] / (pages["other"] + 1)
    entries["inside_link"] = pages["inside_link"] / (pages["capitalised"] + 1)
    entries["lower_share"] = pages["lower"] / (pages["seen"] + 1)
    entries["log_linked"] = np.log1p(pages["capitalised_linked"] + pages["other_linked"])


def build_lexicon(tables: Path, work: Path, entities: EntityVectors) -> Lexicon:
    """Adds what the graph knows. A lone link is not counted, since it may be the detector's own example."""
    hashes = np.load(work / "name_hashes.npy")
    entries = np.zeros(len(hashes), ENTRY)
    _set_shares(entries, dict(zip(_EVENTS, mapped(work / "name_counts.npy"), strict=True)))
    has_entity = np.zeros(len(hashes), bool)
    for batch in batches(tables, "refers_to", 500_000):
        rows = find(hashes, hash_strings(batch["key"].to_pylist())[0])
        ids = batch["entity"].to_numpy()
        has_entity[rows] = True
        has_page, inlinks = entities.profiles["has_page"][ids], entities.profiles["inlinks"][ids]
        is_full, is_whole = (
            pc.match_substring_regex(batch["via"], sources).to_numpy()
            for sources in ("title|redirect|base|alias", "title|redirect|base")
        )
        is_cut = pc.match_substring_regex(batch["via"], "head|tail|acronym").to_numpy()
        weights = (np.maximum(batch["count"].to_numpy() - 1, 0) + is_full + 0.2 * is_cut) * (
            has_page | (inlinks > 1)
        )
        _add_types(entries, rows, weights[:, None] * entities.types[ids] / 255)
        fame = np.log1p(np.maximum(inlinks - 1, 0)) * is_full
        np.maximum.at(entries["log_fame"], rows, fame.astype(np.float16))
        entries["is_title"][rows[is_whole & has_page]] = 1
    entries["types"] /= entries["types"].sum(axis=1, keepdims=True, dtype=np.float32) + 0.5
    return Lexicon(hashes, entries, has_entity)


def _add_types(entries: Entries, rows: Ints, weights: np.ndarray) -> None:
    names, places = np.unique(rows, return_inverse=True)
    sums = np.column_stack([np.bincount(places, weights[:, column]) for column in range(len(TYPES))])
    # Scaled down where need be, to fit half precision.
    entries["types"][names] += sums / np.maximum(sums.sum(axis=1, keepdims=True) / 1000, 1)
