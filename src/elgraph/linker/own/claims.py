"""Claims as candidates, and their share of a mention's probability.

No page links to the user's entities, so no ranker has seen their like. Each is made as popular as the wiki's
best namesake, so that context decides between them. And it takes what the ranker leaves for NIL: the entity
that the wiki lacks under this name is the one that the user has supplied.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from elgraph.arrays import Ints, group_reduce
from elgraph.embeddings.vocabulary import Vocabulary
from elgraph.linker.candidates.merging import CLAIM, Candidates, Hits, LookUp
from elgraph.linker.candidates.name_table import ROW
from elgraph.linker.entities import EntityTable
from elgraph.linker.mentions.passages import Batch, LetterCases
from elgraph.linker.own.passages import rulings_of
from elgraph.linker.own.rulings import MOST_SUPPORT, Ruling
from elgraph.linker.ranking.ranker import Ranking
from elgraph.wiki.names import ABSENT, VIA_BITS

_LEAST_COUNT = 10
_TRUST = 0.97
# In log odds, against the wiki's candidates.
_SUPPORT_WEIGHT = 1.0
_UNTRUSTED = -3.0
_PAGE_SUPPORT_WEIGHT = 2.5
_ONLY_OWN_LEAD = 3.0
# Between namesakes of the user's, the ranker is half believed, and their own words count more.
_RANKER_WEIGHT, _NAMESAKE_SUPPORT_WEIGHT = 0.3, 2.0
_LEAST = 1e-12


def with_claims(
    hits: Hits,
    rulings: Mapping[int, Ruling],
    exact_queries: Ints,
    cases: LetterCases,
    inlinks: Mapping[int, int],
) -> Hits:
    """Each claim joins what its mention's exact key found. A correction leaves nothing else."""
    rows, kept = hits.rows.copy(), np.ones(len(hits.rows), bool)
    bounds = np.searchsorted(hits.mentions, np.arange(len(exact_queries) + 1)).tolist()
    added, mentions = [], []
    for mention, ruling in rulings.items():
        part = slice(bounds[mention], bounds[mention + 1])
        found, is_exact = rows[part], hits.queries[part] == exact_queries[mention]
        if ruling.is_corrected:
            kept[part] = is_exact & np.isin(found["entity"], [claim.entity for claim in ruling.claims])
        elif any(claim.is_given for claim in ruling.claims):
            kept[part] = found["entity"] != ABSENT
        case = "lower" if cases.lower[mention] else "upper" if cases.acronym[mention] else None
        rivals = found[(found["entity"] != ABSENT) & (hits.kinds[part] != LookUp.LONG_FORM)]
        counts = rivals[case] if case else rivals["count"] - rivals["lower"]
        best = rivals[np.argmax(counts)] if len(rivals) else np.zeros((), ROW)
        for claim in ruling.claims:
            known = np.flatnonzero(is_exact & (found["entity"] == claim.entity))
            if len(known) and not claim.is_given:
                continue
            row = found[known[:1]] if len(known) else np.zeros(1, ROW)
            count = max(counts.max(initial=0) * claim.is_given, _LEAST_COUNT if claim.is_trusted else 1)
            gain = max(count - int((row[case] if case else row["count"] - row["lower"])[0]), 0)
            row["count"] += gain
            if case:
                row[case] += gain
            fame = max(best["inlinks"] * claim.is_given, _LEAST_COUNT, inlinks[claim.entity])
            row["entity"], row["inlinks"], row["has_page"] = claim.entity, fame, True
            row["via"] |= VIA_BITS["own"] | VIA_BITS["title" if claim.is_given else "base"]
            kept[part.start + known] = False
            added.append(row)
            mentions.append(mention)
    owners = np.array(mentions, np.int64)
    new = Hits(
        np.concatenate([rows[:0], *added]), owners, np.full(len(owners), LookUp.EXACT), exact_queries[owners]
    )
    return Hits(*(each[kept] for each in hits)).joined(new)


