"""Which line of a table of documents is its header, if any is."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, zip_longest

from elgraph.formats.escaping import printable
from elgraph.formats.json_lines import Record
from elgraph.formats.tables.grid import Header, Line
from elgraph.formats.text_column import column_key, ends_sentence, is_name, is_obvious

_TITLE_LINES = 5
_BY_PLACE = re.compile(r"column_([1-9]\d{0,4})")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DocumentHeader:
    """The `HeaderRule` for documents."""

    text_column: str | None
    must_name_texts: bool = False  # if so, any other table counts as empty

    def find(self, lines: Iterable[Line], name: str) -> Header | None:
        top = list(lines)
        start = _table_start(top)
        header = self._naming_texts(top[start:]) or (self._naming_texts(top) if self.text_column else None)
        if header or not top or self.must_name_texts:
            return header
        header = _first_row(top[start:])
        if by_place := _BY_PLACE.fullmatch(column_key(self.text_column or "")):
            # Only a column without a name is called so.
            if "".join(header.cells[int(by_place[1]) - 1 : int(by_place[1])]).strip():
                names = [f"column_{number}" for number in range(1, len(header.cells) + 1)]
                return Header(0, header.delimiter, names, header.is_spaced)
        elif len(filled := _filled(header.cells)) == 1:
            if _is_first_text(header, top[start + 1 :]):
                return Header(0, header.delimiter, [""] * (_width(header.cells) - 1) + ["text"])
            if _width(header.cells) == 1:
                note = "%s: its first row, %r, is taken for a header and is not linked."
                _log.warning(note, printable(name), filled[0])
        return header

    def _naming_texts(self, top: Sequence[Line]) -> Header | None:
        """The first line with the wanted column or an obvious one, unless it is a title or a row."""
        for at, line in enumerate(top):
            for delimiter, cells in line.splits.items():
                names = list(map(column_key, self.named(cells)))
                if self.text_column is not None:
                    is_header = column_key(self.text_column) in names
                else:
                    is_header = any(map(is_obvious, names)) and (
                        "id" in names or not _is_row(top, at, delimiter)
                    )
                if is_header and (_width(cells) > 1 or self._is_lone_header(top, at)):
                    return _header(line, delimiter)
        return None

    def _is_lone_header(self, top: Sequence[Line], at: int) -> bool:
        """A line "Reviews" may also be the title above a header, or further down a text."""
        below = filter(None, map(_wide_header, top[at + 1 : _TITLE_LINES + 1]))
        wanted = self.text_column and column_key(self.text_column)
        is_title = any(not wanted or wanted in map(column_key, header.cells) for header in below)
        return at < _TITLE_LINES and not is_title

    def opens_table(self, top: Sequence[Line]) -> bool:
        """For a file whose name does not tell. Prose must never pass."""
        if self.text_column is not None and (header := self._naming_texts(top)):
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


def _table_start(top: Sequence[Line]) -> int:
    """Below a title of several cells, as "Source,Reuters" is. The header is wider, or stands apart."""
    is_plain = bool(top) and _is_plain_header(_wide_header(top[0]))
    for at, (line, below) in enumerate(pairwise(top[1:]), 1):
        if not (header := _wide_header(line)) or not all(map(is_name, _filled(header.cells))):
            continue
        widest = max(_width_by(each, header.delimiter) for each in top[:at])
        is_wider = widest < _width(header.cells) and _is_split(below, header.delimiter)
        is_apart = line.follows_gap and not below.follows_gap
        if is_wider and is_apart if is_plain else is_wider or (is_apart and _is_plain_header(header)):
            return at
    return 0


def _is_plain_header(header: Header | None) -> bool:
    names = _filled(header.cells) if header else []
    return "id" in map(column_key, names) or (any(map(is_obvious, names)) and all(map(is_name, names)))


def _is_row(top: Sequence[Line], at: int, delimiter: str) -> bool:
    """Whether a line with a word such as "Message" only goes on with the table above it."""
    line, above = top[at], top[:at]
    cells = line.splits[delimiter]
    if not above:
        return False
    if not _are_names(cells) or any(
        _width(header.cells) >= _width(cells) for header in filter(None, map(_wide_header, above))
    ):
        return True
    alike = [each.splits[delimiter] for each in above if _width_by(each, delimiter) >= _width(cells)]
    is_title = len(alike) < 2 and not any(ends_sentence(_filled(each)[-1]) for each in alike)
    return not (is_title or line.follows_gap)


def _first_row(top: Sequence[Line]) -> Header:
    """Split by the delimiter that makes it several cells, if one does."""
    for delimiter, cells in top[0].splits.items():
        if _width(cells) > 1 and (not _is_spaced(cells, delimiter) or cells[0].lower() == "id"):
            return _header(top[0], delimiter)
    for line, below in zip_longest(top, top[1:]):
        if (header := _wide_header(line)) and (not below or _is_split(below, header.delimiter)):
            return header
    return _header(top[0], next(iter(top[0].splits)))


def _is_first_text(lone: Header, below: Sequence[Line]) -> bool:
    """In a list of names, nothing sets the first apart, and a header that is linked loses nothing."""
    [cell] = _filled(lone.cells)
    rows = [_filled(line.splits[lone.delimiter]) for line in below]
    is_list = all(len(row) < 2 for row in rows) and (not rows or _are_names([*chain(*rows)]))
    return not is_name(cell) or (is_list and not cell.islower())


def _header(line: Line, delimiter: str) -> Header:
    cells = line.splits[delimiter]
    return Header(line.number, delimiter, cells, _is_spaced(cells, delimiter))


def _wide_header(line: Line) -> Header | None:
    """If the line looks like the names of several columns."""
    for delimiter, cells in line.splits.items():
        if _width(cells) > 1 and _are_names(cells) and not _is_spaced(cells, delimiter):
            return _header(line, delimiter)
    return None


def _are_names(cells: list[str]) -> bool:
    return 2 * sum(map(is_name, filled := _filled(cells))) > len(filled)


def _is_split(line: Line, delimiter: str) -> bool:
    return len(cells := line.splits[delimiter]) > 1 and not all(cell.startswith(" ") for cell in cells[1:])


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _width_by(line: Line, delimiter: str) -> int:
    """Prose with commas is one cell."""
    cells = line.splits[delimiter]
    return 1 if _is_spaced(cells, delimiter) else _width(cells)


def _width(cells: list[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _is_spaced(cells: list[str], delimiter: str) -> bool:
    """As prose is after its commas."""
    return bool(delimiter) and any(cell.startswith(" ") for cell in cells[1:])
