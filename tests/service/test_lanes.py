"""Long requests, clients that leave, and shutting down. The tests wait for events, and time nothing."""

import http.client
import json
import queue
import re
import socket
import subprocess
import sys
import threading
from contextlib import closing

import pytest
import uvicorn

from elgraph.linker.pipeline import Pipeline
from elgraph.service.app import create_app
from elgraph.service.server import listen

BOOK = "Abraham Lincoln left Kentucky for Illinois.\n\n" * 60_000
BOOK_BATCHES = 180


def send(port, text):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request("POST", "/link", json.dumps({"text": text}), {"Content-Type": "application/json"})
    return connection


@pytest.fixture
def port(linker):
    with listen("127.0.0.1", 0) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(linker), log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield listener.getsockname()[1]
        server.should_exit = True
        thread.join()


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch that is linked."""
    sizes, decide = queue.Queue(), Pipeline.decide

    def watched(pipeline, batch, **options):
        sizes.put(len(batch))
        return decide(pipeline, batch, **options)

    monkeypatch.setattr(Pipeline, "decide", watched)
    return sizes


def test_a_tweet_passes_three_books_and_they_are_dropped_when_their_clients_leave(port, batches):
    books = [send(port, BOOK) for _ in range(3)]
    batches.get(timeout=120)
    with closing(send(port, "Alaska is cold.")) as tweet:
        assert json.load(tweet.getresponse())["links"][0]["title"] == "Alaska"
    for book in books:
        book.close()
    # This one queues behind the books, so their work has ended once it is answered.
    with closing(send(port, "Angola is warm. " * 2_000)) as long:
        assert len(json.load(long.getresponse())["links"]) == 2_000
    assert batches.qsize() < BOOK_BATCHES / 2


def test_no_unfinished_request_outlasts_sigterm(trained_home):
    command = [sys.executable, "-m", "elgraph", "serve", "--home", str(trained_home), "--port", "0"]
    head = "POST {} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 99\r\n"
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = int(next(found[1] for line in process.stderr if (found := re.search(r":(\d+)$", line))))
            halves = [head.format("/link"), head.format("/link") + "\r\n{", head.format("/nif") + "\r\n<"]
            clients = [socket.create_connection(("127.0.0.1", port)) for _ in halves]
            for client, half in zip(clients, halves, strict=True):
                client.sendall(half.encode())
            with closing(send(port, "Alaska")) as whole:
                assert whole.getresponse().status == 200
            process.terminate()
            process.wait(60)
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
    for client in clients:
        client.close()
