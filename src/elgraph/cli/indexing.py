"""index, indexed and adopt: a corpus as a graph."""

import os
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import click

from elgraph.cli.inputs import Batch, input_options
from elgraph.cli.options import (
    chosen_home,
    chosen_progress,
    chosen_server,
    detection_options,
    examples,
    knowledge_base_options,
    live_graph,
    selection_options,
    threshold_option,
    worker_options,
)
from elgraph.cli.output import counted, print_line, print_note, print_rows, write
from elgraph.documents import Document
from elgraph.errors import InputError
from elgraph.formats.escaping import json_text

if TYPE_CHECKING:
    from elgraph.corpus.indexing.indexer import Indexer
    from elgraph.corpus.indexing.writing import IndexSummary
    from elgraph.graph.corpus.size import CorpusSize


@click.command(
    epilog=examples("index news.csv", "index stories/ --prune --workers 4", "index --refresh"),
)
@click.argument("files", metavar="FILE...", nargs=-1)
@click.option(
    "--refresh", is_flag=True, help="Link the stored documents again, where answers may have changed."
)
@click.option(
    "--prune", is_flag=True, help="Delete the documents that are no longer in these files or folders."
)
@click.option("--id-prefix", metavar="TEXT", help="Put this before each id, where files share ids.")
@threshold_option
@detection_options
@selection_options
@input_options
@worker_options
@knowledge_base_options
def index(
    files: tuple[str, ...],
    refresh: bool,
    prune: bool,
    id_prefix: str | None,
    workers: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Store documents in Neo4j, with their passages and what those mention.

    FILE is anything that `link` reads. Only what is new or has changed is linked, so run it again to
    update the corpus, or to resume. A bad document is reported, the others are indexed, and the exit
    code is 1.
    """
    if refresh == bool(files):
        raise click.UsageError("Give either the files to index, or --refresh.")
    if refresh and (prune or id_prefix):
        raise click.UsageError("--prune and --id-prefix need the files.")
    given = {name: value for name, value in options.items() if value is not False and value not in (None, ())}
    chosen_home().live()  # A missing knowledge base is reported before any input is waited for.
    with Batch("indexed") as batch:
        documents = batch.read(files, distinct_ids=False)
        if id_prefix:
            documents = (_prefixed(document, id_prefix) for document in documents)
        with _indexer(workers, scheduler) as indexer:
            if refresh:
                summary = indexer.refresh(on_error=batch.report, **given)
                linked = counted(summary.linked, "document")
                print_line(f"Linked {linked} again, and changed the links of {summary.relinked:,}.")
            else:
                _print_summary(indexer.index(documents, on_error=batch.report, **given))
                _prune(indexer, files, is_asked=prune, is_safe=not batch.failures)
            print_line(f"The corpus has {size_in_words(indexer.size())}.")


def _prefixed(document: Document, prefix: str) -> Document:
    """A default id stays, since it names the file already."""
    is_default = document.origin and document.origin.default_id == document.id
    return document if is_default else replace(document, id=f"{prefix}{document.id}")


def _print_summary(summary: "IndexSummary") -> None:
    print_line(
        f"Added {counted(summary.added, 'document')}, updated {summary.updated:,}, "
        f"changed the links of {summary.relinked:,}, left {summary.unchanged:,} unchanged."
    )
    if summary.from_other_files:
        print_note(f"{summary.from_other_files:,} replaced a document with the same id from another file.")


def _prune(indexer: "Indexer", files: tuple[str, ...], *, is_asked: bool, is_safe: bool) -> None:
    paths = [file for file in files if file != "-"]
    if not is_safe:
        if is_asked:
            print_note("Nothing was pruned, since some documents could not be read.")
    elif is_asked:
        print_line(f"Deleted {counted(indexer.prune(paths), 'document')} no longer there.")
    elif gone := indexer.prune(paths, dry_run=True):
        print_note(f"Kept {counted(gone, 'earlier document')} no longer there, which --prune deletes.")


def size_in_words(size: "CorpusSize") -> str:
    documents, passages, mentions = map(counted, size, ("document", "passage", "mention"))
    return f"{documents}, {passages} and {mentions}"


@click.group(epilog=examples("indexed list", "indexed delete story.txt"))
@knowledge_base_options
def indexed() -> None:
    """List or delete the documents that `index` stored."""


@indexed.command("list", epilog=examples("indexed list", "indexed list --format json"))
@click.option("-f", "--format", "form", type=click.Choice(["table", "json"]), default="table")
@knowledge_base_options
def list_documents(form: str) -> None:
    """List the indexed documents."""
    from elgraph.graph.corpus.stored import list_indexed
    from elgraph.graph.own.rows import parts

    with live_graph() as graph:
        header = [("Id", "Passages", "Mentions", "Linked", "File")]
        for part in parts(list_indexed(graph)):
            if form == "json":
                write(["".join(json_text(asdict(each)) + "\n" for each in part)])
            else:
                rows = [
                    (each.id, each.passages, each.mentions, each.linked, each.path or "") for each in part
                ]
                print_rows([*header, *rows])
            header = []
        if header and form == "table":
            print_line("No indexed documents.")


@indexed.command(
    "delete",
    epilog=examples("indexed delete story.txt 1042", "indexed delete --file old.csv", "indexed delete --all"),
)
@click.argument("ids", metavar="ID...", nargs=-1)
@click.option("--file", "path", metavar="PATH", help="Delete all that came from this file or folder.")
@click.option("--all", "everything", is_flag=True, help="Delete every indexed document.")
@knowledge_base_options
def delete_documents(ids: tuple[str, ...], path: str | None, everything: bool) -> None:
    """Delete indexed documents, with their passages."""
    if everything + bool(ids) + bool(path) != 1:
        raise click.UsageError("Give the ids that `elgraph indexed list` shows, or --file, or --all.")
    with _indexer() as indexer:
        try:
            count = indexer.delete(ids) if ids else indexer.delete_all(path)
        except InputError as error:
            hint = " To name a file or a folder, use --file." * any(map(os.path.exists, ids))
            raise InputError(f"{error}{hint}") from None
    if path and not count:
        raise InputError(f"No indexed document came from {path}. `elgraph indexed list` shows their files.")
    print_line(f"Deleted {counted(count, 'document')}.")


@click.command(epilog=examples("adopt 'David Hicks'", "adopt nil:acme --title 'Acme Robotics' --id C-1042"))
@click.argument("name")
@click.option("--title", help="[default: its fullest name]")
@click.option("--id", help="Your id for it. If you have an entity with this id, it gains the name.")
@click.option("--type", help="[default: that of its mentions]")
@click.option("--description", metavar="TEXT")
@click.option("--alias", "aliases", metavar="NAME", multiple=True, help="May be repeated.")
@click.option("--same-as", metavar="PAGE", help="The Wikipedia title or Wikidata id that it is a name of.")
@knowledge_base_options
def adopt(name: str, **fields: Any) -> None:
    """Make an unknown entity of the corpus one of your own.

    NAME is its name or its entity_id, as `report` lists them. It is added as by `add`, and its mentions
    in the corpus then lead to it.
    """
    with _indexer() as indexer:
        entity, mentions, page = indexer.adopt(name, **fields)
    own = f"your entity {entity.title!r}" + (f", with the id {entity.id!r}" if entity.id else "")
    print_line(f"Moved {counted(mentions, 'mention')} to {f'the page {page!r}' if page else own}.")
    print_note("`elgraph index --refresh` links the corpus again with this name.")


def _indexer(workers: int | None = None, scheduler: str | None = None) -> "Indexer":
    from elgraph.corpus.indexing.indexer import Indexer

    return Indexer(chosen_home(), chosen_server(), workers or "auto", scheduler, chosen_progress())
