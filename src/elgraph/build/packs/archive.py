"""A pack's bytes: a header with its format, a tar stream in Zstandard, and the SHA-256 of both.

Header and checksum are frames that Zstandard skips, so `tar --zstd` lists a pack.
"""

import hashlib
import io
import os
import struct
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from elgraph.errors import InputError
from elgraph.progress import Advance
from elgraph.versions import PACK_FORMAT, mismatch
from elgraph.whole_files import replacing

_SKIPPED_FRAME = struct.Struct("<II")  # its mark, and the length of what follows
_MARK = 0x184D2A50
_MAGIC = _SKIPPED_FRAME.pack(_MARK, 16) + b"elgraph pack"
_FORMAT = struct.Struct("<I")
_TRAILER = _SKIPPED_FRAME.pack(_MARK, 32)
_TRAILER_BYTES = len(_TRAILER) + 32
_BLOCK_BYTES = 1 << 20


class _Summing(io.RawIOBase):
    """Closing it leaves the file open, for the sum to follow."""

    def __init__(self, file: IO[bytes]) -> None:
        self.sum, self._file = hashlib.sha256(), file

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.sum.update(data)
        return self._file.write(data)


def check_destination(path: Path) -> None:
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists() and not (path.is_file() and _is_spare(path)):
        raise InputError(f"{path} exists and is not a pack, so it is left as it is. Choose another name.")


def _is_spare(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) in (_MAGIC, b"")


def size_of(file: IO[bytes]) -> int:
    file.flush()
    return os.fstat(file.fileno()).st_size


def write_archive(path: Path, members: Mapping[str, IO[bytes]], advance: Advance) -> None:
    """The file gets its name only once it is whole. Members carry no owner and no date."""
    with replacing(path) as file:
        summing = _Summing(file)
        summing.write(_MAGIC + _FORMAT.pack(PACK_FORMAT))
        with (
            pa.CompressedOutputStream(summing, "zstd") as stream,
            tarfile.open(fileobj=stream, mode="w|", bufsize=_BLOCK_BYTES) as archive,
        ):
            archive.copybufsize = _BLOCK_BYTES  # type: ignore[attr-defined]
            for name, content in members.items():
                entry = tarfile.TarInfo(name)
                entry.size = size_of(content)
                content.seek(0)
                archive.addfile(entry, content)
                advance(entry.size)
        file.write(_TRAILER + summing.sum.digest())


class Archive:
    """An open pack of the present format."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path, self.size, self._file = path, size_of(file), file
        head = file.read(len(_MAGIC) + _FORMAT.size)
        if not head or not _MAGIC.startswith(head[: len(_MAGIC)]):
            raise InputError(
                f"{path} is not a pack. `elgraph pack` writes one; a dump goes to `elgraph ingest`."
            )
        if self.size < len(head) + _TRAILER_BYTES:
            raise self._damaged()
        if (found := _FORMAT.unpack_from(head, len(_MAGIC))[0]) > PACK_FORMAT:
            raise InputError(mismatch(str(path), found, PACK_FORMAT))

    def checksum(self, advance: Advance) -> str:
        """Refuses a file whose bytes are not those that were written."""
        total, left = hashlib.sha256(), self.size - _TRAILER_BYTES
        self._file.seek(0)
        while block := self._file.read(min(left, _BLOCK_BYTES)):
            total.update(block)
            left -= len(block)
            advance(len(block))
        if self._file.read() != _TRAILER + total.digest():
            raise self._damaged()
        return total.hexdigest()

    def members(self) -> Iterator[tuple[str, int, IO[bytes]]]:
        """The name, size and content of each, in order. Names are whatever the file says."""
        self._file.seek(len(_MAGIC) + _FORMAT.size)
        # The stream closes its file, so it gets a second handle.
        source = pa.CompressedInputStream(os.fdopen(self._file.fileno(), "rb", 0, closefd=False), "zstd")
        with source, tarfile.open(fileobj=source, mode="r|", bufsize=_BLOCK_BYTES) as archive:
            for entry in archive:
                if not entry.isreg() or entry.issparse() or (content := archive.extractfile(entry)) is None:
                    raise ValueError(f"{entry.name!r:.100} is not a plain file")
                yield entry.name, entry.size, content

    def _damaged(self) -> InputError:
        return InputError(f"{self.path} is cut off or altered: its checksum does not match. Copy it again.")


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    if not path.is_file():
        raise InputError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}.")
    with path.open("rb", buffering=0) as file:
        yield Archive(path, file)
