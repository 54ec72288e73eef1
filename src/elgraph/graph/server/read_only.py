"""A private copy of a store on a read-only disk, since Neo4j writes to every store that it opens."""

import getpass
import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from elgraph.errors import DatabaseError
from elgraph.graph.server import java
from elgraph.graph.server.config import DATABASE
from elgraph.home import Build, Home
from elgraph.whole_files import write_atomically

_PARTS = (f"data/databases/{DATABASE}", f"data/transactions/{DATABASE}")
_SOURCE_FILE = "copied-from"


def copies_folder(home: Home) -> Path:
    """The same for each of a user's commands, so that they share one server."""
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    name = hashlib.sha256(os.fsencode(f"{user} {home.path}")).hexdigest()[:16]
    return Path(tempfile.gettempdir()).resolve() / f"elgraph-{name}"


def copy_of(home: Home, build: Build) -> Path:
    """Where the build's server works. Anyone could have made a folder of that name first."""
    folder = copies_folder(home)
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        if not _is_private(folder):
            raise DatabaseError(f"{folder} is not yours alone. Delete it, or set TMPDIR to another folder.")
        (folder / build.id).mkdir(exist_ok=True)
    except OSError as error:
        raise DatabaseError(
            f"{home.path} is read-only, and so Neo4j needs a temporary folder, but {folder} cannot be made: "
            f"{error.strerror}. Set TMPDIR to a folder that you can write to."
        ) from None
    return folder / build.id


def is_current(store: Path, copy: Path) -> bool:
    """Whoever may write to the home can have changed it."""
    with suppress(FileNotFoundError):
        return (copy / _SOURCE_FILE).read_text(encoding="utf-8") == _state(store)
    return False


def refresh(store: Path, copy: Path, recover: Callable[[], None]) -> None:
    """Replace `copy` and those of earlier builds. Its server may never have stopped, hence `recover`."""
    for other in copy.parent.iterdir():
        if other != copy:
            _delete(other)
    java.stop_all(copy)
    (copy / _SOURCE_FILE).unlink(missing_ok=True)
    (copy / "password").unlink(missing_ok=True)
    shutil.rmtree(copy / "data", ignore_errors=True)
    state = _state(store)
    files = [file for part in _PARTS for file in (store / part).rglob("*") if file.is_file()]
    if (size := sum(file.stat().st_size for file in files)) > shutil.disk_usage(copy).free:
        raise DatabaseError(
            f"{store} is read-only, so Neo4j needs a copy of {size / 1e9:.1f} GB, for which "
            f"{copy.parent.parent} has no room. Set TMPDIR to a larger disk."
        )
    for file in files:
        target = copy / file.relative_to(store)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    if _state(store) != state:
        raise DatabaseError(f"Another program changed {store} while it was copied. Try again.")
    recover()
    write_atomically(copy / _SOURCE_FILE, state)


def delete_copies(home: Home) -> None:
    if (folder := copies_folder(home)).exists() and _is_private(folder):
        for copy in folder.iterdir():
            _delete(copy)
        folder.rmdir()


def _delete(copy: Path) -> None:
    java.stop_all(copy)
    shutil.rmtree(copy, ignore_errors=True)


def _is_private(folder: Path) -> bool:
    found = folder.lstat()
    is_ours = not hasattr(os, "getuid") or (found.st_uid == os.getuid() and not found.st_mode & 0o077)
    return stat.S_ISDIR(found.st_mode) and is_ours


def _state(store: Path) -> str:
    """Every change to a store goes through its transaction log."""
    logs = sorted((store / _PARTS[1]).iterdir())
    return repr([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in logs])
