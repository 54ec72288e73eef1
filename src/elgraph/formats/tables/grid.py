"""What CSV and spreadsheets share: a header somewhere near the top, and rows of cells below it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from elgraph.errors import InputError
from elgraph.formats.json_lines import Record, Row

HEADER_LINES = 20


class Line(NamedTuple):
    """One of the first rows that are not empty."""

    number: int
    splits: dict[str, list[str]]  # its cells by each delimiter, the likeliest first
    follows_gap: bool = False  # whether the row above it is empty


class Header(NamedTuple):
    line: int  # 0 if the table has none
    delimiter: str
    cells: list[str]
    is_spaced: bool = False  # whether spaces after a delimiter are no part of the cell


class HeaderRule(Protocol):
    def find(self, lines: Iterable[Line], name: str) -> Header | None:
        """None for an empty table."""

    def named(self, cells: Iterable[str]) -> list[str]:
        """The names of the columns under these cells."""

    def record(self, names: list[str], cells: list[object]) -> Record: ...


def below_header(
    rows: Iterable[tuple[str, list[object]] | InputError], names: list[str], rule: HeaderRule
) -> Iterator[Row | InputError]:
    """From places and cells. Bad rows are counted too, so that mending one renumbers no other."""
    number, first_name = 0, names[0].lower()
    for row in rows:
        if isinstance(row, InputError):
            number += 1
            yield row
            continue
        place, cells = row
        # A header comes again where two files were joined.
        if first_name not in str(cells[0]).lower() or rule.named(map(str, cells)) != names:
            number += 1
            yield Row(place, number, rule.record(names, cells))
