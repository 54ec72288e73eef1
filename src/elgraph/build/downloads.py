"""A build's download: whether the disks hold all that follows from it, and which dump it began with."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from elgraph.build.checkpoints import Checkpoint
from elgraph.build.disk import bytes_in, require_space_to_download
from elgraph.home import Home, cache_folder
from elgraph.whole_files import write_atomically
from elgraph.wiki.remote_dump import RemoteDump

# A guess that leans low: a monthly export also holds talk and user pages, of which nothing is built.
ARTICLES_SHARE_OF_EXPORT = 0.5

_STAGE = "download"


class Downloads:
    """Remembers the dump in a file of the home until its build starts, and then in that build's checkpoint.

    So a wiki's bare name means the same dump for as long as the build is unfinished.
    """

    def __init__(
        self,
        home: Home,
        sources: Sequence[str],
        unfinished: Checkpoint | None,
        bytes_for_build: Callable[[float], float],
    ) -> None:
        self.folder = cache_folder() / "dumps"
        self._home = home
        self._sources = list(sources)
        self._file = home.path / "elgraph-download.json"
        self._unfinished = unfinished
        self._built_from = unfinished.done.get(_STAGE, {}) if unfinished else {}
        self._bytes_for_build = bytes_for_build
        self._record: dict[str, Any] | None = None

    def are_read(self) -> bool:
        """Whether the unfinished build has read what the sources stand for, and needs no files now."""
        is_same = len(self._sources) == 1 and self._built_from.get("sources") == self._sources
        return is_same and self._unfinished is not None and "shards" in self._unfinished.done

    def begun(self, source: str) -> RemoteDump | None:
        for record in (self._read_file(), self._built_from):
            if record.get("source") == source:
                return RemoteDump.from_json(record["dump"])
        return None

    def begin(self, source: str, dump: RemoteDump) -> None:
        if dump.missing(self.folder):
            share = ARTICLES_SHARE_OF_EXPORT if dump.has_all_namespaces else 1
            build_bytes = self._bytes_for_build(share * sum(file.size for file in dump.pages))
            # An unfinished build is either resumed or deleted, so its space is ours.
            held = bytes_in(self._unfinished.path) if self._unfinished else 0
            to_fetch = dump.bytes_to_fetch(self.folder)
            require_space_to_download(self.folder, to_fetch, self._home.path, max(0, build_bytes - held))
        self._record = {"sources": self._sources, "source": source, "dump": asdict(dump)}
        write_atomically(self._file, json.dumps(self._record, indent=1))

    def hand_over(self, checkpoint: Checkpoint) -> None:
        """A build has started, from this download or in its place."""
        if self._record:
            checkpoint.finish(_STAGE, self._record)
        self._file.unlink(missing_ok=True)

    def _read_file(self) -> dict[str, Any]:
        try:
            return json.loads(self._file.read_bytes())
        except (FileNotFoundError, ValueError):
            return {}


def forget_download(checkpoint: Checkpoint) -> None:
    """For a build that `ingest` is done with, though it waits to be trained."""
    checkpoint.done.pop(_STAGE, None)
    checkpoint.save()
