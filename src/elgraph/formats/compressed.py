"""gzip, and the zip archives that Office files are. Neither may expand past a limit."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from elgraph.errors import ElgraphError, InputError, LimitError

GZIP_SIGNATURE = b"\x1f\x8b\x08"
# Text shrinks 3 to 50 times, and a run of one character 1,000 times.
MAX_EXPANSION = 500
_ALWAYS_ALLOWED_BYTES = 20_000_000


class Gunzipped(io.RawIOBase):
    def __init__(self, packed: IO[bytes], name: str) -> None:
        self._packed, self._name = _Counted(packed), name
        self._unpacked = gzip.GzipFile(fileobj=self._packed, mode="rb")
        self._is_seekable = packed.seekable()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._is_seekable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._unpacked.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._unpacked.readinto1(buffer)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(
                f"{self._name}: is a gzip file that is damaged or cut short ({error})."
            ) from None
        check_expansion(self._name, self._packed.count, self._unpacked.tell())
        return count


class _Counted:
    """A pipe does not tell how much was read from it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.count = stream, 0

    def read(self, size: int, /) -> bytes:
        data = self._stream.read(size)
        self.count += len(data)
        return data

    def seek(self, offset: int, /) -> int:
        self.count = offset
        return self._stream.seek(offset)


def check_archive(file: IO[bytes], name: str, most_xml_bytes: int) -> None:
    """By the sizes that it states, past which `zipfile` never reads."""
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
    check_expansion(name, file.seek(0, io.SEEK_END), sum(part.file_size for part in parts))
    # A part may have any name, so only its place tells that it is a picture, a font or an attachment.
    xml = (part for part in parts if not {"media", "embeddings", "fonts"} & set(part.filename.split("/")))
    if sum(part.file_size for part in xml) > most_xml_bytes:
        raise LimitError(f"{name}: expands past the limit of {most_xml_bytes:,} bytes of XML. Split it.")


@contextmanager
def reading_as(kind: str, name: str) -> Iterator[None]:
    """On a damaged file, the libraries for binary formats raise anything from KeyError to SyntaxError."""
    try:
        yield
    except (ElgraphError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise InputError(f"{name}: is damaged, or is not {kind} ({reason:.200}).") from None


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * packed):
        raise LimitError(f"{name}: expands past the limit of {MAX_EXPANSION} times its size.")
