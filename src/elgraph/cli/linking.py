"""link and evaluate."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from elgraph.cli.inputs import Batch, input_options
from elgraph.cli.options import (
    chosen_linker,
    chosen_progress,
    detection_options,
    encoding_option,
    examples,
    knowledge_base_options,
    selection_options,
    threshold_option,
    top_option,
    worker_options,
)
from elgraph.cli.output import counted, print_error, write
from elgraph.cli.saved_notes import SavedNotes
from elgraph.documents import EXPLAINED_CANDIDATES
from elgraph.errors import InputError

if TYPE_CHECKING:
    from elgraph.documents import LinkedText

_FORMAT_SUFFIXES = {
    "table": (),
    "json": (".json", ".jsonl", ".ndjson"),
    "csv": (".csv",),
    "parquet": (".parquet", ".pq"),
    "nif": (".ttl", ".nif"),
    "graphml": (".graphml",),
    "html": (".html", ".htm"),
}


@click.command(
    epilog=examples(
        "link story.txt",
        "echo 'Mercury orbits the Sun.' | elgraph link - --top 3",
        "link story.txt --explain",
        "link story.txt --output why.html",
        "link news.csv --text-column body --output links.parquet",
        "link tickets/ --only-own --only-type customer",
        "link corpus.jsonl articles/ --format json --workers 4 > links.jsonl",
    )
)
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "-f",
    "--format",
    "form",
    type=click.Choice(list(_FORMAT_SUFFIXES)),
    help="[default: by the suffix of --output, else table]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, writable=True, allow_dash=True),
    help="Write to this file. A stopped run resumes.",
)
@top_option
@click.option("--explain", is_flag=True, help="Say what decided each link, in the table or in JSON.")
@threshold_option
@detection_options
@selection_options
@click.option("--save", is_flag=True, help="Store each document's candidate subgraph in Neo4j.")
@input_options
@worker_options
@knowledge_base_options
def link(
    files: tuple[str, ...],
    form: str | None,
    output: str | None,
    top: int,
    explain: bool,
    threshold: float | None,
    concepts: bool,
    ner: str | None,
    only_own: bool,
    only_types: tuple[str, ...],
    save: bool,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Link the names in texts.

    FILE is text, HTML, Markdown, PDF or docx; a table in CSV, TSV, xlsx, Parquet, JSON or JSON Lines,
    with a document in each row; a folder; or - for standard input. A table's other columns come back as
    meta. In JSON, "mentions": [{"start", "end"}] replaces detection.
    A bad document is reported, the others are linked, and the exit code is 1.
    """
    from elgraph.cli.destination import Destination
    from elgraph.corpus.linking import link_corpus, saving

    destination = Destination(output)
    destination.protect(files)
    form = form or format_of(destination.path)
    if form == "parquet" and destination.path is None and sys.stdout.isatty():
        raise click.UsageError("Parquet is not text. Write it to a file, with --output links.parquet.")
    if explain and form in ("csv", "parquet", "nif"):
        raise click.UsageError(f"--explain has no place in {form}. Use the table, json, html or graphml.")
    explain |= form in ("html", "graphml")
    top = top or EXPLAINED_CANDIDATES * (explain and form == "json")
    source = chosen_linker(concepts, ner)
    with (
        Batch() as batch,
        SavedNotes() as saved,
        destination.journal() as journal,
        destination.open() as file,
    ):
        linked = link_corpus(
            source,
            batch.read(files, destination.is_at, distinct_ids=save or form in ("nif", "graphml")),
            threshold=threshold,
            top=top,
            explain=save or explain,
            only_own=only_own,
            only_types=only_types,
            workers=workers or "auto",
            scheduler=scheduler,
            on_error=batch.report,
            journal=journal,
        )
        # A bar would break into results that are printed as they come.
        bar = chosen_progress(enabled=destination.is_file).task("Linking")
        results = saved.noting(saving(source, linked, batch.report)) if save else linked
        with closing(linked), closing(results), bar as advance:
            # If all documents were bad, an earlier output stays.
            if not (first := list(islice(results, 1))) and batch.failures:
                raise click.exceptions.Exit(1)
            shown = _counting(chain(first, results), advance)
            write(_writer(form)(map(_unexplained, shown) if save and not explain else shown, top), file)
        if journal and journal.replayed:
            chosen_progress().note(
                f"Resumed: an earlier run had linked {counted(journal.replayed, 'document')}."
            )


def _unexplained(document: "LinkedText") -> "LinkedText":
    links = (
        replace(link, reason=None, candidates=tuple(replace(c, contributions=None) for c in link.candidates))
        for link in document.links
    )
    return replace(document, links=tuple(links))


def _writer(form: str) -> Callable[[Iterable["LinkedText"], int], Iterator[str | bytes]]:
    if form == "parquet":
        from elgraph.formats.link_tables import parquet_chunks

        return parquet_chunks
    from elgraph.formats.results import WRITERS

    return WRITERS[form]


def format_of(path: Path | None) -> str:
    suffixes = [each.suffix.lower() for each in (path, Path(os.path.realpath(path)))] if path else []
    return next(
        (name for suffix in suffixes for name, known in _FORMAT_SUFFIXES.items() if suffix in known), "table"
    )


@click.command(
    epilog=examples("evaluate labelled.jsonl", "evaluate gold/ --threshold 0 --given-only --format json")
)
@click.argument("paths", metavar="GOLD...", nargs=-1, required=True)
@click.option("-f", "--format", "form", type=click.Choice(["table", "json"]), default="table")
@threshold_option
@click.option("--given-only", is_flag=True, help="Leave out the end-to-end run from raw text.")
@detection_options
@encoding_option
@knowledge_base_options
def evaluate(
    paths: tuple[str, ...],
    form: str,
    threshold: float | None,
    given_only: bool,
    concepts: bool,
    ner: str | None,
    encoding: str | None,
) -> None:
    """Measure the linker on labelled sets.

    GOLD is a set or a folder of sets: NIF, XML with raw texts, AIDA TSV, Microposts TSV or JSON Lines.
    Prints candidate recall, precision, recall and F1, with mentions given and end to end, beside the
    most frequent sense. Where mentions have a type, it also scores the spans and types found in raw text.
    """
    from elgraph.corpus.evaluation import evaluate
    from elgraph.corpus.score_tables import format_scores, scores_json
    from elgraph.formats.escaping import json_text
    from elgraph.formats.gold import read_gold_sets

    source, progress = chosen_linker(concepts, ner), chosen_progress()
    sets, scores = read_gold_sets(*paths, encoding=encoding), {}
    with source.open() as linker:
        for name, gold in sets.items():
            try:
                with progress.task(name, len(gold)) as advance:
                    scores[name] = evaluate(
                        linker, gold, threshold=threshold, end_to_end=not given_only, advance=advance
                    )
            except InputError as error:
                print_error(f"{name}: {error}")
    if scores:
        write([json_text(scores_json(scores)) + "\n" if form == "json" else format_scores(scores)])
    if len(scores) < len(sets):
        raise click.exceptions.Exit(1)


def _counting(items: Iterator["LinkedText"], advance: Callable[[float], None]) -> Iterator["LinkedText"]:
    for item in items:
        yield item
        advance(1)
