"""The training stages, run into a new models folder with a checkpoint after each."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from elgraph.build.checkpoints import Checkpoint, Training, sync_folder
from elgraph.build.disk import bytes_for_models, require_free_space
from elgraph.build.switching import delete_unused_models, live_or_none, server_of
from elgraph.errors import KnowledgeBaseError
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.home import Home
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress

if TYPE_CHECKING:
    from elgraph.formats.gold import GoldDocument


def train_models(
    home: Home,
    checkpoint: Checkpoint,
    server: ServerSettings | None,
    settings: TrainingSettings,
    gold: "list[GoldDocument] | None",
    progress: Progress,
    workers: int | None,
) -> Path:
    """Returns the finished folder. Given `gold`, it holds the live models, tuned."""
    # Imported late: `ingest --no-train` needs no torch.
    from elgraph.embeddings.pages import count_characters
    from elgraph.linker.training import STAGES, TrainingRun, tune

    stages: Sequence[tuple[str, Callable[[TrainingRun], None]]] = STAGES
    live, build = live_or_none(home), checkpoint.build()
    if gold is not None:
        if not (old_models := live and live.models):
            raise KnowledgeBaseError("There are no models to tune yet. Run `elgraph train` first.")
        stages = [("tuning", lambda run: tune(run, old_models, gold))]
    labels = None if gold is None else hashlib.sha256(repr(gold).encode()).hexdigest()
    plan = json.loads(json.dumps({"settings": asdict(settings), "gold": labels}))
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
        run = TrainingRun(build, graph, folder, settings, progress, workers)
        for name, stage in stages:
            if name not in done:
                stage(run)
                sync_folder(folder)
                done.append(name)
                checkpoint.save()
    return folder
