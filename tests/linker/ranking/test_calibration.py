import numpy as np
import pytest
from scipy.special import softmax

from elgraph.linker.ranking.calibration import Calibration
from elgraph.linker.ranking.ranker import Ranking

# Three mentions: with two candidates, with none, and with one.
PAIR_MENTIONS = np.array([0, 0, 2])
RANKING = Ranking(np.log([0.5, 0.2, 0.9]), np.log([0.2, 0.7, 0.06]), np.log([0.1, 0.3, 0.04]))


def of_mention(ranking, mention):
    return np.array(
        [*ranking.candidates[mention == PAIR_MENTIONS], ranking.nil[mention], ranking.missed[mention]]
    )


@pytest.mark.parametrize("mention", range(3))
@pytest.mark.parametrize("calibration", [Calibration(), Calibration(0.6, 1.5, -2)])
def test_candidates_and_nil_share_one_softmax(calibration, mention):
    logits = calibration.sharpness * of_mention(RANKING, mention)
    logits[-2:] += calibration.nil_bias, calibration.missed_bias
    assert np.exp(of_mention(calibration.apply(RANKING, PAIR_MENTIONS), mention)) == pytest.approx(
        softmax(logits)
    )
