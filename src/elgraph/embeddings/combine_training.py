"""Trains CombinE with updates that touch only the rows in each batch."""

import numpy as np
import torch
from torch import Tensor

from elgraph.embeddings.combine import CombinE
from elgraph.embeddings.device import training_device
from elgraph.progress import Progress

BATCH_SIZE = 1024
# High, because most entities of a wiki get only a few updates.
LEARNING_RATE = 3.0
ENTITY_BOUND = 1.0
# The longest h + t or h - t that a relation can have to match.
RELATION_BOUND = 2 * ENTITY_BOUND


class BoundedRowAdagrad:
    """Adagrad that keeps one number per row, and each row inside a ball.

    Adam's state would be twice the size of the vectors; this is 28 MB for 7 million entities.
    """

    def __init__(self, weight: Tensor, bound: float) -> None:
        self._weight = weight.detach()
        self._bound = bound
        self._squares = torch.full((len(weight),), 1e-10, device=weight.device)

    def step(self, ids: Tensor, gradients: Tensor, learning_rate: float) -> None:
        if len(self._weight) <= len(ids):  # visiting every row of a small table is quicker than sorting
            ids, places = torch.arange(len(self._weight), device=ids.device), ids
        else:
            ids, places = ids.unique(return_inverse=True)
        summed = gradients.new_zeros(len(ids), gradients.shape[1])
        # Each of these adds repeated rows in a fixed order on one kind of device only.
        if summed.is_cuda:
            summed.index_put_((places,), gradients, accumulate=True)
        else:
            summed.index_add_(0, places, gradients)
        squares = summed.norm(dim=1).square_().add_(self._squares.index_select(0, ids))
        self._squares.index_copy_(0, ids, squares)
        rows = self._weight.index_select(0, ids)
        rows.addcmul_(summed, squares.rsqrt_()[:, None], value=-learning_rate)
        rows.mul_(self._bound / rows.norm(dim=1, keepdim=True).clamp_(min=self._bound))
        self._weight.index_copy_(0, ids, rows)


class CombineTrainer:
    """Takes one optimiser step per batch of triples."""

    def __init__(self, model: CombinE) -> None:
        self._model = model
        self._entities = BoundedRowAdagrad(model.node_emb.weight, ENTITY_BOUND)
        self._relations = BoundedRowAdagrad(model.rel_emb.weight, RELATION_BOUND)

    def step(self, heads: Tensor, relations: Tensor, tails: Tensor, learning_rate: float) -> None:
        negatives = self._model.sample_negatives(heads, tails)
        ids, entity_gradients, relation_gradients = self._model.gradients(heads, relations, tails, negatives)
        self._entities.step(ids, entity_gradients, learning_rate)
        self._relations.step(relations, relation_gradients, learning_rate)


def train_combine(
    heads: np.ndarray,
    relations: np.ndarray,
    tails: np.ndarray,
    entity_count: int,
    relation_count: int,
    *,
    dimensions: int,
    epochs: int,
    seed: int,
    progress: Progress,
) -> np.ndarray:
    """Returns float32 ``[e_p, e_m]`` for each entity, of length at most 1; zeros if it is in no edge."""
    if not len(heads):
        return np.zeros((entity_count, dimensions), np.float32)
    device = training_device(progress)
    shuffler = np.random.default_rng(seed)
    order = np.arange(len(heads), dtype=np.min_scalar_type(len(heads)))
    total, done = epochs * len(heads), 0
    with (
        torch.random.fork_rng(devices=[device] if device.type == "cuda" else []),
        progress.task("Training structure vectors", total) as advance,
    ):
        torch.manual_seed(seed)
        model = CombinE(entity_count, relation_count, dimensions).to(device)
        trainer = CombineTrainer(model)
        for _ in range(epochs):
            shuffler.shuffle(order)
            for start in range(0, len(order), BATCH_SIZE):
                batch = order[start : start + BATCH_SIZE]
                triples = np.stack([heads[batch], relations[batch], tails[batch]], dtype=np.int64)
                head, relation, tail = torch.from_numpy(triples).to(device)
                trainer.step(head, relation, tail, LEARNING_RATE * (1 - done / total))
                done += len(batch)
                advance(len(batch))
    vectors = model.node_emb.weight.detach().cpu().numpy()
    isolated = np.ones(entity_count, bool)
    isolated[heads] = isolated[tails] = False
    vectors[isolated] = 0
    return vectors
