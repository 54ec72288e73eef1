"""How much a corpus holds. The stamp keeps count, and the home a copy, so that `info` needs no Neo4j."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from elgraph.errors import KnowledgeBaseError
from elgraph.graph.bolt import Run
from elgraph.graph.queries import Graph
from elgraph.graph.schema import STAMP, missing_graph
from elgraph.home import Build
from elgraph.versions import CORPUS_FORMAT, mismatch
from elgraph.whole_files import write_atomically

_SIZE = f"""
{STAMP} RETURN stamp.corpus_format, stamp.corpus_documents, stamp.corpus_passages, stamp.corpus_mentions
"""
_GROW = f"""
{STAMP}
SET stamp.corpus_format = {CORPUS_FORMAT},
  stamp.corpus_documents = coalesce(stamp.corpus_documents, 0) + $documents,
  stamp.corpus_passages = coalesce(stamp.corpus_passages, 0) + $passages,
  stamp.corpus_mentions = coalesce(stamp.corpus_mentions, 0) + $mentions
"""


class CorpusSize(NamedTuple):
    documents: int = 0
    passages: int = 0
    mentions: int = 0


def corpus_size(graph: Graph) -> CorpusSize:
    """Refuses a corpus of another format. Until there are documents, the corpus's indexes may be missing."""
    return _size(graph, graph.connection.read)


def recorded_size(build: Build) -> CorpusSize | None:
    """None if a change was cut short, so that only the graph knows."""
    try:
        counts = (build.edits / "corpus").read_bytes()
    except FileNotFoundError:
        return CorpusSize()
    return CorpusSize(*json.loads(counts)) if counts else None


def edit_corpus[T](graph: Graph, work: Callable[[Run], T]) -> T:
    """One transaction, in which `work` tells `grow` of all that it adds and deletes."""

    def counted(run: Run) -> tuple[T, CorpusSize]:
        _size(graph, run)
        return work(run), _size(graph, run)

    graph.build.edits.mkdir(exist_ok=True)
    write_atomically(graph.build.edits / "corpus", "")
    result, size = graph.edit(counted)
    with suppress(OSError):
        write_atomically(graph.build.edits / "corpus", json.dumps(size))
    return result


def grow(run: Run, change: CorpusSize) -> None:
    run(_GROW, **change._asdict())


def _size(graph: Graph, run: Run) -> CorpusSize:
    if not (rows := run(_SIZE)):
        raise missing_graph(graph.connection, graph.build)
    found, *counts = rows[0]
    if found not in (None, CORPUS_FORMAT):
        raise KnowledgeBaseError(mismatch("The indexed corpus", found, CORPUS_FORMAT))
    return CorpusSize(*(count or 0 for count in counts))
