"""A connection on a server that deadlocks, enforces limits, or is cut off."""

import logging
import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

import neo4j
import pytest
from neo4j_fixtures import Neo4j526

from elgraph.errors import DatabaseError
from elgraph.graph import bolt
from elgraph.graph.bolt import Connection

LOCK = "MATCH (n:Locked {{name: '{0}', test: $test}}) SET n.count = n.count + 1 WITH n.count AS {0}"
COMMIT_MESSAGE = b"\x00\x02\xb0\x12\x00\x00"


class StrictServer(Neo4j526):
    def settings(self, ports):
        return super().settings(ports) | {
            "db.transaction.timeout": "300ms",
            "db.transaction.monitor.check.interval": "50ms",
            "db.memory.transaction.max": "8m",
        }


@pytest.fixture(scope="module")
def strict_server(tmp_path_factory):
    yield from StrictServer.running(tmp_path_factory.mktemp("strict-server"))


@pytest.fixture
def server(user_server):
    return user_server


@pytest.fixture
def connection(server, request):
    with closing(Connection(server, {"test": request.node.name})) as connection:
        connection.run("UNWIND ['a', 'b'] AS name CREATE (:Locked {name: name, count: 0, test: $test})")
        yield connection
        connection.run("MATCH (n:Locked {test: $test}) DELETE n")


@pytest.fixture
def competitor(connection, request):
    """Another program's open transaction, which holds the lock on node b."""
    server = connection.server
    with (
        neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password)) as driver,
        driver.session() as session,
        session.begin_transaction(timeout=0) as transaction,
    ):
        transaction.run(f"{LOCK.format('b')} RETURN b", test=request.node.name).consume()
        yield transaction


def wait_until_blocked(connection):
    while not any(
        status.startswith("Blocked") for (status,) in connection.run("SHOW TRANSACTIONS YIELD status")
    ):
        time.sleep(0.02)


@pytest.mark.parametrize("method", ["read", "run"])
def test_the_victim_of_a_deadlock_tries_again(connection, competitor, request, caplog, method):
    caplog.set_level(logging.DEBUG, "neo4j")
    # Of two transactions in a deadlock, Neo4j ends the one with fewer locks.
    competitor.run("UNWIND range(1, 50) AS i CREATE (n)-[r:SPARE]->(m) DELETE r, n, m").consume()
    both = f"{LOCK.format('a')} {LOCK.format('b')} RETURN b"
    if method == "run":
        both = f"CALL () {{ {both} }} IN TRANSACTIONS RETURN b"
    with ThreadPoolExecutor(1) as pool, competitor:
        rows = pool.submit(getattr(connection, method), both)
        wait_until_blocked(connection)
        competitor.run(f"{LOCK.format('a')} RETURN a", test=request.node.name).consume()
    assert rows.result()[0][0] == 2
    assert "DeadlockDetected" in caplog.text


class TestOnAStrictServer:
    @pytest.fixture
    def server(self, strict_server):
        return strict_server

    def test_a_long_job_outlasts_the_timeout_that_ends_a_read(self, connection, competitor):
        waiting = f"{LOCK.format('b')} RETURN b"
        with ThreadPoolExecutor(1) as pool, competitor:
            rows = pool.submit(connection.run, waiting)
            wait_until_blocked(connection)
            with pytest.raises(DatabaseError, match="timeout"):
                connection.read(waiting)
        assert rows.result()[0][0] == 2

    def test_a_lasting_lack_of_memory_is_named_with_its_setting(self, connection, monkeypatch):
        monkeypatch.setattr(bolt, "_RETRY_PAUSES", (0, 0))
        with pytest.raises(DatabaseError, match=r"ran out of memory.*db\.memory\.transaction\.max"):
            connection.run("UNWIND range(1, 100000) AS i CREATE (:Locked {test: $test})")
        assert connection.run("MATCH (n:Locked {test: $test}) RETURN count(n)")[0][0] == 2


@contextmanager
def losing_the_answer_to_a_commit(server):
    """The server's settings by way of a relay, which carries one connection and cuts it there."""

    def relay(listener):
        address = urlsplit(server.uri)
        with listener.accept()[0] as near, socket.create_connection((address.hostname, address.port)) as far:
            sent = b""
            while True:
                source = select.select([near, far], [], [])[0][0]
                data = source.recv(65536)
                if not data or (source is far and sent.endswith(COMMIT_MESSAGE)):
                    return
                (far if source is near else near).sendall(data)
                sent += data if source is near else b""

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(60)
        pool.submit(relay, listener)
        yield replace(server, uri=f"bolt://127.0.0.1:{listener.getsockname()[1]}")


def test_a_write_whose_commit_gets_no_answer_is_not_repeated(connection, server, request):
    count = f"{LOCK.format('a')} RETURN a"
    with (
        losing_the_answer_to_a_commit(server) as relayed,
        closing(Connection(relayed, {"test": request.node.name})) as unlucky,
        pytest.raises(DatabaseError, match="either whole or not at all"),
    ):
        unlucky.write(lambda run: run(count))
    assert connection.run(count)[0][0] == 2


@pytest.mark.parametrize(("lifetime", "connections"), [(bolt._CONNECTION_LIFETIME_SECONDS, 1), (0, 2)])
def test_a_pooled_connection_is_used_again_only_while_it_is_young(server, monkeypatch, lifetime, connections):
    monkeypatch.setattr(bolt, "_CONNECTION_LIFETIME_SECONDS", lifetime)
    asking = "SHOW TRANSACTIONS YIELD connectionId, currentQuery WHERE currentQuery STARTS WITH 'SHOW'"
    with closing(Connection(server, {})) as connection:
        assert len({connection.read(asking)[0][0] for _ in range(2)}) == connections


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_the_password_is_not_in_the_drivers_log(server, caplog, scheme):
    caplog.set_level(logging.DEBUG)
    with closing(Connection(replace(server, uri=server.uri.replace("bolt", scheme)), {})) as connection:
        connection.write(lambda run: run("RETURN 1"))
    assert "LOGON" in caplog.text
    assert server.password not in caplog.text
