"""The two long commands. Each runs in stages, resumes where it stopped, and goes live in one step."""

from collections.abc import Mapping, Sequence
from functools import partial

from elgraph.build.checkpoints import read_checkpoints
from elgraph.build.disk import bytes_for_build
from elgraph.build.downloads import Downloads, forget_download
from elgraph.build.given_types import check_known, keep_types, kept_types
from elgraph.build.labels import with_kept_labels
from elgraph.build.stages import (
    building,
    count,
    expect_stages,
    load,
    next_build,
    resume_or_start,
    server_plan,
    train_and_go_live,
    waiting_build,
)
from elgraph.build.switching import check_old_graph, clean_up, go_live, live_or_none, server_of
from elgraph.build.upgrade import TUNE_AGAIN, loses_tuning, upgradable
from elgraph.errors import InputError, KnowledgeBaseError, NoBetterError
from elgraph.formats.labels import GoldDocument
from elgraph.formats.type_files import checked_types
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.graph.loading import check_server
from elgraph.home import Build, Home
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress
from elgraph.versions import HOME_FORMAT
from elgraph.wiki.sources import Sources, find_sources


def ingest(
    home: Home,
    sources: Sequence[str],
    *,
    server: ServerSettings | None,
    train: bool = True,
    settings: TrainingSettings | None = None,
    types: Mapping[str, str] | None = None,
    red_links: bool | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    mirror: str | None = None,
    progress: Progress,
) -> Build:
    """Build a knowledge base from a dump, and make it the live one.

    `types` is as for `train()`.
    `red_links` says whether a link target without a page is an entity; None decides from the dump.
    Without `train`, a trained knowledge base stays live, and the new build waits for `train()`.
    """
    table = None if types is None else checked_types(types)
    with building(home, progress):
        if table is None:
            kept_types(home)  # A damaged file must not wait for the training to be found.
        previous = live_or_none(home)
        if previous and upgradable(home, previous):
            home.live()  # names the upgrade, if one is due
        if server:
            check_server(server, progress)
        check_old_graph(home, server)
        if previous and loses_tuning(previous):
            progress.note(TUNE_AGAIN)
        training = (settings or TrainingSettings()) if train else None
        corpus = training.corpus_characters if training else None
        estimate = partial(bytes_for_build, on_local_server=server is None, corpus_characters=corpus)
        unfinished, options = next_build(home), {"red_links": red_links, **server_plan(server)}
        downloads = Downloads(home, sources, unfinished, estimate)
        if unfinished and downloads.are_read() and options.items() <= unfinished.plan.items():
            found, plan = None, unfinished.plan
        else:
            found = find_sources(sources, downloads.folder, mirror=mirror, log=downloads, progress=progress)
            plan = {"files": _file_marks(found), **options}
        checkpoint = resume_or_start(home, plan, server, progress)
        downloads.hand_over(checkpoint)
        if table is not None:
            keep_types(home, table)
        if "tables" not in checkpoint.done:
            expect_stages(checkpoint, found, progress, graph=True, training=training)
            count(checkpoint, found, workers, scheduler, progress)
        expect_stages(checkpoint, found, progress, graph=True, training=training)
        load(home, checkpoint, server, progress)
        if train:
            return train_and_go_live(home, checkpoint, server, settings, None, progress, workers)
        build = previous if previous and previous.id == checkpoint.id else checkpoint.build()
        if previous and previous.models and previous.format == HOME_FORMAT and not build.models:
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
    types: Mapping[str, str] | None = None,
    tune: list[GoldDocument] | None = None,
    untune: bool = False,
    progress: Progress,
) -> Build:
    """Train the build that waits for it, else the live one.

    `types` gives titles or Wikidata ids their types. It replaces the table that the home has kept.
    `tune` instead adapts the live models to these labels and those kept before, unless that is no better.
    `untune` brings back the untuned models, and forgets the labels.
    """
    if types is not None and (tune is not None or untune):
        raise InputError("Types are learnt in a whole training, so they cannot be given while tuning.")
    table = None if types is None else checked_types(types)
    with building(home, progress):
        if home.pointer.exists():
            home.live()  # names the upgrade, if one is due
        labels = [] if untune else None if tune is None else with_kept_labels(home, tune)
        waiting = waiting_build(home) if labels is None else None
        build = waiting or home.live()
        checkpoint = read_checkpoints(home).get(build.id)
        if build.origin and labels is None:
            raise KnowledgeBaseError(
                "This knowledge base came from a pack, which holds no pages to train on. Give their dump "
                f"({build.summary['sources'][0]}) or a newer one to `elgraph ingest`; "
                "your own data comes along."
            )
        if checkpoint is None or (labels is None and not (build.shards.is_dir() and build.tables.is_dir())):
            raise KnowledgeBaseError(f"Files are missing from {build.path}. Run `elgraph ingest SOURCE`.")
        clean_up(home, server, progress)
        if waiting:
            check_old_graph(home, server)
            progress.note(f"Training build {build.id}, which then goes live.")
            load(home, checkpoint, server_of(build, server), progress)
        if table is not None:
            with open_graph(home, build, server_of(build, server)) as graph:
                check_known(graph, table)
            keep_types(home, table)
        training = (settings or TrainingSettings()) if labels is None else None
        expect_stages(checkpoint, None, progress, graph=False, training=training)
        try:
            return train_and_go_live(home, checkpoint, server, settings, labels, progress)
        except NoBetterError as error:
            progress.note(str(error))
            return build


def _file_marks(found: Sources) -> list[list[str | int]]:
    files = [*found.dumps, *filter(None, [found.page_props])]
    return [[str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns] for file in files]
