"""Trains the tagger. The lexicon forgets each group of pages meanwhile, so that their names are new to it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from elgraph.embeddings.pages import read_pages
from elgraph.embeddings.vectors import WordVectors
from elgraph.entity_types import UNTYPED
from elgraph.linker.mentions.tagger import Tagger
from elgraph.linker.models import Models, save_weights
from elgraph.linker.one_thread import one_thread
from elgraph.training.lexicon import without_pages
from elgraph.training.run import TrainingRun
from elgraph.training.tagger_examples import TaggerExamples, sufficiency, tagger_examples
from elgraph.training.word_labels import sentence_case_lengths

_PAGES_AT_ONCE, _LEAST_GROUPS = 200, 6
_MOST_EPOCHS = 4


class _Group(NamedTuple):
    batches: list[TaggerExamples]
    share: float  # of the whole training


@one_thread()
def train_tagger(run: TrainingRun) -> None:
    settings, words = run.settings, WordVectors.load(run.folder, run.build.language)
    torch.manual_seed(0)
    tagger = Tagger(settings).train()
    optimiser = torch.optim.AdamW(tagger.parameters(), settings.tagger_rate, weight_decay=0.05, fused=True)
    done = 0.0
    with run.progress.task("Training the name detector", 1) as advance, run.prepared(_groups) as groups:
        for batches, share in groups:
            for examples in batches:
                optimiser.param_groups[0]["lr"] = settings.tagger_rate * min(30 * done + 0.05, 1 - done)
                optimiser.zero_grad()
                _loss(tagger, examples, words).backward()
                torch.nn.utils.clip_grad_norm_(tagger.parameters(), 1)
                optimiser.step()
                done += share / len(batches)
                advance(share / len(batches))
    tagger.lean_towards_priors((1 - sufficiency(words.vocabulary)) / 2)
    save_weights(run.folder, "tagger", tagger)


def _groups(run: TrainingRun) -> Iterator[_Group]:
    build, settings, work = run.build, run.settings, run.work
    with torch.random.fork_rng([]):  # so that it is the same to the training where this runs
        models = Models.from_vectors(run.folder, settings, build.language)
    pages = [page for shard in run.sample_shards for page in read_pages(shard, work, run.tagger_pages)]
    characters = sum(len(page.text) for page in pages) + 1
    epochs = min(
        max(round(settings.tagger_epochs * settings.tagger_characters / characters), 1), _MOST_EPOCHS
    )
    # Steps are small enough that even a small wiki gives a few hundred.
    words_at_once = int(np.clip(epochs * characters // 6_000, 256, 2_048))
    rng, title_lengths = np.random.default_rng(0), sentence_case_lengths(build.tables)
    for _ in range(epochs):
        for chosen in np.array_split(
            rng.permutation(len(pages)), max(len(pages) // _PAGES_AT_ONCE, _LEAST_GROUPS)
        ):
            group = [pages[at] for at in chosen]
            with without_pages(models.lexicon, group, work, build.language):
                batches = list(tagger_examples(group, models, title_lengths, rng, words_at_once))
            yield _Group(batches, sum(len(page.text) for page in group) / characters / epochs)


def _loss(tagger: Tagger, examples: TaggerExamples, words: WordVectors) -> Tensor:
    present, inside, continues, weights, is_known = (
        torch.from_numpy(flags).float()
        for flags in (
            examples.present,
            examples.inside,
            examples.continues,
            examples.weights,
            examples.continues_is_known,
        )
    )
    tags = tagger(examples.features, words.vectors, present[:, None])
    types = torch.from_numpy(np.where(examples.present, examples.types, UNTYPED)).long()
    return (
        binary_cross_entropy_with_logits(tags.inside, inside, present * weights, reduction="sum")
        + binary_cross_entropy_with_logits(tags.continues, continues, present * is_known, reduction="sum")
        + 0.5 * cross_entropy(tags.types, types, ignore_index=UNTYPED, reduction="sum")
    ) / present.sum()
