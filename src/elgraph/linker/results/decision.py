"""The arrays of a linked batch, and which of its mentions get an answer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags, Floats, Ints
from elgraph.linker.candidates.merging import Candidates
from elgraph.linker.gcs.candidate_graph import CandidateGraph
from elgraph.linker.mentions.passages import Batch
from elgraph.linker.ranking.calibration import calibrated
from elgraph.linker.ranking.ranker import Ranking
from elgraph.linker.ranking.shortlist import Shortlist
from elgraph.linker.signals.evidence import Evidence


@dataclass(frozen=True, slots=True)
class Request:
    threshold: float
    top: int
    explain: bool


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
    ranking: Ranking  # of the shortlist
    winners: Ints  # each mention's row of the shortlist, or -1

    @property
    def shortlist(self) -> Shortlist:
        return self.scored.shortlist


@dataclass(frozen=True, slots=True)
class Answers:
    probabilities: NDArray[np.float64]  # for each shortlisted pair, then a 0 for no winner
    is_linked: Flags  # for each mention
    confidences: NDArray[np.float64]  # of each mention's answer, NIL included

    @classmethod
    def of(cls, decision: Decision, calibration: list[float], threshold: float) -> "Answers":
        winners = decision.winners
        probabilities = np.exp(np.append(decision.ranking.candidates, np.float64(-np.inf)))
        winning = calibrated(probabilities[winners], calibration) * (winners >= 0)
        # The other candidates give up what calibration adds to a winner.
        left = np.minimum((1 - winning) / np.maximum(1 - probabilities[winners], 1e-9), 1)
        probabilities[:-1] *= left[decision.shortlist.candidates.mentions]
        probabilities[winners] = winning
        is_linked = (winners >= 0) & (winning >= threshold)
        return cls(probabilities, is_linked, np.where(is_linked, winning, np.exp(decision.ranking.nil)))
