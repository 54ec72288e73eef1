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
CREATE INDEX stored_text ON stored (path, text, place);
CREATE TABLE waiting (path TEXT, place INT, same_text TEXT, item BLOB);
CREATE INDEX waiting_path ON waiting (path);
"""
_IS_MOSTLY_KEPT = """
SELECT 2 * count(*) FILTER (WHERE id IN found OR id IN (SELECT same_text FROM waiting WHERE path = ?1))
  >= count(*)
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

    def same_text(self, path: str, place: int, text: str) -> tuple[str, int] | None:
        """The id and place of the stored row that has this text, and is in this place or the only one."""
        found = "SELECT id, place FROM stored WHERE path = ? AND text = ?"
        rows = self._run(f"{found} LIMIT 2", path, text).fetchall()
        if len(rows) == 1:
            return rows[0]
        return self._run(f"{found} AND place = ?", path, text, place).fetchone()

    def hold_back(self, path: str, place: int, same_text: str | None, item: object) -> bool:
        """If it may be an edit of a stored row, which only the end of the file can tell."""
        if may_be_edit := bool(self._unclaimed(path, place, same_text)):
            self._run("INSERT INTO waiting VALUES (?, ?, ?, ?)", path, place, same_text, pickle.dumps(item))
        return may_be_edit

    def waiting(self) -> Iterator[tuple[Any, list[str]]]:
        """Each row held back, with the ids of the stored ones that it may be an edit of.

        If most of a file's rows are gone, it is another file under the old name, and replaces nothing.
        """
        held = "SELECT place, same_text, item FROM waiting WHERE path = ? ORDER BY rowid"
        for (path,) in self._run("SELECT DISTINCT path FROM waiting").fetchall():
            is_edited = self._run(_IS_MOSTLY_KEPT, path).fetchone()[0]
            for place, same_text, item in self._run(held, path):
                yield pickle.loads(item), self._unclaimed(path, place, same_text) if is_edited else []

    def close(self) -> None:
        self._database.close()

    def _unclaimed(self, path: str, place: int, same_text: str | None) -> list[str]:
        if same_text is not None and not self.is_claimed(same_text):
            return [same_text]
        found = "SELECT id FROM stored WHERE path = ? AND place = ? AND id NOT IN found"
        return [id_ for (id_,) in self._run(found, path, place)]

    def _is_new(self, table: str, key: str) -> bool:
        return bool(self._run(f"INSERT OR IGNORE INTO {table} VALUES (?)", key).rowcount)

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._database.execute(statement, values)
