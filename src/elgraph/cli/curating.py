"""add, remove, own and saved: the user's own entities and saved documents."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from elgraph.cli.options import (
    chosen_home,
    chosen_progress,
    chosen_server,
    encoding_option,
    examples,
    knowledge_base_options,
)
from elgraph.cli.output import counted, print_line, print_note, print_rows, write
from elgraph.formats.escaping import json_text

if TYPE_CHECKING:
    from elgraph.graph.queries import Graph


@click.command(epilog=examples("add people.csv", """echo '{"title": "Acme Robotics"}' | elgraph add -"""))
@click.argument("file")
@encoding_option
@knowledge_base_options
def add(file: str, encoding: str | None) -> None:
    """Add or update entities and aliases of your own.

    FILE is CSV or JSON Lines with a title, and optionally description, aliases, links and url.
    In CSV, put | between aliases and between links. They can be linked at once, with no training.
    If any row is bad, nothing is added.
    """
    from elgraph.formats.entity_files import read_entities
    from elgraph.graph.own_entities import add_entities

    entities = read_entities(file, encoding, note=print_note)
    with _live_graph(editing=True) as graph:
        summary = add_entities(graph, entities)
    print_line(
        f"Added {counted(len(summary.added), 'entity', 'entities')}, updated {len(summary.updated):,}."
    )
    for given, title in summary.extended.items():
        spelling = "" if given == title else f" as {title!r}"
        print_line(
            f"Wikipedia has {given!r}{spelling}, so that page gained your details. "
            f"For a namesake, use a title such as '{given} (ours)'."
        )


@click.command(epilog=examples("remove 'Acme Robotics' 'Ada Park'"))
@click.argument("titles", metavar="TITLE...", nargs=-1, required=True)
@knowledge_base_options
def remove(titles: tuple[str, ...]) -> None:
    """Undo `add` for these titles.

    A Wikipedia entity loses only what you gave it.
    """
    from elgraph.graph.own_entities import remove_entities

    with _live_graph(editing=True) as graph:
        remove_entities(graph, titles)
    print_line(f"Removed {counted(len(set(titles)), 'entity', 'entities')}.")


@click.command(epilog=examples("own", "own > backup.jsonl"))
@knowledge_base_options
def own() -> None:
    """List your own entities, as JSON Lines that `add` reads."""
    from elgraph.graph.own_entities import list_own

    with _live_graph() as graph:
        write(json_text(asdict(stored.entity)) + "\n" for stored in list_own(graph))


@click.group(epilog=examples("link story.txt --save", "saved list", "saved delete story.txt"))
@knowledge_base_options
def saved() -> None:
    """List or delete the documents that `link --save` stored."""


@saved.command("list", epilog=examples("saved list"))
@knowledge_base_options
def list_saved() -> None:
    """List the saved documents."""
    from elgraph.graph.saved import list_documents

    with _live_graph() as graph:
        documents = list_documents(graph)
    rows = [(each.id, each.mentions, each.linked, each.saved_at, each.source or "") for each in documents]
    print_rows(
        [("Id", "Mentions", "Linked", "Saved", "Source"), *rows] if rows else [["No saved documents."]]
    )


@saved.command("delete", epilog=examples("saved delete story.txt", "saved delete --all"))
@click.argument("ids", metavar="ID...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Delete every saved document.")
@knowledge_base_options
def delete_saved(ids: tuple[str, ...], everything: bool) -> None:
    """Delete saved documents."""
    from elgraph.graph.saved import delete_documents, list_documents

    if everything == bool(ids):
        raise click.UsageError("Give either the ids that `elgraph saved list` shows, or --all.")
    with _live_graph(editing=True) as graph:
        chosen = sorted(set(ids)) or [document.id for document in list_documents(graph)]
        delete_documents(graph, chosen)
    print_line(f"Deleted {counted(len(chosen), 'document')}.")


@contextmanager
def _live_graph(*, editing: bool = False) -> Iterator["Graph"]:
    from elgraph.graph.connection import open_graph

    home, server = chosen_home(), chosen_server()
    with (
        home.editing() if editing else nullcontext(home.live()) as build,
        open_graph(home, build, server, chosen_progress()) as graph,
    ):
        yield graph
