"""The entities whose type is plain, by the patterns of the wiki's language."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from elgraph.arrays import Flags, Ints
from elgraph.embeddings.pages import resolve_titles, shard_files
from elgraph.entity_types import PERSON, TYPES, UNTYPED
from elgraph.graph.rows import batches
from elgraph.languages import rules_of
from elgraph.training.run import TrainingRun
from elgraph.wiki.chinese import is_chinese, simplify

_CLEAR_SHARE, _PURE_SHARE = 0.75, 0.9
_MANY_VOTES = 10
_LEAST_SHARE_OF_FACTS = 0.2


def seed_types(run: TrainingRun) -> Ints:
    """Each entity's type, or UNTYPED. Its page counts before its title and a few others' infoboxes."""
    language, tables = run.build.language, run.build.tables
    by_page, by_name = np.zeros((2, run.graph.entity_count, len(TYPES)), np.int32)
    if not rules_of(language).type_seeds:
        return _clear_winner(by_page)
    shards = filter(has_type_clues, shard_files(run.build.shards))
    for ids, fits in run.over_entities(partial(_fits_of_pages, language, run.work), shards):
        by_page[ids] |= fits
    entities = batches(tables, "entities", columns=["id", "title", "description"])
    for ids, by_lead, by_title in run.over_entities(partial(_fits_of_entities, language), entities):
        by_page[ids] |= by_lead
        by_name[ids] = by_title
    by_name += _votes(tables, len(by_name), lambda fields: fitting_types(language, field=fields))
    seeds = np.where(by_page[:, PERSON], PERSON, _clear_winner(by_page))
    is_outvoted = (seeds == UNTYPED) | (by_name.max(axis=1) >= _MANY_VOTES)
    seeds = np.where(is_outvoted & (_clear_winner(by_name) != UNTYPED), _clear_winner(by_name), seeds)
    return np.where(seeds == UNTYPED, types_by_fields(tables, seeds), seeds)


def _fits_of_pages(language: str, work: Path, shard: Path) -> tuple[Ints, Flags]:
    """Entities, and the types that fit their categories or their infobox."""
    columns = ["title", "infobox", "categories"]
    pages = pq.read_table(shard, columns=columns, filters=pc.field("kind") == "article")
    ids = np.array(resolve_titles(pages["title"].to_pylist(), work), np.int64)
    fits = fitting_types(language, category=pc.binary_join(pages["categories"], "\n"), kind=pages["infobox"])
    return ids[ids >= 0], fits[ids >= 0]


def _fits_of_entities(language: str, batch: pa.Table) -> tuple[Ints, Flags, Flags]:
    """Entities, and the types that fit their leads, and their titles."""
    qualifiers = pc.struct_field(pc.extract_regex(batch["title"], r"[(（](?P<kind>[^()]*)[)）]$"), "kind")
    by_title = fitting_types(language, title=batch["title"], kind=qualifiers.fill_null(""))
    return batch["id"].to_numpy(), fitting_types(language, lead=batch["description"]), by_title


def types_by_fields(tables: Path, seeds: Ints) -> Ints:
    """An infobox field whose seeded values have one type gives it to its other values."""
    tallies: defaultdict[str, Ints] = defaultdict(lambda: np.zeros(len(TYPES) + 1, np.int64))
    for fields, places, targets in _facts(tables):
        counts = np.zeros((len(fields), len(TYPES) + 1), np.int64)
        np.add.at(counts, (places, seeds[targets]), 1)
        for field, row in zip(fields.to_pylist(), counts, strict=True):
            tallies[field] += row

    def telling_types(fields: pa.Array) -> Flags:
        counts = np.array([tallies[field] for field in fields.to_pylist()]).reshape(-1, len(TYPES) + 1)
        seeded, unseeded = counts[:, :-1], counts[:, UNTYPED]
        # Most concepts are no seeds, so a field with few seeds may be one for concepts.
        return seeded > np.maximum(_PURE_SHARE * (seeded.sum(axis=1) + 1), unseeded / 2)[:, None]

    return _clear_winner(_votes(tables, len(seeds), telling_types))


def _votes(tables: Path, entity_count: int, types_of: Callable[[pa.Array], Flags]) -> NDArray[np.int32]:
    """[entities, TYPES]: the facts that lead to each from a field of that type.

    Those that are few among its facts are strays, as a war is in the field of a spouse who died in it.
    """
    votes, facts = np.zeros((entity_count, len(TYPES)), np.int32), np.zeros(entity_count, np.int32)
    for fields, places, targets in _facts(tables):
        rows, types = np.nonzero(types_of(fields)[places])
        np.add.at(votes, (targets[rows], types), 1)
        np.add.at(facts, targets, 1)
    return votes * (votes >= _LEAST_SHARE_OF_FACTS * facts[:, None])


def _facts(tables: Path) -> Iterator[tuple[pa.Array, Ints, Ints]]:
    """In batches: the names of infobox fields; and each fact's place among them, and its target."""
    for batch in batches(tables, "facts", 1_000_000, ["relation", "target"]):
        fields = pc.dictionary_encode(batch["relation"].combine_chunks())
        yield fields.dictionary, fields.indices.to_numpy(), batch["target"].to_numpy()


def has_type_clues(shard: Path) -> bool:
    """Shards of format 1 kept no categories or infobox names."""
    return "categories" in pq.read_schema(shard).names


def _clear_winner(votes: NDArray[np.int32]) -> Ints:
    return np.where(votes.max(axis=1) > _CLEAR_SHARE * votes.sum(axis=1), votes.argmax(axis=1), UNTYPED)


def fitting_types(language: str, **clues: pa.Array) -> Flags:
    """[rows, TYPES]: whether any of the clues fits the type's pattern for it."""
    fits = np.zeros((len(next(iter(clues.values()))), len(TYPES)), bool)
    for clue, texts in clues.items():
        if is_chinese(language):
            texts = pa.array(map(simplify, texts.to_pylist()), pa.string())
        for name, patterns in rules_of(language).type_seeds.items():
            if clue in patterns:
                flags = "(?m)" if clue == "title" else "(?mi)"
                found = pc.match_substring_regex(texts, flags + patterns[clue].replace("\n", ""))
                fits[:, TYPES.index(name)] |= found.to_numpy(zero_copy_only=False)
    return fits
