"""A retriever for LangChain. It needs `pip install 'elgraph[langchain]'`."""

from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import run_in_executor

from elgraph.corpus.search.searching import search
from elgraph.linker.linker import Linker


class ElgraphRetriever(BaseRetriever):
    """The indexed passages that best answer a question. The linker stays yours to close."""

    linker: Linker
    k: int = 4

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, k: int | None = None
    ) -> list[Document]:
        passages = search(self.linker, query, top=self.k if k is None else k).to_json()["passages"]
        return [
            Document(each.pop("text"), metadata=each, id=f"{each['document']}#{each['index']}")
            for each in passages
        ]

    # The inherited one does not pass `k` on.
    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return await run_in_executor(
            None, self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **options
        )
