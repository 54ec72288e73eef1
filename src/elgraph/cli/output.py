"""Printing. Results go to stdout in UTF-8; errors and notes go to stderr."""

import sys
from collections.abc import Iterable, Sequence
from typing import IO

import click

from elgraph.formats.escaping import printable


def write(chunks: Iterable[str | bytes], file: IO[bytes] | None = None) -> None:
    """Each chunk as soon as it is ready, so that a pipe sees it."""
    file = file or sys.stdout.buffer
    for chunk in chunks:
        file.write(chunk.encode(errors="backslashreplace") if isinstance(chunk, str) else chunk)
        file.flush()


def print_line(text: str) -> None:
    write([printable(text) + "\n"])


def print_rows(rows: Iterable[Sequence[object]]) -> None:
    from elgraph.formats.table import format_table

    write([format_table(rows)])


def print_note(text: str) -> None:
    click.echo(printable(text), err=True)


def print_error(message: str) -> None:
    print_note(f"Error: {message}")


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
