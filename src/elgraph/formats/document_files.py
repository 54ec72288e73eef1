"""Documents in: files, folders and standard input, read lazily and in order."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from pathlib import Path
from urllib.parse import unquote

from elgraph.documents import Document, Markup, OnError, fail, without_errors
from elgraph.errors import InputError
from elgraph.formats.document_reader import DocumentReader
from elgraph.formats.earlier_results import holds_results
from elgraph.formats.escaping import printable
from elgraph.formats.input_kinds import KINDS
from elgraph.formats.row_documents import Wanted
from elgraph.formats.text_files import STANDARD_INPUT

# Hidden files, Office's locks, and what Windows and Spark leave in folders.
_LITTER = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|_success|(?:_common)?_metadata", re.I | re.S)
# A browser saves a page's scripts, styles and pictures in a folder beside it.
_PAGE_PARTS = "_files"
_log = logging.getLogger(__name__)


def read_documents(
    paths: Iterable[str | Path] | str | Path,
    *,
    encoding: str | None = None,
    kind: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    markup: Markup | None = None,
    on_error: OnError = fail,
    is_output: Callable[[Path], bool] = lambda file: False,
    distinct_ids: bool = False,
) -> Iterator[Document]:
    """A document for each row of a table, and for each other file. `kind`, one of `KINDS`, settles which.

    `on_error` is told of each file or row that cannot be used. If it returns, reading goes on.
    Folders are read without the output and earlier results. With `distinct_ids`, a repeated id is an error.
    """
    if kind is not None and kind not in KINDS:
        raise InputError(f"The kind must be one of {', '.join(KINDS)}, not {kind!r:.80}.")
    wanted = Wanted(text_column=text_column, id_column=id_column, markup=markup)
    ids: set[str] = set()
    for path in [paths] if isinstance(paths, str | Path) else paths:
        is_empty = True
        for file in _texts_in(Path(path), on_error, is_output) if is_folder(path) else [path]:
            is_empty = False
            for document in without_errors(_read_file(file, wanted, kind, encoding), on_error):
                if not distinct_ids or _is_new(document, ids, on_error):
                    yield document
        if is_empty:
            on_error(InputError(f"{path}: is a folder with no files to link."))


def _read_file(
    path: str | Path, wanted: Wanted, kind: str | None, encoding: str | None
) -> Iterator[Document | InputError]:
    try:
        yield from DocumentReader(path, wanted).read(kind, encoding)
    except InputError as error:
        yield error


def is_folder(path: str | Path) -> bool:
    return path != STANDARD_INPUT and os.path.isdir(path)  # noqa: PTH112 (never raises)


def _is_new(document: Document, ids: set[str], on_error: OnError) -> bool:
    # GraphML spells control characters out and NIF escapes addresses, so ids meet in those forms too.
    key = unquote(printable(str(document.id)), errors="surrogateescape")
    if key in ids:
        reason = f"repeats the id {str(document.id)!r:.100}, and this output needs distinct ids."
        on_error(InputError(f"{document.origin}: {reason}"))
        return False
    ids.add(key)
    return True


def _texts_in(folder: Path, on_error: OnError, is_output: Callable[[Path], bool]) -> Iterator[Path]:
    for file in filterfalse(is_output, files_in(folder, on_error)):
        if holds_results(file):
            _log.warning("%s: holds earlier results, so it is not linked.", printable(str(file)))
        else:
            yield file


def files_in(folder: Path, on_error: OnError) -> Iterator[Path]:
    def report(error: OSError) -> None:
        on_error(InputError(f"{error.filename}: {error.strerror}."))

    for parent, folders, names in os.walk(folder, onerror=report):
        parts = {Path(name).stem + _PAGE_PARTS for name in names if name.lower().endswith(KINDS["html"])}
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in parts)
        for name in sorted(names):
            file = Path(parent, name)
            if not _LITTER.fullmatch(name) and file.is_file():
                yield file
