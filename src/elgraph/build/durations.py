"""How long each stage of a build takes on two usual cores, by the size of the wiki and the budgets.

The rates are those of `benchmarks/scale.py`. `Schedule` scales them by how this machine has done so far.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from elgraph.build.disk import ENTITIES, TEXT_CHARACTERS, compressed_size
from elgraph.linker.settings import TrainingSettings

READING, COUNTING, LOADING = "reading the dump", "counting", "loading the graph"

# What a compressed byte of a whole wiki holds, for as long as it is not counted.
_USUAL_COUNTS = {"entities": ENTITIES, "names": 1.2e-3, "links": 9e-3}

Counts = Mapping[str, float]


def guessed_counts(dumps: Sequence[Path]) -> dict[str, float]:
    size = compressed_size(dumps)
    return {"characters": TEXT_CHARACTERS * size} | {
        name: size * each for name, each in _USUAL_COUNTS.items()
    }


def graph_seconds(counts: Counts, *, on_local_server: bool) -> dict[str, float]:
    nodes, links = counts["entities"] + counts["names"], counts["links"]
    return {
        READING: 6e-8 * counts["characters"] + 5.5e-6 * links,
        COUNTING: 4e-6 * nodes + 2e-6 * links,
        LOADING: 10 + 1.5e-5 * nodes + 2e-6 * links if on_local_server else 4e-5 * (nodes + links),
    }


def training_seconds(counts: Counts, settings: TrainingSettings) -> dict[str, float]:
    entities, all_text = counts["entities"], counts["characters"]
    text = min(all_text, settings.corpus_characters)
    # A wiki gives at most one example for this many characters.
    examples = min(settings.scorer_mentions + settings.ranker_mentions, all_text / 400)
    misses = 1 + entities / 3e6  # of the processor's cache, among many vectors
    return {
        "corpus": 1.5e-7 * (text + min(all_text, 2e8)) + 8e-6 * counts["names"],
        "word and entity vectors": 3.7e-9 * settings.dimensions * text * settings.epochs_for(text) * misses,
        "structure vectors": 2e-6
        * min(counts["links"], settings.structure_edges)
        * settings.structure_epochs,
        "entity profiles": 6e-5 * entities + 2e-8 * text,
        "entity types": 5e-5 * entities + 1.5e-7 * min(text, 3e8),
        "wording": 2e-5 * min(settings.wording_links, 3 * counts["links"]),
        "names": 2.5e-6 * counts["names"],
        "name detector": 3e-6 * min(settings.tagger_characters * settings.tagger_epochs, 4 * all_text),
        "scorer": examples * (3e-4 + 2.3e-6 * settings.context_units * settings.scorer_epochs),
        "ranking": examples * 4e-4,
        "tidying": 1e-5 * entities,
    }
