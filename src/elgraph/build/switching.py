"""Making a finished build live, and clearing away the builds that it leaves behind."""

import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from elgraph.build.checkpoints import (
    CHECKPOINT_FILE,
    MODELS_PREFIX,
    Checkpoint,
    brought_file,
    read_checkpoints,
)
from elgraph.errors import DatabaseError, InputError, KnowledgeBaseError
from elgraph.graph.carry_over import carry_over, copy_ahead, note_what_is_gone, settle, unsettled_file
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.graph.corpus.size import corpus_size
from elgraph.graph.loading import drop_graph
from elgraph.graph.queries import Graph
from elgraph.graph.server import java
from elgraph.graph.server.local_server import LocalServer
from elgraph.graph.server.read_only import delete_copies
from elgraph.home import Build, Home
from elgraph.progress import Progress
from elgraph.versions import HOME_FORMAT

# A file for each graph that `db drop` may delete, which holds the path of its original build.
_LEFT_GRAPHS = "elgraph-left-graphs"
# The last stage of a discarded build, after which only files are left of it.
_GRAPH_GONE = "graph gone"


def live_or_none(home: Home) -> Build | None:
    """None only for a home that has no knowledge base. One that cannot be read may hold the user's data."""
    return home.live(any_format=True) if home.pointer.exists() else None


def server_of(build: Build, server: ServerSettings | None) -> ServerSettings | None:
    """Where a build's graph is, which need not be where the next one goes."""
    if build.on_local_server:
        return None
    if server is None:
        raise DatabaseError(
            f"Build {build.id} is on your Neo4j server. "
            "Set NEO4J_URI to that server, or choose another folder with --home."
        )
    return server


def check_old_graph(home: Home, server: ServerSettings | None) -> None:
    """Fail now, not after hours of building, if the user's data cannot be read."""
    if previous := live_or_none(home):
        _open_old_graph(home, previous, server).close()


def _open_old_graph(home: Home, build: Build, server: ServerSettings | None) -> Graph:
    server = server_of(build, server)
    try:
        return open_graph(home, build, server)
    except (KnowledgeBaseError, DatabaseError) as error:
        cause = str(error).removesuffix(home.way_to_start_afresh).strip()
        raise KnowledgeBaseError(
            f"Your own data in build {build.id} cannot be read, so no new build goes live. {cause} "
            f"{home.way_to_start_afresh}"
        ) from error


def go_live(
    home: Home,
    checkpoint: Checkpoint,
    build: Build,
    server: ServerSettings | None,
    progress: Progress,
    before_switch: Callable[[Graph], None] | None = None,
) -> None:
    """Copy the user's own data from the live build, then move the pointer. No edit can fall between."""
    previous = live_or_none(home)
    with ExitStack() as stack:
        # Servers start before the lock is taken, so that edits wait only for the copy.
        new_graph = stack.enter_context(open_graph(home, build, server_of(build, server)))
        old_graph = None
        if previous and previous.id != build.id:
            old_graph = stack.enter_context(_open_old_graph(home, previous, server))
        if previous is None or previous.id != build.id:
            checkpoint.replaces = previous.id if previous else None
            checkpoint.save()
        if old_graph:
            copy_ahead(old_graph, new_graph, progress)
        stack.enter_context(home.edit_lock())
        if old_graph:
            with progress.task("Copying your own data"):
                carry_over(old_graph, new_graph)
        if before_switch:
            before_switch(new_graph)
        if old_graph:
            note_what_is_gone(new_graph, progress)
        home.make_live(build)
        if corpus_size(new_graph).documents:
            progress.note("Your indexed documents keep their links until `elgraph index --refresh`.")
    if old_graph:
        stop_server(home, old_graph.build)  # at once, since what is written to it from now on would be lost
    finish_switch(home, checkpoint, server, progress)


def finish_switch(
    home: Home, checkpoint: Checkpoint, server: ServerSettings | None, progress: Progress
) -> None:
    """All that is left to do once the pointer has moved. Safe to repeat."""
    clean_up(home, server, progress)
    checkpoint.state, checkpoint.training = "finished", None
    checkpoint.save()
    shutil.rmtree(checkpoint.build().packed_data, ignore_errors=True)


