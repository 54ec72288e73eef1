"""The corpus in whichever build is live, for work that may outlast a build."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from elgraph.errors import ElgraphError
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.graph.corpus.size import corpus_size
from elgraph.graph.corpus.storing import CorpusWriter
from elgraph.graph.queries import Graph
from elgraph.home import Build, Home
from elgraph.progress import Progress


class LiveCorpus:
    """Threads may share one."""

    def __init__(self, home: Home, server: ServerSettings | None, progress: Progress) -> None:
        self._home, self._server, self._progress = home, server, progress
        self._lock = threading.Lock()
        # Old ones stay open, since another thread may be inside them.
        self._writers: dict[str, CorpusWriter] = {}

    def read[T](self, work: Callable[[Graph], T]) -> T:
        """`work` is done again if a new build goes live meanwhile, since the old graph is then deleted."""
        while True:
            build = self._home.live()
            try:
                result = work(self._writer(build).graph)
            except ElgraphError:
                if self._home.live().id == build.id:
                    raise
            else:
                if self._home.live().id == build.id:
                    return result

    @contextmanager
    def editing(self) -> Iterator[CorpusWriter]:
        with self._home.editing() as build:
            yield self._writer(build)

    def close(self) -> None:
        for writer in self._writers.values():
            writer.graph.close()

    def _writer(self, build: Build) -> CorpusWriter:
        with self._lock:
            if build.id not in self._writers:
                graph = open_graph(
                    self._home, build, self._server, self._progress, even_if_stopped=not self._writers
                )
                try:
                    corpus_size(graph)
                    self._writers[build.id] = CorpusWriter(graph)
                except BaseException:
                    graph.close()
                    raise
            return self._writers[build.id]
