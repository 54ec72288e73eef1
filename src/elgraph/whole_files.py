"""Writing a file so that it is whole or absent, even after a power cut."""

import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


def sync(path: Path) -> None:
    """Put a file, or a folder's list of names, on the disk, so that it survives a power cut."""
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def publish(draft: Path, path: Path) -> None:
    """Give a finished file its name. Even after a power cut, a file of that name is whole."""
    sync(draft)
    draft.replace(path)
    sync(path.parent)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A draft that takes the name and permissions of a user's file, once the block ends without an error."""
    draft = path.with_name(f".elgraph-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            _copy_permissions(path, draft)
            yield file
        publish(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


def _copy_permissions(old: Path, new: Path) -> None:
    if not old.exists():
        return
    found = old.stat()
    if sys.platform != "win32":
        # Only root may give a file away, while its group may be any that the user is in.
        for owner in (-1, found.st_uid):
            with suppress(OSError):
                os.chown(new, owner, found.st_gid)
    new.chmod(stat.S_IMODE(found.st_mode))


def write_atomically(path: Path, text: str) -> None:
    """Readers see the old text or the new, never a part."""
    draft = path.with_name(path.name + ".part")
    draft.write_text(text, encoding="utf-8")
    publish(draft, path)
