"""Training and tuning, run into a new models folder with a checkpoint after each stage."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from elgraph.build.checkpoints import Checkpoint, Training, sync_folder
from elgraph.build.disk import bytes_for_models, require_free_space
from elgraph.build.given_types import kept_types, match_types
from elgraph.build.labels import kept_labels
from elgraph.build.summary import GIVEN_TYPES, NOT_TUNED
from elgraph.build.switching import delete_unused_models, live_or_none, server_of
from elgraph.embeddings.pages import count_characters
from elgraph.errors import InputError, KnowledgeBaseError
from elgraph.formats.labels import GoldDocument
from elgraph.graph import own_entities
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.graph.entity_types import write_types
from elgraph.home import Home
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress

if TYPE_CHECKING:
    from elgraph.training.run import TrainingRun


def train_models(
    home: Home,
    checkpoint: Checkpoint,
    server: ServerSettings | None,
    settings: TrainingSettings,
    gold: list[GoldDocument] | None,
    progress: Progress,
    workers: int | None,
) -> Path:
    """Returns the finished folder. Given `gold`, it holds the live models, tuned on exactly those labels."""
    # Imported late: `ingest --no-train` needs no torch.
    from elgraph.embeddings.vectors import EntityVectors
    from elgraph.training.stages import STAGES, TrainingRun
    from elgraph.training.tuning import tune, untune

    stages: Sequence[tuple[str, Callable[[TrainingRun], None]]] = STAGES
    live, build = live_or_none(home), checkpoint.build()
    if gold is not None:
        if not (old_models := live and live.models):
            raise KnowledgeBaseError("There are no models to tune yet. Run `elgraph train` first.")
        stages = [("tuning", lambda run: tune(run, old_models, gold) if gold else untune(run, old_models))]
    elif kept := kept_labels(home):
        stages = [*STAGES, ("tuning", partial(_tune_again, home, server, kept))]
    types = kept_types(home) if gold is None else {}
    labels = None if gold is None else _digest(gold)
    plan = {"settings": asdict(settings), "gold": labels, "types": _digest(sorted(types.items()))}
    plan = json.loads(json.dumps(plan))
    training = checkpoint.training
    if training is None or training.plan != plan or not (checkpoint.path / training.folder).is_dir():
        training = checkpoint.training = Training(plan)
        checkpoint.save()
    delete_unused_models(checkpoint, live)
    done, folder = training.done, checkpoint.path / training.folder
    if done:
        progress.note(f"Resuming the training after: {', '.join(done)}.")
    folder.mkdir(exist_ok=True)
    corpus = min(count_characters(build.shards), settings.corpus_characters) if gold is None else 0
    require_free_space(folder, bytes_for_models(build.summary, corpus))
    with open_graph(home, build, server_of(build, server)) as graph:
        given, report = match_types(graph, types)
        run = TrainingRun(build, graph, folder, settings, progress, workers, given)
        if report:
            progress.note(f"{GIVEN_TYPES}: {report}.")
            run.record({GIVEN_TYPES: report})
        for name, stage in stages:
            if name not in done:
                progress.stage(name)
                stage(run)
                sync_folder(folder)
                # The kept labels may change before this training goes live, so tuning is always done again.
                if name != "tuning":
                    done.append(name)
                    checkpoint.save()
        # Last, so that a live graph has other types than its models for as short a time as can be.
        write_types(graph, EntityVectors.load(folder).types, progress)
    return folder


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


def _tune_again(
    home: Home, server: ServerSettings | None, labels: list[GoldDocument], run: "TrainingRun"
) -> None:
    from elgraph.training.tuning import tune

    if (live := live_or_none(home)) and live.id != run.build.id:
        # Without the user's entities, labels that name them would teach NIL.
        with open_graph(home, live, server_of(live, server)) as old_graph:
            own_entities.copy_entities(old_graph, run.graph)
    try:
        tune(run, run.folder, labels)
    except InputError as error:
        run.record({NOT_TUNED: str(error)}, tuned=None)
