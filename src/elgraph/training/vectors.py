"""The training stages that need no examples: corpus, lexicon, skip-gram, CombinE and entity profiles."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from elgraph.arrays import Floats, Ints, mapped, unit
from elgraph.embeddings.corpus import count_vocabulary, read_parts, write_part
from elgraph.embeddings.edges import sample_edges
from elgraph.embeddings.pages import index_titles, read_pages, shard_files, write_sample
from elgraph.embeddings.profiles import described_entities, profiles_of, write_profiles
from elgraph.embeddings.skipgram import expanded_sentences
from elgraph.embeddings.skipgram_training import train_skipgram
from elgraph.embeddings.synonyms import canonical_entities
from elgraph.embeddings.vectors import EntityVectors, WordVectors, common_direction
from elgraph.embeddings.vocabulary import Vocabulary
from elgraph.executor import open_executor, ordered_map, usable_cores
from elgraph.training.lexicon import build_lexicon, count_names, index_names, save_counts
from elgraph.training.respelling import learn_respelling
from elgraph.training.run import TrainingRun

_MOST_ID_VECTORS = 3_000_000
_WORTH_SAMPLING = 0.3  # a share of the pages


def read_corpus(run: TrainingRun) -> None:
    run.work.mkdir(exist_ok=True)
    index_titles(run.build.tables, run.work)
    index_names(run.build.tables, run.work)
    shards, work, language = shard_files(run.build.shards), run.work, run.build.language
    with open_executor(run.workers) as executor:

        def over[Result](label: str, job: Callable[[Path], Result], files: list[Path]) -> Iterator[Result]:
            with run.progress.task(label, len(files)) as advance:
                for result in ordered_map(executor, job, files):
                    yield result
                    advance(1)

        if (end := run.lexicon_sample[1]) < _WORTH_SAMPLING:
            run.sample_folder.mkdir(exist_ok=True)
            list(
                over(
                    "Sampling pages", partial(write_sample, folder=run.sample_folder, share=(0, end)), shards
                )
            )
        splitting = partial(write_part, work=work, share=run.corpus, language=language)
        list(over("Splitting pages into words", splitting, shards))
        counting = partial(count_names, work=work, share=run.lexicon_sample, language=language)
        save_counts(run.work, over("Counting names in text", counting, run.sample_shards))
    settings = run.settings
    vocabulary = count_vocabulary(
        run.work, run.build.language, min_count=settings.min_count, size=settings.vocabulary_size
    )
    vocabulary.save(run.folder)


def train_joint_vectors(run: TrainingRun) -> None:
    settings, vocabulary = run.settings, Vocabulary.load(run.folder, run.build.language)
    # Counted in the corpus, or having a vector would tell that a held-out page links to the entity.
    inlinks = np.zeros(run.build.summary["entities"], np.int64)
    for part in read_parts(run.work, vocabulary):
        np.add.at(inlinks, part.links[:, 2], 1)
    popular = np.argsort(-inlinks, stable=True)[:_MOST_ID_VECTORS]
    chosen = np.sort(popular[inlinks[popular] >= settings.min_inlinks])
    tokens = np.full(len(inlinks), -1)
    tokens[chosen] = len(vocabulary) + np.arange(len(chosen))
    rng = np.random.default_rng(0)
    streams = (
        stream
        for part in read_parts(run.work, vocabulary)
        for stream in expanded_sentences(part, tokens, rng)
    )
    # gensim tells nothing during an epoch, so a bar for one would never move.
    total = run.skipgram_epochs if run.skipgram_epochs > 1 else None
    with run.progress.task("Training word and entity vectors", total) as advance:
        vectors = train_skipgram(
            streams,
            len(vocabulary) + len(chosen),
            run.work,
            dimensions=settings.dimensions,
            epochs=run.skipgram_epochs,
            workers=min(run.workers or usable_cores(), settings.skipgram_threads),
            after_epoch=lambda: advance(1),
        )
    words = vectors[: len(vocabulary)]
    np.save(run.folder / "word_vectors.npy", words)
    np.save(run.folder / "common_direction.npy", common_direction(vocabulary, words))
    count = _save_entity_vectors(run, "id", chosen, vectors[len(vocabulary) :], len(inlinks))
    run.record({"Word vectors": f"{len(vocabulary.ids):,}", "Entities with an id vector": f"{count:,}"})


def train_structure_vectors(run: TrainingRun) -> None:
    # Imported late, so that the workers of other stages need not load PyTorch Geometric.
    from elgraph.embeddings.combine_training import train_combine

    settings, inlinks = run.settings, _inlink_counts(run)
    held_out = np.zeros(len(inlinks), bool)
    for shard in run.sample_shards:
        held_out[[page.entity for page in read_pages(shard, run.work, run.held_out)]] = True
    with run.progress.task("Sampling edges"):
        joined, relation_count = sample_edges(run.build.tables, inlinks, held_out, settings.structure_edges)
    # The vector of an entity with one edge would only repeat its neighbour's.
    heads, kinds, tails = joined[:, np.bincount(joined[2])[joined[2]] > 1]
    present = np.zeros(len(inlinks), bool)
    present[heads] = present[tails] = True
    rows = np.cumsum(present, dtype=np.int32) - 1
    vectors = train_combine(
        rows[heads],
        kinds,
        rows[tails],
        int(present.sum()),
        relation_count,
        dimensions=settings.structure_dimensions,
        epochs=settings.structure_epochs,
        seed=0,
        progress=run.progress,
    )
    count = _save_entity_vectors(run, "structure", np.flatnonzero(present), unit(vectors), len(inlinks))
    run.record({"Entities with a structure vector": f"{count:,} of {len(inlinks):,}"})


def make_profiles(run: TrainingRun) -> None:
    words = WordVectors.load(run.folder, run.build.language)
    columns = {name: np.load(run.work / f"{name}s.npy") for name in ("id_row", "structure_row")}
    inlinks = _inlink_counts(run)
    columns["inlinks"] = inlinks
    with run.progress.task("Profiling entities"):
        entities = described_entities(
            run.build.tables, read_parts(run.work, words.vocabulary), words, columns
        )
        profiles = run.over_entities(partial(profiles_of, run.folder, run.build.language), entities)
        write_profiles(run.folder, profiles, len(inlinks), run.settings.dimensions)
        canonical = np.arange(len(inlinks), dtype=np.int32)
        if run.build.summary["red_links"]:
            canonical = canonical_entities(
                run.build.tables, mapped(run.folder / "profiles.npy"), run.work / "spill", run.build.language
            )
    np.save(run.folder / "canonical.npy", canonical)


def make_lexicon(run: TrainingRun) -> None:
    with run.progress.task("Describing names"):
        build_lexicon(run.build.tables, run.work, EntityVectors.load(run.folder)).save(run.folder)
        learn_respelling(run).save(run.folder)


def _inlink_counts(run: TrainingRun) -> Ints:
    table = pq.read_table(run.build.tables / "entities.parquet", columns=["inlink_count"])
    return table["inlink_count"].to_numpy().astype(np.int64)


def _save_entity_vectors(
    run: TrainingRun, name: str, entities: Ints, vectors: Floats, entity_count: int
) -> int:
    """Store the vectors that are not zero, after a zero row for all other entities. Returns their number."""
    trained = vectors.any(axis=1)
    rows = np.zeros(entity_count, np.int32)
    rows[entities[trained]] = np.arange(1, trained.sum() + 1)
    np.save(run.work / f"{name}_rows.npy", rows)
    np.save(run.folder / f"{name}_vectors.npy", np.pad(vectors[trained].astype(np.float16), ((1, 0), (0, 0))))
    return int(trained.sum())
