"""Links the short requests that are waiting together, since one batch costs little more than one tweet."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any

from elgraph.documents import BATCH_CHARACTERS, Document
from elgraph.errors import ElgraphError, InputError
from elgraph.formats.linked_document import LinkedDocument

if TYPE_CHECKING:
    from elgraph import Linker


@dataclass(eq=False)
class Job:
    documents: list[Document]
    options: dict[str, Any]  # of `link_many`
    result: Future[list[LinkedDocument]] = field(default_factory=Future)


class Batcher:
    """No request waits for others to come. A batch is those that came while the last was linked."""

    def __init__(self, linker: "Linker") -> None:
        self._linker = linker
        self._waiting: list[Job] = []
        self._lock = threading.Lock()

    def add(self, job: Job) -> None:
        """`link_waiting` must then be called once for it."""
        with self._lock:
            self._waiting.append(job)

    def link_waiting(self) -> None:
        """The oldest job, and those with the same options."""
        if jobs := [job for job in self._take() if job.result.set_running_or_notify_cancel()]:
            self._link(jobs)

    def _take(self) -> list[Job]:
        with self._lock:
            taken: list[Job] = []
            characters = 0
            for job in self._waiting:
                if job.options == self._waiting[0].options and characters < BATCH_CHARACTERS // 4:
                    taken.append(job)
                    characters += sum(len(document.text) for document in job.documents)
            self._waiting = [job for job in self._waiting if job not in taken]
        return taken

    def _link(self, jobs: list[Job]) -> None:
        try:
            results = self._results(jobs)
        except Exception as error:
            for job in jobs:
                if len(jobs) == 1 or isinstance(error, ElgraphError):
                    job.result.set_exception(error)
                else:
                    self._link([job])  # One client's text must not fail another's.
            return
        for job in jobs:
            own = list(islice(results, len(job.documents)))
            if errors := [each for each in own if isinstance(each, InputError)]:
                job.result.set_exception(errors[0])
            else:
                job.result.set_result([each for each in own if isinstance(each, LinkedDocument)])

    def _results(self, jobs: list[Job]) -> Iterator[LinkedDocument | InputError]:
        documents = [document for job in jobs for document in job.documents]
        results: list[LinkedDocument | InputError] = []
        for linked in self._linker.link_many(documents, **jobs[0].options, on_error=results.append):
            results.append(linked)
        return iter(results)
