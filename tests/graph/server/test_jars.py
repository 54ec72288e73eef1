import hashlib
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from elgraph.errors import DatabaseError
from elgraph.graph.server import jars
from elgraph.progress import Progress

FILES = {"/org/example/b/1/b-1.jar": b"first" * 1000, "/org/example/a/2/a-2-linux.jar": b"second"}
B_JAR = next(iter(FILES))


class Repository(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path not in self.server.files:
            self.send_error(404)
            return
        self.server.downloads.append(self.path)
        body = self.server.files[self.path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        is_cut = self.path in self.server.cut_once and self.server.downloads.count(self.path) == 1
        self.wfile.write(body[:3] if is_cut else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def repository(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Repository) as server:
        server.files, server.downloads, server.cut_once = dict(FILES), [], []
        monkeypatch.setenv(jars.MIRROR_VARIABLE, f"http://user:secret@127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    monkeypatch.setattr(jars, "cache_folder", lambda: tmp_path)
    first, second = (hashlib.sha256(body).hexdigest() for body in FILES.values())
    lock = tmp_path / "test.lock"
    lock.write_text(f"# comment\n{first}  org.example:b:1\n{second}  org.example:a:2:linux\n")
    return lambda: jars.class_path(lock, Progress(enabled=False))


def test_commands_at_the_same_time_download_each_jar_once_and_keep_the_order(repository, fetch):
    with ThreadPoolExecutor(3) as pool:
        for class_path in [pool.submit(fetch) for _ in range(3)]:
            assert [file.read_bytes() for file in class_path.result()] == list(FILES.values())
    assert sorted(repository.downloads) == sorted(FILES)


def test_a_broken_download_and_a_damaged_cache_are_mended(repository, fetch):
    repository.cut_once.append(B_JAR)
    fetch()[0].write_bytes(b"damaged")
    assert [file.read_bytes() for file in fetch()] == list(FILES.values())
    assert repository.downloads.count(B_JAR) == 3


@pytest.mark.parametrize(("files", "cause"), [({B_JAR: b"other"}, "checksum"), ({}, "does not offer")])
def test_a_wrong_jar_never_reaches_the_cache(repository, fetch, tmp_path, files, cause):
    repository.files = files
    with pytest.raises(DatabaseError, match=cause) as error:
        fetch()
    assert "secret" not in str(error.value)
    assert list(tmp_path.rglob("*.jar")) == []


def test_the_mirrors_password_is_in_no_log(repository, fetch, caplog):
    repository.cut_once.append(B_JAR)
    with caplog.at_level(logging.DEBUG):
        fetch()
    assert B_JAR in caplog.text
    assert "secret" not in caplog.text


def test_the_shipped_lock_puts_parquet_floor_before_hadoop():
    names = [jar.name for jar in jars.read_lock(jars.LOCK_FILE)]
    assert names.index("parquet-floor") < names.index("hadoop-common")
