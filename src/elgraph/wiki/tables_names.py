"""The names of the entities: where each comes from, how often it is an anchor, and its rank."""

from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from elgraph.wiki.names import (
    ABSENT,
    CUT_NAME,
    FULL_NAME,
    MAX_NAME_CHARACTERS,
    SOURCES,
    VIA_BITS,
    WHOLE_NAME,
    name_key,
    short_names,
    unlinked_weight,
    without_qualifier,
)
from elgraph.wiki.tables_database import Database

# "John" is the head of many thousand titles. A guess from a title is kept only among a key's best.
MAX_RANK_OF_GUESS = 30
CANDIDATES_PER_NAME = 40


def write_names(database: Database, folder: Path, language: str, executor: Executor) -> int:
    """Write `names`, `red_names`, `refers_to` and `candidates`. Returns how many names were too long."""
    database.run(f"""
        CREATE TABLE spellings AS
        SELECT name, entity, sum(count)::INTEGER AS count, bit_or(sources) AS sources
        FROM (
            SELECT name, entity, count, {VIA_BITS["anchor"]} AS sources FROM anchors JOIN titles USING (title)
            UNION ALL SELECT name, {ABSENT}, count, {VIA_BITS["anchor"]}
                FROM anchors ANTI JOIN titles USING (title) ANTI JOIN other_titles USING (title)
            UNION ALL SELECT title, id, 0, {VIA_BITS["title"]} FROM entities
            UNION ALL SELECT title, entity, 0, {VIA_BITS["redirect"]} FROM redirects
            UNION ALL SELECT name, entity, 0, {VIA_BITS["disambiguation"]}
                FROM meanings JOIN titles USING (title)
            UNION ALL SELECT unnest(aliases), id, 0, {VIA_BITS["alias"]}
                FROM shards JOIN entities USING (position)
        )
        GROUP BY ALL;

        DROP TABLE anchors;
        CREATE TABLE keyed (
            key VARCHAR, entity INTEGER, count INTEGER, lower INTEGER, upper INTEGER, sources INTEGER
        );
    """)
    long_names = database.count(
        f"spellings WHERE length(name) > {MAX_NAME_CHARACTERS} AND entity <> {ABSENT}"
    )
    spellings = f"FROM spellings WHERE length(name) <= {MAX_NAME_CHARACTERS}"
    database.insert_mapped("keyed", partial(_keyed, language), spellings, executor)
    database.run(f"""
        DROP TABLE spellings;

        CREATE TABLE summed AS
        SELECT key, entity, sum(count)::INTEGER AS count, sum(lower)::INTEGER AS lower,
               sum(upper)::INTEGER AS upper, bit_or(sources) AS sources
        FROM keyed WHERE length(key) BETWEEN 1 AND {MAX_NAME_CHARACTERS}
        GROUP BY ALL;

        DROP TABLE keyed;
        CREATE VIEW red_names AS SELECT *, -1 AS rank FROM summed WHERE entity = {ABSENT};

        CREATE TABLE refers_to AS
        SELECT key, entity, count, lower, upper, sources, (row_number() OVER (
            PARTITION BY key
            ORDER BY count + {_unlinked_weight()} DESC, entity
        ) - 1)::INTEGER AS rank
        FROM summed LEFT JOIN inlink_counts USING (entity) WHERE entity <> {ABSENT}
        QUALIFY rank < {MAX_RANK_OF_GUESS} OR sources & {~CUT_NAME} > 0;
    """)
    via = ", ".join(f"if(sources & {VIA_BITS[source]} > 0, '{source}', NULL)" for source in SOURCES)
    database.write(
        f"""SELECT key, entity, count, lower, upper, concat_ws(',', {via}) AS via, rank
        FROM refers_to ORDER BY key, rank""",
        folder / "refers_to.parquet",
    )
    database.write(
        "SELECT key, sum(count)::INTEGER AS count FROM refers_to GROUP BY key ORDER BY key",
        folder / "names.parquet",
    )
    database.write(
        f"""SELECT ('0x' || left(md5(key), 16))::UBIGINT AS name_hash,
            entity, count, lower, upper, sources AS via
        FROM (
            FROM red_names UNION ALL
            FROM refers_to QUALIFY row_number() OVER (PARTITION BY key ORDER BY rank) <= {CANDIDATES_PER_NAME}
        )
        ORDER BY name_hash, rank""",
        folder / "candidates.parquet",
    )
    database.write("SELECT key, count FROM red_names ORDER BY key", folder / "red_names.parquet")
    return long_names


def _unlinked_weight() -> str:
    from duckdb import SQLExpression

    is_whole, is_full = (
        SQLExpression(f"(sources & {bits} > 0)::INTEGER") for bits in (WHOLE_NAME, FULL_NAME)
    )
    return str(unlinked_weight(is_whole, is_full, SQLExpression("ln(2 + coalesce(inlink_count, 0))")))


def _keyed(language: str, spellings: pa.RecordBatch) -> pa.Table:
    """The keys of a batch of spellings, and of the shorter names that titles and redirects give."""
    names, all_sources = spellings["name"].to_pylist(), spellings["sources"].to_pylist()
    title, redirect, disambiguation = VIA_BITS["title"], VIA_BITS["redirect"], VIA_BITS["disambiguation"]
    keys = [name_key(name, language) for name in names]
    rows = list(range(len(names)))
    for row, name in enumerate(names):
        sources = all_sources[row]
        if sources & title:
            for key, source in short_names(name, language).items():
                keys.append(key)
                rows.append(row)
                all_sources.append(VIA_BITS[source])
        if sources & (redirect | disambiguation) and (plain := without_qualifier(name)) != name:
            # Nobody writes "Mercury (disambiguation)" for the planet.
            all_sources[row] = sources & ~disambiguation
            keys.append(name_key(plain, language))
            rows.append(row)
            all_sources.append(sources & (redirect | disambiguation))
    counts = spellings["count"]
    uncounted = pa.repeat(pa.scalar(0, pa.int32()), len(keys) - len(names))

    def counts_where(wanted: list[bool]) -> pa.Array:
        return pa.concat_arrays([pc.multiply(counts, pa.array(wanted).cast(pa.int32())), uncounted])

    table = pa.table(
        {
            "key": pa.array(keys, pa.string()),
            "entity": spellings["entity"].take(pa.array(rows, pa.int32())),
            "count": pa.concat_arrays([counts, uncounted]),
            "lower": counts_where([name == name.lower() for name in names]),
            "upper": counts_where([name.isupper() for name in names]),
            "sources": pa.array(all_sources, pa.int32()),
        }
    )
    return table.filter(pc.field("sources") > 0)
