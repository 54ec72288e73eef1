"""Talking to a server: where it is, running Cypher on it, and saying clearly what went wrong."""

import ctypes
import logging
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlsplit

from elgraph.errors import DatabaseError, InputError

if TYPE_CHECKING:
    import neo4j

# Runs one statement of a transaction with the given parameters, and returns its rows.
Run = Callable[..., list[Any]]

_SCHEMES = ("bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc")
_GAVE_UP, _LOG_FAILED = "needs to be restarted", "Could not append transaction"
_CONNECT_SECONDS = 5
_STREAMED_ROWS = 1000
_RETRY_PAUSES = (0.1, 0.4, 1.5, 3)
# Firewalls drop an idle connection silently, some after four minutes, and its next use would wait for two.
_CONNECTION_LIFETIME_SECONDS = 180

# The driver logs each failure that it raises, and with no handler Python would print that beside our message.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class ServerSettings:
    """A Neo4j server. No password means no login, and no database means the server's default one."""

    uri: str
    username: str | None = "neo4j"
    password: str | None = field(default=None, repr=False)
    database: str | None = None

    def __post_init__(self) -> None:
        # These messages do not quote the address, in case a password was typed into it.
        if "@" in self.uri:
            raise InputError("Put the Neo4j login in NEO4J_USERNAME and NEO4J_PASSWORD, not in the address.")
        try:
            parts = urlsplit(self.uri)
            # The driver would fail on a name such as "a..b" with a UnicodeError.
            host = (parts.hostname or "").encode("idna")
            is_valid = parts.scheme in _SCHEMES and host and parts.port != 0
            is_valid = is_valid and not (parts.path.strip("/") or parts.query or parts.fragment)
        except ValueError:
            is_valid = False
        if not is_valid:
            raise InputError("The Neo4j address must look like bolt://HOST:7687 or neo4j+s://HOST:7687.")

    @classmethod
    def from_environment(cls) -> "ServerSettings | None":
        """The server that NEO4J_URI names, or None for ours."""
        if not (uri := os.environ.get("NEO4J_URI")):
            return None
        return cls(uri, *(os.environ.get(f"NEO4J_{n}") or None for n in ("USERNAME", "PASSWORD", "DATABASE")))


class Keeper(Protocol):
    """What looks after our server for a connection."""

    def locate(self) -> ServerSettings | None:
        """Where the server is now that it does not answer."""

    def replace(self, failed_at: float) -> None:
        """Restart a server that asks for it."""

    def give_up(self, failed_at: float) -> DatabaseError:
        """End a server that runs without its database. Returns the error to raise."""


class Connection:
    """A pool of connections that threads may share, and that a forked child may go on using."""

    def __init__(
        self, server: ServerSettings, parameters: dict[str, Any], keeper: Keeper | None = None
    ) -> None:
        self._parameters = parameters
        self._keeper = keeper
        self._drivers = _Drivers(server)
        self._is_closed = False

    @property
    def server(self) -> ServerSettings:
        return self._drivers.current[0]

    def read(self, cypher: str, **parameters: Any) -> list[Any]:
        """The rows of a statement that is safe to repeat, in one round trip."""
        return self._auto_commit(cypher, parameters)

    def run(self, cypher: str, **parameters: Any) -> list[Any]:
        """Run a statement that is safe to repeat, for however long it takes.

        The server's `db.transaction.timeout` still holds for each batch of `IN TRANSACTIONS`.
        """
        from neo4j import Query

        return self._auto_commit(Query(cypher, timeout=0), parameters)

    def stream(self, cypher: str, **parameters: Any) -> Iterator[Any]:
        """The rows of a statement as they come, however many there are and however long it takes."""
        from neo4j import Query

        with self._session(fetch_size=_STREAMED_ROWS) as session:
            yield from session.run(Query(cypher, timeout=0), self._parameters | parameters)

    def version(self) -> frozenset[str]:
        """A value that changes with every write to the database, whoever makes it."""
        self.read("RETURN 1")
        with self._session() as session:
            session.run("RETURN 1").consume()
            return session.last_bookmarks().raw_values

    def write[T](self, work: Callable[[Run], T]) -> T:
        """Do all of `work` or none of it, and never twice.

        The driver calls it again after a deadlock or a lost connection, but not once a commit is under way.
        """

        def attempt(transaction: "neo4j.ManagedTransaction") -> T:
            return work(lambda cypher, **values: list(transaction.run(cypher, self._parameters | values)))

        self.read("RETURN 1")  # fails at once if the server is down, and finds or revives ours
        with self._session() as session:
            return session.execute_write(attempt)

    def close(self) -> None:
        self._is_closed = True
        self._drivers.close()

    def _auto_commit(self, statement: "str | neo4j.Query", parameters: dict[str, Any]) -> list[Any]:
        """The driver retries only managed transactions, which take more round trips and cannot batch."""
        # One more try at once, since the pool may have held a connection to a server that has restarted.
        pauses = {_Lost: iter([0.0]), _Transient: iter(_RETRY_PAUSES)}
        while True:
            started = time.time()
            try:
                with self._session() as session:
                    return list(session.run(statement, self._parameters | parameters))
            except (_Lost, _Transient) as error:
                if (pause := next(pauses[_Lost if isinstance(error, _Lost) else _Transient], None)) is None:
                    if self._keeper and isinstance(error, _Unavailable):
                        raise self._keeper.give_up(started) from None
                    raise
                time.sleep(pause)

    @contextmanager
    def _session(self, fetch_size: int = -1) -> Iterator["neo4j.Session"]:
        from neo4j import exceptions

        if self._is_closed:
            raise DatabaseError("This connection to Neo4j has been closed.")
        if self._drivers.process != os.getpid():
            self._drivers = _Drivers(self.server)
        server, driver = self._drivers.current
        started = time.time()
        try:
            # Sessions go to the writer even to read, so that on a cluster they see what we wrote.
            with driver.session(database=server.database, fetch_size=fetch_size) as session:
                yield session
        except (exceptions.Neo4jError, exceptions.DriverError, OSError) as error:
            raise self._recover(_explain(error, server), server, started) from None
        except UnicodeEncodeError:
            raise InputError("Neo4j cannot store text that holds half a surrogate pair.") from None

    def _recover(self, error: DatabaseError, server: ServerSettings, started: float) -> DatabaseError:
        """Do what may let another try succeed on our server. Returns the error to raise."""
        if self._keeper is None:
            return error
        # After a failed write to its disk, Neo4j keeps running but refuses even to read.
        if _GAVE_UP in str(error):
            self._keeper.replace(started)
            error = _Lost(str(error))
        # Another server on our old port refuses our password.
        if isinstance(error, _Lost | _Refused) and (found := self._keeper.locate()):
            self._drivers.switch_to(found)
        return error if self.server == server else _Lost(str(error))


