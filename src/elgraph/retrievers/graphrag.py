"""A retriever for neo4j-graphrag. It needs `pip install 'elgraph[graphrag]'`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from neo4j import Record
from neo4j_graphrag.retrievers.base import Retriever
from neo4j_graphrag.types import RawSearchResult, RetrieverResultItem

from elgraph.corpus.search.searching import search

if TYPE_CHECKING:
    from elgraph import Linker


class ElgraphRetriever(Retriever):
    """The indexed passages that best answer a question. The linker stays yours to close."""

    def __init__(
        self, linker: "Linker", result_formatter: Callable[[Record], RetrieverResultItem] | None = None
    ) -> None:
        # The base class wants a driver to keep, and the linker's changes with each new build.
        self.linker = linker
        self.result_formatter = result_formatter

    def get_search_results(self, query_text: str, top_k: int = 5) -> RawSearchResult:
        """Find the passages that best answer a question.

        Args:
            query_text (str): A question, or the name of a person, an organisation, a place or a thing.
            top_k (int): How many passages to return.
        """
        found = search(self.linker, query_text, top=top_k).to_json()
        return RawSearchResult(records=[*map(Record, found.pop("passages"))], metadata=found)

    def default_record_formatter(self, record: Record) -> RetrieverResultItem:
        fields = dict(record)
        return RetrieverResultItem(content=fields.pop("text"), metadata=fields)
