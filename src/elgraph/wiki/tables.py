"""Shards of pages counted into the tables that the graph is loaded from.

DuckDB does the counting. Every step is a join, a sort or an aggregate of fixed size, since those
spill to disk, and lists do not. The tables are, as Parquet files:

entities    id, title, description, qid, has_page, inlink_count, inlinks
titles      title, entity                 every spelling that leads to an entity
other_titles  title                       those that lead to a disambiguation page or a loop
redirects   title, entity
links       source, target
facts       source, relation, target
names       key, count
refers_to   key, entity, count, lower, upper, via, rank
red_names   key, count                    the anchors of links to missing pages that are no entities
candidates  name_hash, entity, count, lower, upper, via      each name's best, as linking reads them
"""

import shutil
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from elgraph.progress import Progress
from elgraph.wiki.inlinks import MAX_INLINKS, hash_pages
from elgraph.wiki.tables_database import Database, open_database
from elgraph.wiki.tables_names import write_names
from elgraph.wiki.tables_titles import choose_entities, is_excerpt, read_pages, resolve_titles

ENTITIES_PER_BLOCK = 100_000


@dataclass(frozen=True)
class TableSummary:
    entities: int
    articles: int
    redirects: int
    disambiguations: int
    names: int
    links: int
    facts: int
    qids: int
    red_links: bool
    share_of_links_to_pages: float
    duplicate_pages: int
    redirect_loops: int
    long_names: int


def write_tables(
    shards: Path,
    folder: Path,
    language: str,
    executor: Executor,
    progress: Progress,
    *,
    red_links: bool | None = None,
    memory_limit: str | None = None,
) -> TableSummary:
    """Count `shards` into `folder`.

    With `red_links`, a link target without a page is an entity. None decides from the data.
    """
    folder.mkdir(parents=True, exist_ok=True)
    spill = folder / "spill"
    shutil.rmtree(spill, ignore_errors=True)
    with open_database(spill, memory_limit) as database, progress.task("Counting", 5) as advance:
        duplicate_pages = read_pages(database, shards)
        advance(1)
        redirect_loops = resolve_titles(database, language, executor)
        excerpt, share_of_links_to_pages = is_excerpt(database)
        red_links = excerpt if red_links is None else red_links
        choose_entities(database, red_links)
        advance(1)
        _write_edges(database, folder)
        advance(1)
        _write_entities(database, folder / "entities.parquet")
        advance(1)
        long_names = write_names(database, folder, language, executor)
        advance(1)

        def rows(table: str) -> int:
            return pq.read_metadata(folder / f"{table}.parquet").num_rows

        return TableSummary(
            entities=rows("entities"),
            articles=database.count("pages WHERE kind = 'article'"),
            redirects=rows("redirects"),
            disambiguations=database.count("pages WHERE kind = 'disambiguation'"),
            names=rows("names"),
            links=rows("links"),
            facts=rows("facts"),
            qids=database.count("entities WHERE qid IS NOT NULL"),
            red_links=red_links,
            share_of_links_to_pages=round(share_of_links_to_pages, 3),
            duplicate_pages=duplicate_pages,
            redirect_loops=redirect_loops,
            long_names=long_names,
        )


def _write_edges(database: Database, folder: Path) -> None:
    database.run("""
        CREATE TABLE redirects AS
        SELECT title, entity FROM titles SEMI JOIN (FROM pages WHERE kind = 'redirect') USING (title);

        CREATE TABLE links AS
        SELECT DISTINCT source, entity AS target
        FROM (SELECT id AS source, unnest(targets) AS title FROM shards JOIN entities USING (position))
        JOIN titles USING (title)
        WHERE source <> entity
        ORDER BY target, source;

        CREATE VIEW facts AS
        SELECT DISTINCT source, relation, entity AS target
        FROM (
            SELECT id AS source, unnest(fact_relations) AS relation, unnest(fact_targets) AS title
            FROM shards JOIN entities USING (position)
        )
        JOIN titles USING (title)
        WHERE source <> entity;

        CREATE TABLE inlink_counts AS
        SELECT target AS entity, count(*)::INTEGER AS inlink_count FROM links GROUP BY target;
    """)
    database.write("FROM titles ORDER BY title", folder / "titles.parquet")
    database.write("FROM other_titles ORDER BY title", folder / "other_titles.parquet")
    database.write("FROM redirects ORDER BY title", folder / "redirects.parquet")
    database.write("FROM links", folder / "links.parquet")
    database.write("FROM facts ORDER BY ALL", folder / "facts.parquet")


def _write_entities(database: Database, file: Path) -> None:
    rows = database.batches(
        """
        SELECT id, entities.title, coalesce(description, '') AS description, qid,
               position IS NOT NULL AS has_page
        FROM entities LEFT JOIN shards USING (position)
        ORDER BY id
        """,
        ENTITIES_PER_BLOCK,
    )
    schema = rows.schema.append(pa.field("inlink_count", pa.int32())).append(pa.field("inlinks", pa.binary()))
    first_id = 0
    options = {"compression": "zstd", "use_dictionary": False, "write_statistics": ["id"]}
    with pq.ParquetWriter(file, schema, **options) as writer:
        for block in rows:
            inlinks = _packed_inlinks(database, first_id, len(block))
            writer.write_batch(pa.record_batch([*block.columns, *inlinks], schema=schema))
            first_id += len(block)
    database.run("DROP TABLE links")


def _packed_inlinks(database: Database, first_id: int, size: int) -> tuple[pa.Array, pa.Array]:
    """The in-link counts and packed in-link sets of a run of entities."""
    links = database.columns(f"FROM links WHERE target >= {first_id} AND target < {first_id + size}")
    rows = links["target"] - first_id
    hashes = hash_pages(links["source"])
    by_row_then_hash = np.sort(rows.astype(np.uint64) << 32 | hashes)
    counts = np.bincount(rows, minlength=size)
    place_in_row = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    kept = by_row_then_hash[place_in_row < MAX_INLINKS].astype("<u4")
    offsets = np.concatenate([[0], 4 * np.cumsum(np.minimum(counts, MAX_INLINKS))])
    packed = pa.Array.from_buffers(pa.large_binary(), size, [None, pa.py_buffer(offsets), pa.py_buffer(kept)])
    return pa.array(counts, pa.int32()), packed.cast(pa.binary())
