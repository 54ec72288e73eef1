import itertools
import os
from concurrent.futures import ProcessPoolExecutor

import distributed
import psutil
import pytest

from elgraph.corpus.linking import LinkerSource, link_corpus
from elgraph.documents import Document

SENTENCES = [
    "Abraham Lincoln was born in Kentucky.",
    "Apollo 11 took Neil Armstrong to the Moon.",
    "",
    "Aristotle taught in Athens.",
]
DOCUMENTS = [Document(number, SENTENCES[number % 4]) for number in range(200)]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("elgraph.documents.BATCH_DOCUMENTS", 8)


def summary(results):
    results = list(results)
    spans = [(each.id, [(link.start, link.end, link.title) for link in each.links]) for each in results]
    return spans, [link.confidence for each in results for link in each.links]


@pytest.fixture(scope="module")
def expected(linker):
    spans, confidences = summary(linker.link_many(DOCUMENTS))
    assert confidences
    return spans, pytest.approx(confidences, abs=0.01)


def test_a_local_pool_gives_the_results_of_one_process(trained_home, expected):
    assert summary(link_corpus(LinkerSource(trained_home), DOCUMENTS, workers=2)) == expected


def test_helpers_that_join_by_themselves_give_them_too(trained_home, expected, monkeypatch):
    monkeypatch.setattr("elgraph.corpus.helpers.WORTH_SECONDS", 0)
    monkeypatch.setattr("elgraph.corpus.linking.spare_processes", lambda: 1)
    sent, submit = [], ProcessPoolExecutor.submit
    monkeypatch.setattr(ProcessPoolExecutor, "submit", lambda *given: sent.append(1) or submit(*given))
    # The stream goes on until a helper has had some batches.
    rounds = itertools.takewhile(lambda _: len(sent) < 4, itertools.repeat(DOCUMENTS))
    results = list(
        link_corpus(LinkerSource(trained_home), itertools.chain.from_iterable(rounds), workers="auto")
    )
    assert results and all(summary(each) == expected for each in itertools.batched(results, 200, strict=True))


def test_a_cluster_gives_them_too_when_a_worker_is_killed(trained_home, expected):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            memory_limit=0,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        victim = psutil.Process(min(client.run(os.getpid).values()))
        results = link_corpus(LinkerSource(trained_home), DOCUMENTS, scheduler=cluster.scheduler_address)
        first = next(results)
        victim.kill()
        assert summary([first, *results]) == expected
        # A frame of the driver that Dask's profiler holds can break a query.
        sampled = repr(client.profile())
        assert "link_on_worker" in sampled and "_workers_linker" not in sampled and "bolt.py" not in sampled


def test_an_endless_stream_is_read_only_a_little_ahead(trained_home):
    numbers = itertools.count()
    results = link_corpus(LinkerSource(trained_home), (Document(number, "Athens") for number in numbers))
    assert [next(results).id for _ in range(3)] == [0, 1, 2]
    results.close()
    assert next(numbers) < 20
