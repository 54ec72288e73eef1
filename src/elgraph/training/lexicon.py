"""Counts, on a sample of pages, how often each name is written and how often it is linked."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from elgraph.arrays import Ints, distinct, mapped, ranges
from elgraph.embeddings.hashing import find, hash_strings
from elgraph.embeddings.pages import JoinedPages, Share, read_pages
from elgraph.graph.rows import batches
from elgraph.linker.mentions.lexicon import Lexicon, phrases
from elgraph.wiki.words import CASELESS, LOWER, NUMBER

_PAGES_AT_ONCE = 50
_MOST_LETTERS, _LEAST_LETTER_SHARE = 64, 0.0003
_LONGEST_LOWER_CASE_NAME = 4


def index_names(tables: Path, work: Path) -> None:
    hashes, anchored = [np.empty(0, np.uint64)], [np.empty(0, bool)]
    letters: Counter[str] = Counter()
    for batch in batches(tables, "names"):
        keys = batch["key"].to_pylist()
        hashes.append(hash_strings(keys)[0])
        letters.update(filter(str.isalpha, "".join(keys[:: len(keys) // 5_000 + 1])))
        anchored.append(batch["count"].to_numpy() > 0)
    table, first = np.unique(np.concatenate(hashes), return_index=True)
    np.save(work / "name_hashes.npy", table)
    np.save(work / "name_anchored.npy", np.concatenate(anchored)[first])
    least = letters.total() * _LEAST_LETTER_SHARE
    alphabet = sorted(letter for letter, count in letters.most_common(_MOST_LETTERS) if count >= least)
    (work / "alphabet.txt").write_text("".join(alphabet), "utf-8")


def count_names(shard: Path, *, work: Path, share: Share, language: str) -> list[Ints]:
    """For each of seven events, the row of a name once for every page on which it happens."""
    table = mapped(work / "name_hashes.npy")
    pages = read_pages(shard, work, share)
    events: list[list[Ints]] = [[np.empty(0, np.int64)] for _ in range(7)]
    for start in range(0, len(pages), _PAGES_AT_ONCE):
        joined = JoinedPages.of(pages[start : start + _PAGES_AT_ONCE], language)
        words, links = joined.words, joined.links
        everywhere = np.ones(len(words), bool)
        is_lower = words.shapes == LOWER
        kinds = (
            phrases(words, ~is_lower, everywhere),
            phrases(words, is_lower, everywhere, _LONGEST_LOWER_CASE_NAME),
        )
        first, end = (np.concatenate([kind[part] for kind in kinds]) for part in (0, 1))
        hashes = np.concatenate([kind[2] for kind in kinds])
        # In order, the searches stay in the processor's cache.
        order = np.argsort(hashes)
        rows = find(table, hashes[order])
        first, end, rows = first[order[rows >= 0]], end[order[rows >= 0]], rows[rows >= 0]

        link_ends = np.zeros(len(words), np.int64)
        link_ends[links[:, 0]] = links[:, 1]
        linked = link_ends[first] == end
        # Dates are links in older pages, but that does not make a month a name.
        link, position = ranges(links[:, 0], links[:, 1])
        dated = np.bincount(link, words.shapes[position] == NUMBER, len(links)) > 0
        in_link = np.zeros(len(words), bool)
        in_link[position[~dated[link]]] = True

        uninformative = words.opens_sentence[first] & (end - first == 1) & (words.shapes[first] != CASELESS)
        last = words.shapes[end - 1]
        capitalised = (words.capitalised[first] | (words.shapes[first] == NUMBER)) & words.capitalised[
            end - 1
        ]
        capitalised |= words.capitalised[first] & (last == NUMBER)
        other = ~capitalised & ~uninformative
        capitalised &= ~uninformative | linked
        page_rows = np.searchsorted(joined.page_starts, first, side="right") * len(table) + rows
        happenings = (
            capitalised,
            capitalised & linked,
            capitalised & in_link[first] & in_link[end - 1],
            other,
            other & linked,
            other & (words.shapes[first] == LOWER) & (last == LOWER),
            ~uninformative,
        )
        for found, happening in zip(events, happenings, strict=True):
            found.append(distinct(page_rows[happening]) % max(len(table), 1))
    return [np.concatenate(found) for found in events]


def build_lexicon(work: Path, counted: Iterable[list[Ints]]) -> Lexicon:
    hashes = mapped(work / "name_hashes.npy")
    counts = np.zeros((7, len(hashes)), np.float32)
    for events in counted:
        for row, names in zip(counts, events, strict=True):
            np.add.at(row, names, np.float32(1))
    capitalised, capitalised_linked, inside, other, other_linked, lower, seen = counts
    # A name that the sample never shows is rare, and rare names are linked.
    prior = np.where(mapped(work / "name_anchored.npy"), np.float32(0.5), np.float32(0.25))
    statistics = [
        (capitalised_linked + prior) / (capitalised + 1),
        (other_linked + prior / (1 + capitalised)) / (other + 1),
        (inside + 2) / (capitalised + 3),
        lower / (seen + 1),
    ]
    return Lexicon(
        hashes, np.stack(statistics, axis=1, dtype=np.float16), (work / "alphabet.txt").read_text("utf-8")
    )
