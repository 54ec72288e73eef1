"""An entity linker on a Neo4j graph of Wikipedia. Start with `Linker.open`."""

from typing import TYPE_CHECKING, Any

from elgraph.documents import Candidate, Document, Link, Relation
from elgraph.errors import DatabaseError, ElgraphError, InputError, KnowledgeBaseError, LimitError
from elgraph.formats.linked_document import LinkedDocument

if TYPE_CHECKING:
    from elgraph.corpus.indexing.indexer import Indexer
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
    "Relation",
    "read_documents",
]


def __getattr__(name: str) -> Any:
    # Linker brings in torch, which `elgraph --help` and the dump's workers must not wait for.
    if name == "Linker":
        from elgraph.linker.linker import Linker

        return Linker
    if name == "Indexer":
        from elgraph.corpus.indexing.indexer import Indexer

        return Indexer
    if name == "read_documents":
        from elgraph.formats.document_files import read_documents

        return read_documents
    raise AttributeError(f"module 'elgraph' has no attribute {name!r}")
