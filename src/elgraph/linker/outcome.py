"""The arrays of a linked batch, and which of its mentions get an answer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import Flags, Floats, Ints
from elgraph.graph.queries import Entity
from elgraph.linker.calibration import calibrated
from elgraph.linker.name_evidence import Candidates
from elgraph.linker.passages import Batch
from elgraph.linker.ranker import NIL
from elgraph.linker.steps import Shortlist, Weighed
from elgraph.wiki.titles import page_url


@dataclass(frozen=True, slots=True)
class Request:
    threshold: float
    top: int
    explain: bool


@dataclass(frozen=True, slots=True)
class Outcome:
    batch: Batch
    candidates: Candidates
    shortlist: Shortlist
    weighed: Weighed
    scores: Floats  # a row per shortlisted pair
    none: Floats  # [mentions, 2]
    winners: Ints


@dataclass(frozen=True, slots=True)
class Verdict:
    probabilities: NDArray[np.float64]  # for each shortlisted pair, then a 0 for no winner
    answered: Flags  # for each mention
    confidences: NDArray[np.float64]  # of each mention's answer, NIL included

    @classmethod
    def of(cls, outcome: Outcome, calibration: list[float], threshold: float) -> "Verdict":
        winners = outcome.winners
        probabilities = np.exp(np.append(outcome.scores, np.float64(-np.inf)))
        winning = calibrated(probabilities[winners], calibration) * (winners >= 0)
        # Rivals give up what calibration adds to a winner.
        left = np.minimum((1 - winning) / np.maximum(1 - probabilities[winners], 1e-9), 1)
        probabilities[:-1] *= left[outcome.shortlist.candidates.mentions]
        probabilities[winners] = winning
        answered = (winners >= 0) & (winning >= threshold)
        return cls(probabilities, answered, np.where(answered, winning, np.exp(outcome.none[:, NIL])))


def naming(entity: Entity, base_url: str) -> tuple[str, str | None, str | None]:
    """An entity's title, address and Wikidata id."""
    page = page_url(base_url, entity.title) if entity.id >= 0 and base_url else None
    return entity.title, entity.url or page, entity.qid
