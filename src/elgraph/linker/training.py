"""Training, stage by stage, from the dump alone."""

import shutil
from collections.abc import Callable, Iterator

from elgraph.embeddings.pages import Share, lot, read_pages, shard_files
from elgraph.linker.calibration import UNTUNED_CURVE
from elgraph.linker.choice_training import fit_choice, local_set
from elgraph.linker.examples import Example, page_examples
from elgraph.linker.lessons import Lesson, make_lessons
from elgraph.linker.models import Embeddings, load_ranker, load_scorer, save_weights
from elgraph.linker.ranker import Equation16, Ranker
from elgraph.linker.ranker_training import accuracy, train_ranker
from elgraph.linker.sa_esf_training import choose_pairs, train_scorer
from elgraph.linker.steps import Steps
from elgraph.linker.training_run import TrainingRun
from elgraph.linker.vector_training import (
    make_profiles,
    read_corpus,
    train_joint_vectors,
    train_structure_vectors,
)

__all__ = ["STAGES", "TrainingRun"]

_THRESHOLD = 0.4


def held_out_lessons(run: TrainingRun, steps: Steps, half: int, budget: int | None = None) -> list[Lesson]:
    """The scorer learns from half of the held-out pages, and the ranker from its scores on the other."""
    settings = run.settings
    budget = budget or (settings.scorer_mentions, settings.ranker_mentions)[half]
    middle = (
        run.held_out[1] * settings.scorer_mentions / (settings.scorer_mentions + settings.ranker_mentions)
    )
    share: Share = ((0, middle), (middle, run.held_out[1]))[half]
    pages = [page for shard in shard_files(run.build.shards) for page in read_pages(shard, run.work, share)]
    pages.sort(key=lambda page: lot(page.title))

    def examples(advance: Callable[[float], None]) -> Iterator[Example]:
        # A wiki too small to give one example still needs models, which then follow the prior.
        yield Example("A", [(0, 1)], [None])
        count, strangers = 0, list[str]()
        for page in pages:
            for example in page_examples(page, steps, strangers):
                count += len(example.spans)
                advance(len(example.spans))
                yield example
            if count >= budget:
                return

    with run.progress.task("Making examples from held-out pages", budget) as advance:
        return list(make_lessons(examples(advance), steps))


def _steps(run: TrainingRun) -> Steps:
    return Steps(run.graph, Embeddings.load(run.folder, run.settings, run.build.language), own_entities=False)


def train_shortlister_and_scorer(run: TrainingRun) -> None:
    steps = _steps(run)
    lessons = held_out_lessons(run, steps, 0)
    shortlister: Ranker | Equation16 = Equation16(1)
    if not run.settings.equation_16:
        with run.progress.task("Training the shortlist ranker", 1) as advance:
            shortlister = train_ranker(local_set(lessons), epochs=run.settings.ranker_epochs, advance=advance)
    save_weights(run.folder, "shortlister", shortlister)
    shortlists = (
        (each, steps.shortlist(each.candidates, each.evidence, shortlister).candidates) for each in lessons
    )
    pairs = choose_pairs(shortlists, steps.scorer_inputs)
    save_weights(run.folder, "scorer", train_scorer(pairs, steps.scorer_inputs, run.progress))


def train_ranking(run: TrainingRun) -> None:
    steps = _steps(run)
    shortlister, network = load_ranker(run.folder, "shortlister"), load_scorer(run.folder, run.settings)
    ranker, held_back = fit_choice(run, steps, held_out_lessons(run, steps, 1), shortlister, network)
    report = {
        "Accuracy on held-out pages": f"{accuracy(ranker, held_back):.3f}",
        "The same by the prior alone": f"{accuracy(Equation16(1), held_back):.3f}",
    }
    run.record(report, threshold=_THRESHOLD, calibration=UNTUNED_CURVE)


def remove_work_files(run: TrainingRun) -> None:
    shutil.rmtree(run.work, ignore_errors=True)


STAGES: list[tuple[str, Callable[[TrainingRun], None]]] = [
    ("corpus", read_corpus),
    ("word and entity vectors", train_joint_vectors),
    ("structure vectors", train_structure_vectors),
    ("entity profiles", make_profiles),
    ("scorer", train_shortlister_and_scorer),
    ("ranking", train_ranking),
    ("tidying", remove_work_files),
]