class _Drivers:
    """One process's drivers. A forked child shares their sockets, so it must leave them alone."""

    def __init__(self, server: ServerSettings) -> None:
        self.process = os.getpid()
        self.lock = threading.Lock()
        self.current = server, _open_driver(server)
        self.opened = [self.current[1]]
        weakref.finalize(self, _keep_if_inherited, self.opened, self.process)

    def switch_to(self, server: ServerSettings) -> None:
        with self.lock:
            if server != self.current[0]:
                # The old driver stays open, since other threads may be inside it.
                self.opened.append(_open_driver(server))
                self.current = server, self.opened[-1]

    def close(self) -> None:
        if self.process == os.getpid():
            for driver in self.opened:
                driver.close()


def _keep_if_inherited(drivers: "list[neo4j.Driver]", process: int) -> None:
    """A driver says goodbye on its sockets when it is freed, and only a leak is not freed at exit."""
    if process != os.getpid():
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(drivers))


class _Lost(DatabaseError):
    """The server did not answer."""


class _Transient(DatabaseError):
    """The server failed in a way that may pass, such as a deadlock or a change of a cluster's leader."""


class _Unavailable(_Transient):
    """The server runs, but its database does not."""


class _Refused(DatabaseError):
    """The server did not accept the login."""


def _open_driver(server: ServerSettings) -> "neo4j.Driver":
    import neo4j

    return neo4j.GraphDatabase.driver(
        server.uri,
        auth=None if server.password is None else (server.username or "neo4j", server.password),
        connection_timeout=_CONNECT_SECONDS,
        connection_acquisition_timeout=3 * _CONNECT_SECONDS,
        max_connection_lifetime=_CONNECTION_LIFETIME_SECONDS,
        max_transaction_retry_time=sum(_RETRY_PAUSES),
        notifications_min_severity="OFF",
        telemetry_disabled=True,
    )


def _explain(error: Exception, server: ServerSettings) -> DatabaseError:
    from neo4j.exceptions import IncompleteCommit, Neo4jError

    where = f"Neo4j at {server.uri}"
    if isinstance(error, IncompleteCommit):
        return _Lost(f"Lost {where} while it saved a change, which is now made either whole or not at all.")
    if not isinstance(error, Neo4jError):
        reason = str(error).strip().rpartition("\n")[2] or type(error).__name__
        return _Lost(f"Cannot reach {where}. Check that it is running there. The driver says: {reason}")
    kind = (error.code or "").rpartition(".")[2]
    if kind == "Unauthorized" and server.password is None:
        return _Refused(f"{where} needs a password. Set NEO4J_PASSWORD.")
    if kind == "Unauthorized":
        return _Refused(f"{where} refused the username or password. Check NEO4J_USERNAME and NEO4J_PASSWORD.")
    if kind == "AuthenticationRateLimit":
        return _Refused(f"{where} has locked the user out for a few seconds after too many wrong passwords.")
    if kind == "CredentialsExpired":
        return _Refused(f"{where} wants the password changed first. Do that in Neo4j Browser.")
    if kind == "DatabaseNotFound":
        return DatabaseError(f"{where} has no database named {server.database!r}. Check NEO4J_DATABASE.")
    if kind == "DatabaseUnavailable":
        return _Unavailable(f"{where} is running, but its database is not. Its log says why.")
    reason = (error.message or "").strip().partition("\n")[0] or error.code
    if kind.endswith("OutOfMemoryError"):
        message = f"{where} ran out of memory. Change less at once, or give it more. It says: {reason}"
    elif _LOG_FAILED in str(reason):
        message = f"{where} could not save a change, and made it whole or not at all. Is its disk full?"
    else:
        message = f"{where} failed: {reason}"
    return _Transient(message) if error.is_retryable() else DatabaseError(message)
