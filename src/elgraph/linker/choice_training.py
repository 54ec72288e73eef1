"""Fits the final ranker and the GCS weights."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np

from elgraph.arrays import Flags, Floats
from elgraph.linker.choice import players
from elgraph.linker.coherence import Neighbourhood
from elgraph.linker.gcs_search import Problem
from elgraph.linker.gcs_training import fit_weights
from elgraph.linker.lessons import Lesson
from elgraph.linker.models import save_weights
from elgraph.linker.ranker import Equation16, Ranker
from elgraph.linker.ranker_training import RankingSet, fit_alpha, train_ranker
from elgraph.linker.sa_esf import SaEsf
from elgraph.linker.scoring import Scorer
from elgraph.linker.steps import Steps, Weighed
from elgraph.linker.training_run import TrainingRun

_LEAST_TO_HOLD_BACK = 4
_HOLD_BACK_EVERY = 8
_MOST_HELD_BACK = 24
# On wiki pages the ranker leaves little for relatedness to add. Other texts need it more.
_LEAST_PAIR_WEIGHT = 2.0
_NAME_WEIGHT = 0.2


def split_lessons(lessons: list[Lesson]) -> tuple[list[Lesson], list[Lesson]]:
    """Those to fit on, and those held back. Too few to spare any serve as both."""
    if len(lessons) < _LEAST_TO_HOLD_BACK:
        return lessons, lessons
    held = range(0, min(len(lessons), _HOLD_BACK_EVERY * _MOST_HELD_BACK), _HOLD_BACK_EVERY)
    return [each for at, each in enumerate(lessons) if at not in held], [lessons[at] for at in held]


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
) -> tuple[Ranker | Equation16, RankingSet]:
    """Fits and saves the ranker, then the GCS weights on lessons held back from it, which it also returns."""
    scorer = Scorer(network, steps.scorer_inputs)
    fitting, checking = split_lessons(lessons)
    with run.progress.task("Scoring and relating candidates", len(fitting) + len(checking)) as advance:

        def prepared(lesson: Lesson) -> tuple[RankingSet, Weighed, Flags]:
            shortlist = steps.shortlist(lesson.candidates, lesson.evidence, shortlister)
            weighed = steps.score_and_relate(lesson.batch, shortlist, scorer)
            right = lesson.is_right(shortlist.candidates)
            advance(1)
            return RankingSet.of(weighed.evidence, right, lesson), weighed, right

        data = RankingSet.join(prepared(lesson)[0] for lesson in fitting)
        held_back = list(map(prepared, checking))
    with run.progress.task("Training the ranker", 1) as advance:
        ranker: Ranker | Equation16
        if run.settings.equation_16:
            ranker = fit_alpha(data)
        else:
            ranker = train_ranker(
                data, epochs=run.settings.ranker_epochs, name_weight=_NAME_WEIGHT, advance=advance
            )
    save_weights(run.folder, "ranker", ranker)
    with run.progress.task("Fitting the GCS weights"):
        posed = [
            each
            for _, weighed, right in held_back
            for each in gcs_problems(weighed.graphs, ranker.rank(weighed.evidence)[0], right)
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
