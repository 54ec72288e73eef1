"""Making a pack the live knowledge base. It is a build like any other, whose tables and models are given."""

import shutil
import tarfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa

from elgraph.build.checkpoints import Checkpoint, sync_folder
from elgraph.build.disk import bytes_for_store, require_free_space
from elgraph.build.durations import LOADING, graph_seconds
from elgraph.build.packs.archive import open_archive
from elgraph.build.packs.manifest import MANIFEST, MAX_MANIFEST_BYTES, MEMBER, Manifest
from elgraph.build.packs.user_files import Labels, take_in
from elgraph.build.stages import building, load, next_build, resume_or_start, server_plan
from elgraph.build.switching import check_old_graph, clean_up, go_live, live_or_none
from elgraph.errors import InputError, UnusableModelsError
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.graph.entity_types import write_types
from elgraph.graph.loading import check_server
from elgraph.graph.queries import Graph
from elgraph.home import Build, Home
from elgraph.progress import Progress

Members = Iterator[tuple[str, int, IO[bytes]]]

_UNSOUND = (ValueError, LookupError, TypeError, AttributeError, RecursionError, tarfile.TarError)


def unpack(
    home: Home, file: str | Path, *, server: ServerSettings | None, progress: Progress
) -> tuple[Build, Counter[str]]:
    """The new live build; and how many of the home's entities, corrections and documents overrule the pack's.

    With no such entity or correction, the links and their version are the pack's.
    """
    path = Path(file).expanduser()
    with open_archive(path) as archive:
        with progress.task(f"Checking {path.name}", archive.size) as advance:
            checksum = archive.checksum(advance)
        with closing(archive.members()) as members:  # type: ignore[type-var]
            with _refusing_unsound(path):
                manifest = _read_manifest(members)
            with building(home, progress):
                check_server(server, progress)
                check_old_graph(home, server)
                checkpoint = resume_or_start(home, _plan(manifest, checksum, server), server, progress)
                try:
                    with _refusing_unsound(path):
                        if "tables" not in checkpoint.done:
                            _extract(members, manifest, checkpoint, progress)
                        return _load_and_go_live(home, manifest, checkpoint, server, progress)
                except InputError:
                    if refused := next_build(home):
                        refused.state = "discarded"
                        refused.save()
                        clean_up(home, server, progress)
                    raise


@contextmanager
def _refusing_unsound(path: Path) -> Iterator[None]:
    try:
        yield
    except (*_UNSOUND, pa.ArrowException, OSError) as error:
        # Arrow raises OSError for bad data too, but with no number.
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise InputError(f"{path} is not a pack that this elgraph can use: {error!s:.300}") from error


def _read_manifest(members: Members) -> Manifest:
    for name, size, content in members:
        if name == MANIFEST and size <= MAX_MANIFEST_BYTES:
            return Manifest.from_json(content.read())
        break
    raise ValueError("it does not begin with a manifest")


def _plan(manifest: Manifest, checksum: str, server: ServerSettings | None) -> dict[str, object]:
    return {
        "files": [[str(name)] for name in manifest.summary["sources"]],
        **server_plan(server),
        "pack": checksum,
        "origin": manifest.build,
    }


def _extract(members: Members, manifest: Manifest, checkpoint: Checkpoint, progress: Progress) -> None:
    build = checkpoint.build()
    folders = {"tables": build.tables, "models": build.path / manifest.models, "user": build.packed_data}
    require_free_space(build.path, manifest.size + build.on_local_server * bytes_for_store(manifest.summary))
    left = manifest.size
    with progress.task("Unpacking", left) as advance:
        for name, size, content in members:
            if not MEMBER.fullmatch(name) or (left := left - size) < 0:
                raise ValueError(f"{name!r:.100} has no place in it")
            kind, _, file_name = name.partition("/")
            folders[kind].mkdir(exist_ok=True)
            with (folders[kind] / file_name).open("wb") as target:
                shutil.copyfileobj(content, target, 1 << 20)
            advance(size)
    if left:
        raise ValueError("some of its files are missing")
    sync_folder(build.path)
    site = ("wiki", "language", "base_url", "case_sensitive")
    checkpoint.done["shards"] = {name: getattr(manifest, name) for name in site}
    checkpoint.finish("tables", manifest.summary)


def _load_and_go_live(
    home: Home, manifest: Manifest, checkpoint: Checkpoint, server: ServerSettings | None, progress: Progress
) -> tuple[Build, Counter[str]]:
    # Imported late, as it loads torch.
    from elgraph.linker.models import Models

    build, previous = checkpoint.build(checkpoint.path / manifest.models), live_or_none(home)
    try:
        types = Models.of(build).entities.types
    except UnusableModelsError as error:
        raise ValueError(error.cause) from error
    labels = Labels(build)
    seconds = graph_seconds(manifest.summary | {"characters": 0}, on_local_server=server is None)
    progress.schedule.expect({LOADING: seconds[LOADING]})
    load(home, checkpoint, server, progress)
    with open_graph(home, build, server) as graph:
        write_types(graph, types, progress)
    kept: Counter[str] = Counter()

    def add_the_packs_data(graph: Graph) -> None:
        with progress.task("Adding the pack's entities and documents"):
            merge = take_in(graph, manifest, previous)
        kept.update(merge.kept)
        if merge.withdrawn:
            progress.note(
                f"Entities and corrections that only the last pack had, and that go: {merge.withdrawn:,}."
            )

    # Live already, if it was stopped just after the switch.
    is_live = previous is not None and previous.id == build.id
    go_live(home, checkpoint, build, server, progress, before_switch=None if is_live else add_the_packs_data)
    labels.add_to(home)
    return build, kept
