"""Files as people save them: the one place where bytes become text. Line ends are left as they are."""

import codecs
import io
import logging
import os
import re
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from elgraph.errors import InputError, LimitError
from elgraph.formats.compressed import GZIP_SIGNATURE, Gunzipped
from elgraph.formats.encoding import declared_in, encoding_of
from elgraph.formats.escaping import printable

STANDARD_INPUT = "-"
MAX_PIPED_BYTES = 4_000_000_000

_OPENING_BYTES = 8
_BLOCK_BYTES = 1 << 20
_SIGNATURES = {b"%PDF-": "a PDF", b"PK\x03\x04": "a zip archive or an Office file", b"{\\rtf": "an RTF file"}
_BINARY_CHARACTER = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_DESCRIPTOR = re.compile(r"/dev/(?:stdin|stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")
_log = logging.getLogger(__name__)


class TextFile:
    """A stream of text without its byte order mark. `head` previews its start."""

    def __init__(self, raw: IO[bytes], name: str, encoding: str | None, *, is_html: bool = False) -> None:
        first = _read_block(raw)
        for signature, kind in _SIGNATURES.items():
            if first.startswith(signature):
                raise InputError(f"{name}: is {kind}, not text. Save it as plain text first.")
        self.name = name
        binary = InputError(f"{name}: is a binary file, or text in an encoding that --encoding must name.")
        if not (chosen := encoding or encoding_of(_first_block_beyond_ascii(first, raw))):
            raise binary
        is_guess = encoding is None and not chosen.startswith("utf")
        declared = declared_in(first) if is_guess and is_html else None
        self.encoding = declared or chosen
        try:
            # Bad bytes are kept as surrogates, so that they spoil only the line that they are in.
            self._stream = io.TextIOWrapper(
                io.BufferedReader(_Replay(first, raw, _BLOCK_BYTES)),
                self.encoding,
                errors="surrogateescape",
                newline="",
            )
        except LookupError:
            raise InputError(f"{encoding!r} is not the name of an encoding, such as shift_jis.") from None
        with self._decoding():
            head = codecs.decode(first[:8192], self.encoding, "ignore")
        if len(_BINARY_CHARACTER.findall(head)) > 2 + len(head) // 50:
            raise binary
        if is_guess and not declared:
            _log.warning(
                "%s: is not UTF-8, so it is read as %s. If that is wrong, name its encoding with --encoding.",
                printable(name),
                self.encoding,
            )
        self.head = head.removeprefix("\ufeff")
        with self._decoding():
            self._stream.read(len(head) - len(self.head))

    def read(self, limit: int) -> str:
        """The whole text, of which no more than `limit` characters are ever held."""
        text = self.read_part(limit + 1)
        if len(text) > limit:
            raise LimitError(f"{self.name}: is longer than the limit of {limit:,} characters. Split it.")
        if not is_decoded(text):
            raise self.misfit()
        return text

    def read_part(self, characters: int) -> str:
        """Check it with `is_decoded`."""
        with self._decoding():
            return self._stream.read(characters)

    def read_line(self, limit: int) -> str:
        """The next line, cut at `limit`. Check it with `is_decoded`."""
        with self._decoding():
            return self._stream.readline(limit)

    def misfit(self, place: str | None = None) -> InputError:
        encoding = self.encoding.removesuffix("-sig")
        return InputError(f"{place or self.name}: is not {encoding}. Name its encoding with --encoding.")

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise self.misfit() from None


def is_decoded(text: str) -> bool:
    return text.isascii() or not _UNDECODED_BYTE.search(text)


def is_stream(path: str | Path) -> bool:
    """Whether a path leads to a pipe, a device or an open descriptor, and so names no lasting file."""
    if path == STANDARD_INPUT or _DESCRIPTOR.fullmatch(str(Path(path).absolute())):
        return True
    found = status_of(path)
    return found is not None and not (stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode))


def status_of(file: str | Path | IO[Any]) -> os.stat_result | None:
    """The status of a path or an open file, if there is one to be had."""
    try:
        return Path(file).stat() if isinstance(file, str | Path) else os.fstat(file.fileno())
    except (OSError, ValueError):
        return None


def read_text(path: str | Path, encoding: str | None, limit: int) -> str:
    with open_text(path, encoding) as file:
        return file.read(limit)


@contextmanager
def open_text(path: str | Path, encoding: str | None) -> Iterator[TextFile]:
    with open_bytes(path) as (raw, _):
        yield TextFile(raw, name_of(path), encoding)


def name_of(path: str | Path) -> str:
    return "stdin" if path == STANDARD_INPUT else str(path)


@contextmanager
def open_bytes(path: str | Path) -> Iterator[tuple[IO[bytes], bytes]]:
    """A file, or standard input for "-", without its gzip; and a preview of its first bytes."""
    try:
        opened = nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    with opened as file:
        raw, opening = _previewed(file)
        if opening.startswith(GZIP_SIGNATURE):
            raw, opening = _previewed(io.BufferedReader(Gunzipped(raw, name_of(path))))
        yield raw, opening


@contextmanager
def seekable(raw: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """For formats that are read from their end. Anything but a plain file is copied to a temporary one."""
    if raw.seekable() and status_of(raw):
        yield raw
        return
    with tempfile.TemporaryFile() as copy:
        while block := raw.read(_BLOCK_BYTES):
            if copy.tell() + len(block) > MAX_PIPED_BYTES:
                raise LimitError(
                    f"{name}: is past the limit of {MAX_PIPED_BYTES:,} bytes. Give a plain file."
                )
            copy.write(block)
        copy.seek(0)
        yield copy


def _previewed(raw: IO[bytes]) -> tuple[IO[bytes], bytes]:
    opening = raw.read(_OPENING_BYTES)
    if raw.seekable():
        raw.seek(raw.tell() - len(opening))
        return raw, opening
    return io.BufferedReader(_Replay(opening, raw, _OPENING_BYTES)), opening


class _Replay(io.RawIOBase):
    """Bytes that were read to look at, then the rest of their stream, which may be a pipe."""

    def __init__(self, first: bytes, rest: IO[bytes], asked_for: int) -> None:
        self._first, self._rest = io.BytesIO(first), rest
        self._has_ended = len(first) < asked_for  # a terminal would wait for a second end of file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (data := self._first.read(len(buffer))) and not self._has_ended:
            data = self._rest.read(len(buffer))
            self._has_ended = len(data) < len(buffer)
        buffer[: len(data)] = data
        return len(data)


def _read_block(raw: IO[bytes]) -> bytes:
    """It reads on a little, in case the only accent lies across its end."""
    block = raw.read(_BLOCK_BYTES)
    return block + raw.readline(1000) if len(block) == _BLOCK_BYTES else block


def _first_block_beyond_ascii(block: bytes, raw: IO[bytes]) -> bytes:
    """A pipe cannot be read twice, so it has only its first block to offer."""
    if raw.seekable():
        position = raw.tell()
        while block.isascii() and b"\0" not in block and (following := _read_block(raw)):
            block = following
        raw.seek(position)
    return block
