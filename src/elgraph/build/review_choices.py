"""The choices made in review, in one SQLite file of the home. They name entities by reference."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from elgraph.documents import Span
from elgraph.errors import KnowledgeBaseError
from elgraph.formats.labels import GoldDocument, GoldMention
from elgraph.home import Home
from elgraph.versions import REVIEW_FORMAT, mismatch

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS texts (digest BLOB PRIMARY KEY, name BLOB NOT NULL, text BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS choices (
  digest BLOB NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL,
  reference TEXT, title TEXT, is_name INTEGER NOT NULL, PRIMARY KEY (digest, start, end)
);
PRAGMA user_version = {REVIEW_FORMAT};
COMMIT;
"""
_OF_TEXT = "SELECT start, end, reference, title, is_name FROM choices WHERE digest = ? ORDER BY start, end"
_ADD_TEXT = "INSERT OR IGNORE INTO texts VALUES (?, ?, ?)"
_WAIT_SECONDS = 30


class Choice(NamedTuple):
    """An entity; NIL, with no `reference`; or no name."""

    reference: str | None = None
    title: str | None = None
    is_name: bool = True


class Choices:
    def __init__(self, home: Home) -> None:
        self.file = home.path / "elgraph-review.sqlite"

    def set(self, name: str, text: str, span: Span, choice: Choice | None) -> None:
        """None forgets the span's choice. A text is kept only while it has one."""
        digest = _digest(text)
        with self._open(create=choice is not None) as store:
            if choice:
                store.execute(_ADD_TEXT, (digest, _bytes(name), _bytes(text)))
                store.execute("REPLACE INTO choices VALUES (?, ?, ?, ?, ?, ?)", (digest, *span, *choice))
            else:
                store.execute("DELETE FROM choices WHERE (digest, start, end) = (?, ?, ?)", (digest, *span))
                unused = "NOT EXISTS (SELECT 1 FROM choices WHERE choices.digest = texts.digest)"
                store.execute(f"DELETE FROM texts WHERE digest = ? AND {unused}", (digest,))

    def add_missing(self, texts: Iterable[tuple[str, str, dict[Span, Choice]]]) -> None:
        """For each name and text, the choices of spans that have none."""
        listed = list(texts)
        with self._open(create=bool(listed)) as store:
            for name, text, choices in listed:
                store.execute(_ADD_TEXT, (digest := _digest(text), _bytes(name), _bytes(text)))
                rows = [(digest, *span, *choice) for span, choice in choices.items()]
                store.executemany("INSERT OR IGNORE INTO choices VALUES (?, ?, ?, ?, ?, ?)", rows)

    def of(self, texts: Iterable[str]) -> dict[str, dict[Span, Choice]]:
        with self._open() as store:
            return {text: _choices(store, _digest(text)) for text in dict.fromkeys(texts)}

    def count(self) -> int:
        with self._open() as store:
            return store.execute("SELECT count(*) FROM choices").fetchone()[0]

    def all(self) -> Iterator[tuple[str, str, dict[Span, Choice]]]:
        """Each text after its name, with its choices."""
        with self._open() as store:
            for digest, name, text in store.execute("SELECT digest, name, text FROM texts ORDER BY rowid"):
                yield _text(name), _text(text), _choices(store, digest)

    def as_gold(self) -> Iterator[GoldDocument]:
        for name, text, choices in self.all():
            mentions = [GoldMention(*span, each.reference) for span, each in choices.items() if each.is_name]
            not_names = tuple(span for span, each in choices.items() if not each.is_name)
            yield GoldDocument(name, text, mentions, is_partial=True, not_names=not_names)

    def clear(self) -> int:
        """Returns how many there were."""
        with self._open() as store:
            store.execute("DELETE FROM texts")
            return store.execute("DELETE FROM choices").rowcount

    @contextmanager
    def _open(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        """One transaction. Reading makes no file."""
        try:
            place = self.file if create or self.file.exists() else ":memory:"
            with closing(sqlite3.connect(place, timeout=_WAIT_SECONDS)) as store, store:
                if not (found := store.execute("PRAGMA user_version").fetchone()[0]):
                    store.executescript(_SCHEMA)
                elif found != REVIEW_FORMAT:
                    raise KnowledgeBaseError(mismatch(str(self.file), found, REVIEW_FORMAT))
                store.execute("PRAGMA secure_delete = ON")
                yield store
        except sqlite3.Error as error:
            raise KnowledgeBaseError(f"Your labels in {self.file} cannot be used: {error}.") from None


def _choices(store: sqlite3.Connection, digest: bytes) -> dict[Span, Choice]:
    rows = store.execute(_OF_TEXT, (digest,))
    return {(start, end): Choice(reference, title, bool(flag)) for start, end, reference, title, flag in rows}


def _bytes(text: str) -> bytes:
    """SQLite's own text cannot hold half a surrogate pair."""
    return text.encode(errors="surrogatepass")


def _text(stored: bytes) -> str:
    return stored.decode(errors="surrogatepass")


def _digest(text: str) -> bytes:
    return hashlib.blake2b(_bytes(text), digest_size=16).digest()
