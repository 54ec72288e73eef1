"""Gold sets in every format, from a file, a set's folder, or a folder of sets."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from elgraph.entity_types import type_named, unknown_type
from elgraph.errors import InputError
from elgraph.formats import json_lines
from elgraph.formats.escaping import json_text
from elgraph.formats.gold_tsv import read_tsv
from elgraph.formats.gold_xml import read_xml
from elgraph.formats.labels import GoldDocument, GoldMention, has_answers, settle_bare_ids, title_of
from elgraph.formats.nif import read_nif
from elgraph.formats.text_files import open_text, read_text

__all__ = ["GoldDocument", "GoldMention", "read_gold", "read_gold_sets"]

MAX_GOLD_CHARACTERS = 100_000_000
_NIF_SUFFIXES = (".ttl", ".nif", ".nt")
_SUFFIXES = (*_NIF_SUFFIXES, ".xml", ".tsv", ".csv", *json_lines.SUFFIXES)
_JSON_SHAPE = 'Lines must look like {"text": "Rome", "mentions": [{"start": 0, "end": 4, "title": "Rome"}]}.'


def read_gold(path: str | Path, encoding: str | None = None) -> list[GoldDocument]:
    """The documents of all sets at `path`."""
    return [each for documents in read_gold_sets(path, encoding=encoding).values() for each in documents]


def read_gold_sets(*paths: str | Path, encoding: str | None = None) -> dict[str, list[GoldDocument]]:
    """The sets at `paths` by name: a file's stem, or the folder of an XML file and its texts."""
    files: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path}: No such file or directory.")
        if not (found := _gold_files(path)):
            raise InputError(f"{path}: holds no gold set. Their names end in {', '.join(_SUFFIXES)}.")
        files += found
    names = [file.resolve().parent.name if _suffix(file) == ".xml" else file.stem for file in files]
    return {
        name if names.count(name) == 1 else str(file): _read_file(file, encoding)
        for name, file in zip(names, files, strict=True)
    }


def _suffix(path: Path) -> str:
    return path.suffix.lower()


def _gold_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if _suffix(path) in _SUFFIXES else []
    entries = sorted(
        (entry for entry in path.iterdir() if entry.name[0] != "."), key=lambda e: e.name.lower()
    )
    # Whatever lies beside an XML file is its texts.
    annotations = [entry for entry in entries if _suffix(entry) == ".xml"]
    searched = [entry for entry in entries if entry.is_file() or not annotations]
    return [file for entry in searched for file in _gold_files(entry)]


def _read_file(path: Path, encoding: str | None) -> list[GoldDocument]:
    is_json = _suffix(path) in json_lines.SUFFIXES
    if is_json:
        with open_text(path, encoding) as file:
            documents = list(json_lines.read_records(file, _from_record))
    else:
        content = read_text(path, encoding, MAX_GOLD_CHARACTERS)
        try:
            if _suffix(path) == ".xml":
                documents = read_xml(content, path.parent, encoding)
            else:
                documents = read_nif(content) if _suffix(path) in _NIF_SUFFIXES else read_tsv(content)
        except InputError as error:
            raise type(error)(f"{path}: {error}") from None
    if not any(document.mentions for document in documents):
        raise InputError(f"{path}: holds no labelled mention.{f' {_JSON_SHAPE}' * is_json}")
    if not has_answers(documents) and any(m.has_answer for each in documents for m in each.mentions):
        first = next(document.id for document in documents if not has_answers([document]))
        raise InputError(
            f'{path}: a mention of document {first} has no "title", and others have. Give null for NIL.'
        )
    return settle_bare_ids(documents)


def _from_record(record: json_lines.Record, line: int) -> GoldDocument:
    try:
        text, mentions = json_lines.text_of(record), list(map(_mention, json_lines.mentions_of(record) or ()))
        not_names = json_lines.mentions_of({"mentions": record.get("not_names")}) or ()
        spans = tuple(map(json_lines.span_of, not_names))
    except InputError as error:
        raise InputError(f"{error} {_JSON_SHAPE}") from None
    id_, is_partial = json_lines.id_of(record, str(line)), record.get("partial") is True
    return GoldDocument(id_, text, mentions, is_partial=is_partial, not_names=spans)


def gold_lines(documents: Iterable[GoldDocument]) -> Iterator[str]:
    """JSON Lines that `read_gold` reads."""
    for each in documents:
        record = {
            "id": each.id,
            "text": each.text,
            "partial": each.is_partial,
            "mentions": [{"start": m.start, "end": m.end, "title": m.title} for m in each.mentions],
            "not_names": [{"start": start, "end": end} for start, end in each.not_names],
        }
        yield json_text(record) + "\n"


def _mention(mention: json_lines.Record) -> GoldMention:
    labels = [mention[key] for key in ("title", "qid") if key in mention]
    # Beside a title, a type of some other scheme is only left out.
    type_ = type_named(mention.get("type"))
    if not labels and not type_ and mention.get("type"):
        raise InputError(unknown_type(mention["type"]))
    if not (labels or type_) or not all(isinstance(label, str | None) for label in labels):
        raise InputError(
            'each gold mention needs a "title" or a "qid" (a string, or null for NIL), or a "type".'
        )
    title = next(filter(None, map(title_of, labels)), None)
    return GoldMention(*json_lines.span_of(mention), title, type_, has_answer=bool(labels))
