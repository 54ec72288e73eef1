"""From the joint scores to one distribution over a mention's candidates, NIL, and a missed answer."""

from dataclasses import dataclass

import numpy as np

from elgraph.arrays import Ints
from elgraph.linker.ranking.ranker import Ranking


@dataclass(frozen=True)
class Calibration:
    """A softmax of the scaled log probabilities. The defaults change nothing."""

    sharpness: float = 1
    nil_bias: float = 0
    missed_bias: float = 0

    def apply(self, ranking: Ranking, pair_mentions: Ints) -> Ranking:
        candidates = self.sharpness * ranking.candidates.astype(float)
        nil = self.sharpness * ranking.nil.astype(float) + self.nil_bias
        missed = self.sharpness * ranking.missed.astype(float) + self.missed_bias
        totals = np.log(
            np.bincount(pair_mentions, np.exp(candidates), len(nil)) + np.exp(nil) + np.exp(missed)
        )
        return Ranking(candidates - totals[pair_mentions], nil - totals, missed - totals)
