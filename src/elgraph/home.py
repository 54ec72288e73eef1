"""The folder of one knowledge base: its builds, the pointer to the live one, and its locks."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import platformdirs

from elgraph.errors import KnowledgeBaseError
from elgraph.versions import HOME_FORMAT, mismatch
from elgraph.whole_files import write_atomically

EDIT_WAIT_SECONDS = 120


def cache_folder() -> Path:
    """Where downloads go that all homes share."""
    return platformdirs.user_cache_path("elgraph")


def is_read_only(folder: Path) -> bool:
    return os.access(folder, os.R_OK) and not os.access(folder, os.W_OK)


@contextmanager
def locked(file: Path, *, wait: float, busy: str) -> Iterator[None]:
    """The system frees the lock when its process dies."""
    import filelock

    lock = filelock.FileLock(file, timeout=wait)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise KnowledgeBaseError(busy) from None
    except OSError as error:
        raise KnowledgeBaseError(f"Cannot write to {file.parent}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


@dataclass(frozen=True)
class Build:
    """One ingest of one dump. Two are equal if they have the same graph and the same models."""

    id: str
    path: Path
    wiki: str = ""
    language: str = ""
    base_url: str = ""
    models: Path | None = None
    on_local_server: bool = True
    case_sensitive: bool = False  # whether "apple" and "Apple" are two titles
    format: int = HOME_FORMAT
    summary: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    origin: str | None = None  # the id of the build that it was unpacked from

    @property
    def first_id(self) -> str:
        """The id that its models and its version bear, in whatever home."""
        return self.origin or self.id

    @property
    def shards(self) -> Path:
        return self.path / "shards"

    @property
    def tables(self) -> Path:
        return self.path / "tables"

    @property
    def store(self) -> Path:
        """The folder of this build's local Neo4j."""
        return self.path / "neo4j"

    @property
    def packed_data(self) -> Path:
        """The user's data of a pack, until it is in the graph."""
        return self.path / "packed"

    @property
    def edits(self) -> Path:
        """The folder for the lock and the record of changes to this build's catalogue and corrections."""
        return self.path / "edits"


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def at(cls, path: str | Path | None = None) -> "Home":
        """The given folder, else ELGRAPH_HOME, else the user's data folder."""
        chosen = path or os.environ.get("ELGRAPH_HOME") or platformdirs.user_data_path("elgraph")
        return cls(Path(chosen).expanduser().resolve())

    @property
    def builds(self) -> Path:
        return self.path / "builds"

    @cached_property
    def pointer(self) -> Path:
        return self.path / "elgraph.json"

    @property
    def way_to_start_afresh(self) -> str:
        """The end of a message about a knowledge base that cannot be read."""
        return f"To go on without your own data, delete {self.pointer} and run `elgraph ingest SOURCE`."

    @cached_property
    def owner(self) -> str:
        """The random id that marks this home's nodes on a shared server."""
        file = self.path / "elgraph.owner"
        if not file.exists():
            with self._lock("owner", wait=10, busy=f"{file} is being written."):
                if not file.exists():
                    write_atomically(file, secrets.token_hex(8))
        return file.read_text(encoding="utf-8").strip()

    def live(self, *, any_format: bool = False) -> Build:
        """The build that links now. With `any_format`, also one that waits for an upgrade."""
        try:
            record = json.loads(self.pointer.read_bytes())
            version = record["format"]
            if version > HOME_FORMAT or (version < HOME_FORMAT and not any_format):
                raise KnowledgeBaseError(mismatch(f"The knowledge base in {self.path}", version, HOME_FORMAT))
            fields = record["build"]
            if version == 1:
                fields["on_local_server"] = fields.pop("on_own_server")
            folder = self.builds / fields["id"]
            return Build(
                **fields, path=folder, models=record["models"] and folder / record["models"], format=version
            )
        except (FileNotFoundError, NotADirectoryError):
            demo = Home(self.path / "demo")
            other = (
                f"use the demo's with --home {demo.path}" if demo.pointer.exists() else "try `elgraph demo`"
            )
            raise KnowledgeBaseError(
                f"There is no knowledge base in {self.path}. "
                f"Build one with `elgraph ingest SOURCE`, or {other}."
            ) from None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise KnowledgeBaseError(
                f"{self.pointer} cannot be read ({error}). Restore it from a backup. "
                f"{self.way_to_start_afresh}"
            ) from None

    def make_live(self, build: Build) -> None:
        """Switch to a build's graph and models in one step."""
        fields = {
            name: value for name, value in vars(build).items() if name not in ("path", "models", "format")
        }
        record = {"format": build.format, "models": build.models and build.models.name, "build": fields}
        write_atomically(self.pointer, json.dumps(record, indent=1))

    def write_lock(self) -> AbstractContextManager[None]:
        """Held for a whole build or training."""
        commands = "`elgraph ingest`, `train`, `upgrade` or `unpack`"
        busy = f"Another {commands} is running in {self.path}. Wait for its end."
        return self._lock("build", wait=0, busy=busy)

    def edit_lock(self) -> AbstractContextManager[None]:
        """Held to change the user's own data, and by a new build while it copies that data and goes live."""
        busy = f"Another command has been changing {self.path} for two minutes. Try again when it ends."
        return self._lock("edit", wait=EDIT_WAIT_SECONDS, busy=busy)

    @contextmanager
    def editing(self) -> Iterator[Build]:
        """The live build, which stays live until the block ends: what is written to it is carried over."""
        self.live()
        with self.edit_lock():
            yield self.live()

    def _lock(self, name: str, *, wait: float, busy: str) -> AbstractContextManager[None]:
        return locked(self.path / f"elgraph-{name}.lock", wait=wait, busy=busy)
