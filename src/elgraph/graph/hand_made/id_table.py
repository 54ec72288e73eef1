"""Ids of nodes or relationships on disk, since the user may have made any number of them."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping

_BATCH = 1000


class IdTable:
    """A set of ids, each of which may be given the id of its copy."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # a temporary file, which even a kill does not leave behind
        self._database.execute("CREATE TABLE ids (id TEXT UNIQUE, copy TEXT)")

    def add(self, ids: Iterable[str]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO ids (id) VALUES (?)", ((id_,) for id_ in ids))

    def batches(self) -> Iterator[list[str]]:
        """Those that have no copy yet."""
        following = "SELECT rowid, id FROM ids WHERE rowid > ? AND copy IS NULL ORDER BY rowid LIMIT ?"
        last = 0
        while rows := self._database.execute(following, (last, _BATCH)).fetchall():
            last = rows[-1][0]
            yield [id_ for _, id_ in rows]

    def set_copies(self, copies: Mapping[str, str]) -> None:
        self._database.executemany(
            "UPDATE ids SET copy = ? WHERE id = ?", ((copy, id_) for id_, copy in copies.items())
        )

    def copy_of(self, id_: str) -> str | None:
        return self._database.execute("SELECT max(copy) FROM ids WHERE id = ?", (id_,)).fetchone()[0]

    def close(self) -> None:
        self._database.close()
