"""What every training stage is given, and how the wiki's pages are shared out between them."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from elgraph.embeddings.pages import Share, count_characters, shard_files
from elgraph.executor import open_executor, ordered_map, usable_cores, worker_in, worker_steps
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.graph.queries import Graph
from elgraph.home import Build, Home
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress
from elgraph.whole_files import write_atomically

_WORTH_A_PROCESS = 20_000_000  # characters
_WORTH_A_POOL = 100_000  # entities
_CHARACTERS_PER_EXAMPLE = 100
_MOST_HELD_OUT = 0.25
_LEXICON_CHARACTERS = 200_000_000


@dataclass(frozen=True)
class TrainingRun:
    build: Build
    graph: Graph
    folder: Path
    settings: TrainingSettings
    progress: Progress
    workers: int | None = None
    given_types: dict[int, int] = field(default_factory=dict)  # by entity, from the user

    @property
    def work(self) -> Path:
        """Files that only training needs."""
        return self.folder / "work"

    @cached_property
    def _characters(self) -> int:
        return max(count_characters(self.build.shards), 1)

    @property
    def held_out(self) -> Share:
        """The pages that give examples. No vector learns from them."""
        examples = self.settings.scorer_mentions + self.settings.ranker_mentions
        return 0, min(examples * _CHARACTERS_PER_EXAMPLE / self._characters, _MOST_HELD_OUT)

    @property
    def corpus(self) -> Share:
        start, end = self._after_held_out(self.settings.corpus_characters)
        return start, min(end, 1)

    @property
    def skipgram_epochs(self) -> int:
        return self.settings.epochs_for(min(self._characters, self.settings.corpus_characters))

    @property
    def lexicon_sample(self) -> Share:
        return self._after_held_out(max(_LEXICON_CHARACTERS, self.settings.tagger_characters))

    @property
    def tagger_pages(self) -> Share:
        return self._after_held_out(self.settings.tagger_characters)

    @property
    def sample_folder(self) -> Path:
        return self.work / "sample"

    @property
    def sample_shards(self) -> list[Path]:
        """Shards that hold at least the held-out pages and the lexicon's sample, and so the tagger's."""
        return shard_files(self.sample_folder) or shard_files(self.build.shards)

    def _after_held_out(self, characters: float) -> Share:
        return self.held_out[1], self.held_out[1] + min(characters / self._characters, 1)

    @contextmanager
    def prepared[Item](self, job: Callable[["TrainingRun"], Iterator[Item]]) -> Iterator[Iterator[Item]]:
        """What `job` yields. For a wiki that is worth its start, another process makes it meanwhile."""
        if self._characters < _WORTH_A_PROCESS or (self.workers or usable_cores()) == 1:
            yield job(self)
        else:
            server = None if self.build.on_local_server else self.graph.connection.server
            elsewhere = partial(
                _run_job, job, self.graph.home, server, self.build, self.folder, self.settings
            )
            with worker_in(self.work) as worker:
                yield worker_steps(worker, elsewhere)

    def over_entities[Part, Result](
        self, job: Callable[[Part], Result], parts: Iterable[Part]
    ) -> Iterator[Result]:
        """A job's result for each part of the entities. If they are many, on all cores."""
        if self.graph.entity_count < _WORTH_A_POOL or (self.workers or usable_cores()) == 1:
            yield from map(job, parts)
        else:
            with open_executor(self.workers) as executor:
                yield from ordered_map(executor, job, parts)

    def record(self, report: dict[str, str], **fields: Any) -> None:
        """Add to models.json, which stamps the models with their format, build and signals."""
        # Imported late, as the workers of early stages load this module and need no torch.
        from elgraph.linker.models import stamp

        path = self.folder / "models.json"
        old = json.loads(path.read_bytes()) if path.exists() else {"report": {}}
        fields |= stamp(self.build) | {"settings": asdict(self.settings)}
        write_atomically(path, json.dumps(old | fields | {"report": old["report"] | report}, indent=1))


def _run_job[Item](
    job: Callable[[TrainingRun], Iterator[Item]],
    home: Home,
    server: ServerSettings | None,
    build: Build,
    folder: Path,
    settings: TrainingSettings,
) -> Iterator[Item]:
    from elgraph.linker.one_thread import one_thread

    with open_graph(home, build, server) as graph, one_thread():
        yield from job(TrainingRun(build, graph, folder, settings, Progress(enabled=False)))
