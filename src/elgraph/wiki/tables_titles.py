"""Which titles are entities, and which entity every other spelling leads to."""

import glob
from concurrent.futures import Executor
from pathlib import Path

import pyarrow as pa

from elgraph.wiki.chinese import is_chinese, simplify
from elgraph.wiki.tables_database import Database

MIN_REDIRECTS_TO_JUDGE = 50
MAX_SHARE_OF_BROKEN_REDIRECTS = 0.05
# The least share of links to pages in a whole wiki, with and without sound redirects to vouch for it.
MIN_SHARE_IF_VOUCHED_FOR, MIN_SHARE = 0.15, 0.5


def read_pages(database: Database, shards: Path) -> int:
    """Make `shards`, `pages` (a row per title), `anchors` and `meanings`. Returns the pages left out."""
    files = ", ".join(_literal(file) for file in sorted(shards.glob("pages-*.parquet")))
    props_file = shards / "page_props.parquet"
    props = (
        f"read_parquet({_literal(props_file)}, hive_partitioning = false)"
        if props_file.exists()
        else "(SELECT 0 AS page_id, '' AS qid LIMIT 0)"
    )
    database.run(f"""
        CREATE VIEW shards AS
        SELECT *, (file_index::BIGINT << 32) + file_row_number AS position
        FROM read_parquet([{files}], file_row_number = true, hive_partitioning = false);

        -- Of pages with one title, the first wins, but any page wins over a redirect.
        CREATE TABLE pages AS
        SELECT position, title, kind, redirect, qid FROM shards LEFT JOIN {props} USING (page_id)
        QUALIFY row_number() OVER (PARTITION BY title ORDER BY kind = 'redirect', position) = 1;

        CREATE VIEW articles AS FROM shards SEMI JOIN (FROM pages WHERE kind = 'article') USING (position);

        CREATE TABLE anchors AS
        SELECT title, name, count(*)::INTEGER AS count
        FROM (SELECT unnest(targets) AS title, unnest(anchors) AS name FROM articles)
        GROUP BY ALL;

        CREATE TABLE meanings AS
        SELECT title AS name, unnest(targets) AS title
        FROM shards SEMI JOIN (FROM pages WHERE kind = 'disambiguation') USING (position);
    """)
    return database.count("shards") - database.count("pages")


def resolve_titles(database: Database, language: str, executor: Executor) -> int:
    """Make `missing` (titles with no page) and `hops` (title, final target). Returns the redirect loops."""
    database.run("""
        CREATE TABLE missing AS
        SELECT DISTINCT title FROM (
            SELECT title FROM anchors
            UNION ALL SELECT title FROM meanings
            UNION ALL SELECT redirect FROM pages WHERE kind = 'redirect'
        ) ANTI JOIN pages USING (title);

        CREATE TABLE hops AS SELECT title, redirect AS target FROM pages WHERE kind = 'redirect';
    """)
    if is_chinese(language):
        _hop_across_scripts(database, executor)
    unfinished = "hops WHERE target IN (SELECT title FROM hops)"
    # Each round doubles the distance followed, so only loops outlast the last.
    for _ in range(database.count(unfinished).bit_length()):
        database.run("UPDATE hops SET target = next.target FROM hops next WHERE hops.target = next.title")
    loops = database.count(unfinished)
    database.run(f"UPDATE hops SET target = NULL WHERE title IN (SELECT title FROM {unfinished})")
    return loops


