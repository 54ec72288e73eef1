"""browse."""

import os
import shlex
from typing import TYPE_CHECKING, Any

import click

from elgraph.cli.inputs import Batch, input_options
from elgraph.cli.options import (
    chosen_linker,
    chosen_server,
    detection_options,
    examples,
    given,
    knowledge_base_options,
    live_graph,
    selection_options,
    threshold_option,
    top_option,
)
from elgraph.cli.output import counted, print_rows
from elgraph.errors import InputError

if TYPE_CHECKING:
    from elgraph.graph.queries import Graph


@click.command(
    epilog=examples("browse story.txt", "browse news-17", "browse story.txt --from saved --page 2")
)
@click.argument("name", metavar="FILE_OR_ID")
@click.option(
    "--from",
    "kind",
    type=click.Choice(["file", "saved", "indexed"]),
    help="What the argument names. [default: the first of these that has it]",
)
@click.option("--page", metavar="N", type=click.IntRange(1), default=1, help="Which twenty names to draw.")
@top_option
@threshold_option
@detection_options
@selection_options
@input_options
@click.option("--no-open", is_flag=True, help="Only print the address.")
@knowledge_base_options
def browse(name: str, kind: str | None, page: int, no_open: bool, **linking: Any) -> None:
    """Draw a text's names, their winners and their rivals in Neo4j Browser.

    A file is linked and saved first. If it holds several documents, all are saved and the first is drawn.
    An id is that of a saved or an indexed document.
    """
    if kind == "file" or (kind is None and (name == "-" or os.path.lexists(name))):
        with Batch() as batch:
            ids = _link_and_save(name, batch, **linking)
            more = f" and {len(ids) - 1:,} more" * (len(ids) > 1)
            _show(ids[0], "saved", page, no_open, ("Saved", ids[0] + more))
    elif any(value or type(value) is float for value in linking.values()):
        raise click.UsageError(
            f"There is no file {name!r:.100} to link, and an id takes no options for linking."
        )
    else:
        _show(name, kind, page, no_open)


def _link_and_save(file: str, batch: Batch, *, concepts: bool, ner: str | None, **options: Any) -> list[str]:
    from elgraph.corpus.linking import saving

    source = chosen_linker(concepts, ner)
    with source.open() as linker:
        documents = batch.read([file], distinct_ids=True)
        linked = linker.link_many(documents, explain=True, on_error=batch.report, **options)
        ids = [saved_id for _, saved_id in saving(source, linked, batch.report) if saved_id is not None]
    if not ids:
        raise InputError(f"{file}: holds no document to show.")
    return ids


def _show(id_: str, kind: str | None, page: int, no_open: bool, *first: tuple[str, str]) -> None:
    import webbrowser

    from elgraph.graph.browser import browser_url, drawing_of

    with live_graph() as graph:
        if (drawing := drawing_of(graph, id_, kind, page)) is None:
            what = f"{kind} document" if kind else "file, saved document or indexed document"
            raise InputError(
                f"There is no {what} {id_!r:.100}. See `elgraph saved list` and `elgraph indexed`."
            )
        shown, names = drawing.shown, counted(drawing.names, "distinct name")
        if not shown:
            print_rows([*first, ("Drawn", "nothing, as the document has no names")])
            return
        rows = [
            (
                "Drawn",
                names if len(shown) == drawing.names else f"{shown.start + 1} to {shown.stop} of {names}",
            )
        ]
        if shown.stop < drawing.names:
            home = f"--home {shlex.quote(str(graph.home.path))} " * bool(given("home"))
            quoted = "-- " * id_.startswith("-") + shlex.quote(id_)
            rest = f"{home}--from {drawing.kind} --page {page + 1} {quoted}"
            rows.append(("Next page", f"elgraph browse {rest}"))
        url = browser_url(graph, drawing.query)
        print_rows([*first, *rows, ("Open", url), *_steps(graph)])
    if not no_open:
        webbrowser.open(url)


def _steps(graph: "Graph") -> list[tuple[str, str]]:
    from elgraph.graph.browser import STYLE_SHEET

    server = graph.connection.server
    run = "Then", "press run (▶) beside the query, and the two arrows for a full screen"
    if chosen_server() is None:
        return [("Username", str(server.username)), ("Password", str(server.password)), run]
    once = f'drop {STYLE_SHEET} onto the window, and untick "Connect result nodes" in its settings'
    return [("Log in", "as usual"), ("The first time", once), run]
