"""These share one server, and each leaves it running."""

import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import urlsplit

import httpx
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from neo4j_fixtures import ENDLESS_JAVA, meanings

from elgraph.errors import DatabaseError, KnowledgeBaseError
from elgraph.graph.connection import open_graph
from elgraph.graph.loading import drop_graph, load_graph
from elgraph.graph.schema import STAMP
from elgraph.graph.server import config as server_config
from elgraph.graph.server import jars, java, local_server
from elgraph.graph.server.local_server import LocalServer
from elgraph.home import Home, cache_folder
from elgraph.progress import Progress

START = """
import sys
from elgraph.graph.server.local_server import LocalServer
from elgraph.home import Home
home = Home.at(sys.argv[1])
print(LocalServer(home, home.live()).start().pid)
"""


@pytest.fixture
def graph(tiny_local_graph):
    return tiny_local_graph


@pytest.fixture
def server(graph):
    return LocalServer(graph.home, graph.build)


def test_it_listens_on_two_loopback_ports_and_talks_to_nobody_else(server):
    status = server.status()
    sockets = psutil.Process(status.pid).net_connections("inet")
    assert {(s.type, s.laddr.ip.removeprefix("::ffff:")) for s in sockets} == {
        (socket.SOCK_STREAM, "127.0.0.1")
    }
    listening = {s.laddr.port for s in sockets if s.status == psutil.CONN_LISTEN}
    assert listening == {urlsplit(status.uri).port, urlsplit(status.browser_url).port}


def test_the_password_is_needed_and_is_in_one_private_file(server):
    status = server.status()
    query = status.browser_url.replace("browser/", "db/neo4j/query/v2")
    assert httpx.post(query, json={"statement": "RETURN 1"}, trust_env=False).status_code == 401
    files = [file for file in server.store.rglob("*") if file.is_file()]
    assert [file for file in files if status.password.encode() in file.read_bytes()] == [status.password_file]
    process = psutil.Process(status.pid)
    assert status.password not in repr([status, process.cmdline(), process.environ()])
    if sys.platform != "win32":
        assert (status.password_file.stat().st_mode & 0o777, server.store.stat().st_mode & 0o777) == (
            0o600,
            0o700,
        )


def test_starting_and_loading_again_reuse_it(graph, server):
    status = server.status()
    load_graph(graph.home, graph.build, None, Progress(enabled=False))
    assert server.start() == status


def crash(server):
    process = psutil.Process(server.status().pid)
    process.kill()
    psutil.wait_procs([process])


@pytest.fixture
def launches(monkeypatch):
    """The argument file of each launch by this process."""
    launch, files = java.launch, []

    def watched(folder, job, *arguments):
        process = launch(folder, job, *arguments)
        files.append(java.argument_file(folder, job).read_bytes())
        return process

    monkeypatch.setattr(java, "launch", watched)
    return files


