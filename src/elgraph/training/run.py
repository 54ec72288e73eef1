"""What every training stage is given, and how the wiki's pages are shared out between them."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from elgraph.embeddings.pages import Share, count_characters
from elgraph.graph.queries import Graph
from elgraph.home import Build, write_atomically
from elgraph.linker.settings import TrainingSettings
from elgraph.progress import Progress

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
    def lexicon_sample(self) -> Share:
        return self._after_held_out(max(_LEXICON_CHARACTERS, self.settings.tagger_characters))

    @property
    def tagger_pages(self) -> Share:
        return self._after_held_out(self.settings.tagger_characters)

    def _after_held_out(self, characters: float) -> Share:
        return self.held_out[1], self.held_out[1] + min(characters / self._characters, 1)

    def record(self, report: dict[str, str], **fields: Any) -> None:
        """Add to models.json, which stamps the models with their format, build and signals."""
        # Imported late, as the workers of early stages load this module and need no torch.
        from elgraph.linker.models import stamp

        path = self.folder / "models.json"
        old = json.loads(path.read_bytes()) if path.exists() else {"report": {}}
        fields |= stamp(self.build) | {"settings": asdict(self.settings)}
        write_atomically(path, json.dumps(old | fields | {"report": old["report"] | report}, indent=1))
