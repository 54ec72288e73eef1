"""The stages of a build, each of which is done once however often its command is run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from elgraph.build.checkpoints import Checkpoint, read_checkpoints, sync_folder
from elgraph.build.disk import bytes_for_counting, bytes_for_store, explain_failure, require_free_space
from elgraph.build.durations import (
    COUNTING,
    LOADING,
    READING,
    graph_seconds,
    guessed_counts,
    training_seconds,
)
from elgraph.build.labels import keep_labels
from elgraph.build.models import train_models
from elgraph.build.switching import clean_up, go_live, live_or_none, stop_server
from elgraph.embeddings.pages import count_characters
from elgraph.errors import KnowledgeBaseError
from elgraph.executor import open_executor
from elgraph.formats.labels import GoldDocument
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.graph.loading import load_graph
from elgraph.home import Build, Home
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress
from elgraph.schedule import Schedule
from elgraph.versions import HOME_FORMAT
from elgraph.wiki.shards import write_shards
from elgraph.wiki.sources import Sources
from elgraph.wiki.tables import write_tables


def waiting_build(home: Home) -> Build | None:
    """A build whose graph is loaded and that goes live once it is trained."""
    checkpoint = next_build(home)
    is_loaded = checkpoint and checkpoint.format == HOME_FORMAT and "graph" in checkpoint.done
    return checkpoint.build() if checkpoint and is_loaded and "pack" not in checkpoint.plan else None


def next_build(home: Home) -> Checkpoint | None:
    """The unfinished build, unless it is live already."""
    checkpoint = _unfinished(home)
    return checkpoint if checkpoint and not _is_live(home, checkpoint) else None


def _unfinished(home: Home) -> Checkpoint | None:
    """There is at most one. It is the live build if that was stopped just after the switch."""
    return next((each for each in read_checkpoints(home).values() if each.state == "building"), None)


def _is_live(home: Home, checkpoint: Checkpoint) -> bool:
    live = live_or_none(home)
    return live is not None and live.id == checkpoint.id


@contextmanager
def building(home: Home, progress: Progress) -> Iterator[None]:
    """Be the home's only writer, and leave no server running but the live one."""
    with home.write_lock(), explain_failure(home.path):
        try:
            # The original may be loading this graph too, or have its user's data in it by now.
            if (checkpoint := next_build(home)) and checkpoint.shares_graph:
                checkpoint.take_new_id()
            yield
        finally:
            progress.schedule = Schedule()
            if checkpoint := next_build(home):
                stop_server(home, checkpoint.build())


def server_plan(server: ServerSettings | None) -> dict[str, Any]:
    """The part of a plan that says where its graph goes."""
    return {"server": server and [server.uri, server.database]}


def resume_or_start(
    home: Home, plan: dict[str, Any], server: ServerSettings | None, progress: Progress
) -> Checkpoint:
    checkpoint = _unfinished(home)
    if checkpoint and (checkpoint.plan, checkpoint.format) != (plan, HOME_FORMAT):
        checkpoint.state = "finished" if _is_live(home, checkpoint) else "discarded"
        checkpoint.save()
        checkpoint = None
    clean_up(home, server, progress)
    if checkpoint:
        progress.note(f"Resuming build {checkpoint.id}.")
    return checkpoint or Checkpoint.start(home, plan)


def expect_stages(
    checkpoint: Checkpoint,
    found: Sources | None,
    progress: Progress,
    *,
    graph: bool,
    training: TrainingSettings | None,
) -> None:
    """Tell `progress` what is to come, from as much as is known of the wiki by now."""
    build = checkpoint.build()
    counts = guessed_counts(found.dumps if found else []) | checkpoint.done.get("tables", {})
    if "shards" in checkpoint.done:
        counts["characters"] = count_characters(build.shards)
    progress.schedule.expect(
        (graph_seconds(counts, on_local_server=build.on_local_server) if graph else {})
        | (training_seconds(counts, training) if training else {})
    )


def count(
    checkpoint: Checkpoint,
    found: Sources | None,
    workers: int | None,
    scheduler: str | None,
    progress: Progress,
) -> None:
    """`found` is None if the shards are written and their dump may be gone."""
    if found:
        require_free_space(checkpoint.path, bytes_for_counting(found.dumps))
    with open_executor(workers, scheduler) as executor:
        build = checkpoint.build()
        if found and "shards" not in checkpoint.done:
            progress.stage(READING)
            dump = write_shards(found, build.shards, executor, progress)
            sync_folder(build.shards)
            checkpoint.finish("shards", asdict(dump))
        progress.stage(COUNTING)
        language, red_links = checkpoint.build().language, checkpoint.plan["red_links"]
        counts = write_tables(build.shards, build.tables, language, executor, progress, red_links=red_links)
    sync_folder(build.tables)
    checkpoint.finish("tables", asdict(counts))


def load(home: Home, checkpoint: Checkpoint, server: ServerSettings | None, progress: Progress) -> None:
    if "graph" in checkpoint.done:
        try:
            open_graph(home, checkpoint.build(), server).close()
            return
        except KnowledgeBaseError:
            progress.note("The graph of this build is not on its server, so it is loaded again.")
    elif server is None:
        require_free_space(checkpoint.build().store, bytes_for_store(checkpoint.done["tables"]))
    progress.stage(LOADING)
    load_graph(home, checkpoint.build(), server, progress)
    checkpoint.finish("graph", {})


def train_and_go_live(
    home: Home,
    checkpoint: Checkpoint,
    server: ServerSettings | None,
    settings: TrainingSettings | None,
    labels: list[GoldDocument] | None,
    progress: Progress,
    workers: int | None = None,
) -> Build:
    settings = settings or TrainingSettings.preset("default")
    build = checkpoint.build(train_models(home, checkpoint, server, settings, labels, progress, workers))
    if labels is not None:
        keep_labels(home, labels)
    go_live(home, checkpoint, build, server, progress)
    return build
