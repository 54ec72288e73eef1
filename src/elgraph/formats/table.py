"""Plain aligned columns, which read the same in a terminal, a pipe and a log."""

from collections.abc import Container, Iterable, Sequence

from rich.cells import cell_len

from elgraph.formats.escaping import printable

# A longer cell is printed whole, but does not widen its column.
_WIDEST_COLUMN = 48


def format_table(rows: Iterable[Sequence[object]], *, right: Container[int] = ()) -> str:
    """Lines of cells. `right` holds the numbers of the columns to align right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [min(max(map(cell_len, column)), _WIDEST_COLUMN) for column in zip(*cells, strict=True)]

    def padded(number: int, cell: str) -> str:
        padding = " " * (widths[number] - cell_len(cell))
        return padding + cell if number in right else cell + padding

    return "".join("  ".join(map(padded, range(len(row)), row)).rstrip() + "\n" for row in cells)
