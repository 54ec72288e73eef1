"""Turns the signals of a mention's candidates into probabilities, with room for none of them being right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from elgraph.arrays import Floats
from elgraph.errors import UnusableModelsError
from elgraph.linker.signals.evidence import Evidence

NAME_SCORE = "name_match.score"
FAME = "popularity.log_share_of_inlinks"
WORDING = "wording.fit.gap"
SHORTLIST_SCORE = "shortlist.log_probability"
_UNITS = 64
_LEAST_UNCLAIMED = 0.03


@dataclass(frozen=True, slots=True)
class Ranking:
    """Log probabilities, which add up to 1 for each mention."""

    candidates: Floats  # a row per pair
    nil: Floats  # the entity is not in the knowledge base
    missed: Floats  # it is, but is not among the candidates


class Ranker(nn.Module):
    """A small network that sees each candidate beside the mention's others.

    Untrained, it follows the shortlist's score if it is given that, and else the name's. What those leave
    of the probability goes to NIL, so a guess wins only on evidence.
    """

    pair_scale: Tensor
    mention_scale: Tensor
    leanings: Tensor  # a weight for each column, set after training

    def __init__(self, pair_columns: Sequence[str], mention_columns: Sequence[str]) -> None:
        super().__init__()
        self.pair_columns, self.mention_columns = tuple(pair_columns), tuple(mention_columns)
        self.start_column = self.pair_columns.index(
            SHORTLIST_SCORE if SHORTLIST_SCORE in pair_columns else NAME_SCORE
        )
        self.register_buffer("pair_scale", torch.tensor([[0.0], [1.0]]).repeat(1, len(pair_columns)))
        self.register_buffer("mention_scale", torch.tensor([[0.0], [1.0]]).repeat(1, len(mention_columns)))
        self.register_buffer("leanings", torch.zeros(len(pair_columns)))
        self.pair = nn.Linear(len(pair_columns), _UNITS)
        self.mention = nn.Linear(len(mention_columns), 2 * _UNITS)
        self.pooled = nn.Linear(_UNITS, _UNITS)
        self.mix = nn.Linear(_UNITS, _UNITS)
        self.score = nn.Linear(_UNITS, 1)
        self.none = nn.Linear(_UNITS, 2)
        self.trust = nn.Parameter(torch.ones(()))
        for parameter in (self.score.weight, self.score.bias, self.none.weight):
            nn.init.zeros_(parameter)
        self.none.bias.data = torch.tensor([-1.0, -3.0])

    def forward(
        self, pairs: Tensor, pair_mentions: Tensor, mentions: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The fields of a `Ranking`, from pairs [pairs, columns] and mentions [mentions, columns]."""
        for_pairs, for_all = self.mention(_scaled(mentions, self.mention_scale)).chunk(2, dim=1)
        hidden = (self.pair(_scaled(pairs, self.pair_scale)) + for_pairs[pair_mentions]).relu()
        lengths = torch.bincount(pair_mentions, minlength=len(mentions))
        pooled = torch.segment_reduce(hidden, "max", lengths=lengths, initial=0, unsafe=True)
        summary = self.pooled(pooled) + for_all
        logits = self.score((self.mix(hidden) + summary[pair_mentions]).relu()).squeeze(1)
        starts = pairs[:, self.start_column]
        logits = (logits + self.trust * starts + pairs @ self.leanings).clamp(max=40)
        unclaimed = 1 - torch.segment_reduce(starts.exp(), "sum", lengths=lengths, initial=0, unsafe=True)
        none = self.none(summary.relu()) + self.trust * unclaimed.clamp(min=_LEAST_UNCLAIMED).log()[:, None]
        none = none.clamp(-40, 40)
        totals = none.exp().sum(dim=1).index_add(0, pair_mentions, logits.exp()).log()
        nil, missed = (none - totals[:, None]).unbind(1)
        return logits - totals[pair_mentions], nil, missed

    def lean_towards(self, weights: Mapping[str, float]) -> None:
        for column, weight in weights.items():
            self.leanings[self.pair_columns.index(column)] = weight

    @torch.inference_mode()
    def rank(self, evidence: Evidence) -> Ranking:
        if (evidence.pairs.names, evidence.mentions.names) != (self.pair_columns, self.mention_columns):
            trained = self.pair_columns + self.mention_columns
            raise other_signals(trained, evidence.pairs.names + evidence.mentions.names)
        arrays = (evidence.pairs.values.T, evidence.pair_mentions, evidence.mentions.values.T)
        return Ranking(*(each.numpy() for each in self(*map(torch.from_numpy, arrays))))


def _scaled(values: Tensor, scale: Tensor) -> Tensor:
    mean, spread = scale
    return (values - mean) / spread


def other_signals(trained: Sequence[str], present: Sequence[str]) -> UnusableModelsError:
    differences = [
        *(f"they lack {name}" for name in present if name not in trained),
        *(f"{name} is gone" for name in trained if name not in present),
    ]
    how = "; ".join(differences[:5]) or "their order differs"
    return UnusableModelsError(f"The models were trained on other signals ({how}).")


class Equation16(nn.Module):
    """The SA-ESF paper's ranking, `α prior + (1 - α) similarity`, in place of a `Ranker`.

    With α = 1 it needs no similarity, and so can pick a shortlist.
    """

    alpha: Tensor

    def __init__(self, alpha: float) -> None:
        super().__init__()
        self.register_buffer("alpha", torch.tensor(alpha))

    def rank(self, evidence: Evidence) -> Ranking:
        alpha = self.alpha.item()
        scores = alpha * evidence.pairs["popularity.prior"] + 1e-9
        if alpha < 1:
            scores += (1 - alpha) * torch.from_numpy(evidence.pairs["sa_esf.logit"]).sigmoid().numpy()
        totals = np.bincount(evidence.pair_mentions, scores, evidence.mention_count)
        shares = scores / np.maximum(totals, 1)[evidence.pair_mentions]
        parts = (shares, np.maximum(1 - totals, 1e-9), np.full(len(totals), 1e-9))
        return Ranking(*(np.log(part, dtype=np.float32) for part in parts))
