"""The two long commands. Each runs in stages, resumes where it stopped, and goes live in one step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any

from elgraph.build.checkpoints import Checkpoint, read_checkpoints, sync_folder
from elgraph.build.disk import (
    bytes_for_build,
    bytes_for_counting,
    bytes_for_store,
    explain_failure,
    require_free_space,
)
from elgraph.build.downloads import Downloads, forget_download
from elgraph.build.labels import keep_labels, with_kept_labels
from elgraph.build.models import train_models
from elgraph.build.switching import clean_up, go_live, live_or_none, server_of, stop_server
from elgraph.errors import KnowledgeBaseError, NoBetterError
from elgraph.executor import open_executor
from elgraph.formats.labels import GoldDocument
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.graph.loading import check_server, load_graph
from elgraph.home import Build, Home
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress
from elgraph.wiki.shards import write_shards
from elgraph.wiki.sources import Sources, find_sources
from elgraph.wiki.tables import write_tables


def ingest(
    home: Home,
    sources: Sequence[str],
    *,
    server: ServerSettings | None,
    train: bool = True,
    settings: TrainingSettings | None = None,
    red_links: bool | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    mirror: str | None = None,
    progress: Progress,
) -> Build:
    """Build a knowledge base from a dump, and make it the live one.

    `red_links` says whether a link target without a page is an entity; None decides from the dump.
    Without `train`, a trained knowledge base stays live, and the new build waits for `train()`.
    """
    with _building(home):
        previous = live_or_none(home)
        if previous:
            server_of(previous, server)
        if server:
            check_server(server, progress)
        corpus = (settings or TrainingSettings()).corpus_characters if train else None
        estimate = partial(bytes_for_build, on_own_server=server is None, corpus_characters=corpus)
        unfinished, options = _next_build(home), _options(server, red_links)
        downloads = Downloads(home, sources, unfinished, estimate)
        if unfinished and downloads.are_read() and options.items() <= unfinished.plan.items():
            found, plan = None, unfinished.plan
        else:
            found = find_sources(sources, downloads.folder, mirror=mirror, log=downloads, progress=progress)
            plan = {"files": _file_marks(found), **options}
        checkpoint = _resume_or_start(home, plan, server, progress)
        downloads.hand_over(checkpoint)
        if "tables" not in checkpoint.done:
            _count(checkpoint, found, workers, scheduler, progress)
        _load(home, checkpoint, server, progress)
        if train:
            return _train_and_go_live(home, checkpoint, server, settings, None, progress, workers)
        build = previous if previous and previous.id == checkpoint.id else checkpoint.build()
        if previous and previous.models and not build.models:
            forget_download(checkpoint)
            progress.note("The trained knowledge base stays live. Run `elgraph train` to switch to this one.")
        else:
            go_live(home, checkpoint, build, server, progress)
        return build


def train(
    home: Home,
    *,
    server: ServerSettings | None,
    settings: TrainingSettings | None = None,
    tune: list[GoldDocument] | None = None,
    untune: bool = False,
    progress: Progress,
) -> Build:
    """Train the build that waits for it, else the live one.

    `tune` instead adapts the live models to these labels and those kept before, unless that is no better.
    `untune` brings back the untuned models, and forgets the labels.
    """
    with _building(home):
        labels = [] if untune else None if tune is None else with_kept_labels(home, tune)
        waiting = waiting_build(home) if labels is None else None
        build = waiting or home.live()
        checkpoint = read_checkpoints(home).get(build.id)
        if checkpoint is None or not build.shards.is_dir() or not build.tables.is_dir():
            raise KnowledgeBaseError(f"Files are missing from {build.path}. Run `elgraph ingest SOURCE`.")
        clean_up(home, server, progress)
        if waiting:
            progress.note(f"Training build {build.id}, which then goes live.")
            _load(home, checkpoint, server_of(build, server), progress)
        try:
            return _train_and_go_live(home, checkpoint, server, settings, labels, progress)
        except NoBetterError as error:
            progress.note(str(error))
            return build


def waiting_build(home: Home) -> Build | None:
    """A build whose graph is loaded and that goes live once it is trained."""
    checkpoint = _next_build(home)
    return checkpoint.build() if checkpoint and "graph" in checkpoint.done else None


def _next_build(home: Home) -> Checkpoint | None:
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
def _building(home: Home) -> Iterator[None]:
    """Be the home's only writer, and leave no server running but the live one."""
    with home.write_lock(), explain_failure(home.path):
        try:
            # The original may be loading this graph too, or have its user's data in it by now.
            if (checkpoint := _next_build(home)) and checkpoint.shares_graph:
                checkpoint.take_new_id()
            yield
        finally:
            if checkpoint := _next_build(home):
                stop_server(home, checkpoint.build())


def _options(server: ServerSettings | None, red_links: bool | None) -> dict[str, Any]:
    return {"red_links": red_links, "server": server and [server.uri, server.database]}


def _file_marks(found: Sources) -> list[list[str | int]]:
    files = [*found.dumps, *filter(None, [found.page_props])]
    return [[str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns] for file in files]


def _resume_or_start(
    home: Home, plan: dict[str, Any], server: ServerSettings | None, progress: Progress
) -> Checkpoint:
    checkpoint = _unfinished(home)
    if checkpoint and checkpoint.plan != plan:
        checkpoint.state = "finished" if _is_live(home, checkpoint) else "discarded"
        checkpoint.save()
        checkpoint = None
    clean_up(home, server, progress)
    if checkpoint:
        progress.note(f"Resuming build {checkpoint.id}.")
    return checkpoint or Checkpoint.start(home, plan)


def _count(
    checkpoint: Checkpoint,
    found: Sources | None,
    workers: int | None,
    scheduler: str | None,
    progress: Progress,
) -> None:
    """`found` is None for a download whose shards are written."""
    if found:
        require_free_space(checkpoint.path, bytes_for_counting(found.dumps))
    with open_executor(workers, scheduler) as executor:
        build = checkpoint.build()
        if found and "shards" not in checkpoint.done:
            dump = write_shards(found, build.shards, executor, progress)
            sync_folder(build.shards)
            checkpoint.finish("shards", asdict(dump))
        language, red_links = checkpoint.build().language, checkpoint.plan["red_links"]
        counts = write_tables(build.shards, build.tables, language, executor, progress, red_links=red_links)
    sync_folder(build.tables)
    checkpoint.finish("tables", asdict(counts))


def _load(home: Home, checkpoint: Checkpoint, server: ServerSettings | None, progress: Progress) -> None:
    if "graph" in checkpoint.done:
        try:
            open_graph(home, checkpoint.build(), server).close()
            return
        except KnowledgeBaseError:
            progress.note("The graph of this build is not on its server, so it is loaded again.")
    elif server is None:
        require_free_space(checkpoint.build().store, bytes_for_store(checkpoint.done["tables"]))
    load_graph(home, checkpoint.build(), server, progress)
    checkpoint.finish("graph", {})


def _train_and_go_live(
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
