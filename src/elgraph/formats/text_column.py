"""Which line of a table of documents is its header, and which of its columns holds the texts."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from elgraph.errors import InputError
from elgraph.formats.escaping import printable
from elgraph.formats.json_lines import Record
from elgraph.formats.tables.grid import Header, Line

_KINDS_OF_TEXT = (
    *("abstract", "article", "comment", "description", "message", "paragraph", "passage", "review"),
    *("sentence", "story", "summary", "transcript", "tweet"),
)
_WHOLE_TEXT = ("text", "body", "content")
_OWNERS = (*_KINDS_OF_TEXT, "", "doc", "document", "email", "full", "news", "page", "plain", "post", "raw")
# The surest first. They are compared without spaces, hyphens and a plural's "s".
_OBVIOUS_NAMES = (
    {"text"},
    {owner + part for owner in _OWNERS for part in _WHOLE_TEXT}
    | {"tekst", "testo", "texte", "texto", "текст", "内容", "文本", "本文", "正文"},
    set(_KINDS_OF_TEXT),
)
_WORD = re.compile(r"[^\W\d_]{2}|^[^\W\d_]$")
_TITLE_LINES = 5
_LISTED_COLUMNS = 40
_log = logging.getLogger(__name__)


def column_key(name: str) -> str:
    return " ".join(name.split()).lower()


def text_column(sample: Sequence[Record], id_column: str | None) -> str:
    """The obviously named column, or else the only one with words in these first rows."""
    names = columns_of(sample)
    others = [name for name in names if column_key(name) != column_key(id_column or "id")]
    filled = {name: [row[name] for row in sample if row.get(name) not in (None, "")] for name in others}
    worded = [name for name in others if any(map(_has_words, filled[name]))]
    empty = [name for name in others if not filled[name]]
    # A column "article" or "comments" may hold numbers, or be empty beside the texts.
    for obvious, possible in zip(_OBVIOUS_NAMES, (others, [*worded, *empty], worded or empty), strict=True):
        found = [name for name in possible if _bare(name) in obvious]
        if len(set(map(column_key, found))) == 1:
            return found[0]
        if found:
            break
    # Without a header, the first text would pass for a name.
    has_header = len(others) < len(names) or all(map(_is_name, names))
    is_lone = len(names) == len(others) == 1 and not isinstance(sample[0].get(names[0]), list | dict)
    if is_lone or (len(worded) == 1 and has_header):
        return (worded or others)[0]
    raise InputError(f"has no one obvious column of texts. Name it with --text-column. {listed(names)}")


def is_obvious(name: str) -> bool:
    return any(_bare(name) in names for names in _OBVIOUS_NAMES)


def columns_of(sample: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(name for row in sample for name in row))


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(f"{name!r:.60}" for name in names[:_LISTED_COLUMNS]) or "none"
    return f"Its columns are {shown}{' and more' * (len(names) > _LISTED_COLUMNS)}."


@dataclass(frozen=True)
class DocumentHeader:
    """The `HeaderRule` for documents."""

    text_column: str | None
    must_name_texts: bool = False  # if so, any other table counts as empty

    def find(self, lines: Iterable[Line], name: str) -> Header | None:
        top = list(lines)
        if (header := self.naming_texts(top)) or not top or self.must_name_texts:
            return header
        for delimiter, cells in top[0].splits.items():
            if _width(cells) > 1 and (not _is_spaced(cells, delimiter) or cells[0].lower() == "id"):
                return _header(top[0], delimiter)
        if header := next(filter(None, map(_wide_header, top)), None):
            return header
        delimiter, cells = next(iter(top[0].splits.items()))
        if not _is_name(cells[0]):
            return Header(0, delimiter, ["text"])
        note = "%s: its first row, %r, is taken for a header and is not linked."
        _log.warning(note, printable(name), cells[0])
        return _header(top[0], delimiter)

    def naming_texts(self, top: Sequence[Line]) -> Header | None:
        """The first line with the wanted column or an obvious one, unless it is a title or a row."""
        widest_header = 0
        for at, line in enumerate(top):
            for delimiter, cells in line.splits.items():
                names = list(map(column_key, self.named(cells)))
                if self.text_column is not None:
                    is_header = column_key(self.text_column) in names
                else:
                    is_row = _width(cells) <= widest_header or (at > 0 and not _are_names(cells))
                    is_header = any(map(is_obvious, names)) and ("id" in names or not is_row)
                if is_header and (_width(cells) > 1 or self._is_lone_header(top, at)):
                    return _header(line, delimiter)
            if above := _wide_header(line):
                widest_header = max(widest_header, _width(above.cells))
        return None

    def _is_lone_header(self, top: Sequence[Line], at: int) -> bool:
        """A line "Reviews" may also be the title above a header, or further down a text."""
        below = filter(None, map(_wide_header, top[at + 1 : _TITLE_LINES + 1]))
        wanted = self.text_column and column_key(self.text_column)
        is_title = any(not wanted or wanted in map(column_key, header.cells) for header in below)
        return at < _TITLE_LINES and not is_title

    def opens_table(self, top: Sequence[Line]) -> bool:
        """For a file whose name does not tell. Prose must never pass."""
        if self.text_column is not None and (header := self.naming_texts(top)):
            return _width(header.cells) > 1 and not header.is_spaced
        if len(top) < 2 or not (header := _wide_header(top[0])):
            return False
        is_telling = any(is_obvious(cell) or cell.lower() == "id" for cell in header.cells)
        first_row = top[1].splits[header.delimiter]
        return is_telling and (len(first_row) > 1 or first_row[0].startswith('"'))

    def named(self, cells: Iterable[str]) -> list[str]:
        """A name that comes again is numbered, as pandas does it."""
        names, counts = [], Counter[str]()
        for cell in cells:
            name = " ".join(cell.removeprefix("\ufeff").split())
            name = name[1:-1] if name[:1] in "\"'" and name.endswith(name[:1]) else name
            before = counts[name.lower()]
            names.append(f"{name}.{before}" if name and before else name)
            counts[name.lower()] += 1
        return names

    def record(self, names: list[str], cells: list[object]) -> Record:
        return {
            name or f"column_{number}": cell
            for number, (name, cell) in enumerate(zip_longest(names, cells), 1)
            if name or cell not in (None, "")
        }


def _header(line: Line, delimiter: str) -> Header:
    cells = line.splits[delimiter]
    return Header(line.number, delimiter, cells, _is_spaced(cells, delimiter))


def _wide_header(line: Line) -> Header | None:
    """If the line looks like the names of several columns."""
    for delimiter, cells in line.splits.items():
        if _width(cells) > 1 and _are_names(cells) and not _is_spaced(cells, delimiter):
            return _header(line, delimiter)
    return None


def _bare(name: str) -> str:
    # Two columns of one name are equally obvious.
    return re.sub(r"\.\d+$|[ _.-]+", "", name[:100].lower()).removesuffix("s")


def _has_words(value: object) -> bool:
    return isinstance(value, str | bytes) and _WORD.search(str(value)) is not None


def _is_name(cell: str) -> bool:
    name = cell.strip()
    return len(name) <= 30 and len(name.split()) <= 3 and _has_words(name) and name[-1] not in ".!?:。！？"


def _are_names(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return 2 * sum(map(_is_name, filled)) > len(filled)


def _width(cells: list[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _is_spaced(cells: list[str], delimiter: str) -> bool:
    """As prose is after its commas."""
    return bool(delimiter) and any(cell.startswith(" ") for cell in cells[1:])
