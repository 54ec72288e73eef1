"""Fits the final ranker and the GCS weights."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np

from elgraph.arrays import Floats
from elgraph.linker.choice import players
from elgraph.linker.coherence import Neighbourhood
from elgraph.linker.gcs_search import Problem
from elgraph.linker.gcs_training import fit_weights
from elgraph.linker.lessons import Lesson
from elgraph.linker.models import save_weights
from elgraph.linker.ranker import Equation16, Evidence, Ranker
from elgraph.linker.ranker_training import RankingSet, fit_alpha, train_ranker, tune_ranker
from elgraph.linker.sa_esf import SaEsf
from elgraph.linker.scoring import Scorer
from elgraph.linker.steps import Steps, joint_evidence
from elgraph.linker.training_run import TrainingRun

_HOLD_BACK_EVERY = 8
_MOST_HELD_BACK = 24
# On wiki pages the ranker leaves little for relatedness to add. Other texts need it more.
_LEAST_PAIR_WEIGHT = 1.5


def local_set(lessons: Sequence[Lesson]) -> RankingSet:
    return RankingSet.join(
        RankingSet.of(each.evidence, each.is_right(each.candidates), each) for each in lessons
    )


def fit_choice(
    run: TrainingRun,
    steps: Steps,
    lessons: list[Lesson],
    shortlister: Ranker | Equation16,
    network: SaEsf,
    start: Ranker | None,
) -> tuple[Ranker | Equation16, RankingSet]:
    """Fits and saves the ranker, then the GCS weights on lessons held back from it, which it also returns."""
    scorer = Scorer(network, steps.scorer_inputs)
    fitted: list[RankingSet] = []
    held_back: list[tuple[RankingSet, Evidence, list[Neighbourhood], np.ndarray]] = []
    with run.progress.task("Scoring and relating candidates", len(lessons)) as advance:
        for number, lesson in enumerate(lessons):
            shortlist = steps.shortlist(lesson.candidates, lesson.evidence, shortlister)
            graphs = steps.relate(lesson.batch, shortlist)
            evidence = joint_evidence(shortlist, scorer.score(lesson.batch, shortlist.candidates)[0], graphs)
            right = lesson.is_right(shortlist.candidates)
            data = RankingSet.of(evidence, right, lesson)
            if number % _HOLD_BACK_EVERY == 0 and len(held_back) < _MOST_HELD_BACK:
                held_back.append((data, evidence, graphs, right))
            if number % _HOLD_BACK_EVERY or number >= _HOLD_BACK_EVERY * _MOST_HELD_BACK or len(lessons) < 4:
                fitted.append(data)
            advance(1)
    data = RankingSet.join(fitted)
    with run.progress.task("Training the ranker", 1) as advance:
        ranker: Ranker | Equation16
        if run.settings.equation_16:
            ranker = fit_alpha(data)
        elif start is None:
            ranker = train_ranker(data, epochs=run.settings.ranker_epochs, advance=advance)
        else:
            ranker = tune_ranker(start, data, epochs=run.settings.ranker_epochs, advance=advance)
    save_weights(run.folder, "ranker", ranker)
    with run.progress.task("Fitting the GCS weights"):
        posed = [
            each
            for _, evidence, graphs, right in held_back
            for each in gcs_problems(graphs, ranker.rank(evidence)[0], right)
        ]
        weights = fit_weights(
            [problem for problem, _ in posed], [gold for _, gold in posed], least_pair=_LEAST_PAIR_WEIGHT
        )
    run.record({}, gcs=asdict(weights))
    return ranker, RankingSet.join(data for data, *_ in held_back)


def gcs_problems(
    graphs: list[Neighbourhood], scores: Floats, right: np.ndarray
) -> Iterator[tuple[Problem, np.ndarray]]:
    """Each passage's problem, with the right column of each of its mentions, or -1."""
    for graph in graphs:
        if len(playing := players(graph, scores)) > 1:
            problem, rows = graph.problem(scores, playing)
            cells = right[rows] & np.isfinite(problem.local)
            yield problem, np.where(cells.any(axis=1), cells.argmax(axis=1), -1)
