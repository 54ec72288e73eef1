"""correct and corrections: lasting answers for names that are linked wrongly."""

import click

from elgraph.cli.options import encoding_option, examples, knowledge_base_options, live_graph
from elgraph.cli.output import counted, print_line, print_rows, write

_NEAR = "Separate words by spaces, or phrases by commas."


@click.command(
    epilog=examples(
        "correct Jordan --to 'Michael Jordan' --near 'basketball NBA Bulls'",
        "correct Acme --to C-1042",
        "correct Nakuru --nil",
        "correct 'Best Regards' --not-a-name",
    )
)
@click.argument("name")
@click.option("--to", metavar="ENTITY", help="It means the entity with this title or id.")
@click.option("--nil", is_flag=True, help="It means nothing that the knowledge base has.")
@click.option("--not-a-name", is_flag=True, help="It is no name, and gets no link.")
@click.option("--near", metavar="WORDS", multiple=True, help=f"Only near any of these. {_NEAR}")
@knowledge_base_options
def correct(name: str, to: str | None, nil: bool, not_a_name: bool, near: tuple[str, ...]) -> None:
    """Say what a name means, from now on.

    It holds at once, in every interface, and in every later build. It replaces a correction of the same
    name with the same near words.
    """
    from elgraph.graph.corrections import Correction, add_corrections

    if (to is not None) + nil + not_a_name != 1:
        raise click.UsageError("Give one of --to ENTITY, --nil and --not-a-name.")
    correction = Correction(name, to, nil, not_a_name, _words(near))
    with live_graph(editing=True) as graph:
        summary = add_corrections(graph, [correction])
    meaning = f"means {summary.titles[to]!r}" if to else "is NIL" if nil else "is no name"
    where = f" near {' or '.join(map(repr, correction.near))}" if correction.near else ""
    print_line(
        f"{correction.name!r} {meaning}{where}." + " That replaces your earlier correction." * summary.updated
    )


def _words(near: tuple[str, ...]) -> tuple[str, ...]:
    from elgraph.formats.correction_files import near_words

    if not all(groups := [near_words(text) for text in near]):
        raise click.UsageError("--near needs at least one word.")
    return tuple(words for group in groups for words in group)


_format_option = click.option(
    "-f", "--format", "form", type=click.Choice(["table", "csv", "json"]), help="[default: table]"
)


@click.group(
    invoke_without_command=True,
    epilog=examples(
        "corrections list",
        "corrections list --format csv > fixes.csv",
        "corrections add fixes.csv",
        "corrections remove Jordan",
    ),
)
@_format_option
@knowledge_base_options
@click.pass_context
def corrections(context: click.Context, form: str | None) -> None:
    """List your corrections, add a file of them, or remove some."""
    if context.invoked_subcommand is None:
        context.invoke(list_all, form=form)


@corrections.command(
    "list", epilog=examples("corrections list", "corrections list --format json > fixes.jsonl")
)
@_format_option
@knowledge_base_options
def list_all(form: str | None) -> None:
    """List the corrections. `corrections add` reads the CSV and the JSON Lines."""
    from elgraph.formats.correction_files import csv_chunks, json_chunks
    from elgraph.graph.corrections import list_corrections

    form = form or (click.get_current_context().parent or click.get_current_context()).params.get("form")
    with live_graph() as graph:
        listed = list_corrections(graph)
    if form in ("csv", "json"):
        write((csv_chunks if form == "csv" else json_chunks)(listed))
        return
    rows = [
        (each.name, each.to or ("NIL" if each.nil else "not a name"), ", ".join(each.near)) for each in listed
    ]
    print_rows([("Name", "Means", "Near"), *rows] if rows else [["No corrections."]])


@corrections.command("add", epilog=examples("corrections add fixes.csv"))
@click.argument("file")
@encoding_option
@knowledge_base_options
def add_file(file: str, encoding: str | None) -> None:
    """Add the corrections in a file, or none if any is bad.

    FILE is CSV or JSON Lines with a name; one of to, nil and not_a_name; and optionally near.
    """
    from elgraph.formats.correction_files import read_corrections
    from elgraph.graph.corrections import add_corrections

    listed = read_corrections(file, encoding)
    with live_graph(editing=True) as graph:
        summary = add_corrections(graph, listed)
    print_line(
        f"Added {counted(summary.added, 'correction')}, updated {summary.updated:,}, "
        f"left {summary.unchanged:,} unchanged."
    )
    if gone := sorted({each.to for each in listed if each.to} - summary.titles.keys()):
        print_line(f"Entities that are gone: {len(gone):,}, such as {gone[0]!r}. Those names are NIL.")


@corrections.command("remove", epilog=examples("corrections remove Jordan", "corrections remove --all"))
@click.argument("names", metavar="NAME...", nargs=-1)
@click.option("--near", metavar="WORDS", multiple=True, help=f"Only the one with just these. {_NEAR}")
@click.option("--everywhere", is_flag=True, help="Only the one without near words.")
@click.option("--all", "everything", is_flag=True, help="Remove every correction.")
@knowledge_base_options
def remove(names: tuple[str, ...], near: tuple[str, ...], everywhere: bool, everything: bool) -> None:
    """Remove the corrections of these names."""
    from elgraph.graph.corrections import remove_corrections

    if everything == bool(names) or everything + everywhere + bool(near) > 1:
        raise click.UsageError("Give either --all, or names with at most one of --near and --everywhere.")
    with live_graph(editing=True) as graph:
        count = remove_corrections(graph, names or None, _words(near) if near or everywhere else None)
    print_line(f"Removed {counted(count, 'correction')}.")
