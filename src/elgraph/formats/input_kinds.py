"""The kinds of file that documents are read from, and how a file's kind is told."""

import re
import zipfile
from pathlib import PurePath
from typing import IO

from elgraph.errors import InputError

# With the suffixes that name them.
KINDS = {
    "text": (),
    "html": (".html", ".htm", ".xhtml"),
    "markdown": (".md", ".markdown"),
    "jsonl": (".jsonl", ".ndjson"),
    "json": (".json",),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "parquet": (".parquet", ".pq"),
    "xlsx": (".xlsx", ".xlsm"),
    "pdf": (".pdf",),
    "docx": (".docx",),
}
BINARY_KINDS = ("parquet", "xlsx", "pdf", "docx")
ZIP = "zip"

_SIGNATURES = {b"%PDF-": "pdf", b"PAR1\x15": "parquet", b"PK\x03\x04": ZIP}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_OPENINGS = {
    "html": re.compile(
        r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--(?:(?!-->).)*-->\s*)*<(?:!doctype\s+html|html[\s>])", re.I | re.S
    ),
    "json": re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*" *:'),
}
SPANS_LINES = re.compile(r"\s*(?:\[|\{\s*[\r\n])")


def suffix_of(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def stated_kind(name: str, opening: bytes) -> str | None:
    """By its first bytes, else by its suffix."""
    if opening.startswith(_OLD_OFFICE):
        raise InputError(
            f"{name}: is an Office file that is encrypted or in an old format. "
            "Save it as docx or xlsx, without a password."
        )
    signed = (kind for signature, kind in _SIGNATURES.items() if opening.startswith(signature))
    named = (kind for kind, suffixes in KINDS.items() if suffix_of(name) in suffixes)
    return next(signed, None) or next(named, None)


def archive_kind(file: IO[bytes], name: str) -> str:
    with zipfile.ZipFile(file) as archive:
        folders = {part.partition("/")[0] for part in archive.namelist()}
    if "[Content_Types].xml" in folders and folders & {"word", "xl"}:
        return "docx" if "word" in folders else "xlsx"
    raise InputError(
        f"{name}: is a zip archive, but neither docx nor xlsx. Unpack it, or save it as one of those."
    )


def text_kind(head: str, stated: str | None) -> str | None:
    """By its first characters, where no suffix tells. Either suffix of JSON may name either form."""
    opened = next((kind for kind, opening in _OPENINGS.items() if opening.match(head)), None)
    kind = opened or stated if stated in ("csv", "tsv") else stated or opened  # No table opens so.
    if kind in ("json", "jsonl"):
        return "json" if SPANS_LINES.match(head) else "jsonl"
    return kind
