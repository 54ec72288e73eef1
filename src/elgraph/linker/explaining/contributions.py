"""How much of each candidate's lead over its rival is owed to each group of signals.

A group is neutralised by giving all of a mention's candidates the same values in its columns. Both rankers
then run again, and the lead that is lost is the group's.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Floats, Ints, best_of_groups, group_starts
from elgraph.linker.candidates.merging import Candidates
from elgraph.linker.models import Models
from elgraph.linker.own.claims import honour_claims
from elgraph.linker.ranking.shortlist import ranking_columns
from elgraph.linker.results.decision import Decision
from elgraph.linker.signals import SIGNALS
from elgraph.linker.signals.evidence import Columns, Evidence
from elgraph.linker.signals.related_entities import OWN_BELIEF
from elgraph.linker.signals.signal import Group
from elgraph.turns import giving_way

GROUPS = list(Group)
_GROUP_OF_SIGNAL = {signal.name: signal.group for signal in SIGNALS}
_LEAST = 1e-12


@dataclass(frozen=True, slots=True)
class Contributions:
    """A row for each pair of a mention and any of its candidates."""

    best: Ints  # each mention's best row, or -1
    rivals: Ints  # the runner-up's row for the best, and the best's for the others; its own if it is alone
    shares: NDArray[np.float64]  # [pairs, GROUPS]; they add up to the log of its probability over the rival's

    @classmethod
    def of(
        cls, decision: Decision, probabilities: NDArray[np.float64], models: Models, *, only_own: bool
    ) -> "Contributions":
        candidates, rows = decision.candidates, decision.shortlist.rows
        probabilities = np.maximum(probabilities, _LEAST)
        best, rivals = _rivals(decision, probabilities)
        if not len(rivals):
            return cls(best, rivals, np.empty((0, len(GROUPS))))
        is_listed = np.zeros(len(rivals), bool)
        is_listed[rows] = True

        def leads(group: Group | None) -> NDArray[np.float64]:
            """By the last ranker that saw both candidates."""
            early, late = _scores(decision, models, group, probabilities, only_own)
            scores = np.zeros(len(rivals))
            scores[rows] = models.calibration.sharpness * late
            return np.where(is_listed & is_listed[rivals], scores - scores[rivals], early - early[rivals])

        local, final = leads(None), np.log(probabilities / probabilities[rivals])
        shares = np.column_stack([local - leads(group) for group in giving_way(GROUPS, 1)])
        by_gcs = (final - local) * (is_listed & is_listed[rivals])
        shares[:, GROUPS.index(Group.RELATED_ENTITIES)] += by_gcs
        # Groups interact, so something is left over, which goes to each by its size. An entity of the user's
        # also has a head start, which it owes to its name.
        sizes, is_claim = np.abs(shares), candidates.claims["is_trusted"]
        sizes[(is_claim != is_claim[rivals]) | ~sizes.any(axis=1)] = [each is Group.NAME for each in GROUPS]
        shares += sizes * ((final - shares.sum(axis=1)) / sizes.sum(axis=1))[:, None]
        return cls(best, rivals, shares)

    def by_group(self, row: int) -> dict[str, float] | None:
        """None for a candidate that has no rival."""
        shares = (self.shares[row].round(3) + 0.0).tolist()
        return None if self.rivals[row] == row else dict(zip(map(str, GROUPS), shares, strict=True))


def _rivals(decision: Decision, probabilities: NDArray[np.float64]) -> tuple[Ints, Ints]:
    mentions, has_winner = decision.candidates.mentions, decision.winners >= 0
    best = np.full(len(decision.batch), -1)
    best[has_winner] = decision.shortlist.rows[decision.winners[has_winner]]
    others = decision.ordering(probabilities)
    others[best[has_winner]] = -np.inf
    rivals = best[mentions]
    rivals[best[has_winner]] = best_of_groups(others, mentions, 1)
    return best, rivals


def _scores(
    decision: Decision, models: Models, group: Group | None, weights: NDArray[np.float64], only_own: bool
) -> tuple[Floats, Floats]:
    """Without the group: the first ranker's log probabilities of all, and the second's of the shortlist."""
    shortlist, candidates = decision.shortlist, decision.candidates
    if group is Group.NEARBY_WORDS:
        candidates = _without_support(candidates)
    early = honour_claims(
        models.shortlister.rank(_levelled(shortlist.all_evidence, group, weights)), candidates
    )
    evidence = decision.scored.evidence
    moved = np.exp(early.candidates[shortlist.rows]) / np.maximum(shortlist.beliefs, _LEAST)
    belief = Columns((OWN_BELIEF,), np.minimum(evidence.pairs[OWN_BELIEF] * moved, 1)[None])
    pairs, mentions = ranking_columns(early, shortlist.rows)
    evidence = _levelled(evidence, group, weights[shortlist.rows])
    evidence = Evidence(
        evidence.pair_mentions,
        evidence.pairs.overwritten(pairs, belief, belief.gaps_to_best(evidence.pair_mentions)),
        evidence.mentions.overwritten(mentions),
    )
    late = honour_claims(models.ranker.rank(evidence), candidates.take(shortlist.rows), only_own=only_own)
    return early.candidates, late.candidates


def _levelled(evidence: Evidence, group: Group | None, weights: NDArray[np.float64]) -> Evidence:
    """With the mean of a mention's candidates. It is weighted, as most are unlike any that could win."""
    names = evidence.pairs.names
    chosen = [
        at for at, name in enumerate(names) if _GROUP_OF_SIGNAL.get(name.partition(".")[0], "") == group
    ]
    starts, values = group_starts(evidence.pair_mentions), evidence.pairs.values.copy()
    means = np.add.reduceat(values[chosen] * weights, starts, axis=1) / np.add.reduceat(weights, starts)
    values[chosen] = means.repeat(np.diff(starts, append=len(weights)), axis=1)
    return replace(evidence, pairs=Columns(names, values))


def _without_support(candidates: Candidates) -> Candidates:
    claims = candidates.claims.copy()
    claims["support"] = 0
    return replace(candidates, claims=claims)