def test_clients_bring_back_only_a_live_server_and_do_not_hammer_one_that_fails(
    graph, server, launches, monkeypatch, tmp_path
):
    crash(server)
    graph.home.make_live(replace(graph.build, id="the-next-build"))
    with pytest.raises(DatabaseError, match="Cannot reach"):
        graph.revision()
    graph.home.pointer.unlink()
    with pytest.raises(DatabaseError, match="Cannot reach"):
        graph.revision()
    assert launches == []

    graph.home.make_live(graph.build)
    with monkeypatch.context() as patch, ThreadPoolExecutor(4) as pool:
        patch.setattr(LocalServer, "main_class", "NoSuchClass")
        errors = [call.exception() for call in [pool.submit(graph.revision) for _ in range(12)]]
    assert {type(error) for error in errors} == {DatabaseError}
    assert all(re.search(r"did not start: .*NoSuchClass.*server\.log", str(error)) for error in errors)
    assert len(launches) == 1

    # This start also has its jars where no relative ASCII path leads, and behind a link.
    shutil.copytree(cache_folder() / "jars", tmp_path / "Søren 家 100%/jars")
    (tmp_path / "cache").symlink_to(tmp_path / "Søren 家 100%")
    monkeypatch.setattr(jars, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(local_server, "_RETRY_SECONDS", 0)
    with ThreadPoolExecutor(4) as pool:
        write = pool.submit(graph.edit, lambda run: "written")
        assert list(pool.map(lambda _: list(meanings(graph, "sun")), range(8))) == [["sun"]] * 8
    assert write.result() == "written"
    assert len(launches) == 2 and all(file.isascii() for file in launches)
    assert all(word.isascii() for word in psutil.Process(server.status().pid).cmdline()[1:])
    assert "Neo4j Browser" in httpx.get(server.status().browser_url, trust_env=False).text


def test_a_stopped_server_waits_for_commands_which_start_one_that_open_graphs_find(graph, server):
    graph.home.make_live(graph.build)
    old = server.status()
    assert server.stop()
    for use in (
        graph.revision,
        lambda: graph.edit(lambda run: None),
        lambda: open_graph(graph.home, graph.build, None, even_if_stopped=False),
    ):
        with pytest.raises(DatabaseError, match=r"was stopped.*`elgraph db start`"):
            use()
    assert server.status() is None

    command = [sys.executable, "-c", START, graph.home.path]
    with socket.create_server(("127.0.0.1", urlsplit(old.uri).port)):
        commands = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
        pids = {int(command.communicate()[0]) for command in commands}
    new = server.status()
    assert pids == {new.pid}
    assert (new.uri != old.uri, new.browser_url) == (True, old.browser_url)
    assert list(meanings(graph, "sun")) == ["sun"]


def test_a_store_opens_after_a_failed_start_and_with_a_garbled_end_of_its_log(graph, server, launches):
    graph.edit(lambda run: None)
    saved = graph.connection.read(f"{STAMP} RETURN stamp.edited")
    crash(server)
    logs = server.store / "data/transactions/neo4j"
    with max(logs.glob("neostore.transaction.db.*")).open("ab") as log:
        log.write(b"\xa0 half of an entry" * 100)

    hidden = logs.rename(logs.with_name("hidden"))
    graph.home.make_live(graph.build)
    for _ in range(2):
        with pytest.raises(DatabaseError, match=r"could not open its store.*debug\.log"):
            graph.revision()
    assert (len(launches), server.status()) == (1, None)
    shutil.rmtree(logs, ignore_errors=True)
    hidden.rename(logs)
    with open_graph(graph.home, graph.build, None) as reopened:
        assert reopened.connection.read(f"{STAMP} RETURN stamp.edited") == saved


def test_a_copy_does_not_take_over_the_originals_server(graph, server, tmp_path):
    copy = replace(graph.build, path=tmp_path / "build")
    shutil.copytree(graph.build.path, copy.path)
    twin = LocalServer(Home.at(tmp_path), copy)
    assert (twin.status(), twin.stop()) == (None, False)
    assert server_config.configured_ports(copy.store) == (0, 0)
    assert server.status() is not None


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not move a folder that is in use.")
def test_it_starts_after_a_move_a_lost_password_and_a_lost_race_for_a_port(graph, server, monkeypatch):
    old = server.status()
    moved = replace(graph.build, path=graph.build.path.with_name("moved"))
    graph.build.path.rename(moved.path)
    try:
        # The server still runs, under its old path, and is found there to be stopped.
        assert LocalServer(graph.home, moved).status() is None
        assert LocalServer(graph.home, moved).stop()
    finally:
        moved.path.rename(graph.build.path)
    old.password_file.unlink()

    free_ports = server_config.free_ports
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken = [other.getsockname()[1]]
        monkeypatch.setattr(
            server_config,
            "free_ports",
            lambda ports: free_ports(ports)._replace(bolt=taken.pop()) if taken else free_ports(ports),
        )
        new = server.start()
    assert new.password != old.password
    assert list(meanings(graph, "sun")) == ["sun"]


def test_a_failed_import_names_its_cause_and_an_orphaned_one_is_ended(tiny_wiki, tmp_path):
    home = Home.at(tmp_path)
    build = tiny_wiki.build(home, on_local_server=True)
    pq.write_table(pa.table({"source": [0], "target": [987]}), build.tables / "links.parquet")
    with pytest.raises(DatabaseError, match=r"import failed: .*import\.log"):
        load_graph(home, build, None, Progress(enabled=False))

    orphan = java.launch(build.store, "import", [tmp_path], ENDLESS_JAVA)
    drop_graph(home, build, None)
    assert orphan.wait(10) != 0
    with pytest.raises(KnowledgeBaseError, match="no Neo4j store"):
        LocalServer(home, build).start()


def test_a_build_without_a_store_has_no_server(tiny_wiki, tmp_path):
    home = Home.at(tmp_path)
    build = tiny_wiki.build(home, on_local_server=True)
    assert (LocalServer(home, build).status(), LocalServer(home, build).stop()) == (None, False)
    with pytest.raises(KnowledgeBaseError, match="elgraph ingest"):
        open_graph(home, build, None)
