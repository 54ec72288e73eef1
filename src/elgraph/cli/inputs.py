"""How commands read documents: their options, and what becomes of bad ones."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Self, get_args

import click

from elgraph.cli.options import given, kept_option, known_encoding, together
from elgraph.cli.output import counted, print_error, print_note
from elgraph.documents import Document, Markup
from elgraph.errors import InputError
from elgraph.formats.input_kinds import KINDS

# The command gets no parameter for these: `Batch.read` finds them.
input_options = together(
    kept_option(
        "--text-column", metavar="NAME", help="A table's column of texts. [default: the obvious one]"
    ),
    kept_option("--id-column", metavar="NAME", help="A table's column of ids. [default: id]"),
    kept_option("--input-format", type=click.Choice(list(KINDS)), help="[default: by name and content]"),
    kept_option("--markup", type=click.Choice(get_args(Markup)), help="What a table's texts are written in."),
    kept_option(
        "--encoding",
        metavar="NAME",
        callback=known_encoding,
        help="Of the input, such as cp1250. [default: detected]",
    ),
)


class Batch:
    """Reports bad documents as they are met. If there were any, leaving the block exits with code 1."""

    def __init__(self, done: str = "linked") -> None:
        self.failures = 0
        self._done = done

    def report(self, error: InputError) -> None:
        self.failures += 1
        print_error(str(error))

    def read(
        self,
        files: Sequence[str],
        is_output: Callable[[Path], bool] = lambda file: False,
        *,
        distinct_ids: bool,
    ) -> Iterator[Document]:
        """Lazily, as the command's `input_options` say."""
        from elgraph.formats.document_files import read_documents

        found = read_documents(
            files,
            encoding=given("encoding"),
            kind=given("input_format"),
            text_column=given("text_column"),
            id_column=given("id_column"),
            markup=given("markup"),
            on_error=self.report,
            is_output=is_output,
            distinct_ids=distinct_ids,
        )
        # If all are bad, no model need be loaded.
        if not (first := list(islice(found, 1))) and self.failures:
            if len(files) == 1 and " " in files[0] and not os.path.exists(files[0]):  # noqa: PTH110
                print_note("To link a text that is in no file: echo 'TEXT' | elgraph link -")
            raise click.exceptions.Exit(1)
        return chain(first, found)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        if self.failures and raised is None:
            errors = counted(self.failures, "error")
            print_note(f"Finished with {errors}. The other documents were {self._done}.")
            raise click.exceptions.Exit(1)
