"""What one run has read. It is kept on disk, so that memory stays flat."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

_TABLES = """
CREATE TABLE places (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE given (id TEXT PRIMARY KEY, digest TEXT, origin TEXT) WITHOUT ROWID;
CREATE TABLE repeats (path TEXT, digest TEXT, number INT, PRIMARY KEY (path, digest)) WITHOUT ROWID;
CREATE TABLE found (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE files (path TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE stored (path TEXT, place INT, id TEXT, text TEXT);
CREATE INDEX stored_place ON stored (path, place);
CREATE TABLE waiting (path TEXT, id TEXT, is_same_text INT, item BLOB);
CREATE INDEX waiting_path ON waiting (path);
"""
_IS_MOSTLY_KEPT = """
SELECT 2 * sum(id IN found OR id IN (SELECT id FROM waiting WHERE path = ?1 AND is_same_text)) >= count(*)
FROM stored WHERE path = ?1
"""


class Ledger:
    def __init__(self) -> None:
        # A temporary file, which even a kill does not leave behind.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_TABLES)

    def is_new_place(self, place: str, digest: str) -> bool:
        """False if this content was read from this file or row before, as when a file is named twice."""
        return self._is_new("places", digest + place)

    def earlier_with_id(self, id_: str, digest: str, origin: str) -> tuple[str, str] | None:
        """The digest and origin of the first document with this id, unless this is the first."""
        if self._run("INSERT OR IGNORE INTO given VALUES (?, ?, ?)", id_, digest, origin).rowcount:
            return None
        return self._run("SELECT digest, origin FROM given WHERE id = ?", id_).fetchone()

    def repeats(self, path: str | None, digest: str) -> int:
        """How many rows of this file were the same as this one."""
        key = (path or "", digest)
        earlier = self._run("SELECT number FROM repeats WHERE path = ? AND digest = ?", *key).fetchone()
        number = earlier[0] + 1 if earlier else 0
        self._run("REPLACE INTO repeats VALUES (?, ?, ?)", *key, number)
        return number

    def claim(self, id_: str) -> bool:
        """Note that this stored document is among those read. False if another has claimed it."""
        return self._is_new("found", id_)

    def is_claimed(self, id_: str) -> bool:
        return bool(self._run("SELECT 1 FROM found WHERE id = ?", id_).fetchone())

    def is_new_file(self, path: str) -> bool:
        return self._is_new("files", path)

    def add_stored_rows(self, path: str, rows: Iterable[tuple[str, int, str]]) -> None:
        """The id, the place and the text's digest of each."""
        self._run("DELETE FROM stored WHERE path = ?", path)
        values = ((path, place, id_, text) for id_, place, text in rows)
        self._database.executemany("INSERT INTO stored VALUES (?, ?, ?, ?)", values)

    def wait_for_place(self, path: str, place: int, text: str, item: object) -> bool:
        """Hold a row back if a stored one that has not been read again was in this place."""
        free = (
            "SELECT id, text = ? FROM stored WHERE path = ? AND place = ? AND id NOT IN found ORDER BY 2 DESC"
        )
        if holder := self._run(free, text, path, place).fetchone():
            self._run("INSERT INTO waiting VALUES (?, ?, ?, ?)", path, *holder, pickle.dumps(item))
        return bool(holder)

    def waiting(self) -> Iterator[tuple[Any, str | None]]:
        """Each row held back, with the id of the stored one that it is an edit of.

        If most of a file's rows are gone, it is another file under the old name, and replaces nothing.
        """
        for (path,) in self._run("SELECT DISTINCT path FROM waiting").fetchall():
            is_edited = self._run(_IS_MOSTLY_KEPT, path).fetchone()[0]
            for id_, item in self._run("SELECT id, item FROM waiting WHERE path = ? ORDER BY rowid", path):
                yield pickle.loads(item), id_ if is_edited and self.claim(id_) else None

    def close(self) -> None:
        self._database.close()

    def _is_new(self, table: str, key: str) -> bool:
        return bool(self._run(f"INSERT OR IGNORE INTO {table} VALUES (?)", key).rowcount)

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._database.execute(statement, values)
