"""pack and unpack."""

from pathlib import Path

import click

from elgraph.cli.options import chosen_home, chosen_progress, chosen_server, examples, knowledge_base_options
from elgraph.cli.output import print_line, print_rows


@click.command(epilog=examples("pack news.pack", "pack backup.pack --documents --labels"))
@click.argument("file")
@click.option("--documents", is_flag=True, help="Also your saved and indexed documents, with their texts.")
@click.option("--labels", is_flag=True, help="Also your tuning labels, types and review choices, with texts.")
@knowledge_base_options
def pack(file: str, documents: bool, labels: bool) -> None:
    """Write the knowledge base to one file, to hand on.

    It holds the graph, the models, your own entities and your corrections, and no password.
    """
    from elgraph.build.packs.packing import pack

    if file == "-":
        raise click.UsageError("A pack is written to a file. Give its name.")
    version = pack(
        chosen_home(),
        file,
        server=chosen_server(),
        documents=documents,
        labels=labels,
        progress=chosen_progress(),
    )
    size = Path(file).expanduser().stat().st_size
    parts = [
        "graph",
        "models",
        "own entities",
        "corrections",
        *["documents"] * documents,
        *["labels"] * labels,
    ]
    print_rows(
        [("Pack", f"{file} ({size / 1e6:,.0f} MB)"), ("Holds", ", ".join(parts)), ("Version", version)]
    )


@click.command(epilog=examples("unpack news.pack", "unpack news.pack --home ./news"))
@click.argument("file")
@knowledge_base_options
def unpack(file: str) -> None:
    """Make a pack the knowledge base, on elgraph's Neo4j or on yours.

    The old one links until this is ready, and your own data comes along. A cut or altered file is refused.
    A stopped run resumes when run again.
    """
    from elgraph.build.packs.unpacking import unpack
    from elgraph.build.summary import describe
    from elgraph.graph.version import recorded_version

    build, kept = unpack(chosen_home(), file, server=chosen_server(), progress=chosen_progress())
    print_rows([("Version", recorded_version(build)), *describe(build)])
    if kept:
        counts = ", ".join(f"{things}: {count:,}" for things, count in kept.items())
        print_line(f"Where this home had its own, they were kept ({counts}).")
        print_line("For exactly what was packed, unpack into a new --home.")
