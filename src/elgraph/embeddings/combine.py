"""CombinE, the structure embedding of SA-ESF (its equation 14)."""

import torch
from torch import Tensor

from elgraph.embeddings.combine_base import KGEModel


class CombinE(KGEModel):
    """Scores a triple by ``-(|h_p + t_p - r_p|² + |h_m - t_m - r_m|²)``.

    Each row of ``node_emb`` is ``[e_p, e_m]``, so ``hidden_channels`` counts both halves. The loss is a
    margin ranking loss in which a batch shares ``negative_count`` entities, which turns the
    comparisons into one matrix product. They replace the tail in the first half of the batch and the head
    in the rest. They come from the shuffled batch itself.
    """

    signs: Tensor

    def __init__(
        self,
        num_nodes: int,
        num_relations: int,
        hidden_channels: int,
        *,
        margin: float = 0.5,
        negative_count: int = 64,
        sparse: bool = True,
    ) -> None:
        super().__init__(num_nodes, num_relations, hidden_channels, sparse)
        self.margin = margin
        self.negative_count = negative_count
        # With these signs both halves of the score are the one residual h + signs * t - r.
        signs = torch.ones(hidden_channels)
        signs[hidden_channels // 2 :] = -1
        self.register_buffer("signs", signs)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        # A small start lets an entity's first edge place it: most entities have only one or two.
        bound = 0.1 / self.hidden_channels**0.5
        torch.nn.init.uniform_(self.node_emb.weight, -bound, bound)
        torch.nn.init.uniform_(self.rel_emb.weight, -bound, bound)

    def forward(self, head_index: Tensor, rel_type: Tensor, tail_index: Tensor) -> Tensor:
        residual = self.node_emb(head_index) + self.signs * self.node_emb(tail_index) - self.rel_emb(rel_type)
        return -residual.square().sum(dim=-1)

    def sample_negatives(self, head_index: Tensor, tail_index: Tensor) -> Tensor:
        # Evenly drawn entities are nearly all obscure, and beating them teaches fame instead of topic.
        return torch.cat([head_index[: self.negative_count // 2], tail_index[-self.negative_count // 2 :]])

    def loss(
        self, head_index: Tensor, rel_type: Tensor, tail_index: Tensor, negatives: Tensor | None = None
    ) -> Tensor:
        """The mean over triples of the mean hinge of those negatives that come within the margin.

        Those already beaten are left out of the mean, so the few hard ones keep their pull late in training.
        """
        negatives = self.sample_negatives(head_index, tail_index) if negatives is None else negatives
        half = len(head_index) // 2
        heads, relations, tails = head_index[:, None], rel_type[:, None], tail_index[:, None]
        corrupted = torch.cat(
            [self(heads[:half], relations[:half], negatives), self(negatives, relations[half:], tails[half:])]
        )
        hinges = (self.margin + corrupted - self(heads, relations, tails)).relu()  # [batch, negatives]
        return (hinges.sum(dim=1) / (hinges > 0).sum(dim=1).clamp(min=1)).mean()

    @torch.no_grad()
    def gradients(
        self, head_index: Tensor, rel_type: Tensor, tail_index: Tensor, negatives: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The gradient of ``loss`` times half the batch size, in closed form, which is what training uses.

        Returns entity ids (with repeats), a gradient row for each, and one for each of ``rel_type``.
        """
        size, half = len(head_index), len(head_index) // 2
        ids = torch.cat(
            [head_index[:half], tail_index[half:], tail_index[:half], head_index[half:], negatives]
        )
        rows = self.node_emb.weight.index_select(0, ids)
        kept, answers, others = rows.split([size, size, len(negatives)])

        # The score is minus the squared distance from the replaced entity to this ideal point.
        ideal = self.rel_emb.weight.index_select(0, rel_type)
        ideal[:half].sub_(kept[:half]).mul_(self.signs)
        ideal[half:].addcmul_(kept[half:], self.signs, value=-1)

        # |ideal|² is on both sides of the comparison and cancels.
        limit = torch.linalg.vecdot(answers, answers.sub(ideal, alpha=2)).add_(self.margin)
        shares = torch.addmm(others.square().sum(dim=1), ideal, others.T, alpha=-2).lt_(limit[:, None])
        counts = shares.sum(dim=1, keepdim=True)
        shares.div_(counts.clamp(min=1))  # [batch, negatives]
        active = counts.clamp_(max=1)

        # Each block of `rows` is overwritten by its gradient once nothing else needs it.
        toward_ideal = (shares @ others).addcmul_(answers, active, value=-1)
        others.mul_(-shares.sum(dim=0)[:, None]).addmm_(shares.T, ideal)
        answers.sub_(ideal).mul_(active)
        torch.mul(toward_ideal, -self.signs, out=kept)
        toward_ideal[:half].mul_(self.signs)
        return ids, rows, toward_ideal
