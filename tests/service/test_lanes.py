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

from elgraph.documents import Document
from elgraph.errors import LimitError
from elgraph.linker.pipeline import Pipeline
from elgraph.service.app import create_app
from elgraph.service.batching import Batcher, Job
from elgraph.service.server import listen

BOOK = "Abraham Lincoln left Kentucky for Illinois.\n\n" * 60_000
BOOK_BATCHES = 180


def send(port, text, query=""):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    body = json.dumps({"text": text})
    connection.request("POST", f"/link{query}", body, {"Content-Type": "application/json"})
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


def test_short_requests_that_wait_are_linked_together_and_each_gets_its_own_answer(
    port, linker, batches, monkeypatch
):
    places = ["Alaska", "Angola", "Algeria", "Albania"] * 3
    asked = [(f"We flew to {place}.", "") for place in places]
    asked += [("We flew to Alaska.", "?only_type=person"), ("We flew to Alaska.", "?only_type=nothing")]
    arrived, add = queue.Queue(), Batcher.add
    monkeypatch.setattr(Batcher, "add", lambda *given: arrived.put(add(*given)))
    with linker.turn():
        connections = [send(port, *each) for each in asked]
        for _ in asked:
            arrived.get(timeout=120)
    responses = [connection.getresponse() for connection in connections]
    assert [response.status for response in responses] == [200] * (len(places) + 1) + [422]
    titles = [[link["title"] for link in json.load(response)["links"]] for response in responses[:-1]]
    assert titles == [*([place] for place in places), []]
    assert batches.qsize() <= 3


def test_a_text_that_trips_the_linker_fails_only_its_own_request(linker, monkeypatch):
    link, batcher = Pipeline.link, Batcher(linker)

    def tripping(pipeline, documents, request):
        assert all(document.text != "trip" for document in documents)
        return link(pipeline, documents, request)

    monkeypatch.setattr(Pipeline, "link", tripping)
    monkeypatch.setattr("elgraph.linker.pipeline.MAX_MENTIONS", 1)
    texts = ["We flew to Alaska.", "trip", "We flew to Angola, and then to Alaska.", "gone"]
    good, tripped, long, gone = jobs = [Job([Document(1, text)], {}) for text in texts]
    for job in jobs:
        batcher.add(job)
    gone.result.cancel()
    batcher.link_waiting()
    assert good.result.result(0)[0].links[0].title == "Alaska"
    assert [type(job.result.exception(0)) for job in (tripped, long)] == [AssertionError, LimitError]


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
