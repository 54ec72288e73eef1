"""Shards from a Dask cluster of real processes on this machine."""

import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import distributed
import psutil
import pytest

from elgraph.executor import open_executor
from elgraph.progress import Progress
from elgraph.wiki.tables import write_tables


@pytest.fixture(scope="module")
def cluster():
    """The scheduler's address, and the two workers."""
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=0, scheduler_port=0, **options) as local:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        command += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        command += ["--no-nanny", "--nthreads", "1"]
        workers = [psutil.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            with distributed.Client(local, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            yield local, workers
        finally:
            for worker in workers:
                if worker.poll() is None:
                    worker.kill()
                    worker.wait()


def build(dumps, excerpt, **where):
    shutil.rmtree(dumps.shards, ignore_errors=True)
    with open_executor(**where) as executor:
        summary = dumps.read(excerpt, executor=executor, chunk_bytes=300_000)
        write_tables(dumps.shards, dumps.shards / "tables", "en", executor, Progress(enabled=False))
    return summary, {path.name: path.read_bytes() for path in dumps.shards.rglob("*.parquet")}


def test_a_cluster_writes_the_same_files_as_the_pool_even_if_a_worker_is_killed(dumps, real_excerpt, cluster):
    local, workers = cluster
    expected = build(dumps, real_excerpt, workers=2)
    assert build(dumps, real_excerpt, scheduler=local.scheduler_address) == expected

    # A stopped worker takes tasks and finishes none, so it is sure to die with work in hand.
    workers[0].suspend()
    with ThreadPoolExecutor(1) as background:
        result = background.submit(build, dumps, real_excerpt, scheduler=local.scheduler_address)
        while not (result.done() or all(worker.processing for worker in local.scheduler.workers.values())):
            time.sleep(0.002)
        was_running = not result.done()
        workers[0].kill()
        assert result.result() == expected
    assert was_running
