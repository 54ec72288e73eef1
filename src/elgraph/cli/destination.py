"""Where `link` writes. It is never an input, and a file gets its new content only once that is whole."""

import errno
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import click

from elgraph.cli.output import print_note
from elgraph.corpus.journal import Journal
from elgraph.formats.document_files import files_in, is_folder
from elgraph.formats.earlier_results import holds_results
from elgraph.formats.escaping import printable
from elgraph.formats.text_files import STANDARD_INPUT, is_stream, status_of
from elgraph.whole_files import replacing

# A file may be written but not replaced if its folder is read-only, or if it is mounted into a container.
_CANNOT_REPLACE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY)


class Destination:
    """The path of `--output`, or else standard output."""

    def __init__(self, output: str | None) -> None:
        self.path = Path(output) if output and output != "-" else None
        self.is_file = self.path is not None and not is_stream(self.path)
        found = status_of(self.path or sys.stdout)
        self._existing = found if found and stat.S_ISREG(found.st_mode) else None

    def is_at(self, file: str | Path | IO[Any]) -> bool:
        """By any name or link, or through a shell's redirection."""
        found = self._existing and status_of(file)
        return bool(found and self._existing and os.path.samestat(found, self._existing))

    def protect(self, inputs: Iterable[str]) -> None:
        """Refuse to write over anything that is to be linked."""
        if self._existing is None:
            return
        is_empty = self._existing.st_size == 0
        is_spare = is_empty or (self.path is not None and holds_results(self.path))
        for given in inputs:
            source = sys.stdin if given == STANDARD_INPUT else given
            if self.is_at(source):
                raise _overwriting(self.path or given)
            if not is_spare and is_folder(given):
                for file in filter(self.is_at, files_in(Path(given), lambda error: None)):
                    if not holds_results(file):
                        raise _overwriting(file)
            if not is_spare and self.is_file and _is_pipe(source):
                raise click.UsageError(
                    f"{printable(str(self.path))} holds no earlier results, and may be what is piped in. "
                    "Choose another --output, or delete that file first."
                )

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.path is None:
            yield sys.stdout.buffer
        elif not self.is_file:
            with self.path.open("ab") as stream:
                yield stream
        else:
            target = Path(os.path.realpath(self.path))
            with self._nameless_file(target) as results:
                yield results
                _put_in_place(results, target)

    @contextmanager
    def journal(self) -> Iterator[Journal | None]:
        """Beside a file, where it outlasts a run that does not reach its end. Enter it before `open`."""
        target = Path(os.path.realpath(self.path or ""))
        path = target.with_name(f".{target.name[:50]}.resume") if self.is_file else None
        if path is None or (file := _private_file(path)) is None:
            yield None
            return
        is_needed = False
        try:
            with file:
                yield Journal(file)
        except BaseException:
            if is_needed := bool((found := status_of(path)) and found.st_size):
                print_note("What is linked so far is kept. Run the same command again to resume.")
            raise
        finally:
            if not is_needed:
                path.unlink(missing_ok=True)

    def _nameless_file(self, target: Path) -> IO[bytes]:
        """The system deletes it however the run ends."""
        try:
            return tempfile.TemporaryFile(dir=target.parent, prefix=".elgraph-")
        except OSError as error:
            if self._existing and error.errno in _CANNOT_REPLACE:
                return tempfile.TemporaryFile()
            raise OSError(error.errno, error.strerror, str(self.path)) from None


def _private_file(path: Path) -> IO[bytes] | None:
    """None in a folder that is read-only, or where someone else has put something under that name."""

    def opener(name: str, flags: int) -> int:
        return os.open(name, flags | getattr(os, "O_NOFOLLOW", 0), 0o600)

    try:
        file = open(path, "a+b", opener=opener)  # noqa: SIM115
    except OSError:
        return None
    found = os.fstat(file.fileno())
    if found.st_nlink == 1 and (sys.platform == "win32" or found.st_uid == os.geteuid()):
        return file
    file.close()
    return None


def _overwriting(name: str | Path) -> click.UsageError:
    name = "stdin" if name == STANDARD_INPUT else printable(str(name))
    return click.UsageError(
        f"The output would overwrite {name}, which is to be linked. Write to another file."
    )


def _is_pipe(source: str | IO[Any]) -> bool:
    """Nothing tells which file a pipe is filled from."""
    if (found := status_of(source)) is None:
        return not isinstance(source, str)
    return stat.S_ISFIFO(found.st_mode) or stat.S_ISSOCK(found.st_mode)


def _put_in_place(results: IO[bytes], target: Path) -> None:
    try:
        with replacing(target) as file:
            _copy(results, file)
    except OSError as error:
        if error.errno not in _CANNOT_REPLACE:
            raise
        with target.open("wb") as file:
            _copy(results, file)


def _copy(source: IO[bytes], target: IO[bytes]) -> None:
    source.seek(0)
    shutil.copyfileobj(source, target)