def _hop_across_scripts(database: Database, executor: Executor) -> None:
    """Lead each missing title to the best spelling that is the same in simplified script."""
    database.run("CREATE TABLE scripts (title VARCHAR, simplified VARCHAR)")
    database.insert_mapped("scripts", _simplified, "SELECT title FROM pages UNION ALL FROM missing", executor)
    database.run("""
        INSERT INTO hops
        WITH best AS (
            SELECT scripts.simplified, scripts.title AS target
            FROM scripts LEFT JOIN pages USING (title) LEFT JOIN scripts goal ON goal.title = redirect
            -- A redirect to its own other script would close a loop.
            WHERE goal.simplified IS DISTINCT FROM scripts.simplified
            QUALIFY row_number() OVER (
                PARTITION BY scripts.simplified
                ORDER BY kind NULLS LAST, scripts.title <> scripts.simplified, scripts.title
            ) = 1
        )
        SELECT title, target FROM missing JOIN scripts USING (title) JOIN best USING (simplified)
        WHERE title <> target;

        DELETE FROM missing WHERE title IN (SELECT title FROM hops);
        DROP TABLE scripts;
    """)


def _simplified(batch: pa.RecordBatch) -> pa.Table:
    titles = batch["title"]
    return pa.table({"title": titles, "simplified": [simplify(title) for title in titles.to_pylist()]})


def is_excerpt(database: Database) -> tuple[bool, float]:
    """Whether the dump is only a part of its wiki, and the share of its links that lead to a page.

    Most links of a small wiki are red, but its editors delete broken redirects, so those tell more.
    """
    (share,) = database.row("""
        SELECT coalesce(1 - sum(count * (missing.title IS NOT NULL)::INTEGER) / sum(count), 1)
        FROM anchors LEFT JOIN hops USING (title)
        LEFT JOIN missing ON missing.title = coalesce(target, anchors.title)
    """)
    redirects = database.count("hops SEMI JOIN pages USING (title)")
    if redirects < MIN_REDIRECTS_TO_JUDGE:
        return share < MIN_SHARE, share
    broken = database.count("hops SEMI JOIN pages USING (title) WHERE target IN (FROM missing)")
    return broken > MAX_SHARE_OF_BROKEN_REDIRECTS * redirects or share < MIN_SHARE_IF_VOUCHED_FOR, share


def choose_entities(database: Database, red_links: bool) -> None:
    """Make `entities` (articles first, by title), `titles` (every spelling of one), and `other_titles`.

    Those are no entity, but nor do they name something that the wiki lacks: disambiguation pages and loops.
    """
    database.run(rf"""
        CREATE MACRO qualifier(title) AS CASE WHEN title LIKE '%)' THEN regexp_extract(title, '\([^(]*$') END;

        -- A missing "Mercury (disambiguation)" is no entity. The dump shows its language's word for that.
        CREATE TABLE disambiguation_qualifiers AS
        SELECT qualifier(title) AS qualifier FROM pages WHERE kind <> 'redirect'
        GROUP BY ALL HAVING count_if(kind = 'disambiguation') > greatest(1, count(*) / 2);

        CREATE TABLE entities AS
        SELECT (row_number() OVER (ORDER BY position IS NULL, title) - 1)::INTEGER AS id, *
        FROM (
            SELECT title, position, qid FROM pages WHERE kind = 'article'
            UNION ALL
            SELECT title, NULL, NULL FROM missing
            ANTI JOIN disambiguation_qualifiers ON qualifier = qualifier(title)
            WHERE {red_links}
        );

        CREATE TABLE titles AS
        SELECT title, id AS entity FROM entities
        UNION ALL SELECT hops.title, id FROM hops JOIN entities ON entities.title = target;

        CREATE TABLE other_titles AS
        WITH ambiguous AS (
            SELECT title FROM pages WHERE kind = 'disambiguation'
            UNION ALL
            SELECT title FROM missing SEMI JOIN disambiguation_qualifiers ON qualifier = qualifier(title)
        )
        FROM ambiguous UNION ALL SELECT title FROM hops WHERE target IS NULL OR target IN (FROM ambiguous);

        DROP TABLE missing;
        DROP TABLE hops;
    """)


def _literal(file: Path) -> str:
    """A path in SQL, where a view takes no parameters."""
    return "'" + glob.escape(str(file)).replace("'", "''") + "'"
