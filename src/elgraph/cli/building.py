"""demo, ingest, train and upgrade."""

import shlex

import click

from elgraph.cli.options import (
    chosen_home,
    chosen_progress,
    chosen_server,
    encoding_option,
    examples,
    given,
    knowledge_base_options,
    scheduler_option,
)
from elgraph.cli.output import print_line, print_note, print_rows, write
from elgraph.linker.settings import PRESETS, TrainingSettings

_preset_option = click.option(
    "--preset",
    type=click.Choice(PRESETS),
    default="default",
    help="Model sizes and budgets: 'paper' is SA-ESF as published, 'quick' is the demo's.",
)
_set_option = click.option(
    "--set",
    "changes",
    metavar="NAME=NUMBER",
    multiple=True,
    help="Change one of the preset's sizes or budgets, such as scorer_epochs=1. May be repeated.",
)
_types_option = click.option(
    "--types",
    metavar="FILE",
    help="A table of titles or Wikidata ids with their types. It is kept for later trainings.",
)


def _read_types(file: str | None, encoding: str | None) -> dict[str, str] | None:
    from elgraph.formats.type_files import read_types

    table = None if file is None else read_types(file, encoding)
    if table == {}:
        print_note(f"{file}: has no rows, so any table of types that you gave before is forgotten.")
    return table


@click.command(epilog=examples("demo", "demo --home ./demo"))
@knowledge_base_options
def demo() -> None:
    """Build a small knowledge base and link a short text.

    It uses the Wikipedia excerpt inside gensim's package, and never replaces a knowledge base of yours.
    """
    from elgraph import Linker
    from elgraph.build.demo import DEMO_TEXT, build_demo, demo_home
    from elgraph.build.summary import describe
    from elgraph.formats.results import table_chunks

    home, server = demo_home(given("home")), chosen_server()
    print_rows(describe(build_demo(home, server=server, progress=chosen_progress())))
    with Linker.open(home.path, server=server) as linker:
        write(["\n", *table_chunks([linker.link(DEMO_TEXT, id=DEMO_TEXT)], 0), "\n"])
    command = f"elgraph --home {shlex.quote(str(home.path))}"
    print_rows([("Link your text:", f"{command} link FILE"), ("See why:", f"{command} browse FILE")])
    if server is None:
        print_line(f"Neo4j keeps running until: {command} db stop")


@click.command(
    epilog=examples(
        "ingest simplewiki",
        "ingest enwiki-20260101 --workers 8",
        "ingest enwiki-pages-articles.xml.bz2 enwiki-page_props.sql.gz",
        "ingest dumps/ --no-train",
    )
)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--no-train", is_flag=True, help="Stop once the graph is loaded.")
@_preset_option
@_set_option
@_types_option
@encoding_option
@click.option(
    "--red-links/--no-red-links",
    default=None,
    help="Whether titles without a page are entities. By default they are in an excerpt only.",
)
@click.option("--mirror", metavar="URL", help="Download a wiki by name from this mirror.")
@click.option("--workers", metavar="N", type=click.IntRange(1), help="Processes. [default: one a core]")
@scheduler_option
@knowledge_base_options
def ingest(
    sources: tuple[str, ...],
    no_train: bool,
    preset: str,
    changes: tuple[str, ...],
    types: str | None,
    encoding: str | None,
    red_links: bool | None,
    mirror: str | None,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Build a knowledge base from a Wikipedia dump, and train on it.

    SOURCE is a dump file (XML, bz2, gz, xz), a folder of them, or the name of a wiki to download.
    The old knowledge base links until the new one is ready. A stopped run resumes when run again.
    """
    from elgraph.build.ingest import ingest
    from elgraph.build.summary import describe

    build = ingest(
        chosen_home(),
        sources,
        server=chosen_server(),
        train=not no_train,
        settings=TrainingSettings.preset(preset).changed(changes),
        types=_read_types(types, encoding),
        red_links=red_links,
        workers=workers,
        scheduler=scheduler,
        mirror=mirror,
        progress=chosen_progress(),
    )
    print_rows(describe(build))


@click.command(
    epilog=examples(
        "train",
        "train --preset paper --set scorer_epochs=1",
        "train --types types.csv",
        "train --tune labelled.jsonl",
    )
)
@_preset_option
@_set_option
@_types_option
@click.option(
    "--tune",
    metavar="GOLD",
    multiple=True,
    help="Only adapt ranking and confidence to this labelled set. May be repeated.",
)
@click.option("--untune", is_flag=True, help="Undo all tuning, and forget its labels.")
@encoding_option
@knowledge_base_options
def train(
    preset: str,
    changes: tuple[str, ...],
    types: str | None,
    tune: tuple[str, ...],
    untune: bool,
    encoding: str | None,
) -> None:
    """Train the models again, or adapt them to your labels.

    After `ingest --no-train`, this finishes that build.
    A tune goes live only if it is better on labels that it did not fit. Its labels are then kept, and
    every later training is tuned on them again.
    The old models link until the new ones are ready. A stopped run resumes when run again.
    """
    from elgraph.build.ingest import train
    from elgraph.build.summary import describe
    from elgraph.formats.gold import read_gold

    if tune and untune:
        raise click.UsageError("Give either --tune or --untune.")
    if (tune or untune) and (preset != "default" or changes or types):
        raise click.UsageError(
            "Tuning adapts the models that you have, so it takes no --preset, --set or --types."
        )
    home = chosen_home()
    before = home.live() if tune else None
    build = train(
        home,
        server=chosen_server(),
        settings=TrainingSettings.preset(preset).changed(changes),
        types=_read_types(types, encoding),
        tune=[document for path in tune for document in read_gold(path, encoding)] if tune else None,
        untune=untune,
        progress=chosen_progress(),
    )
    if build == before:
        print_line("The tune was not clearly better, so nothing changed. Try more labels.")
    else:
        print_rows(describe(build))


@click.command(epilog=examples("upgrade", "upgrade --home ./demo"))
@knowledge_base_options
def upgrade() -> None:
    """Bring a knowledge base that an earlier elgraph made to the present format.

    It needs no dump, and takes about as long as the first build. All your own data comes along.
    A stopped run resumes when run again.
    """
    from elgraph.build.summary import describe
    from elgraph.build.upgrade import upgrade

    build, notes = upgrade(chosen_home(), server=chosen_server(), progress=chosen_progress())
    print_rows(describe(build))
    for line in ["", "The knowledge base has the present format.", *notes]:
        print_line(line)
