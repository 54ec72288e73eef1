"""Fits a ranker: the log likelihood of the right candidate, or of there being none."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from elgraph.arrays import Flags, Ints, best_of_groups, ranges
from elgraph.linker.lessons import NOT_IN_GRAPH, UNLABELLED, Lesson
from elgraph.linker.one_thread import one_thread
from elgraph.linker.ranker import MISSED, NIL, Equation16, Evidence, Ranker

_BATCH = 256
_LEAST_STEPS = 400
_ENOUGH_ANSWERS = 4_000
_MOST_NIL_ODDS = 0.25


@dataclass(frozen=True)
class RankingSet:
    """The evidence for labelled mentions, at half precision to save memory."""

    pairs: NDArray[np.float16]
    sizes: Ints
    mentions: NDArray[np.float32]
    right: Flags
    is_nil: Flags
    inlinks: Ints  # of each mention's entity
    weights: NDArray[np.float32]

    @classmethod
    def of(cls, evidence: Evidence, right: Flags, lesson: Lesson) -> "RankingSet":
        truths = lesson.truths
        labelled = truths != UNLABELLED
        rows = labelled[evidence.owners]
        sizes = np.bincount(evidence.owners, minlength=len(truths))
        return cls(
            evidence.pairs[rows].astype(np.float16),
            sizes[labelled],
            evidence.mentions[labelled],
            right[rows],
            truths[labelled] == NOT_IN_GRAPH,
            lesson.inlinks[labelled],
            lesson.weights[labelled],
        )

    @classmethod
    def join(cls, sets: Iterable["RankingSet"]) -> "RankingSet":
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in sets), strict=True)))

    def evidence(self) -> Evidence:
        return Evidence(
            self.pairs.astype(np.float32), np.repeat(np.arange(len(self.sizes)), self.sizes), self.mentions
        )


def _new_ranker(data: RankingSet) -> Ranker:
    torch.manual_seed(0)
    ranker = Ranker(data.pairs.shape[1], data.mentions.shape[1])
    for scale, values in ((ranker.pair_scale, data.pairs), (ranker.mention_scale, data.mentions)):
        if len(values):
            sample = values[:: len(values) // 100_000 + 1].astype(np.float32)
            scale.copy_(torch.from_numpy(np.stack([sample.mean(axis=0), sample.std(axis=0) + 0.05])))
    return ranker


def train_ranker(
    data: RankingSet, *, epochs: int, name_weight: float = 0, advance: Callable[[float], None]
) -> Ranker:
    """A ranker for any text, from examples that are all Wikipedia's.

    Other texts name famous entities more often than links do, and their words say less about which entity is
    meant. So famous entities count for more, strong noise and decay keep the network from learning the wiki's
    finer habits, and at the end the name's own evidence is given `name_weight` more.
    """
    ranker = _new_ranker(data)
    weights = data.weights * np.where(data.is_nil, 1.5, np.minimum(data.inlinks + 1, 300) ** 0.3)
    # In a tiny excerpt most links lead nowhere, which must not teach that well-known names do.
    unknown, known = weights[data.is_nil].sum(), weights[~data.is_nil].sum()
    if unknown > _MOST_NIL_ODDS * known > 0:
        weights[data.is_nil] *= _MOST_NIL_ODDS * known / unknown
    # With few right answers to learn from, the network is held closer to its untrained self.
    scarcity = min(max(_ENOUGH_ANSWERS / max(data.right.sum(), 1), 1), 10)
    _fit(
        ranker,
        data,
        weights,
        epochs=epochs,
        noise=0.6 * scarcity**0.3,
        decay=2 * scarcity**0.6,
        advance=advance,
    )
    ranker.name_weight.fill_(name_weight)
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
    rng = np.random.default_rng(0)
    for chosen in rng.choice(count, (steps, _BATCH), p=weights / weights.sum()):
        owners, rows = ranges(stops[chosen] - data.sizes[chosen], stops[chosen])
        right = data.right[rows]
        pairs, mentions = (
            torch.from_numpy(data.pairs[rows]).float(),
            torch.from_numpy(data.mentions[chosen]),
        )
        pairs[:, 1:] += noise * torch.randn_like(pairs[:, 1:]) * ranker.pair_scale[1, 1:]
        scores, none = ranker(pairs, torch.from_numpy(owners), mentions)
        unanswered = np.flatnonzero(np.bincount(owners[right], minlength=len(chosen)) == 0)
        reasons = np.where(data.is_nil[chosen[unanswered]], NIL, MISSED)
        loss = -(scores[right].sum() + none[unanswered, reasons].sum()) / len(chosen)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        advance(1 / steps)


def accuracy(ranker: Ranker | Equation16, data: RankingSet) -> float:
    """The share of mentions of known entities whose best candidate is right."""
    evidence = data.evidence()
    best = best_of_groups(ranker.rank(evidence)[0], evidence.owners, 1)
    return float(data.right[best].sum() / max((~data.is_nil).sum(), 1))


def fit_alpha(data: RankingSet) -> Equation16:
    return max(
        (Equation16(float(alpha)) for alpha in np.linspace(1, 0, 21)), key=lambda each: accuracy(each, data)
    )
