"""Fits the final ranker and the GCS weights."""

from collections.abc import Iterable
from dataclasses import asdict, astuple

import numpy as np

from elgraph.linker.gcs.joint_assignment import linkable_mentions
from elgraph.linker.gcs.linking_factor import GcsWeights
from elgraph.linker.gcs.search import Problem
from elgraph.linker.models import save_weights
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.ranking.calibration import Calibration
from elgraph.linker.ranking.ranker import FAME, NAME_SCORE, WORDING, Equation16, Ranker
from elgraph.linker.results.decision import ScoredShortlist
from elgraph.training.calibration import fit_calibration
from elgraph.training.gcs_weights import fit_weights
from elgraph.training.labelled_batches import NOT_IN_GRAPH, LabelledBatch
from elgraph.training.ranker import accuracy, example_weights, fit_alpha, train_ranker
from elgraph.training.ranking_set import RankingSet
from elgraph.training.run import TrainingRun

_LEAST_TO_HOLD_BACK = 4
_HOLD_BACK_EVERY = 8
_MOST_HELD_BACK = 24


def fit_ranking(run: TrainingRun, pipeline: Pipeline, batches: list[LabelledBatch]) -> None:
    """Fits and saves the ranker, then the GCS weights and the calibration on batches held back from it."""
    settings, (fitting, checking) = run.settings, _split(batches)
    with run.progress.task("Scoring and relating candidates", len(fitting) + len(checking)) as advance:

        def scored(batch: LabelledBatch) -> tuple[LabelledBatch, ScoredShortlist]:
            advance(1)
            return batch, batch.scored(pipeline)

        data, held_back = RankingSet.of_shortlists(map(scored, fitting)), list(map(scored, checking))
    with run.progress.task("Training the ranker", 1) as advance:
        ranker: Ranker | Equation16
        if settings.equation_16:
            ranker = fit_alpha(data)
        else:
            ranker = train_ranker(data, settings, advance)
            ranker.lean_towards(
                {
                    NAME_SCORE: settings.name_leaning,
                    FAME: settings.fame_leaning,
                    WORDING: settings.wording_leaning,
                }
            )
    save_weights(run.folder, "ranker", ranker)
    with run.progress.task("Fitting the GCS weights"):
        problems, gold = gcs_problems(held_back, ranker)
        weights = fit_weights(problems, gold, least_pair=settings.least_pair_weight)
    checked = RankingSet.of_shortlists(held_back)
    report = {
        "Accuracy on held-out pages": f"{accuracy(ranker, checked):.3f}",
        "The same by the prior alone": f"{accuracy(Equation16(1), checked):.3f}",
    }
    pipeline = pipeline.using(ranker=ranker, gcs=weights)
    results = [(batch, pipeline.choose(batch.batch, batch.candidates, each)) for batch, each in held_back]
    importance = [
        example_weights(each.weights, each.truths == NOT_IN_GRAPH, each.inlinks, settings)
        for each in checking
    ]
    fitted = astuple(fit_calibration(results, Calibration(), importance))
    calibration = Calibration(*(settings.calibration_scale * value for value in fitted))
    run.record(report, gcs=asdict(weights), calibration=asdict(calibration))


def gcs_problems(
    scored: Iterable[tuple[LabelledBatch, ScoredShortlist]], ranker: Ranker | Equation16
) -> tuple[list[Problem], list[np.ndarray]]:
    """Each passage's problem; and the right column of each of its mentions, or -1."""
    problems, gold = [], []
    for batch, each in scored:
        scores, right = ranker.rank(each.evidence).candidates, batch.is_right(each.shortlist.candidates)
        for graph in each.graphs:
            if len(participants := linkable_mentions(graph, scores, GcsWeights())) > 1:
                problem, rows = graph.problem(scores, participants)
                cells = right[rows] & np.isfinite(problem.local)
                problems.append(problem)
                gold.append(np.where(cells.any(axis=1), cells.argmax(axis=1), -1))
    return problems, gold


def _split(batches: list[LabelledBatch]) -> tuple[list[LabelledBatch], list[LabelledBatch]]:
    """Those to fit on, and those held back. Too few to spare any serve as both."""
    if len(batches) < _LEAST_TO_HOLD_BACK:
        return batches, batches
    held = range(0, min(len(batches), _HOLD_BACK_EVERY * _MOST_HELD_BACK), _HOLD_BACK_EVERY)
    return [each for at, each in enumerate(batches) if at not in held], [batches[at] for at in held]
