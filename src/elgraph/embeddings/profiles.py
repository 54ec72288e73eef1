"""Entity profiles: what the wiki says of each entity, on its page and around the links to it.

Link contexts are all that is known of an entity without a page.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from elgraph.arrays import Floats, Ints, ranges
from elgraph.embeddings.corpus import CorpusPart
from elgraph.embeddings.vectors import Profiles, WordVectors, profile_type
from elgraph.graph.rows import batches

_CONTEXT_WORDS = 12
_BLOCK_WORDS = 200
_CONTEXTS_PER_ENTITY = 100
_DESCRIPTION_CHARACTERS = 500


class Described(NamedTuple):
    """A run of entities, with what is known of them from the links to them."""

    table: pa.Table
    topics: Floats
    context_words: sparse.csr_array
    columns: dict[str, Ints]


def described_entities(
    tables: Path, parts: Iterable[CorpusPart], words: WordVectors, columns: dict[str, Ints]
) -> Iterator[Described]:
    """`columns` holds the fields that are already known, among them "inlinks"."""
    topics, context_words = _link_contexts(parts, words, columns["inlinks"])
    for table in batches(tables, "entities", columns=["id", "title", "description", "has_page"]):
        rows = slice(first := table["id"][0].as_py(), first + len(table))
        known = {name: values[rows] for name, values in columns.items()}
        yield Described(table, topics[rows], context_words[rows], known)


def profiles_of(folder: Path, language: str, entities: Described) -> Profiles:
    batch = entities.table.to_pydict()
    descriptions = [text[:_DESCRIPTION_CHARACTERS] for text in batch["description"]]
    words = WordVectors.load(folder, language)
    profiles = words.describe(batch["title"], descriptions, entities.topics, entities.context_words)
    for name, values in (entities.columns | {"has_page": batch["has_page"]}).items():
        profiles[name] = values
    return profiles


def write_profiles(folder: Path, parts: Iterable[Profiles], count: int, dimensions: int) -> None:
    """As a stream: a full disk is then an error, where a memory map would be killed."""
    kind = np.lib.format.dtype_to_descr(profile_type(dimensions))
    with (folder / "profiles.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": kind, "fortran_order": False, "shape": (count,)})
        file.writelines(part.tobytes() for part in parts)


def _link_contexts(
    parts: Iterable[CorpusPart], words: WordVectors, inlinks: Ints
) -> tuple[Floats, sparse.csr_array]:
    count = len(inlinks)
    topics = np.zeros((count, words.vectors.shape[1]), np.float32)
    uses = np.zeros(count, np.float32)
    sums = [words.telling(np.empty(0, np.int64), np.empty(0, np.int64), count)]
    rng = np.random.default_rng(0)
    for part in parts:
        sampled = rng.random(len(part.links)) * inlinks[part.links[:, 2]] < _CONTEXTS_PER_ENTITY
        (first, end, entities), pages = part.links[sampled].T, part.link_pages[sampled]
        bounds = np.append(part.page_starts, len(part.ids))
        link, position = ranges(
            np.maximum(first - _CONTEXT_WORDS, bounds[pages]),
            np.minimum(end + _CONTEXT_WORDS, bounds[pages + 1]),
        )
        outside = (position < first[link]) | (position >= end[link])
        link, ids = link[outside], part.ids[position[outside]]

        page_of_word, position = ranges(bounds[:-1], bounds[1:])
        blocks = np.cumsum((position - bounds[page_of_word]) % _BLOCK_WORDS == 0) - 1
        block_topics = words.topics(blocks, part.ids, int(blocks.max(initial=0)) + 1)
        contexts = words.topics(link, ids, len(first)) + block_topics[blocks[first]]

        distinct, row = np.unique(entities, return_inverse=True)
        selector = (np.ones(len(row), np.float32), (row, np.arange(len(row))))
        topics[distinct] += sparse.csr_array(selector, (len(distinct), len(row))) @ contexts
        uses[distinct] += np.bincount(row)
        # Merging sums of like size keeps the total cost near linear.
        sums.append(words.telling(entities[link], ids, count))
        while len(sums) > 1 and sums[-2].nnz < 2 * sums[-1].nnz:
            sums.append(sums.pop() + sums.pop())
    # Many contexts outweigh the title and description, but slowly.
    topics /= np.maximum(uses, 1)[:, None] ** 0.75
    return topics, sum(sums[1:], sums[0])
