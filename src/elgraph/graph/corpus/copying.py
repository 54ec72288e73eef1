"""Taking the corpus to the next build. A document's `change` tells whether its copy is up to date."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from elgraph.graph.corpus.records import Record, Target, transaction_sized
from elgraph.graph.corpus.size import corpus_size, edit_corpus
from elgraph.graph.corpus.stored import EACH, delete_documents, id_batches, read_records, sized_batches
from elgraph.graph.corpus.storing import CorpusWriter
from elgraph.graph.own.meanings import pages_now
from elgraph.graph.queries import Graph
from elgraph.progress import Advance
from elgraph.references import PAGE, bare

_CHANGES = f"{EACH} RETURN collect([id, d.change])"
_DIGESTS = f"{EACH} RETURN collect([id, d.digest])"


def copy_corpus(
    old: Graph,
    new: Graph,
    advance: Advance = lambda amount: None,
    holding_still: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> None:
    """Make the corpus of `new` that of `old`. Each batch is read inside `holding_still`."""
    if not corpus_size(old).documents and not corpus_size(new).documents:
        return
    writer = CorpusWriter(new)
    for ids in id_batches(new):
        delete_documents(new, list(set(ids) - _changes(old, ids).keys()))
    for ids in id_batches(old):
        copied = _changes(new, ids)
        behind = [id_ for id_, change in _changes(old, ids).items() if copied.get(id_) != change]
        for batch in sized_batches(old, behind):
            with holding_still():
                records = read_records(old, batch)
            edit_corpus(new, partial(writer.store, records=_following_pages(new, records)))
        advance(len(ids))


def all_records(graph: Graph) -> Iterator[Record]:
    for ids in id_batches(graph) if corpus_size(graph).documents else ():
        for batch in sized_batches(graph, ids):
            yield from read_records(graph, batch)


def add_records(graph: Graph, records: Iterable[Record]) -> int:
    """Store those whose id is free. Returns how many of the others differ from the document that has it."""
    writer, differing = None, 0
    for batch in transaction_sized(records, lambda record: len(record.content["text"])):
        writer = writer or CorpusWriter(graph)
        present = dict(graph.connection.read(_DIGESTS, ids=[record.id for record in batch])[0][0])
        new = {record.id: record for record in batch if record.id not in present}
        differing += sum(present.get(each.id) not in (None, each.content["digest"]) for each in batch)
        if new:
            edit_corpus(graph, partial(writer.store, records=_following_pages(graph, [*new.values()])))
    return differing


def _changes(graph: Graph, ids: list[str]) -> dict[str, str]:
    return dict(graph.connection.read(_CHANGES, ids=ids)[0][0])


def _following_pages(graph: Graph, records: list[Record]) -> list[Record]:
    """With each page under the title that this build gives it."""
    targets = {each.target for record in records for part in record.passages for each in part.mentions}
    pages = {target: (bare(target.key), target.qid) for target in targets if target.key.startswith(PAGE)}
    now = pages_now(graph, set(pages.values()))
    moved = {
        target: Target(now[page].reference, now[page].title, now[page].qid) for target, page in pages.items()
    }
    for passage in (passage for record in records for passage in record.passages):
        passage.mentions[:] = [
            each._replace(target=moved[each.target]) if each.target in moved else each
            for each in passage.mentions
        ]
    return records
