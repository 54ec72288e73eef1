"""Each mention's candidates, by the four strategies of SA-ESF, with the evidence that its name gives.

The graph holds strategies 2 to 4 (anchors, functional pages, aliases) under name keys. Strategy 1 decides
which keys to ask for: the mention, its cleaned forms and its long form; failing those, parts and near misses.
"""

from dataclasses import dataclass, fields

import numpy as np

from elgraph.arrays import Floats, Ints, best_of_groups, group_starts
from elgraph.linker.lexicon import Lexicon
from elgraph.linker.name_table import (
    COUNT,
    ENTITY,
    INLINKS,
    LOWER_COUNT,
    MAX_CANDIDATES,
    UPPER_COUNT,
    VIA,
    VIA_BITS,
    NameTable,
    Rows,
    via_bits,
)
from elgraph.linker.passages import Batch
from elgraph.linker.variants import number_key, part_keys, spelling
from elgraph.wiki.names import SOURCES

EXACT, CLEANED, LONG_FORM, PART, FUZZY = range(5)
_KIND_WEIGHTS = np.array([1, 0.3, 1, 0.1, 0.3], np.float32)
# No guesses are made for a name that fits an entity with more in-links than these.
_NO_NEED_OF_PARTS, _NO_NEED_OF_NEAR_MISSES = 15, 2
_FUZZY_LENGTHS = range(5, 25)
_WHOLE_NAME = via_bits("title,redirect")
_FULL_NAME = via_bits("title,redirect,base,alias,disambiguation")
_CUT_NAME = via_bits("head,tail,acronym,folded")
_SOURCE_BITS = np.array([VIA_BITS[source] for source in (*SOURCES, "folded") if source != "anchor"])

Query = tuple[int, str, int]  # mention, key, kind


@dataclass(frozen=True, slots=True)
class Candidates:
    """A row per pair of a mention and a candidate, sorted by mention."""

    mentions: Ints
    entities: Ints
    priors: Floats
    features: Floats  # the first column is the log of a rough probability

    def __len__(self) -> int:
        return len(self.mentions)

    def take(self, rows: Ints) -> "Candidates":
        return Candidates(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True)
class CandidateFinder:
    names: NameTable
    lexicon: Lexicon
    language: str
    noise_removal: bool = True
    guesses: bool = True

    def find(self, batch: Batch) -> tuple[Candidates, Floats]:
        """The candidates, and features of each mention."""
        names = [name for passage in batch.passages for name in passage.names]
        longer = [form for passage in batch.passages for form in passage.long_forms]
        queries: list[Query] = []
        for mention, (name, (long_form, _)) in enumerate(zip(names, longer, strict=True)):
            key, cleaned, *_ = spelling(name, self.language)
            if self.noise_removal and (number := number_key(name)) and len(self.names.get([number])[number]):
                queries.append((mention, number, EXACT))
                continue
            queries.append((mention, key, EXACT))
            if self.noise_removal:
                queries += [(mention, other, CLEANED) for other in cleaned]
                if long_form:
                    key, cleaned, *_ = spelling(long_form, self.language)
                    queries += [(mention, other, LONG_FORM) for other in (key, *cleaned)]
        rows, mentions, kinds, groups = self._ask(batch, queries)
        # The graph knows Wikipedia's entities by their surnames too, but not the user's.
        own = np.flatnonzero((kinds == LONG_FORM) & (rows[:, VIA] & VIA_BITS["own"] > 0))
        if len(own):
            rows = np.concatenate([rows, rows[own]])
            rows[-len(own) :, COUNT : VIA + 1] = 0, 0, 0, VIA_BITS["tail"]
            mentions, kinds = np.append(mentions, mentions[own]), np.append(kinds, [EXACT] * len(own))
            groups = np.append(groups, np.searchsorted([mention for mention, _, _ in queries], mentions[own]))
        if self.guesses:
            best_known = np.zeros(len(names), np.int64)
            np.maximum.at(best_known, mentions, rows[:, INLINKS] * (rows[:, VIA] & ~_CUT_NAME > 0))
            more = self._ask(batch, self._guess(names, best_known))
            groups = np.concatenate([groups, more[3] + len(queries)])
            rows, mentions, kinds = (
                np.concatenate(pair) for pair in zip((rows, mentions, kinds), more, strict=False)
            )
        openings = [opens for passage in batch.passages for opens in passage.opens_sentence]
        shapes = np.array(list(map(_shape, names, openings, (way for _, way in longer))), np.float32)
        return _merge(rows, mentions, kinds, groups, shapes)

    def _guess(self, names: list[str], best_known: Ints) -> list[Query]:
        queries = [
            (mention, key, PART)
            for mention in np.flatnonzero(best_known <= _NO_NEED_OF_PARTS).tolist()
            for key in part_keys(names[mention], self.language)
        ]
        doubtful = np.flatnonzero(best_known <= _NO_NEED_OF_NEAR_MISSES).tolist()
        keys = {mention: spelling(names[mention], self.language).key for mention in doubtful}
        misspellable = [key for key in dict.fromkeys(keys.values()) if len(key) in _FUZZY_LENGTHS]
        near = dict(zip(misspellable, self.lexicon.near_misses(misspellable), strict=True))
        return queries + [
            (mention, other, FUZZY) for mention, key in keys.items() for other in near.get(key, ())
        ]

    def _ask(self, batch: Batch, queries: list[Query]) -> tuple[Rows, Ints, Ints, Ints]:
        """All rows of all queries, with the mention, kind and number of the query that found each."""
        table = self.names.get(key for _, key, _ in queries)
        found = [table[key] for _, key, _ in queries]
        if any(passage.own_share for passage in batch.passages):
            shares = [passage.own_share for passage in batch.passages for _ in passage.names]
            for at, (mention, key, _) in enumerate(queries):
                if share := shares[mention]:
                    found[at] = share.subtract(key, found[at])
        groups = np.repeat(np.arange(len(queries)), np.fromiter(map(len, found), np.int64, len(found)))
        mentions, kinds = (
            np.array([(mention, kind) for mention, _, kind in queries], np.int64).reshape(-1, 2).T
        )
        return np.concatenate([np.empty((0, 7), np.int32), *found]), mentions[groups], kinds[groups], groups


