"""One dump as a server lists it: enough to fetch the same files later, from any mirror."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from elgraph.errors import InputError

# Names come from the server, and must not lead out of the download folder.
_FILE_NAME = re.compile(r"\w[\w.-]*")


@dataclass(frozen=True)
class RemoteFile:
    listing: str  # the path of the list that gives its checksum, beside which it lies
    name: str
    algorithm: str
    checksum: str
    size: int = 0  # 0 if the server does not say

    def __post_init__(self) -> None:
        if not _FILE_NAME.fullmatch(self.name):
            raise InputError(f"The server lists a file with the unsafe name {self.name!r}.")

    @property
    def path(self) -> str:
        return f"{self.listing.rpartition('/')[0]}/{self.name}"

    def partial(self, folder: Path) -> Path:
        return folder / f"{self.name}.partial"


@dataclass(frozen=True)
class RemoteDump:
    wiki: str
    day: str
    pages: list[RemoteFile]
    page_props: list[RemoteFile]
    has_all_namespaces: bool

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "RemoteDump":
        files = {kind: [RemoteFile(**file) for file in fields[kind]] for kind in ("pages", "page_props")}
        return cls(**{**fields, **files})

    @property
    def name(self) -> str:
        return f"{self.wiki}-{self.day}"

    @property
    def files(self) -> list[RemoteFile]:
        return self.pages + self.page_props

    def missing(self, downloads: Path) -> list[RemoteFile]:
        return [file for file in self.files if not (downloads / self.name / file.name).exists()]

    def bytes_to_fetch(self, downloads: Path) -> int:
        partials = [(file.size, file.partial(downloads / self.name)) for file in self.missing(downloads)]
        return sum(max(0, size - part.stat().st_size) if part.exists() else size for size, part in partials)


class DownloadLog(Protocol):
    """Who remembers which dump a `source`, such as "simplewiki", stood for when its download began."""

    def begun(self, source: str) -> RemoteDump | None: ...

    def begin(self, source: str, dump: RemoteDump) -> None:
        """Called before any file is fetched. An error refuses the download."""
