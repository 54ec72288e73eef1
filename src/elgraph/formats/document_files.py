"""Documents in: plain text, JSON Lines, standard input and folders, read lazily and in order."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from pathlib import Path
from urllib.parse import unquote

from elgraph.documents import MAX_DOCUMENT_CHARACTERS, Document, OnError, Origin, fail
from elgraph.errors import InputError
from elgraph.formats import json_lines
from elgraph.formats.earlier_results import holds_results
from elgraph.formats.escaping import printable
from elgraph.formats.json_lines import Record
from elgraph.formats.text_files import STANDARD_INPUT, is_stream, open_text

# What Windows leaves in folders. Other systems hide theirs with a dot.
_FOLDER_LITTER = ("thumbs.db", "desktop.ini")
_log = logging.getLogger(__name__)


def read_documents(
    paths: Iterable[str | Path],
    *,
    encoding: str | None = None,
    kind: str | None = None,
    on_error: OnError = fail,
    is_output: Callable[[Path], bool] = lambda file: False,
    distinct_ids: bool = False,
) -> Iterator[Document]:
    """A document for each text file and each line of JSON Lines; `kind` ("text" or "jsonl") settles which.

    `on_error` is told of each file or line that cannot be used. If it returns, reading goes on.
    Folders are read without the output and earlier results. With `distinct_ids`, a repeated id is an error.
    """
    ids: set[str] = set()
    for path in paths:
        is_empty = True
        for file in _texts_in(Path(path), on_error, is_output) if is_folder(path) else [path]:
            is_empty = False
            try:
                for document in _read_file(file, encoding, kind, on_error):
                    if not distinct_ids or _is_new(document, ids, on_error):
                        yield document
            except InputError as error:
                on_error(error)
        if is_empty:
            on_error(InputError(f"{path}: is a folder with no files to link."))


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
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            file = Path(parent, name)
            is_litter = name.startswith(".") or name.lower() in _FOLDER_LITTER
            if not is_litter and file.is_file():
                yield file


def _read_file(
    path: str | Path, encoding: str | None, kind: str | None, on_error: OnError
) -> Iterator[Document]:
    with open_text(path, encoding) as file:
        # A file's name need not be valid Unicode, but an id must be.
        name = os.fsencode(file.name).decode(errors="replace")
        resolved = (
            None if is_stream(path) else os.fsencode(Path(path).resolve()).decode(errors="backslashreplace")
        )

        def from_record(record: Record, line: int) -> Document:
            mentions = json_lines.mentions_of(record)
            spans = None if mentions is None else tuple(map(json_lines.span_of, mentions))
            default_id = f"{name}:{line}" if record.get("id") is None else None
            origin = Origin(f"{name}, line {line}", default_id, resolved and f"{resolved}, line {line}")
            identifier = json_lines.id_of(record, f"{name}:{line}")
            return Document(identifier, json_lines.text_of(record), spans, origin=origin)

        if kind == "jsonl" or (kind is None and json_lines.is_json_lines(file)):
            yield from json_lines.read_records(file, from_record, on_error)
        else:
            yield Document(name, file.read(MAX_DOCUMENT_CHARACTERS), origin=Origin(name, name, resolved))