def clean_up(home: Home, server: ServerSettings | None, progress: Progress) -> None:
    """Delete discarded builds, old models, and the build whose data the live one has carried over.

    Windows deletes no file that a running linker has mapped. Those are left for the next call.
    """
    live, checkpoints = live_or_none(home), read_checkpoints(home)
    current = checkpoints.pop(live.id, None) if live else None
    if live and unsettled_file(live).exists():
        with open_graph(home, live, server_of(live, server)) as graph:
            settle(graph, progress)
    for checkpoint in checkpoints.values():
        is_replaced = current and current.replaces == checkpoint.id
        if checkpoint.state == "discarded" or is_replaced:
            _discard(home, checkpoint, live if is_replaced else None, server, progress)
        elif checkpoint.state == "finished":
            stop_server(home, checkpoint.build())
            progress.note(f"{checkpoint.path} is kept, since any data of yours in it was not carried over.")
    if current:
        delete_unused_models(current, live)


def delete_unused_models(checkpoint: Checkpoint, live: Build | None) -> None:
    for folder in checkpoint.path.glob(f"{MODELS_PREFIX}*"):
        in_training = checkpoint.training and checkpoint.training.folder == folder.name
        if not in_training and not (live and live.models == folder):
            shutil.rmtree(folder, ignore_errors=True)


def stop_server(home: Home, build: Build) -> None:
    if build.on_local_server and build.store.exists():
        LocalServer(home, build).stop()


def stop_servers(home: Home) -> bool:
    """Stop every Neo4j of this home, also one that a killed build left running, or whose files are gone.

    Returns whether there was one of the last kind.
    """
    for checkpoint in read_checkpoints(home).values():
        stop_server(home, checkpoint.build())
    delete_copies(home)
    builds = home.builds.resolve()
    stopped = [java.stop_all(store) for store in java.folders_in_use() if store.parent.parent == builds]
    return any(stopped)


def drop_left_graph(home: Home, build_id: str, server: ServerSettings) -> None:
    """Delete a graph that this home, being a copy, has left on the user's server."""
    left = {file.name: file for file in home.path.glob(f"{_LEFT_GRAPHS}/*")}
    if build_id not in left:
        others = f"It has left: {', '.join(sorted(left))}." if left else "It has left none."
        raise InputError(f"{home.path} has not left a graph of build {build_id} on the server. {others}")
    if (original := Path(os.fsdecode(left[build_id].read_bytes()))).joinpath(CHECKPOINT_FILE).exists():
        raise InputError(f"{original} still uses that graph. Nothing was deleted.")
    # Each format marks its nodes in another way, and the build's record is gone.
    for version in range(1, HOME_FORMAT + 1):
        build = Build(build_id, home.builds / build_id, on_local_server=False, format=version)
        drop_graph(home, build, server)
    left[build_id].unlink()


def _leave_graph(home: Home, checkpoint: Checkpoint, progress: Progress) -> None:
    (home.path / _LEFT_GRAPHS).mkdir(exist_ok=True)
    original = checkpoint.made_in[0] if checkpoint.made_in else checkpoint.path
    (home.path / _LEFT_GRAPHS / checkpoint.id).write_bytes(os.fsencode(original))
    progress.note(
        f"The graph of build {checkpoint.id} stays on the server, since this home is a copy. "
        f"If the original does not use it, delete it with `elgraph db drop {checkpoint.id}`."
    )


def _discard(
    home: Home,
    checkpoint: Checkpoint,
    successor: Build | None,
    server: ServerSettings | None,
    progress: Progress,
) -> None:
    build = checkpoint.build()
    checkpoint.state, checkpoint.training = "discarded", None
    checkpoint.save()
    shutil.rmtree(build.tables, ignore_errors=True)
    shutil.rmtree(build.shards, ignore_errors=True)
    delete_unused_models(checkpoint, None)
    if _GRAPH_GONE not in checkpoint.done:
        try:
            if checkpoint.shares_graph:
                _leave_graph(home, checkpoint, progress)
            else:
                drop_graph(home, build, server_of(build, server), successor)
        except DatabaseError as error:
            progress.note(f"The graph of build {build.id} is left for the next build to delete: {error}")
            return
        checkpoint.finish(_GRAPH_GONE, {})
    shutil.rmtree(build.store, ignore_errors=True)
    shutil.rmtree(build.edits, ignore_errors=True)
    shutil.rmtree(build.packed_data, ignore_errors=True)
    unsettled_file(build).unlink(missing_ok=True)
    brought_file(build).unlink(missing_ok=True)
    # Without its record, a folder is no longer ours to delete.
    if any(
        map(Path.exists, [build.tables, build.shards, build.store, *build.path.glob(f"{MODELS_PREFIX}*")])
    ):
        progress.note(f"Files in {build.path} are still in use. The next `ingest` or `train` deletes them.")
        return
    (build.path / CHECKPOINT_FILE).unlink()
    with suppress(OSError):  # The user put a file there.
        build.path.rmdir()
