"""Files as people save them: the one place where bytes become text. Line ends are left as they are."""

import codecs
import io
import math
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import charset_normalizer

from elgraph.errors import InputError, LimitError

STANDARD_INPUT = "-"

_SAMPLE_BYTES = 1 << 20
_MOST_CHAOS = 1.0
_SIGNATURES = {b"%PDF-": "a PDF", b"PK\x03\x04": "a zip archive or an Office file", b"{\\rtf": "an RTF file"}
_BINARY_CHARACTER = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def name_of(path: str | Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Bytes as text without a byte order mark. `name` is for the error message."""
    with _text_stream(io.BytesIO(data), name, encoding) as stream:
        return read_all(stream, name, len(data))


def read_text(path: str | Path, encoding: str | None, limit: int) -> str:
    with open_text(path, encoding) as stream:
        return read_all(stream, name_of(path), limit)


def read_all(stream: IO[str], name: str, limit: int) -> str:
    """The rest of a stream, of which no more than `limit` characters are ever held."""
    text = stream.read(limit + 1)
    if len(text) > limit:
        raise LimitError(f"{name}: longer than the limit of {limit:,} characters. Split it.")
    return checked(text, name)


def checked(text: str, place: str) -> str:
    if _UNDECODED_BYTE.search(text):
        raise InputError(
            f"{place}: has bytes that do not fit the encoding. Name the right one with --encoding."
        )
    return text


@contextmanager
def open_text(path: str | Path, encoding: str | None) -> Iterator[IO[str]]:
    """A file, or standard input for "-". Pass what it yields through `checked`."""
    with ExitStack() as stack:
        raw: IO[bytes] = (
            sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(_open(Path(path)))
        )
        if path == STANDARD_INPUT or not raw.seekable():
            # The encoding may only show late in a pipe, and a pipe cannot be read twice.
            pipe, raw = raw, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, raw)
            raw.seek(0)
        yield stack.enter_context(_text_stream(raw, name_of(path), encoding))


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


@contextmanager
def _text_stream(raw: IO[bytes], name: str, encoding: str | None) -> Iterator[IO[str]]:
    signature = raw.read(8)
    for start, kind in _SIGNATURES.items():
        if signature.startswith(start):
            raise InputError(f"{name}: is {kind}, not text. Save it as plain text first.")
    encoding = encoding or _encoding_of(_sample(raw), name)
    raw.seek(0)
    try:
        # Bad bytes are kept as surrogates, so that they spoil their own line only.
        stream = io.TextIOWrapper(raw, codecs.lookup(encoding).name, errors="surrogateescape", newline="")
    except LookupError:
        raise InputError(f"{encoding!r} is not the name of an encoding. Try one such as shift_jis.") from None
    try:
        head = stream.read(4096)
        if len(_BINARY_CHARACTER.findall(head)) > 2 + len(head) // 50:
            raise _not_text(name)
        stream.seek(0)
        if head.startswith("\ufeff"):
            stream.read(1)
        yield stream
    except UnicodeError:
        raise InputError(f"{name}: is not {encoding}. Name its encoding with --encoding.") from None


def _sample(raw: IO[bytes]) -> bytes:
    """The first block that is not plain ASCII, ending between two characters."""
    raw.seek(0)
    while (block := raw.read(_SAMPLE_BYTES)) and block.isascii():
        pass
    if len(block) < _SAMPLE_BYTES:
        return block
    # In every recognised encoding, a character starts at such a pair of bytes.
    starts = (at for at in range(len(block) - 2, 0, -2) if block[at] < 0x30 and block[at + 1] < 0x80)
    return block[: next(starts, len(block))]


def _encoding_of(sample: bytes, name: str) -> str:
    # GBK would read the "ão" of a Windows-1252 "São" as one character, so it takes two in a row to count.
    allowed = ["utf_8", "utf_16", "cp1252", *(["gb18030"] if re.search(rb"[\x80-\xff]{4}", sample) else [])]
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=allowed, threshold=math.inf, preemptive_behaviour=False
    )
    # Valid UTF-8 is no accident, however odd its text looks.
    if any("utf_8" in match.could_be_from_charset for match in matches):
        return "utf_8"
    if (best := matches.best()) is None or (best.encoding != "utf_16" and best.chaos > _MOST_CHAOS):
        raise _not_text(name)
    return best.encoding


def _not_text(name: str) -> InputError:
    return InputError(
        f"{name}: is a binary file, or text that is not in UTF-8, UTF-16, Windows-1252 or GBK. "
        "If it is text, name its encoding with --encoding."
    )
