"""How much a corpus holds. The stamp keeps count, so that no reader has to."""

from typing import NamedTuple

from elgraph.errors import KnowledgeBaseError
from elgraph.graph.queries import Graph
from elgraph.graph.schema import STAMP, missing_graph
from elgraph.versions import CORPUS_FORMAT, mismatch

_SIZE = f"""
{STAMP} RETURN stamp.corpus_format, stamp.corpus_documents, stamp.corpus_passages, stamp.corpus_mentions
"""


class CorpusSize(NamedTuple):
    documents: int = 0
    passages: int = 0
    mentions: int = 0


def corpus_size(graph: Graph) -> CorpusSize:
    """Refuses a corpus of another format. Until there are documents, the corpus's indexes may be missing."""
    if not (rows := graph.connection.read(_SIZE)):
        raise missing_graph(graph.connection, graph.build)
    found, *counts = rows[0]
    if found not in (None, CORPUS_FORMAT):
        raise KnowledgeBaseError(mismatch("The indexed corpus", found, CORPUS_FORMAT))
    return CorpusSize(*(count or 0 for count in counts))
