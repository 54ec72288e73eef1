"""add, remove, own and saved: the user's own entities and saved documents."""

from collections.abc import Collection
from itertools import islice
from typing import TYPE_CHECKING

import click

from elgraph.cli.options import chosen_progress, encoding_option, examples, knowledge_base_options, live_graph
from elgraph.cli.output import counted, print_line, print_note, print_rows, write
from elgraph.formats.escaping import json_text
from elgraph.references import OWN

if TYPE_CHECKING:
    from elgraph.graph.own.planning import AddSummary, IfPageExists

_LISTED = 20


@click.command(
    epilog=examples(
        "add people.csv --dry-run", "add people.csv", """echo '{"title": "Acme Robotics"}' | elgraph add -"""
    )
)
@click.argument("file")
@click.option(
    "--if-page-exists",
    type=click.Choice(["extend", "separate"]),
    help="For a row with no id or same_as, whose title Wikipedia has: add to that page, or make a namesake.",
)
@click.option("--dry-run", is_flag=True, help="Tell what would happen, and change nothing.")
@encoding_option
@knowledge_base_options
def add(file: str, if_page_exists: "IfPageExists | None", dry_run: bool, encoding: str | None) -> None:
    """Add or update entities and aliases of your own.

    FILE is CSV or JSON Lines with a title, and optionally id, type, description, aliases, links, url and
    same_as. Other columns are kept. In CSV, put | between aliases and between links.
    They can be linked at once, with no training. If any row is bad, nothing is added.
    """
    from elgraph.formats.entity_files import read_entities
    from elgraph.graph.own_entities import add_entities

    entities = read_entities(file, encoding, note=print_note)
    with live_graph(editing=not dry_run) as graph:
        summary = add_entities(
            graph, entities, if_page_exists=if_page_exists, dry_run=dry_run, progress=chosen_progress()
        )
    _print_summary(summary, dry_run)


def _print_summary(summary: "AddSummary", dry_run: bool) -> None:
    verbs = (
        ("Would add", "update", "extend", "leave") if dry_run else ("Added", "updated", "extended", "left")
    )
    parts = [
        f"{verbs[0]} {counted(len(summary.added), 'entity', 'entities')}",
        f"{verbs[1]} {len(summary.updated):,}",
    ]
    if summary.extended:
        parts.append(f"{verbs[2]} Wikipedia's pages with {counted(len(summary.extended), 'row')}")
    if summary.unchanged:
        parts.append(f"{verbs[3]} {len(summary.unchanged):,} unchanged")
    print_line(", ".join(parts) + ".")
    if dry_run:
        _print_some("New", [*map(repr, summary.added)])
        _print_some("Updated", [*map(repr, summary.updated)])
    _print_some("On Wikipedia's pages", [f"{row!r} on {page!r}" for row, page in summary.extended.items()])
    _print_some(
        "Earlier rows with the same title and no id stay, until you `remove` them",
        [repr(OWN + title) for title in summary.namesakes],
    )
    _print_some(
        "Not in the knowledge base, and kept for when it is", [*map(repr, dict.fromkeys(summary.gone))]
    )


def _print_some(heading: str, items: Collection[str]) -> None:
    if items:
        more = f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
        print_line(f"{heading}: {', '.join(islice(items, _LISTED))}{more}.")


@click.command(epilog=examples("remove C-1042 'Acme Robotics'"))
@click.argument("titles", metavar="ID_OR_TITLE...", nargs=-1, required=True)
@knowledge_base_options
def remove(titles: tuple[str, ...]) -> None:
    """Undo `add` for these ids or titles.

    A Wikipedia entity loses only what you gave it.
    """
    from elgraph.graph.own_entities import remove_entities

    with live_graph(editing=True) as graph:
        count = remove_entities(graph, titles)
    print_line(f"Removed {counted(count, 'entity', 'entities')}.")


@click.command(epilog=examples("own", "own > backup.jsonl"))
@knowledge_base_options
def own() -> None:
    """List your own entities, as JSON Lines that `add` reads."""
    from elgraph.formats.entity_files import backup_record
    from elgraph.graph.own.rows import parts
    from elgraph.graph.own_entities import backup

    with live_graph() as graph:
        write(
            "".join(json_text(backup_record(each)) + "\n" for each in part) for part in parts(backup(graph))
        )


@click.group(epilog=examples("link story.txt --save", "saved list", "saved delete story.txt"))
@knowledge_base_options
def saved() -> None:
    """List or delete the documents that `link --save` stored."""


@saved.command("list", epilog=examples("saved list"))
@knowledge_base_options
def list_saved() -> None:
    """List the saved documents."""
    from elgraph.graph.saved import list_documents

    with live_graph() as graph:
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
    with live_graph(editing=True) as graph:
        chosen = sorted(set(ids)) or [document.id for document in list_documents(graph)]
        delete_documents(graph, chosen)
    print_line(f"Deleted {counted(len(chosen), 'document')}.")
