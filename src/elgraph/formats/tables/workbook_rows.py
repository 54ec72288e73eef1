"""The sheets of an Excel workbook, a row at a time."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from itertools import chain, islice
from typing import IO, Any

import openpyxl
from openpyxl.styles.numbers import is_datetime
from openpyxl.utils.escape import unescape

from elgraph.errors import InputError, LimitError
from elgraph.formats.compressed import check_archive, reading_as
from elgraph.formats.json_lines import Row
from elgraph.formats.tables.grid import HEADER_LINES, HeaderRule, Line, below_header

# Sheets are streamed, but the texts that they share are held in memory.
MAX_WORKBOOK_XML_BYTES = 2_000_000_000
_MOST_ROWS = 1 << 20  # as in Excel
_KIND = "an xlsx workbook"

Cells = tuple[int, list[object]]  # with their row's number

# They are about styles and rules, which are not read.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")


def workbook_sheets(
    file: IO[bytes], name: str, rule: HeaderRule
) -> Iterator[tuple[str, Iterator[Row | InputError]]]:
    """The title and the rows of each sheet that is neither hidden nor empty."""
    with reading_as(_KIND, name):
        check_archive(file, name, MAX_WORKBOOK_XML_BYTES)
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    with closing(workbook):
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # Some writers state too small a size, at which reading would stop.
            if sheet.sheet_state == "visible" and (
                top := list(islice(rows := _filled_rows(sheet, name), HEADER_LINES))
            ):
                yield sheet.title, _sheet_rows(top, rows, name, rule)


def _sheet_rows(
    top: list[Cells], rest: Iterator[Cells], name: str, rule: HeaderRule
) -> Iterator[Row | InputError]:
    filled = {number for number, _ in top}
    lines = (
        Line(number, {"": ["" if cell is None else str(cell) for cell in cells]}, number - 1 not in filled)
        for number, cells in top
    )
    if header := rule.find(lines, name):
        rows = ((f"row {number}", cells) for number, cells in chain(top, rest) if number > header.line)
        yield from below_header(rows, rule.named(header.cells), rule)


def _filled_rows(sheet: Any, name: str) -> Iterator[Cells]:
    with reading_as(_KIND, name):
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > _MOST_ROWS:
                raise LimitError(f"{name}: has a sheet with more rows than the limit of {_MOST_ROWS:,}.")
            cells = list(map(_value, row))
            if any(cell is not None and str(cell).strip() for cell in cells):
                yield number, cells


def _value(cell: Any) -> object:
    if isinstance(value := cell.value, str):
        return unescape(value)  # Excel stores a carriage return as _x000D_.
    if isinstance(value, datetime) and is_datetime(cell.number_format.lower()) == "date":
        return value if value.hour or value.minute or value.second else value.date()
    return value
