"""Each mention's best few candidates, which alone are scored and related."""

from dataclasses import dataclass

import numpy as np

from elgraph.arrays import Floats, Ints, best_of_groups, group_reduce
from elgraph.linker.candidates.merging import Candidates
from elgraph.linker.ranking.ranker import Ranking
from elgraph.linker.settings import TrainingSettings
from elgraph.linker.signals.evidence import Columns, Evidence


@dataclass(frozen=True, slots=True)
class Shortlist:
    """Best first for each mention. Its evidence includes what the shortlist ranker made of it."""

    rows: Ints  # among all candidates
    candidates: Candidates
    evidence: Evidence
    all_scores: Floats  # the log probabilities of all candidates
    all_evidence: Evidence  # from which those came

    @classmethod
    def of(
        cls, candidates: Candidates, evidence: Evidence, ranking: Ranking, settings: TrainingSettings
    ) -> "Shortlist":
        scores = ranking.candidates
        rows = best_of_groups(scores, candidates.mentions, settings.shortlist)
        best = group_reduce(np.maximum, scores[rows], candidates.mentions[rows])
        return cls.at(rows[scores[rows] >= best - settings.shortlist_gap], candidates, evidence, ranking)

    @classmethod
    def at(cls, rows: Ints, candidates: Candidates, evidence: Evidence, ranking: Ranking) -> "Shortlist":
        pairs, mentions = ranking_columns(ranking, rows)
        kept = evidence.take(rows).with_columns([pairs], [mentions])
        return cls(rows, candidates.take(rows), kept, ranking.candidates, evidence)

    @property
    def beliefs(self) -> Floats:
        return np.exp(self.all_scores[self.rows])


def ranking_columns(ranking: Ranking, rows: Ints) -> tuple[Columns, Columns]:
    """The shortlist ranker's result as evidence, for these pairs and for all mentions."""
    none = {"log_nil": np.maximum(ranking.nil, -10), "log_missed": np.maximum(ranking.missed, -10)}
    pairs = {"log_probability": ranking.candidates[rows]}
    return Columns.of("shortlist", pairs), Columns.of("shortlist", none)
