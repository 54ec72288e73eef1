"""Fits a ranker: the log likelihood of the right candidate, or of there being none."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from elgraph.arrays import Flags, Floats, Ints, best_of_groups, ranges
from elgraph.linker.one_thread import one_thread
from elgraph.linker.ranking.ranker import Equation16, Ranker
from elgraph.linker.settings import TrainingSettings
from elgraph.training.ranking_set import RankingSet

_BATCH = 256
_LEAST_STEPS = 400
_ENOUGH_ANSWERS = 4_000


def _new_ranker(data: RankingSet) -> Ranker:
    torch.manual_seed(0)
    ranker = Ranker(data.pair_columns, data.mention_columns)
    for scale, values in ((ranker.pair_scale, data.pairs), (ranker.mention_scale, data.mentions)):
        if len(values):
            sample = values[:: len(values) // 100_000 + 1].astype(np.float32)
            scale.copy_(torch.from_numpy(np.stack([sample.mean(axis=0), sample.std(axis=0) + 0.05])))
    return ranker


def example_weights(
    weights: Floats, is_nil: Flags, inlinks: Ints, settings: TrainingSettings
) -> NDArray[np.floating]:
    """Other texts name famous entities more often than links do."""
    scaled = weights * np.where(is_nil, 1.5, np.minimum(inlinks + 1, 300) ** settings.fame_weight)
    # In a small wiki most links lead nowhere, which must not teach that well-known names do.
    unknown, known = scaled[is_nil].sum(), scaled[~is_nil].sum()
    if unknown > settings.nil_odds * known > 0:
        scaled[is_nil] *= settings.nil_odds * known / unknown
    return scaled


def train_ranker(data: RankingSet, settings: TrainingSettings, advance: Callable[[float], None]) -> Ranker:
    """A ranker for any text, from examples that are all Wikipedia's.

    Other texts name famous entities more often than links do, and their words say less about which entity is
    meant. So famous entities count for more, strong noise and decay keep the network from learning the wiki's
    finer habits.
    """
    ranker = _new_ranker(data)
    weights = example_weights(data.weights, data.is_nil, data.inlinks, settings)
    # With few right answers to learn from, the network is held closer to its untrained self.
    scarcity = min(max(_ENOUGH_ANSWERS / max(int(data.right.sum()), 1), 1), 10)
    _fit(
        ranker,
        data,
        weights,
        epochs=settings.ranker_epochs,
        noise=settings.ranker_noise * scarcity**0.3,
        decay=settings.ranker_decay * scarcity**0.6,
        advance=advance,
    )
    return ranker


def tune_ranker(ranker: Ranker, data: RankingSet, *, epochs: int) -> Ranker:
    """Train further, on examples like the texts to come."""
    _fit(ranker, data, np.ones(len(data.sizes)), epochs=2 * epochs, noise=0.4, decay=0.5)
    return ranker


@one_thread()
def _fit(
    ranker: Ranker,
    data: RankingSet,
    weights: NDArray[np.floating],
    *,
    epochs: int,
    noise: float,
    decay: float,
    advance: Callable[[float], None] = lambda share: None,
) -> None:
    """`advance` is called with shares that add up to 1."""
    count = len(data.sizes)
    if not count:
        return
    steps = max(epochs * count // _BATCH, min(count // 8, _LEAST_STEPS), 1)
    # A handful of examples may nudge the ranker, but not overturn it.
    rate = 4e-3 * min(1, count / (4 * _BATCH))
    optimiser = torch.optim.AdamW(ranker.parameters(), rate, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, steps)
    stops = np.cumsum(data.sizes)
    _, spreads = noise * ranker.pair_scale
    spreads[ranker.start_column] = 0
    rng = np.random.default_rng(0)
    for chosen in rng.choice(count, (steps, _BATCH), p=weights / weights.sum()):
        pair_mentions, rows = ranges(stops[chosen] - data.sizes[chosen], stops[chosen])
        right = data.right[rows]
        pairs, mentions = (
            torch.from_numpy(data.pairs[rows]).float(),
            torch.from_numpy(data.mentions[chosen]),
        )
        pairs += torch.randn_like(pairs) * spreads
        scores, nil, missed = ranker(pairs, torch.from_numpy(pair_mentions), mentions)
        unanswered = np.flatnonzero(np.bincount(pair_mentions[right], minlength=len(chosen)) == 0)
        none = torch.where(torch.from_numpy(data.is_nil[chosen]), nil, missed)
        loss = -(scores[right].sum() + none[torch.from_numpy(unanswered)].sum()) / len(chosen)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        advance(1 / steps)


def accuracy(ranker: Ranker | Equation16, data: RankingSet) -> float:
    """The share of mentions of known entities whose best candidate is right."""
    evidence = data.evidence()
    best = best_of_groups(ranker.rank(evidence).candidates, evidence.pair_mentions, 1)
    return float(data.right[best].sum() / max(int((~data.is_nil).sum()), 1))


def fit_alpha(data: RankingSet) -> Equation16:
    return max(
        (Equation16(float(alpha)) for alpha in np.linspace(1, 0, 21)), key=lambda each: accuracy(each, data)
    )
