"""Runs on the GPU where there is one."""

from types import SimpleNamespace

import numpy as np
import torch

from elgraph.arrays import unit
from elgraph.linker.ranking.sa_esf_bilstm import SaEsf
from elgraph.linker.ranking.scorer import Scorer, ScorerInputs
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress
from elgraph.training.scorer import Pairs, train_scorer

ENTITIES = 8
SETTINGS = TrainingSettings(dimensions=16, structure_dimensions=8, scorer_batch=64, scorer_epochs=6)


class ToyInputs(ScorerInputs):
    """Entity n is described by word n + 1, and a batch is already the rows of its words."""

    def mention_words(self, batch):
        return batch

    def description_words(self, ids):
        return np.repeat(np.array(ids)[:, None] + 1, SETTINGS.description_words, axis=1)

    def entity_vectors(self, ids, device=None):
        structures = torch.zeros(len(ids), SETTINGS.structure_dimensions, device=device)
        return structures, self._scaled(self.words.vectors[ids + 1], device)


def mentions_of(truths, rng):
    """Random words, but for the entity's own just before the name."""
    words = rng.integers(ENTITIES + 1, 50, (len(truths), 2 * SETTINGS.context_words + 1))
    words[:, SETTINGS.context_words - 1] = truths + 1
    return words


def test_the_scorer_learns_to_choose_by_context_and_then_scores_on_the_cpu():
    rng = np.random.default_rng(0)
    vectors = unit(rng.standard_normal((50, SETTINGS.dimensions), np.float32))
    inputs = ToyInputs(SimpleNamespace(vectors=vectors), None, SETTINGS)
    truths = rng.integers(ENTITIES, size=600)
    entities = np.tile(np.arange(ENTITIES), len(truths))
    right = entities == truths.repeat(ENTITIES)
    pairs = Pairs(mentions_of(truths, rng), np.full(len(truths), ENTITIES), entities, right)
    torch.manual_seed(0)

    network = train_scorer(SaEsf(SETTINGS), pairs, inputs, Progress())

    pair_mentions = np.arange(len(truths)).repeat(ENTITIES)
    logits, _ = Scorer(network, inputs).score(mentions_of(truths, rng), pair_mentions, entities)
    assert (logits.reshape(-1, ENTITIES).argmax(axis=1) == truths).mean() > 0.9
