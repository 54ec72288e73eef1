"""Knowing elgraph's output, in any format, so that it is neither linked nor taken for a user's text."""

import io
import json
import re
from pathlib import Path

from elgraph.errors import InputError
from elgraph.formats.encoding import encoding_of
from elgraph.formats.json_lines import MAX_LINE_CHARACTERS
from elgraph.formats.nif import PREFIXES
from elgraph.formats.text_files import open_bytes

PARQUET_MARK = b"elgraph_links"  # a key of the file's metadata

_HEAD_BYTES = 1 << 14
_JSON = re.compile(
    r'\{"id": (?:-?\d+|"(?:[^"\\]|\\.)*"), "links": '
    r'\[(?:\]\}\n|\], "(?:meta|extracted)": |\{"start": \d+, "end": \d+, )'
)
# Files that earlier versions wrote must keep matching.
_OTHER_FORMATS = re.compile(
    "|".join(
        (
            r"(?:.*\nNo links\.\n\n){0,9}.*\n(?: *Start +End +Mention +Entity +Confidence\b|No links\.\n\Z)",
            r"(?:.*\nNo links\.\n\n){10}",
            r'"id","start","end","text","title","url","qid","confidence"(?:,"candidate_\w+")*'
            r'(?:,"type","entity_id","corrected"(?:(?:,"meta_.*)?,"more_meta")?)?\n',
            re.escape(PREFIXES) + r"(?:\Z|\n<[^>]*> a nif:Context, nif:String, nif:RFC5147String ;\n)",
            r"<\?xml .*\n<graphml .*(?:\n<key .*)*\n?"
            r'<graph edgedefault="directed">(?:<node id=".*/document">\n|</graph>)',
            r"<!doctype html>\n(?:<.*>\n){3,12}?<title>elgraph(?: report)?</title>\n",
            r'"section","field","value","type","name","entity_id","known",',
            r"Documents: [\d,]+\. Passages: [\d,]+\. Mentions: [\d,]+, of ",
            r'\{"documents": \d+, "passages": \d+, "mentions": \d+, "known_entities": ',
        )
    )
)


def holds_results(path: Path) -> bool:
    """By its content alone, since `link > FILE` may give it any name."""
    try:
        with open_bytes(path) as (file, _):
            head = file.read(_HEAD_BYTES)
            if head.startswith(b"PAR1"):
                return _is_marked(path)
            # PowerShell's > changes the line ends, and writes UTF-16 with a byte order mark.
            encoding = encoding_of(head[:4]) or "utf-8"
            text = head.decode(encoding, "replace").replace("\r\n", "\n")
            if not _JSON.match(text):
                return _OTHER_FORMATS.match(text) is not None
            file.seek(0)
            with io.TextIOWrapper(file, encoding, "replace") as lines:
                return not _has_text(lines.readline(MAX_LINE_CHARACTERS))
    except (OSError, InputError):
        return False


def _is_marked(path: Path) -> bool:
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as file:
            return PARQUET_MARK in (pq.read_metadata(file).metadata or {})
    except ValueError:
        return False


def _has_text(line: str) -> bool:
    """Results that the user has joined with their texts are a corpus."""
    try:
        record = json.loads(line)
        return "text" in map(str.lower, record) and "extracted" not in record
    except (ValueError, RecursionError):
        return False  # a run that was cut short
