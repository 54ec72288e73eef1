"""report and search: what the indexed corpus says."""

from pathlib import Path

import click

from elgraph.cli.linking import format_of
from elgraph.cli.options import chosen_linker, examples, knowledge_base_options, live_graph
from elgraph.cli.output import write
from elgraph.formats import passages
from elgraph.formats import report as reports


@click.command(
    epilog=examples(
        "report",
        "report --by date:month --by section --top 20",
        "report --output report.html",
    )
)
@click.option(
    "--by",
    metavar="FIELD",
    multiple=True,
    help="Count over this field of meta. FIELD:day, :week, :month, :year or :value sets the buckets. "
    "May be repeated. [default: a field of dates]",
)
@click.option(
    "--top",
    metavar="N",
    type=click.IntRange(1, reports.MAX_TOP),
    default=10,
    show_default=True,
    help="Rows in each list.",
)
@click.option(
    "-f",
    "--format",
    "form",
    type=click.Choice(list(reports.WRITERS)),
    help="[default: by the suffix of --output, else table]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, writable=True, allow_dash=True),
    help="Write to this file.",
)
@knowledge_base_options
def report(by: tuple[str, ...], top: int, form: str | None, output: str | None) -> None:
    """Tell who the indexed documents mention, with whom, and when.

    It lists the most mentioned entities of each type, the pairs that share passages more than by chance,
    and the recurring unknown names. The HTML page works offline, and has charts, a network and examples.
    """
    from elgraph.cli.destination import Destination
    from elgraph.corpus.report import making
    from elgraph.graph.corpus.lookups import is_indexed

    destination = Destination(output)
    form = form or _format_by_suffix(destination.path)
    with live_graph() as graph, destination.open() as file:
        if destination.is_file and is_indexed(graph, Path(output or "")):
            raise click.UsageError(
                "The output would overwrite a file that is indexed. Write to another file."
            )
        made = making.report(graph, top=top, by=by or None)
        write([reports.WRITERS[form](made)], file)


def _format_by_suffix(path: Path | None) -> str:
    """A table of plain text would make a broken report.pdf or report.xlsx."""
    form, suffix = format_of(path), path.suffix.lower() if path else ""
    if form not in reports.WRITERS or (form == "table" and suffix not in ("", ".txt")):
        raise click.UsageError(
            f"A report cannot be a {suffix or form} file. Use .html, .csv, .json or .txt, or give --format."
        )
    return form


@click.command(
    epilog=examples(
        "search United States",
        "search 'Who sold wheat to China?' --top 3",
        "search 'Mercury (planet)' --format json",
    )
)
@click.argument("words", metavar="WORDS...", nargs=-1, required=True)
@click.option(
    "--top",
    metavar="N",
    type=click.IntRange(1, passages.MAX_PASSAGES),
    default=10,
    show_default=True,
    help="How many passages.",
)
@click.option(
    "-f", "--format", "form", type=click.Choice(list(passages.WRITERS)), default="table", show_default=True
)
@knowledge_base_options
def search(words: tuple[str, ...], top: int, form: str) -> None:
    """Find the indexed passages that best answer a question.

    WORDS are a question, a name, a title or an entity's id. Names are linked, and find their entity under
    any name, in [brackets]. The other words are sought in the full-text index.
    """
    from elgraph.corpus.search import searching

    with chosen_linker(False, None).open() as linker:
        write(passages.WRITERS[form](searching.search(linker, " ".join(words), top=top)))
