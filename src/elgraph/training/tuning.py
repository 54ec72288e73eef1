"""Adapts the rankers and the calibration to the user's labels, if that links other labels better."""

import shutil
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from elgraph.errors import InputError, NoBetterError
from elgraph.graph.gold_labels import gold_entities
from elgraph.graph.own.name_filter import NameFilter
from elgraph.linker.catalogue import Catalogue
from elgraph.linker.models import TUNED_PREFIX, Models, save_weights
from elgraph.linker.one_thread import one_thread
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.ranking.ranker import Equation16, Ranker
from elgraph.linker.settings import TrainingSettings
from elgraph.training.examples import Example
from elgraph.training.labelled_batches import UNLABELLED, LabelledBatch, labelled_batches
from elgraph.training.ranker import fit_alpha, tune_ranker
from elgraph.training.ranking_set import RankingSet
from elgraph.training.run import TrainingRun
from elgraph.training.tuning_trial import Comparison, Trial, calibration_for, trust
from elgraph.wiki.names import name_key

if TYPE_CHECKING:
    from elgraph.formats.labels import GoldDocument

_LEAST_MENTIONS = 20
_FOLDS = 5
_ENOUGH_TO_JUDGE = 4_000


@one_thread()
def tune(run: TrainingRun, source: Path, gold: "Sequence[GoldDocument]") -> None:
    """Write the models in `source`, tuned from their untuned state, to the run's folder."""
    untuned = Models.load(source, run.build, untuned=True)
    run = replace(run, settings=untuned.settings)
    # A corrected name has no rivals, so the rankers could learn nothing true from it.
    catalogue = Catalogue(run.graph, NameFilter().updated(run.graph), corrections=False)
    pipeline = Pipeline(run.graph, untuned, catalogue)
    examples = gold_examples(gold, pipeline)
    known = sum(entity is not None for example in examples for entity in example.entities)
    if known < _LEAST_MENTIONS:
        raise InputError(
            f"Tuning needs at least {_LEAST_MENTIONS} mentions of entities that the knowledge base has, "
            f"and these labels hold {known}."
        )
    with run.progress.task("Finding the labelled mentions' candidates"):
        folds = [list(labelled_batches(fold, pipeline)) for fold in split_folds(examples, pipeline.language)]
    before: list[Trial] = []
    after: list[Trial] = []
    with run.progress.task("Trying the tuning on labels that it did not see"):
        for fold in folds:
            if len(after) < 2 or sum(len(trial.truths) for trial in after) < _ENOUGH_TO_JUDGE:
                others = [labelled for other in folds if other is not fold for labelled in other]
                before.append(Trial.of(fold, pipeline))
                after.append(Trial.of(fold, _tuned_pipeline(pipeline, others)))
    comparison = Comparison.of(before, after, untuned)
    if not comparison.is_better:
        raise NoBetterError(f"Tuning was not clearly better than the untuned models: {comparison}.")
    with run.progress.task("Tuning on all labels"):
        tuned = _tuned_pipeline(pipeline, [labelled for fold in folds for labelled in fold]).models
    untune(run, source)
    save_weights(run.folder, f"{TUNED_PREFIX}shortlister", tuned.shortlister)
    save_weights(run.folder, f"{TUNED_PREFIX}ranker", tuned.ranker)
    report = {
        "Tuned on": f"{sum(len(example.spans) for example in examples):,} labelled mentions",
        "Tuning changed": str(comparison),
    }
    run.record({}, tuned={"calibration": asdict(calibration_for(after, untuned)), "report": report})


def untune(run: TrainingRun, source: Path) -> None:
    """Write the models in `source` to the run's folder, as they were before any tuning."""
    run = replace(run, settings=Models.load(source, run.build, untuned=True).settings)
    if source != run.folder:
        for path in source.iterdir():
            if path.is_file() and not path.name.startswith(TUNED_PREFIX):
                shutil.copyfile(path, run.folder / path.name)
    run.record({}, tuned=None)


def gold_examples(gold: "Sequence[GoldDocument]", pipeline: Pipeline) -> list[Example]:
    ids = {label: found.id for label, found in gold_entities(pipeline.graph, gold).items()}
    return [
        Example(
            document.text,
            [(mention.start, mention.end) for mention in document.mentions],
            [ids.get(mention.title or "") for mention in document.mentions],
        )
        for document in gold
    ]


def split_folds(examples: list[Example], language: str) -> list[list[Example]]:
    """Even shares of the labels, by text, since a text repeats its names. If texts are few, by name."""
    by_text = len({example.text for example in examples if example.spans}) >= _FOLDS
    groups = [
        [each.text if by_text else name_key(each.text[start:end], language) for start, end in each.spans]
        for each in examples
    ]
    sizes, fold_of = [0] * _FOLDS, {}
    for group, size in Counter(group for listed in groups for group in listed).most_common():
        fold_of[group] = sizes.index(min(sizes))
        sizes[fold_of[group]] += size
    folds: list[list[Example]] = [[] for _ in sizes]
    for example, listed in zip(examples, groups, strict=True):
        for fold in {fold_of[group] for group in listed}:
            labels = zip(example.entities, listed, strict=True)
            entities = [entity if fold_of[group] == fold else UNLABELLED for entity, group in labels]
            folds[fold].append(replace(example, entities=entities))
    return [fold for fold in folds if fold]


def _tuned_pipeline(pipeline: Pipeline, batches: list[LabelledBatch]) -> Pipeline:
    if not batches:
        return pipeline
    untuned = pipeline.models
    if isinstance(untuned.shortlister, Ranker):
        data = RankingSet.of_all_candidates(batches)
        pipeline = pipeline.using(shortlister=_tuned(untuned.shortlister, data, untuned.settings))
    data = RankingSet.of_shortlists((each, each.scored(pipeline)) for each in batches)
    return pipeline.using(ranker=_tuned(untuned.ranker, data, untuned.settings))


def _tuned(untuned: Ranker | Equation16, data: RankingSet, settings: TrainingSettings) -> Ranker | Equation16:
    """Fitted to the labels, then drawn back towards the untuned weights: the fewer labels, the further."""
    torch.manual_seed(0)
    tuned: Ranker | Equation16
    if isinstance(untuned, Ranker):
        tuned = tune_ranker(deepcopy(untuned), data, epochs=settings.ranker_epochs)
    else:
        tuned = fit_alpha(data)
    old, share = untuned.state_dict(), trust(len(data.sizes))
    tuned.load_state_dict({name: old[name].lerp(new, share) for name, new in tuned.state_dict().items()})
    return tuned
