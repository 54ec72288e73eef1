"""Learns to tell a link's entity from those of other links by the words beside it.

An entity's vector is computed from what else is known of it, so that all teams share what one has shown.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from elgraph.arrays import Ints
from elgraph.embeddings.corpus import read_parts
from elgraph.embeddings.vectors import EntityVectors, WordVectors, input_scale
from elgraph.embeddings.vocabulary import PADDING
from elgraph.linker.models import save_weights
from elgraph.linker.one_thread import one_thread
from elgraph.linker.ranking.wording import REACH, SIZE, UNITS, USUAL_ENTITIES, WordingReader
from elgraph.training.run import TrainingRun

_BATCH, _MOST_EPOCHS = 512, 3
_HUB = 300  # in-links; an entity with more gives only some of them


@one_thread()
def train_wording(run: TrainingRun) -> None:
    words, entities = WordVectors.load(run.folder, run.build.language), EntityVectors.load(run.folder)
    rng, budget = np.random.default_rng(0), run.settings.wording_links
    contexts, targets = _links(run, words, entities, rng)
    torch.manual_seed(0)
    reader, size = WordingReader(run.settings.dimensions), _traits(targets[:0], words, entities).shape[1]
    describer = nn.Sequential(nn.Linear(size, UNITS), nn.ReLU(), nn.Linear(UNITS, SIZE))
    steps = min(budget, _MOST_EPOCHS * len(targets)) // _BATCH
    parameters = [*reader.parameters(), *describer.parameters()]
    optimiser = torch.optim.AdamW(parameters, 3e-3, weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, steps)
    with run.progress.task("Learning the words beside links", steps) as advance:
        for _ in range(steps):
            rows = rng.integers(len(targets), size=_BATCH)
            scores = (
                reader(contexts[rows], words.vectors) @ describer(_traits(targets[rows], words, entities)).T
            )
            optimiser.zero_grad()
            nn.functional.cross_entropy(scores, torch.arange(_BATCH)).backward()
            optimiser.step()
            schedule.step()
            advance(1)
    id_rows, vectors = entities.profiles["id_row"], np.zeros((len(entities.ids), SIZE), np.float16)
    if steps:
        for ids in np.array_split(np.flatnonzero(id_rows), len(vectors) // 8192 + 1):
            vectors[id_rows[ids]] = describer(_traits(ids, words, entities)).detach().numpy()
        reader.usual.copy_(torch.from_numpy(vectors[id_rows[rng.choice(targets, USUAL_ENTITIES)]]))
    save_weights(run.folder, "wording", reader)
    np.save(run.folder / "wording_vectors.npy", vectors)


def _links(
    run: TrainingRun, words: WordVectors, entities: EntityVectors, rng: np.random.Generator
) -> tuple[NDArray[np.int64], Ints]:
    """The words beside each link, half of the time only those of its sentence; and its entity."""
    contexts, targets, count = [np.empty((0, 2 * REACH), np.int64)], [np.empty(0, np.int64)], 0
    for part in read_parts(run.work, words.vocabulary):
        linked = entities.canonical[part.links[:, 2]]
        inlinks, id_rows = entities.profiles["inlinks"][linked], entities.profiles["id_row"][linked]
        kept = (id_rows > 0) & (rng.random(len(linked)) ** 2 * inlinks < _HUB)
        first, end = part.links[kept, :1], part.links[kept, 1:2]
        positions = np.hstack([first - REACH + np.arange(REACH), end + np.arange(REACH)])
        sentences = np.cumsum(part.sentence_starts)
        is_seen = sentences.take(positions, mode="clip") == sentences[first]
        is_seen |= rng.random(first.shape) < 0.5
        contexts.append(np.where(is_seen, part.ids.take(positions, mode="clip"), PADDING))
        targets.append(linked[kept])
        if (count := count + len(first)) >= run.settings.wording_links:
            break
    return np.concatenate(contexts), np.concatenate(targets)


def _traits(ids: Ints, words: WordVectors, entities: EntityVectors) -> Tensor:
    """Each entity's topic, id vector and type, and the last word of its title."""
    profiles = entities.profiles[ids]
    titles = profiles["title_words"]
    last = titles[np.arange(len(ids)), (titles != PADDING).sum(axis=1) - 1]
    vectors = np.hstack([profiles["topic"], entities.ids[profiles["id_row"]], words.vectors[last]])
    scale = input_scale(words.vectors)
    return torch.from_numpy(np.hstack([vectors * scale, entities.types[ids] / 128], dtype=np.float32))
