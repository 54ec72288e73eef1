"""Bringing a home of an older format to the present one.

It is a build like any other, whose pages come from the old build's shards instead of from a dump. So it
resumes after a kill, and the old knowledge base stays whole until the user's data has been copied.
"""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from elgraph.build.checkpoints import Checkpoint, read_checkpoints, sync_folder
from elgraph.build.disk import bytes_in, require_free_space
from elgraph.build.labels import kept_labels
from elgraph.build.stages import (
    building,
    count,
    expect_stages,
    load,
    next_build,
    resume_or_start,
    train_and_go_live,
)
from elgraph.build.switching import check_old_graph, clean_up, finish_switch, go_live, server_of
from elgraph.errors import InputError, KnowledgeBaseError
from elgraph.graph.connection import ServerSettings
from elgraph.graph.loading import check_server
from elgraph.home import Build, Home
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress
from elgraph.versions import HOME_FORMAT

TUNE_AGAIN = "The old models were tuned, and their labels were not kept. Run `elgraph train --tune` again."
_OLD_PAGES = (
    "Its pages are as the old version read them. They lack categories and infobox names, so types may be "
    "missing, or wrong more often. What only a dump can give comes with the next `elgraph ingest`."
)
# By preset. It was fitted to that version's training, so it comes along only if the user chose another.
_OLD_NAMESAKE_SHARES = {"default": 0.25, "paper": 0.25, "quick": 0.1}


def upgrade(home: Home, *, server: ServerSettings | None, progress: Progress) -> tuple[Build, list[str]]:
    """The live build, and what the user must know of it. A home of the present format stays as it is."""
    home.live(any_format=True)
    with building(home, progress):
        live = home.live(any_format=True)
        if live.format != HOME_FORMAT:
            _rebuild(home, live, server, progress)
        elif (checkpoint := read_checkpoints(home).get(live.id)) and checkpoint.state == "building":
            finish_switch(home, checkpoint, server, progress)
        else:
            clean_up(home, server, progress)
        return home.live(), _notes(home)


def upgradable(home: Home, old: Build) -> Checkpoint | None:
    """The old build's record, if its shards still hold all that it read from its dump."""
    with suppress(OSError, KeyError, pa.ArrowInvalid):
        source = read_checkpoints(home)[old.id]
        pages = sum(source.done["shards"][kind] for kind in ("articles", "redirects", "disambiguations"))
        if old.summary["qids"]:
            pq.read_metadata(old.shards / "page_props.parquet")
        if sum(pq.read_metadata(shard).num_rows for shard in old.shards.glob("pages-*.parquet")) == pages:
            return source
    return None


def loses_tuning(old: Build) -> bool:
    """Format 1 kept no labels."""
    return old.format == 1 and "Tuned on" in _models_record(old).get("report", {})


def _rebuild(home: Home, old: Build, server: ServerSettings | None, progress: Progress) -> None:
    if (source := upgradable(home, old)) is None:
        raise KnowledgeBaseError(
            f"Pages that an upgrade reads are missing from {old.shards}. "
            "Run `elgraph ingest SOURCE` instead; your own data comes along."
        )
    check_server(server_of(old, server), progress)
    check_old_graph(home, server)
    if (unfinished := next_build(home)) and unfinished.format != HOME_FORMAT:
        dump = unfinished.build().summary["sources"][0]
        progress.note(f"The unfinished build of {dump} is deleted. Ingest that dump again after the upgrade.")
    plan = source.plan | {"red_links": old.summary["red_links"], "upgrades": old.id}
    checkpoint = resume_or_start(home, plan | {"was_tuned": loses_tuning(old)}, server, progress)
    if "shards" not in checkpoint.done:
        shutil.rmtree(shards := checkpoint.build().shards, ignore_errors=True)
        shutil.copytree(old.shards, shards, copy_function=_link_or_copy)
        sync_folder(shards)
        checkpoint.finish("shards", source.done["shards"])
    if "tables" not in checkpoint.done:
        require_free_space(checkpoint.build().tables, bytes_in(old.tables))
        count(checkpoint, None, None, None, progress)
    training = _old_settings(old) if old.models else None
    expect_stages(checkpoint, None, progress, graph=True, training=training)
    load(home, checkpoint, server_of(old, server), progress)
    if training is None:
        go_live(home, checkpoint, checkpoint.build(), server, progress)
    else:
        train_and_go_live(home, checkpoint, server, training, None, progress)


def _notes(home: Home) -> list[str]:
    """From the new build's plan, since a kill may fall after the old build is gone."""
    checkpoint = read_checkpoints(home).get(home.live().id)
    if checkpoint is None or "upgrades" not in checkpoint.plan:
        return []
    return [_OLD_PAGES, *[TUNE_AGAIN] * (checkpoint.plan["was_tuned"] and not kept_labels(home))]


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def _models_record(old: Build) -> dict[str, Any]:
    with suppress(OSError, ValueError):  # Damaged models are made again like any others.
        if old.models:
            return json.loads((old.models / "models.json").read_bytes())
    return {}


def _old_settings(old: Build) -> TrainingSettings:
    """The same preset and budgets."""
    fields = _models_record(old).get("settings", {})
    settings = TrainingSettings()
    with suppress(KeyError, InputError):
        settings = TrainingSettings.preset(fields["name"])
        if fields["namesake_share"] == _OLD_NAMESAKE_SHARES[settings.name]:
            del fields["namesake_share"]
    return replace(settings, **{name: fields[name] for name in settings.adjustable() if name in fields})
