"""Opening a file of a dump, however it is compressed, so that damage is an error that names it."""

import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

import indexed_bzip2
from lxml import etree

from elgraph.errors import InputError
from elgraph.executor import usable_cores

READABLE_FORMS = "plain, or compressed as .bz2, .gz or .xz"

_SCANNERS_PER_BZIP2_THREAD = 4


@contextmanager
def reading(file: str | Path) -> Iterator[None]:
    """Turn the errors of decompressors and parsers into one that names the file."""
    try:
        yield
    except EOFError as error:
        raise InputError(f"{file} is cut off or damaged: its end is missing. Download it again.") from error
    except (OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error, etree.XMLSyntaxError) as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from error
        raise InputError(f"{file} is corrupt or cut off ({error}). Download it again.") from error


@contextmanager
def open_compressed(path: Path) -> Iterator[tuple[BufferedIOBase, Callable[[], int]]]:
    """A file's content, and a function that tells how much of the file has been read."""
    with reading(path), path.open("rb") as raw:
        magic = raw.peek(3)
        if magic.startswith(b"BZh"):
            threads = max(1, usable_cores() // _SCANNERS_PER_BZIP2_THREAD)
            with indexed_bzip2.open(str(path), parallelization=threads) as content:
                yield content, lambda: content.tell_compressed() // 8
        elif magic.startswith((b"\x1f\x8b", b"\xfd7z")):
            with gzip.open(raw) if magic.startswith(b"\x1f") else lzma.open(raw) as content:
                yield content, raw.tell
        else:
            yield raw, raw.tell


def refuse_hole(text: bytes) -> None:
    """An unfinished copy leaves zeros where data belongs. Neither XML nor an SQL dump holds any."""
    if b"\0" in text:
        raise ValueError("it has zero bytes in place of text")
