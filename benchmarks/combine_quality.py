"""Filtered MRR and Hits@10 of CombinE beside PyTorch Geometric's TransE, given the same CPU time.

python benchmarks/combine_quality.py FOLDER          (FOLDER holds wn18-train.tsv.gz and so on)
python benchmarks/combine_quality.py FOLDER --split valid --data wn18 --model CombinE --set margin=0.3
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from elgraph.embeddings.combine import CombinE
from elgraph.embeddings.combine_base import KGEModel, TransE
from elgraph.embeddings.combine_training import CombineTrainer

Step = Callable[[Tensor, Tensor, Tensor, float], None]


@dataclass(frozen=True)
class Recipe:
    dimensions: int
    margin: float
    rate: float
    batch: int = 1024
    negatives: int = 64  # CombinE only
    norm: int = 2  # TransE only
    optimizer: str = "Adam"  # TransE only: a class in torch.optim
    sparse: bool = False  # TransE only


# Chosen on the valid splits.
RECIPES = {
    ("wn18", "CombinE"): Recipe(128, margin=0.5, rate=0.5),
    ("wn18", "TransE"): Recipe(50, margin=0.55, rate=0.005, batch=8192, norm=1),
    ("fb15k237", "CombinE"): Recipe(128, margin=0.5, rate=0.5),
    ("fb15k237", "TransE"): Recipe(50, margin=0.35, rate=0.015, batch=8192, norm=2),
}


class EvenCombinE(CombinE):
    """Its negatives are drawn evenly, as TransE's are, since the test ranks all entities alike."""

    def sample_negatives(self, head_index: Tensor, tail_index: Tensor) -> Tensor:
        return torch.randint(self.num_nodes, (self.negative_count,))


def read_splits(folder: Path, data: str) -> dict[str, Tensor]:
    """Each split as [triples, 3] ids: head, relation, tail."""
    entities: dict[str, int] = defaultdict(lambda: len(entities))
    relations: dict[str, int] = defaultdict(lambda: len(relations))
    splits = {}
    for split in ("train", "valid", "test"):
        rows = np.loadtxt(folder / f"{data}-{split}.tsv.gz", dtype=object, delimiter="\t")
        splits[split] = torch.tensor([(entities[h], relations[r], entities[t]) for h, r, t in rows])
    return splits


def make_model(name: str, entities: int, relations: int, recipe: Recipe) -> tuple[KGEModel, Step]:
    if name == "CombinE":
        model = EvenCombinE(
            entities, relations, recipe.dimensions, margin=recipe.margin, negative_count=recipe.negatives
        )
        return model, CombineTrainer(model).step
    model = TransE(entities, relations, recipe.dimensions, recipe.margin, recipe.norm, recipe.sparse)
    # TransE normalises on look-up, so this changes no score; it lets the optimiser's steps count at once.
    model.node_emb.weight.data = normalize(model.node_emb.weight.data, p=recipe.norm)
    optimizer = getattr(torch.optim, recipe.optimizer)(model.parameters(), lr=recipe.rate)

    def step(heads: Tensor, relations: Tensor, tails: Tensor, rate: float) -> None:
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        model.loss(heads, relations, tails).backward()
        optimizer.step()

    return model, step


def train(step: Step, triples: Tensor, recipe: Recipe, seconds: float) -> float:
    """Trains until the CPU time is spent, the rate falling to zero. Returns the epochs done."""
    start, seen = time.process_time(), 0
    while True:
        for batch in triples[torch.randperm(len(triples))].T.contiguous().split(recipe.batch, dim=1):
            left = 1 - (time.process_time() - start) / seconds
            if left <= 0:
                return seen / len(triples)
            step(*batch, recipe.rate * left)
            seen += batch.shape[1]


def distances(model: KGEModel, triples: Tensor, side: int) -> Tensor:
    """[triples, entities], ordered as the model's scores are, with each entity as head (0) or tail (2)."""
    relation, entities = model.rel_emb(triples[:, 1]), model.node_emb.weight
    if isinstance(model, CombinE):
        kept = entities[triples[:, 2 - side]]
        return torch.cdist(
            model.signs * (relation - kept) if side else relation - model.signs * kept, entities
        )
    entities = normalize(entities, p=model.p_norm)
    kept = entities[triples[:, 2 - side]]
    return torch.cdist(kept + relation if side else kept - relation, entities, p=model.p_norm)


@torch.no_grad()
def filtered_ranks(model: KGEModel, triples: Tensor, known: Tensor) -> Tensor:
    """Ranks from 1 of each true head and tail, other true answers left out, ties given their mean rank."""
    ranks = []
    for side in (0, 2):
        answers = defaultdict(list)
        for triple in known.tolist():
            answers[triple[1], triple[2 - side]].append(triple[side])
        for batch in triples.split(256):
            for triple, row in zip(batch.tolist(), distances(model, batch, side).numpy(), strict=True):
                truth = row[triple[side]]
                row[answers[triple[1], triple[2 - side]]] = np.inf
                ranks.append(1 + np.count_nonzero(row < truth) + np.count_nonzero(row == truth) / 2)
    return torch.tensor(ranks)


def measure(splits: dict[str, Tensor], name: str, recipe: Recipe, seconds: float, queries: Tensor) -> str:
    torch.manual_seed(0)
    known = torch.cat(list(splits.values()))
    model, step = make_model(name, int(known[:, ::2].max()) + 1, int(known[:, 1].max()) + 1, recipe)
    epochs = train(step, splits["train"], recipe, seconds)
    ranks = filtered_ranks(model, queries, known)
    return f"MRR {(1 / ranks).mean():.3f}  Hits@10 {(ranks <= 10).float().mean():.3f}  {epochs:.0f} epochs"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", nargs="+", default=["wn18", "fb15k237"], choices=["wn18", "fb15k237"])
    parser.add_argument("--model", nargs="+", default=["CombinE", "TransE"], choices=["CombinE", "TransE"])
    parser.add_argument("--split", default="test", choices=["valid", "test"])
    parser.add_argument("--seconds", type=float, default=60, help="CPU time to train each model")
    parser.add_argument("--limit", type=int, help="rank only this many triples")
    parser.add_argument("--set", nargs="+", default=[], metavar="NAME=JSON", help="change the recipe")
    options = parser.parse_args()
    changes = {name: json.loads(value) for name, value in (pair.split("=") for pair in options.set)}
    torch.set_num_threads(1)
    for data in options.data:
        splits = read_splits(options.folder, data)
        for name in options.model:
            recipe = replace(RECIPES[data, name], **changes)
            result = measure(splits, name, recipe, options.seconds, splits[options.split][: options.limit])
            print(f"{data:9} {name:8} {result}  {recipe}", flush=True)


if __name__ == "__main__":
    main()
