"""Training, stage by stage, from the dump alone."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import torch

from elgraph.documents import BATCH_DOCUMENTS
from elgraph.embeddings.pages import Share, page_position, read_pages
from elgraph.linker.models import Models, load_ranker, load_weights, save_weights
from elgraph.linker.one_thread import one_thread
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.ranking.sa_esf_bilstm import SaEsf
from elgraph.training.entity_types import train_types
from elgraph.training.examples import Example, Stranger, page_examples
from elgraph.training.labelled_batches import LabelledBatch, labelled_batches
from elgraph.training.ranker import train_ranker
from elgraph.training.ranking import fit_ranking
from elgraph.training.ranking_set import RankingSet
from elgraph.training.run import TrainingRun
from elgraph.training.scorer import choose_pairs, train_scorer
from elgraph.training.tagger import train_tagger
from elgraph.training.vectors import (
    make_lexicon,
    make_profiles,
    read_corpus,
    train_joint_vectors,
    train_structure_vectors,
)
from elgraph.training.wording import train_wording

__all__ = ["STAGES", "TrainingRun"]


@one_thread()
def held_out_batches(
    run: TrainingRun, pipeline: Pipeline, half: int, budget: int | None = None
) -> list[LabelledBatch]:
    """The scorer learns from some held-out pages, and the ranker from its scores on the others."""
    settings = run.settings
    budget = budget or (settings.scorer_mentions, settings.ranker_mentions)[half]
    middle = (
        run.held_out[1] * settings.scorer_mentions / (settings.scorer_mentions + settings.ranker_mentions)
    )
    share: Share = ((0, middle), (middle, run.held_out[1]))[half]
    with (
        run.progress.task("Making examples from held-out pages", budget) as advance,
        run.prepared(partial(_examples, share, budget)) as groups,
    ):

        def examples() -> Iterator[Example]:
            # A wiki too small to give one example still needs models, which then follow the prior.
            yield Example("A", [(0, 1)], [None])
            for example in chain.from_iterable(groups):
                advance(len(example.spans))
                yield example

        return list(labelled_batches(examples(), pipeline))


def _examples(share: Share, budget: int, run: TrainingRun) -> Iterator[list[Example]]:
    """Those of whole pages, in groups, until they hold `budget` mentions."""
    pipeline = Pipeline(run.graph, models_so_far(run))
    pages = [page for shard in run.sample_shards for page in read_pages(shard, run.work, share)]
    pages.sort(key=lambda page: page_position(page.title))
    group, strangers = list[Example](), list[Stranger]()
    for page in pages:
        examples = list(page_examples(page, pipeline, strangers))
        group += examples
        if (budget := budget - sum(len(example.spans) for example in examples)) <= 0:
            break
        if len(group) >= BATCH_DOCUMENTS:
            yield group
            group = []
    yield group


def models_so_far(run: TrainingRun) -> Models:
    models = Models.from_vectors(run.folder, run.settings, run.build.language)
    load_weights(run.folder, "tagger", models.tagger)
    return models


def train_shortlister_and_scorer(run: TrainingRun) -> None:
    pipeline = Pipeline(run.graph, models_so_far(run))
    batches = held_out_batches(run, pipeline, 0)
    if not run.settings.equation_16:
        with run.progress.task("Training the shortlist ranker", 1) as advance:
            shortlister = train_ranker(RankingSet.of_all_candidates(batches), run.settings, advance)
        pipeline = pipeline.using(shortlister=shortlister)
    save_weights(run.folder, "shortlister", pipeline.models.shortlister)
    inputs = pipeline.scorer.inputs
    pairs = choose_pairs(
        ((each, pipeline.shortlist(each.candidates, each.evidence).candidates) for each in batches), inputs
    )
    torch.manual_seed(0)
    save_weights(run.folder, "scorer", train_scorer(SaEsf(run.settings), pairs, inputs, run.progress))


@one_thread()
def train_ranking(run: TrainingRun) -> None:
    models = models_so_far(run)
    load_weights(run.folder, "scorer", models.scorer)
    pipeline = Pipeline(run.graph, models).using(shortlister=load_ranker(run.folder, "shortlister"))
    fit_ranking(run, pipeline, held_out_batches(run, pipeline, 1))


def remove_work_files(run: TrainingRun) -> None:
    shutil.rmtree(run.work, ignore_errors=True)


STAGES: list[tuple[str, Callable[[TrainingRun], None]]] = [
    ("corpus", read_corpus),
    ("word and entity vectors", train_joint_vectors),
    ("structure vectors", train_structure_vectors),
    ("entity profiles", make_profiles),
    ("entity types", train_types),
    ("wording", train_wording),
    ("names", make_lexicon),
    ("name detector", train_tagger),
    ("scorer", train_shortlister_and_scorer),
    ("ranking", train_ranking),
    ("tidying", remove_work_files),
]
