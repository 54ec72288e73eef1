"""The arrays of a linked batch, and which of its mentions get an answer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags, Floats, Ints
from elgraph.linker.candidates.merging import Candidates
from elgraph.linker.gcs.candidate_graph import CandidateGraph
from elgraph.linker.mentions.passages import Batch
from elgraph.linker.ranking.calibration import Calibration
from elgraph.linker.ranking.ranker import Ranking
from elgraph.linker.ranking.shortlist import Shortlist
from elgraph.linker.signals.evidence import Evidence


@dataclass(frozen=True, slots=True)
class Request:
    threshold: float | None
    top: int
    explain: bool
    only_own: bool = False
    only_types: frozenset[str] = frozenset()  # by `type_key`; if empty, all


@dataclass(frozen=True, slots=True)
class ScoredShortlist:
    shortlist: Shortlist
    evidence: Evidence  # of all signals
    attention: Floats  # a row per pair
    graphs: list[CandidateGraph]


@dataclass(frozen=True, slots=True)
class Decision:
    batch: Batch
    candidates: Candidates  # all, not only the shortlist
    scored: ScoredShortlist
    ranking: Ranking  # of the shortlist, after the joint choice
    winners: Ints  # each mention's row of the shortlist, or -1

    @property
    def shortlist(self) -> Shortlist:
        return self.scored.shortlist

    def ordering(self, probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
        """Keys for all candidates: first the winner, then the rest of the shortlist, then the others."""
        keys, rows = self.shortlist.all_scores.astype(float) - 1, self.shortlist.rows
        keys[rows] = probabilities[rows]
        keys[rows[self.winners[self.winners >= 0]]] = 2
        return keys


@dataclass(frozen=True, slots=True)
class Answers:
    """Each mention's probabilities add up to 1."""

    probabilities: NDArray[np.float64]  # for each shortlisted pair
    missed: NDArray[np.float64]  # the rest are for each mention
    is_linked: Flags
    confidences: NDArray[np.float64]  # of its answer, NIL included

    @classmethod
    def of(cls, decision: Decision, calibration: Calibration, threshold: float | None) -> "Answers":
        """NIL means that no shortlisted candidate is right. With no threshold, the likelier answer wins."""
        ranking, winners = (
            calibration.apply(decision.ranking, decision.shortlist.candidates.mentions),
            decision.winners,
        )
        probabilities, missed = np.exp(ranking.candidates, dtype=float), np.exp(ranking.missed, dtype=float)
        nil = np.exp(ranking.nil, dtype=float) + missed
        probabilities[decision.shortlist.candidates.claims["is_corrected"]] = 1
        winning = np.append(probabilities, 0)[winners]
        is_linked = (winners >= 0) & (winning >= (nil if threshold is None else threshold))
        return cls(probabilities, missed, is_linked, np.where(is_linked, winning, nil))

    def of_all_candidates(self, decision: Decision) -> NDArray[np.float64]:
        """Those ruled out early share the probability that the shortlist missed the answer."""
        mentions, rows = decision.candidates.mentions, decision.shortlist.rows
        scores = np.exp(decision.shortlist.all_scores, dtype=float)
        scores[rows] = 0
        totals = np.bincount(mentions, scores, len(decision.batch))
        scores *= np.minimum(self.missed / np.maximum(totals, 1e-12), 1)[mentions]
        scores[rows] = self.probabilities
        return scores

    def chosen(self, decision: Decision, graph: CandidateGraph) -> tuple[Ints, Ints]:
        """The passage's mentions that have an answer, and the node of each."""
        span = slice(graph.first_mention, graph.first_mention + len(graph.same_name))
        mentions = np.flatnonzero(self.is_linked[span])
        return mentions, graph.nodes[decision.winners[span][mentions] - graph.pairs.start]