def _shape(name: str, opens_sentence: bool, way: int) -> tuple[float, ...]:
    words = name.count(" ") + 1
    return (
        name.islower(),
        name.isupper() and len(name) <= 5,
        opens_sentence and name[1:] == name[1:].lower(),
        words == 1,
        words > 2,
        min(len(name), 12) / 12,
        name[:1].isdigit(),
        *(way == other for other in (1, 2, 3)),
    )


def _merge(
    rows: Rows, mentions: Ints, kinds: Ints, groups: Ints, shapes: Floats
) -> tuple[Candidates, Floats]:
    """One row for each entity that a mention's queries found, and only the most promising."""
    counts, lower, upper = (
        rows[:, column].astype(np.float32) for column in (COUNT, LOWER_COUNT, UPPER_COUNT)
    )
    via, popularity = rows[:, VIA], np.log(2 + rows[:, INLINKS].astype(np.float32))
    is_full = via & _FULL_NAME > 0
    extra = 0.5 * (via & _WHOLE_NAME > 0) + np.where(is_full, 0.1, 0.02) * popularity**2
    is_lower, is_acronym = shapes[mentions, 0] > 0, shapes[mentions, 1] > 0
    same_case = np.where(is_lower, lower, np.where(is_acronym, upper, np.maximum(counts - lower - upper, 0)))
    same_case += 0.7 * lower * (shapes[mentions, 2] > 0) * ~is_lower
    same_case = np.where(kinds == LONG_FORM, counts, same_case)
    weights, cased_weights = counts + extra, same_case + 0.05 * counts + extra
    shares = weights / np.bincount(groups, weights)[groups]
    cased_shares = cased_weights / (np.bincount(groups, cased_weights)[groups] + 0.5)

    pair_keys = mentions << 32 | rows[:, ENTITY].astype(np.int64) & 0xFFFFFFFF
    # Sorted so that a pair's first row comes from its best kind of query.
    order = np.lexsort((-weights, kinds, pair_keys))
    starts = group_starts(pair_keys[order])
    best = order[starts]
    pairs = np.empty(len(rows), np.int64)
    pairs[order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(rows)))
    by_kind = np.zeros((3, len(best), len(_KIND_WEIGHTS)), np.float32)
    for table, values in zip(by_kind, (cased_shares, np.log1p(weights), is_full), strict=True):
        np.maximum.at(table.ravel(), pairs * len(_KIND_WEIGHTS) + kinds, values.astype(np.float32))
    promise = by_kind[0] @ _KIND_WEIGHTS

    kept = best_of_groups(promise, mentions[best], MAX_CANDIDATES)
    best, by_kind, promise = best[kept], by_kind[:, kept], promise[kept]
    owners, kind_count = mentions[best], len(_KIND_WEIGHTS)
    totals = np.zeros((2, len(shapes) * kind_count), np.float32)
    totals[0] = np.bincount(mentions * kind_count + kinds, counts, totals.shape[1])
    totals[1] = np.bincount(mentions * kind_count + kinds, minlength=totals.shape[1])
    totals = np.log1p(totals).reshape(2, len(shapes), kind_count)

    # The prior is by the mention's own name, under the best kind of query that found anything.
    own_kinds = np.where(kinds[best] == LONG_FORM, kind_count, kinds[best])
    best_kinds = np.full(len(shapes), kind_count - 1)
    np.minimum.at(best_kinds, owners, own_kinds)
    masses = (counts[best] + 0.01 * extra[best]) * (own_kinds == best_kinds[owners])
    priors = masses / np.maximum(np.bincount(owners, masses)[owners], 1e-9)

    fame = rows[best, INLINKS] + 0.5
    columns = [
        np.log(promise + 1e-4),
        shares[best],
        np.log(shares[best]),
        np.log1p(counts[best]),
        np.log1p(same_case[best]),
        popularity[best],
        np.log(fame / np.bincount(owners, fame)[owners]),
        np.log((counts[best] + 0.5) / (fame + 0.5)),
        *by_kind,
        via[best, None] & _SOURCE_BITS > 0,
    ]
    features = np.column_stack(columns).astype(np.float32)
    candidates = Candidates(owners, rows[best, ENTITY].astype(np.int64), priors.astype(np.float32), features)
    return candidates, np.hstack([shapes, *totals])
