"""Turns the features of a mention's candidates into probabilities, with room for none of them being right."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from elgraph.arrays import Floats, Ints

NIL, MISSED = range(2)  # the entity is not in the knowledge base; it is, but is not among the candidates
# The columns that all evidence about pairs begins with. Before the scorer has run, SIMILARITY is 0.
SO_FAR, PRIOR, SIMILARITY, BY_NAME = range(4)
_UNITS = 64


@dataclass(frozen=True, slots=True)
class Evidence:
    pairs: Floats  # [pairs, features]; SO_FAR and BY_NAME are log probabilities, SIMILARITY a logit
    owners: Ints  # each pair's mention
    mentions: Floats  # [mentions, features]


class Ranker(nn.Module):
    """A small network that sees each candidate beside its rivals. Untrained, it follows SO_FAR."""

    pair_scale: Tensor
    mention_scale: Tensor
    name_weight: Tensor

    def __init__(self, pair_features: int, mention_features: int) -> None:
        super().__init__()
        self.register_buffer("pair_scale", torch.tensor([[0.0], [1.0]]).repeat(1, pair_features))
        self.register_buffer("mention_scale", torch.tensor([[0.0], [1.0]]).repeat(1, mention_features))
        self.register_buffer("name_weight", torch.zeros(()))
        self.pair = nn.Linear(pair_features, _UNITS)
        self.mention = nn.Linear(mention_features, 2 * _UNITS)
        self.rivals = nn.Linear(_UNITS, _UNITS)
        self.mix = nn.Linear(_UNITS, _UNITS)
        self.score = nn.Linear(_UNITS, 1)
        self.none = nn.Linear(_UNITS, 2)
        self.trust = nn.Parameter(torch.ones(()))
        for parameter in (self.score.weight, self.score.bias, self.none.weight):
            nn.init.zeros_(parameter)
        nn.init.constant_(self.none.bias, -3)

    def forward(self, pairs: Tensor, owners: Tensor, mentions: Tensor) -> tuple[Tensor, Tensor]:
        """Log probabilities of the candidates [pairs], and of NIL and MISSED [mentions, 2]."""
        for_pairs, for_all = self.mention((mentions - self.mention_scale[0]) / self.mention_scale[1]).chunk(
            2, dim=1
        )
        hidden = (self.pair((pairs - self.pair_scale[0]) / self.pair_scale[1]) + for_pairs[owners]).relu()
        lengths = torch.bincount(owners, minlength=len(mentions))
        summary = (
            self.rivals(torch.segment_reduce(hidden, "max", lengths=lengths, initial=0, unsafe=True))
            + for_all
        )
        logits = (
            self.score((self.mix(hidden) + summary[owners]).relu()).squeeze(1) + self.trust * pairs[:, SO_FAR]
        )
        logits = logits + self.name_weight * pairs[:, BY_NAME]
        logits, none = logits.clamp(max=40), self.none(summary.relu()).clamp(-40, 40)
        totals = none.exp().sum(dim=1).index_add(0, owners, logits.exp()).log()
        return logits - totals[owners], none - totals[:, None]

    @torch.inference_mode()
    def rank(self, evidence: Evidence) -> tuple[Floats, Floats]:
        arrays = (evidence.pairs, evidence.owners, evidence.mentions)
        candidates, none = self(*(torch.from_numpy(np.ascontiguousarray(array)) for array in arrays))
        return candidates.numpy(), none.numpy()


class Equation16(nn.Module):
    """The SA-ESF paper's ranking, `α prior + (1 - α) similarity`, in place of a `Ranker`."""

    alpha: Tensor

    def __init__(self, alpha: float) -> None:
        super().__init__()
        self.register_buffer("alpha", torch.tensor(alpha))

    def rank(self, evidence: Evidence) -> tuple[Floats, Floats]:
        alpha = self.alpha.item()
        similarity = torch.from_numpy(evidence.pairs[:, SIMILARITY]).sigmoid().numpy()
        scores = alpha * evidence.pairs[:, PRIOR] + (1 - alpha) * similarity + 1e-9
        totals = np.bincount(evidence.owners, scores, len(evidence.mentions))
        none = np.stack([np.maximum(1 - totals, 1e-9), np.full_like(totals, 1e-9, float)], axis=1)
        shares = scores / np.maximum(totals, 1)[evidence.owners]
        return np.log(shares, dtype=np.float32), np.log(none, dtype=np.float32)
