"""CSV and TSV as people and spreadsheets save them, a row at a time."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee

from elgraph.errors import InputError, LimitError
from elgraph.formats.json_lines import MAX_LINE_CHARACTERS, Row
from elgraph.formats.tables.grid import HEADER_LINES, Header, HeaderRule, Line, below_header
from elgraph.formats.text_files import TextFile, is_decoded

DELIMITERS = "\t,;|"  # The tab is first, so that a lone column may hold commas.
_HEADER_CHARACTERS = 1_000_000
_OPEN_CELL = re.compile(f'(?:^|[{DELIMITERS}])"(?:[^"]++|"")*+$')


def csv_rows(
    file: TextFile, rule: HeaderRule, most_characters: int | None = None
) -> Iterator[Row | InputError]:
    lines = _lines(file, most_characters)
    # Empty lines before the first that is filled may be any number, so they are not kept.
    first = next(((number, line) for number, line in lines if not line.isspace()), None)
    ahead, lines = tee(chain([first] if first else [], lines))
    header = rule.find(top_rows(ahead), file.name)
    del ahead
    if header is None:
        return
    rows = _Rows((each for each in lines if each[0] >= header.line), header, file)
    names = rule.named(rows.header_cells())
    yield from below_header(rows.cells(len(names)), names, rule)


def top_rows(lines: Iterable[tuple[int, str]]) -> Iterator[Line]:
    """Those that may be the header. A line within a quoted cell is none."""
    rest, count, follows_gap = islice(lines, 10 * HEADER_LINES), 0, False
    for number, line in rest:
        if is_filled := bool(line.strip(DELIMITERS + " \r\n").strip()):
            row = line[:_HEADER_CHARACTERS]
            is_open = row.count('"') % 2 == 1 and _OPEN_CELL.search(row) is not None
            while is_open and (more := next(rest, None)):
                row, is_open = (row + more[1])[:_HEADER_CHARACTERS], more[1].count('"') % 2 == 0
            yield Line(number, _splits(row), follows_gap)
            if (count := count + 1) == HEADER_LINES:
                return
        follows_gap = not is_filled


def _splits(line: str) -> dict[str, list[str]]:
    def cells(delimiter: str) -> list[str]:
        try:
            return next(csv.reader([line], delimiter=delimiter, strict=True))
        except csv.Error:
            return line.rstrip("\r\n").split(delimiter)

    return {delimiter: cells(delimiter) for delimiter in DELIMITERS}


def _lines(file: TextFile, limit: int | None) -> Iterator[tuple[int, str]]:
    total = 0
    for number, line in enumerate(iter(lambda: file.read_line(MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise _too_long(file, number)
        if limit is not None and (total := total + len(line)) > limit:
            raise LimitError(f"{file.name}: is longer than the limit of {limit:,} characters. Split it.")
        yield number, line


def _too_long(file: TextFile, line: int) -> LimitError:
    return LimitError(
        f"{file.name}, line {line}: starts a row that is longer than the limit of {MAX_LINE_CHARACTERS:,} "
        "characters, so the rest is not read. Is a quote left open?"
    )


class _Rows:
    def __init__(self, lines: Iterator[tuple[int, str]], header: Header, file: TextFile) -> None:
        self._lines, self._header, self._file = lines, header, file
        self._taken: list[tuple[int, str]] = []  # the lines of the row that is being read
        self._length = 0
        self._reader = self._new_reader(csv.QUOTE_MINIMAL)

    def header_cells(self) -> list[str]:
        """It reads past the header's lines."""
        try:
            cells = (self._header.line and self._next()) or self._header.cells
        except csv.Error:
            if len(self._taken) > 1:
                raise self._error("has a quote in its header that is left open.") from None
            cells = self._header.cells
        if not all(map(is_decoded, cells)):
            raise self._file.misfit()
        return cells

    def cells(self, width: int) -> Iterator[tuple[str, list[object]] | InputError]:
        delimiter = self._header.delimiter
        while True:
            try:
                if (cells := self._next()) is None:
                    return
            except csv.Error as error:
                if delimiter == "\t":
                    self._read_again_unquoted()
                else:
                    (first, _), (last, _) = self._taken[0], self._taken[-1]
                    reach = f" up to line {last}" * (last > first)
                    yield self._error(f"cannot be read as CSV{reach} ({error}). Is a quote left open?")
                continue
            if self._has_joined_rows(width):
                self._read_again_unquoted()
                continue
            place = f"line {self._taken[0][0]}"
            if not all(map(is_decoded, cells)):
                yield self._file.misfit(f"{self._file.name}, {place}")
            elif any(map(str.strip, cells[width:])):
                yield self._error(
                    f"has more cells than the header. Put quotes around text with {delimiter!r}."
                )
            # In a lone column, "" is an empty cell. A table that was copied from Markdown ends in ```.
            elif (any(map(str.strip, cells)) and cells != ["```"]) or (cells == [""] and width == 1):
                yield place, [*cells[:width], *[""] * (width - len(cells))]

    def _has_joined_rows(self, width: int) -> bool:
        """Whether one text of a TSV file opened with a quote, and a later row's ended with one."""
        if len(self._taken) == 1 or self._header.delimiter != "\t" or width == 1:
            return False
        rows = (line.split("\t") for _, line in self._taken)
        return all(len(cells) == width and cells[0].strip('"') for cells in rows)

    def _read_again_unquoted(self) -> None:
        """Many writers of TSV quote nothing, so a text may open with a quotation."""
        self._lines = chain(list(self._taken), self._lines)
        self._reader = self._new_reader(csv.QUOTE_NONE)

    def _error(self, reason: str) -> InputError:
        return InputError(f"{self._file.name}, line {self._taken[0][0]}: {reason}")

    def _next(self) -> list[str] | None:
        self._taken.clear()
        self._length = 0
        # The limit is one for the whole process, so the user's program gets its own back.
        usual = csv.field_size_limit(MAX_LINE_CHARACTERS)
        try:
            return next(self._reader, None)
        finally:
            csv.field_size_limit(usual)

    def _new_reader(self, quoting: int) -> Iterator[list[str]]:
        return csv.reader(
            map(self._take, self._lines),
            delimiter=self._header.delimiter,
            skipinitialspace=self._header.is_spaced,
            quoting=quoting,  # type: ignore[arg-type]
            strict=True,
        )

    def _take(self, numbered: tuple[int, str]) -> str:
        self._taken.append(numbered)
        self._length += len(numbered[1])
        if self._length > MAX_LINE_CHARACTERS:
            raise _too_long(self._file, self._taken[0][0])
        return numbered[1]
