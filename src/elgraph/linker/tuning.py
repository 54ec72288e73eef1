"""Adapts trained models to the user's own labels. Vectors and the scorer stay as they are."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from elgraph.arrays import best_of_groups
from elgraph.errors import InputError
from elgraph.linker.calibration import calibrated, fit_curve
from elgraph.linker.choice_training import LEAST_TO_HOLD_BACK, fit_choice, local_set, split_lessons
from elgraph.linker.examples import Example
from elgraph.linker.lessons import UNLABELLED, Lesson, make_lessons
from elgraph.linker.models import Models, save_weights
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.ranker import Equation16, Ranker
from elgraph.linker.ranker_training import RankingSet, tune_ranker
from elgraph.linker.steps import Steps
from elgraph.linker.training_run import TrainingRun

if TYPE_CHECKING:
    from elgraph.formats.labels import GoldDocument

_LEAST_MENTIONS = 20
_LEAST_TO_FIT_THRESHOLD = 300


def tune(run: TrainingRun, old_models: Path, gold: "Sequence[GoldDocument]") -> None:
    models = Models.load(old_models, run.build)
    run = replace(run, settings=models.embeddings.settings)
    steps = Steps(run.graph, models.embeddings)
    examples = gold_examples(gold, steps)
    known = sum(entity is not None for example in examples for entity in example.entities)
    if known < _LEAST_MENTIONS:
        raise InputError(
            f"Tuning needs at least {_LEAST_MENTIONS} mentions of entities that the knowledge base has, "
            f"and these labels hold {known}."
        )
    _copy_models(old_models, run.folder)
    with run.progress.task("Finding the labelled mentions' candidates"):
        lessons = list(make_lessons(examples, steps))
    before = held_back_accuracy(lessons, Pipeline(steps, models, ""))
    shortlister = models.shortlister
    if isinstance(shortlister, Ranker):
        with run.progress.task("Tuning the shortlist ranker", 1) as advance:
            tune_ranker(
                shortlister,
                local_set(split_lessons(lessons)[0]),
                epochs=run.settings.ranker_epochs,
                advance=advance,
            )
        save_weights(run.folder, "shortlister", shortlister)
    start = models.ranker if isinstance(models.ranker, Ranker) else None
    ranker, held_back = fit_choice(run, steps, lessons, shortlister, models.scorer, start)
    curve, threshold = _calibration_and_threshold(ranker, held_back, models.threshold)
    run.record({}, threshold=threshold, calibration=curve)
    after = held_back_accuracy(lessons, Pipeline(steps, Models.load(run.folder, run.build), ""))
    checked = "held-back" if len(lessons) >= LEAST_TO_HOLD_BACK else "those same"
    run.record(
        {
            "Tuned on": f"{known:,} labelled mentions",
            "Accuracy before and after tuning": f"{before:.3f} and {after:.3f}, on {checked} labels",
            "NIL threshold": f"{threshold:.2f}",
        }
    )


def held_back_accuracy(lessons: list[Lesson], pipeline: Pipeline) -> float:
    right = known = 0
    for lesson in split_lessons(lessons)[1]:
        outcome = pipeline.decide(lesson.batch)
        right += lesson.is_right(outcome.shortlist.candidates)[outcome.winners[outcome.winners >= 0]].sum()
        known += (lesson.truths > UNLABELLED).sum()
    return right / max(known, 1)


def gold_examples(gold: "Sequence[GoldDocument]", steps: Steps) -> list[Example]:
    titles = {mention.title for document in gold for mention in document.mentions if mention.title}
    ids = steps.graph.resolve(sorted(titles))
    return [
        Example(
            document.text,
            [(mention.start, mention.end) for mention in document.mentions],
            [ids.get(mention.title or "") for mention in document.mentions],
        )
        for document in gold
    ]


def _copy_models(old: Path, new: Path) -> None:
    for path in old.iterdir():
        if path.is_file():
            shutil.copyfile(path, new / path.name)


def _calibration_and_threshold(
    ranker: Ranker | Equation16, data: RankingSet, threshold: float
) -> tuple[list[float], float]:
    """The threshold is the one with the best F1, if there are enough mentions to tell."""
    evidence = data.evidence()
    scores = ranker.rank(evidence)[0]
    best = best_of_groups(scores, evidence.owners, 1)
    curve = fit_curve(np.exp(scores[best]), data.right[best])
    if len(data.sizes) >= _LEAST_TO_FIT_THRESHOLD:
        thresholds = np.linspace(0.1, 0.5, 9)
        answered = calibrated(np.exp(scores[best]), curve) >= thresholds[:, None]
        f1 = (answered & data.right[best]).sum(axis=1) / (answered.sum(axis=1) + (~data.is_nil).sum() + 1)
        threshold = round(float(thresholds[f1.argmax()]), 2)
    return curve, threshold