def marked(candidates: Candidates, batch: Batch, entities: EntityTable, vocabulary: Vocabulary) -> Candidates:
    """With `claims` filled in. A page that is a claim's rival gets its support too."""
    if not (rulings := rulings_of(batch)):
        return candidates
    claims = {
        (mention, claim.entity): (True, claim.is_trusted, ruling.is_corrected, claim.support, claim.spelling)
        for mention, ruling in rulings.items()
        for claim in ruling.claims
    }
    marks = candidates.claims.copy()
    rows = np.flatnonzero(np.isin(candidates.mentions, list(rulings)))
    pairs: Sequence[tuple[int, int]] = list(
        zip(candidates.mentions[rows].tolist(), candidates.entities[rows].tolist(), strict=True)
    )
    marks[rows] = np.array([claims.get(pair, (False, False, False, 0, 0)) for pair in pairs], CLAIM)
    pages = rows[~marks["is_claim"][rows]]
    profiles, (owners, near) = entities.profiles(candidates.entities[pages]), batch.around["near"]
    keywords = profiles["keywords"]
    is_near = np.isin(candidates.mentions[pages, None] << 32 | keywords, owners << 32 | near)
    is_near &= (keywords[:, :, None] != profiles["title_words"][:, None]).all(axis=2)
    marks["support"][pages] = np.minimum(
        (vocabulary.weights[keywords] ** 2 * is_near).sum(axis=1), MOST_SUPPORT
    )
    return replace(candidates, claims=marks)


def honour_claims(ranking: Ranking, candidates: Candidates, *, only_own: bool = False) -> Ranking:
    """With `only_own`, a page wins over a trusted claim only where the text is clearly about that page."""
    claims, mentions, count = candidates.claims, candidates.mentions, len(ranking.nil)
    if not claims["is_claim"].any():
        return ranking

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(mentions, values, count)

    is_trusted, lead = claims["is_trusted"], _ONLY_OWN_LEAD * only_own
    rivals = np.exp(ranking.candidates, dtype=float) * (candidates.entities >= 0)
    against = (total(rivals * claims["support"]) / np.maximum(total(rivals), _LEAST))[mentions]
    evidence = _SUPPORT_WEIGHT * claims["support"] - _PAGE_SUPPORT_WEIGHT * against
    gains = np.where(is_trusted, lead + evidence, _UNTRUSTED * claims["is_claim"])
    odds = np.exp(ranking.candidates + gains * (candidates.entities < 0), dtype=float)
    nil, missed = np.exp(ranking.nil, dtype=float), np.exp(ranking.missed, dtype=float)
    trust = np.where(total(claims["is_corrected"]) > 0, 1, _TRUST * (total(is_trusted) > 0))
    own = total(odds * is_trusted) + trust * (nil + missed)

    scores = (
        _RANKER_WEIGHT * ranking.candidates
        + _NAMESAKE_SUPPORT_WEIGHT * claims["support"]
        + claims["spelling"]
    )
    shares = np.exp(scores, dtype=float) * is_trusted
    shares /= np.maximum(total(shares), _LEAST**2)[mentions]
    # A toss-up between namesakes is no answer: NIL wins unless the best has about three quarters.
    clarity = np.zeros(count)
    clarity[mentions] = group_reduce(np.maximum, shares, mentions) ** 2
    odds = np.where(is_trusted, (own * clarity)[mentions] * shares, odds)
    nil, missed = nil * (1 - trust) + own * (1 - clarity), missed * (1 - trust)

    sums, is_claimed = total(odds) + nil + missed, total(claims["is_claim"]) > 0
    parts = (
        (odds, mentions, ranking.candidates),
        (nil, slice(None), ranking.nil),
        (missed, slice(None), ranking.missed),
    )
    return Ranking(
        *(
            np.where(is_claimed[rows], np.log(np.maximum(new / sums[rows], _LEAST)), old).astype(np.float32)
            for new, rows, old in parts
        )
    )
