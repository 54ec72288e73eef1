"""Training speed of CombinE beside PyTorch Geometric's TransE with sparse gradients.

Both run on the CPU with the same triples, batch size and number of parameters. CombinE compares each triple
with 64 negatives and TransE with one. TransE is timed with each optimiser that takes sparse gradients.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from measure import machine, print_table

from elgraph.embeddings.combine import CombinE
from elgraph.embeddings.combine_base import TransE
from elgraph.embeddings.combine_training import BATCH_SIZE, LEARNING_RATE, CombineTrainer

RELATIONS = 200


def random_triples(entities: int, count: int) -> np.ndarray:
    """[3, count]. As in Wikipedia, a few tails and relations are very common."""
    uniform = np.random.default_rng(0).random((3, count))
    return (uniform ** [[1], [4], [3]] * [[entities], [RELATIONS], [entities]]).astype(np.int64)


def combine_step(entities: int, dimensions: int) -> Callable[..., None]:
    model = CombinE(entities, RELATIONS, dimensions)
    return partial(CombineTrainer(model).step, learning_rate=LEARNING_RATE)


def transe_step(optimizer_name: str, entities: int, dimensions: int) -> Callable[..., None]:
    model = TransE(entities, RELATIONS, dimensions, sparse=True)
    optimizer = getattr(torch.optim, optimizer_name)(model.parameters(), lr=0.01)

    def step(*batch: torch.Tensor) -> None:
        optimizer.zero_grad()
        model.loss(*batch).backward()
        optimizer.step()

    return step


def time_epoch(step: Callable[..., None], triples: np.ndarray) -> float:
    start = time.perf_counter()
    for batch in torch.from_numpy(triples).split(BATCH_SIZE, dim=1):
        step(*batch)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entities", type=int, default=100_000)
    parser.add_argument("--triples", type=int, default=500_000)
    parser.add_argument("--dimensions", type=int, nargs="+", default=[32, 100])
    parser.add_argument("--repeats", type=int, default=3, help="the best run counts")
    options = parser.parse_args()
    torch.sparse.check_sparse_tensor_invariants.disable()
    triples = random_triples(options.entities, options.triples)
    models = {"CombinE": combine_step}
    models |= {f"TransE, {name}": partial(transe_step, name) for name in ("SparseAdam", "Adagrad", "SGD")}
    rows = []
    for dimensions in options.dimensions:
        runs = [
            [time_epoch(make_step(options.entities, dimensions), triples) for make_step in models.values()]
            for _ in range(options.repeats)
        ]
        seconds = np.min(runs, axis=0)
        for name, taken in zip(models, seconds, strict=True):
            rows.append([dimensions, name, f"{options.triples / taken:,.0f}", f"{taken / seconds[0]:.1f}×"])
    print(f"{machine()}; {options.entities:,} entities, batches of {BATCH_SIZE}")
    print_table(["Dimensions", "Model", "Triples a second", "CombinE's speed-up"], rows)


if __name__ == "__main__":
    main()
