"""An entity linker on a Neo4j graph of Wikipedia. Start with `Linker.open`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from elgraph.documents import Candidate, Document, Link, Reason, Relation
from elgraph.errors import DatabaseError, ElgraphError, InputError, KnowledgeBaseError, LimitError
from elgraph.formats.linked_document import LinkedDocument

if TYPE_CHECKING:
    from elgraph.corpus.indexing.indexer import Indexer
    from elgraph.corpus.report.making import report
    from elgraph.corpus.search.searching import search
    from elgraph.formats.document_files import read_documents
    from elgraph.linker.linker import Linker

__all__ = [
    "Candidate",
    "DatabaseError",
    "Document",
    "ElgraphError",
    "Indexer",
    "InputError",
    "KnowledgeBaseError",
    "LimitError",
    "Link",
    "LinkedDocument",
    "Linker",
    "Reason",
    "Relation",
    "read_documents",
    "report",
    "search",
]
# These bring in torch or SciPy, which `elgraph --help` and the dump's workers must not wait for.
_LATE = {
    "Indexer": "corpus.indexing.indexer",
    "Linker": "linker.linker",
    "read_documents": "formats.document_files",
    "report": "corpus.report.making",
    "search": "corpus.search.searching",
}


def __getattr__(name: str) -> Any:
    if name in _LATE:
        return getattr(import_module(f"elgraph.{_LATE[name]}"), name)
    raise AttributeError(f"module 'elgraph' has no attribute {name!r}")
