"""The record, in each build's folder, of what it is made from and which of its stages are finished."""

import json
import os
import secrets
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from elgraph.home import Build, Home
from elgraph.versions import HOME_FORMAT
from elgraph.whole_files import sync, write_atomically

CHECKPOINT_FILE = "elgraph-build.json"
MODELS_PREFIX = "elgraph-models-"


@dataclass
class Training:
    """An unfinished training. `plan` is all that decides its result."""

    plan: dict[str, Any]
    folder: str = field(default_factory=lambda: MODELS_PREFIX + secrets.token_hex(4))
    done: list[str] = field(default_factory=list)


@dataclass
class Checkpoint:
    """`plan` is all that decides the graph. `done` holds what each finished stage reported."""

    path: Path
    plan: dict[str, Any]
    replaces: str | None = None
    state: Literal["building", "finished", "discarded"] = "building"
    done: dict[str, dict[str, Any]] = field(default_factory=dict)
    training: Training | None = None
    made_in: tuple[str, int] | None = None  # the path and inode of the folder that it began in
    format: int = HOME_FORMAT

    @classmethod
    def start(cls, home: Home, plan: dict[str, Any]) -> "Checkpoint":
        checkpoint = cls(home.builds / _new_id(), plan)
        checkpoint.path.mkdir(parents=True)
        checkpoint._claim_folder()
        return checkpoint

    @property
    def shares_graph(self) -> bool:
        """Whether this is a copy of a build on the user's server, where one graph serves both."""
        if self.plan["server"] is None:
            return False
        # A move keeps a folder's inode. So does a snapshot, but then the original is still in its place.
        path, inode = self.made_in or ("", None)
        return inode != self.path.stat().st_ino or (os.access(path, os.F_OK) and not self.path.samefile(path))

    def take_new_id(self) -> None:
        """Keep the shards and tables. The graph and the models, which bear the id, are then made again."""
        self.training = None
        self.save()
        self.path = self.path.rename(self.path.with_name(_new_id()))
        self._claim_folder()

    def _claim_folder(self) -> None:
        self.made_in = str(self.path), self.path.stat().st_ino
        self.save()
        sync(self.path.parent)

    @property
    def id(self) -> str:
        return self.path.name

    def build(self, models: Path | None = None) -> Build:
        dump = self.done.get("shards", {})
        return Build(
            self.id,
            self.path,
            wiki=dump.get("wiki", ""),
            language=dump.get("language", ""),
            base_url=dump.get("base_url", ""),
            models=models,
            on_local_server=self.plan["server"] is None,
            case_sensitive=dump.get("case_sensitive", False),
            format=self.format,
            summary={
                "sources": [Path(file).name for file, *_ in self.plan["files"]],
                "skipped": dump.get("skipped", 0),
                **self.done.get("tables", {}),
            },
            origin=self.plan.get("origin"),
        )

    def finish(self, stage: str, report: dict[str, Any]) -> None:
        self.done[stage] = report
        self.save()

    def save(self) -> None:
        fields = {name: value for name, value in asdict(self).items() if name != "path"}
        write_atomically(self.path / CHECKPOINT_FILE, json.dumps(fields, indent=1))


def brought_file(build: Build) -> Path:
    """The record of the entities and corrections that came with an unpacked build."""
    return build.path / "elgraph-brought.json"


def _new_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def read_checkpoints(home: Home) -> dict[str, Checkpoint]:
    """This home's builds by id. A folder without our record, or in a later format, is not ours to touch."""
    checkpoints = {}
    for file in sorted(home.builds.glob(f"*/{CHECKPOINT_FILE}")):
        try:
            record = json.loads(file.read_bytes())
            if record["format"] <= HOME_FORMAT:
                record["training"] = record["training"] and Training(**record["training"])
                checkpoints[file.parent.name] = Checkpoint(file.parent, **record)
        except (ValueError, KeyError, TypeError):
            continue
    return checkpoints


def sync_folder(folder: Path) -> None:
    """A stage's files must be on the disk before the checkpoint says that they are."""
    for path in [*folder.rglob("*"), folder]:
        sync(path)
