"""Bringing a home of an older format to the present one.

It is a build like any other, whose pages come from the old build's shards instead of from a dump. So it
resumes after a kill, and the old knowledge base stays whole until the user's data has been copied.
"""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from elgraph.build.checkpoints import Checkpoint, read_checkpoints, sync_folder
from elgraph.build.stages import building, count, load, resume_or_start, train_and_go_live
from elgraph.build.switching import check_old_graph, clean_up, go_live, server_of
from elgraph.errors import KnowledgeBaseError
from elgraph.graph.connection import ServerSettings
from elgraph.home import Build, Home
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress
from elgraph.versions import HOME_FORMAT


def upgrade(home: Home, *, server: ServerSettings | None, progress: Progress) -> tuple[Build, list[str]]:
    """The live build, and what the user is left to do. A home of the present format stays as it is."""
    home.live(any_format=True)
    with building(home):
        old = home.live(any_format=True)
        server = server_of(old, server)
        if old.format == HOME_FORMAT:
            clean_up(home, server, progress)
            return old, []
        if (source := upgradable(home, old)) is None:
            raise KnowledgeBaseError(
                f"The pages that an upgrade reads are missing from {old.shards}. "
                "Run `elgraph ingest SOURCE` instead; your own data comes along."
            )
        check_old_graph(home, server)
        plan = source.plan | {"red_links": old.summary["red_links"], "upgrades": old.id}
        checkpoint = resume_or_start(home, plan, server, progress)
        if "shards" not in checkpoint.done:
            shutil.rmtree(shards := checkpoint.build().shards, ignore_errors=True)
            shutil.copytree(old.shards, shards, copy_function=_link_or_copy)
            sync_folder(shards)
            checkpoint.finish("shards", source.done["shards"])
        if "tables" not in checkpoint.done:
            count(checkpoint, None, None, None, progress)
        load(home, checkpoint, server, progress)
        if old.models is None:
            go_live(home, checkpoint, checkpoint.build(), server, progress)
            return home.live(), []
        settings, was_tuned = _old_training(old.models)
        build = train_and_go_live(home, checkpoint, server, settings, None, progress)
    to_do = ["The old models were tuned, and their labels were not kept. Run `elgraph train --tune` again."]
    return build, to_do * was_tuned


def upgradable(home: Home, old: Build) -> Checkpoint | None:
    """The old build's record, if its shards are still there."""
    return read_checkpoints(home).get(old.id) if any(old.shards.glob("pages-*.parquet")) else None


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def _old_training(models: Path) -> tuple[TrainingSettings, bool]:
    """The same preset and budgets, and whether it was tuned."""
    with suppress(OSError, ValueError, KeyError):  # Damaged models are made again like any others.
        record = json.loads((models / "models.json").read_bytes())
        settings = TrainingSettings.preset(record["settings"]["name"])
        kept = {name: value for name, value in record["settings"].items() if name in settings.adjustable()}
        return replace(settings, **kept), "Tuned on" in record["report"]
    return TrainingSettings(), False
