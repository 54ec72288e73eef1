"""From all that a batch's look-ups found to one row for each mention and candidate."""

from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from elgraph.arrays import Floats, Ints, best_of_groups, group_positions, group_starts, run_lengths
from elgraph.linker.candidates.name_table import Rows
from elgraph.linker.mentions.passages import LetterCases
from elgraph.linker.settings import TrainingSettings
from elgraph.wiki.names import ABSENT, FULL_NAME, VIA_BITS, WHOLE_NAME, unlinked_weight


class LookUp(IntEnum):
    """What was looked up for a mention, from the surest to the least sure."""

    EXACT = 0
    CLEANED = 1
    LONG_FORM = 2
    INFLECTED = 3
    PART = 4
    NEAR_MISS = 5


# What the user's data says of a pair. See `linker/own/`.
CLAIM = np.dtype(
    [("is_claim", "?"), ("is_trusted", "?"), ("is_corrected", "?"), ("support", "f4"), ("spelling", "f4")]
)


class Hits(NamedTuple):
    """The rows that a batch's queries found, with the mention, `LookUp` and number of the query of each."""

    rows: Rows
    mentions: Ints
    kinds: Ints
    queries: Ints

    def joined(self, more: "Hits", first_query: int = 0) -> "Hits":
        return Hits(
            *map(np.concatenate, zip(self, more._replace(queries=more.queries + first_query), strict=True))
        )


class NameTotals(NamedTuple):
    """[mentions, LookUp]: how many links use what was looked up, and for how many entities."""

    links: Floats
    entities: Floats
    red_links: Floats  # those that lead to no page
    red_shares: Floats


@dataclass(frozen=True, slots=True)
class Candidates:
    """A row per pair of a mention and a candidate, sorted by mention. Counts are of its surest look-up."""

    mentions: Ints
    entities: Ints
    priors: Floats
    promise: Floats  # a rough probability, by the name alone
    shares: Floats
    counts: Floats
    same_case_counts: Floats
    inlinks: Floats
    via: Ints
    claims: Rows  # of CLAIM
    # [pairs, LookUp]
    shares_by_look_up: Floats
    log_weights_by_look_up: Floats
    is_full_by_look_up: Floats
    totals: NameTotals

    def __len__(self) -> int:
        return len(self.mentions)

    def take(self, rows: Ints) -> "Candidates":
        per_pair = (field.name for field in fields(self) if field.name != "totals")
        return replace(self, **{name: getattr(self, name)[rows] for name in per_pair})


def merge_hits(hits: Hits, cases: LetterCases, settings: TrainingSettings) -> Candidates:
    """Keeps only the most promising. The shortlist ranker, which also sees the context, orders them."""
    rows, mentions, kinds, queries = hits
    counts, lower, upper, inlinks = (
        rows[name].astype(np.float32) for name in ("count", "lower", "upper", "inlinks")
    )
    via = rows["via"]
    is_full = via & FULL_NAME > 0
    extra = unlinked_weight(via & WHOLE_NAME > 0, is_full, np.log(2 + inlinks))
    is_lower, is_acronym = cases.lower[mentions], cases.acronym[mentions]
    same_case = np.where(is_lower, lower, np.where(is_acronym, upper, np.maximum(counts - lower - upper, 0)))
    # At the start of a sentence, "Mercury" may be the word that is linked as "mercury".
    same_case += settings.opening_lower_weight * lower * cases.unsure[mentions] * ~is_lower
    same_case = np.where(kinds == LookUp.LONG_FORM, counts, same_case)
    weights, cased_weights = counts + extra, same_case + settings.other_case_weight * counts + extra
    shares = weights / np.bincount(queries, weights)[queries]
    cased_shares = cased_weights / (np.bincount(queries, cased_weights)[queries] + 0.5)

    pair_keys = mentions << 32 | rows["entity"].astype(np.int64) & 0xFFFFFFFF
    # Sorted so that a pair's first row comes from its surest look-up.
    order = np.lexsort((-weights, kinds, pair_keys))
    starts = group_starts(pair_keys[order])
    best = order[starts]
    pairs = np.empty(len(rows), np.int64)
    pairs[order] = np.repeat(np.arange(len(starts)), run_lengths(starts, len(rows)))

    def by_look_up(values: np.ndarray) -> Floats:
        table = np.zeros((len(best), len(LookUp)), np.float32)
        np.maximum.at(table.ravel(), pairs * len(LookUp) + kinds, values.astype(np.float32))
        return table

    def total(values: np.ndarray) -> Floats:
        sums = np.bincount(mentions * len(LookUp) + kinds, values, len(cases.lower) * len(LookUp))
        return sums.astype(np.float32).reshape(-1, len(LookUp))

    shares_by_look_up = by_look_up(cased_shares)
    promise = shares_by_look_up @ np.array(settings.look_up_weights, np.float32)
    is_red = rows["entity"] == ABSENT
    real = np.flatnonzero(~is_red[best])
    ranked = real[best_of_groups(promise[real], mentions[best[real]], len(real))]
    # The user's entities have no counts to earn a place with.
    is_own = np.bincount(pairs, via & VIA_BITS["own"], len(best)) > 0
    kept = ranked[(group_positions(mentions[best[ranked]]) < settings.most_candidates) | is_own[ranked]]
    chosen = best[kept]
    return Candidates(
        mentions=mentions[chosen],
        entities=rows["entity"][chosen].astype(np.int64),
        priors=_priors(mentions[chosen], kinds[chosen], counts[chosen] + 0.01 * extra[chosen]),
        promise=promise[kept],
        shares=shares[chosen],
        counts=counts[chosen],
        same_case_counts=same_case[chosen],
        inlinks=inlinks[chosen],
        via=via[chosen],
        claims=np.zeros(len(chosen), CLAIM),
        shares_by_look_up=shares_by_look_up[kept],
        log_weights_by_look_up=by_look_up(np.log1p(weights))[kept],
        is_full_by_look_up=by_look_up(is_full)[kept],
        totals=NameTotals(
            total(counts), total(~is_red), total(counts * is_red), np.minimum(total(cased_shares * is_red), 1)
        ),
    )


def _priors(mentions: Ints, kinds: Ints, masses: Floats) -> Floats:
    """By the mention's name itself, not its long form, under the surest look-up that found anything."""
    kinds = np.where(kinds == LookUp.LONG_FORM, len(LookUp), kinds)
    surest = np.full(mentions.max(initial=0) + 1, max(LookUp))
    np.minimum.at(surest, mentions, kinds)
    masses = masses * (kinds == surest[mentions])
    return (masses / np.maximum(np.bincount(mentions, masses)[mentions], 1e-9)).astype(np.float32)
