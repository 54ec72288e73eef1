import itertools
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import process as process_pools
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from elgraph import executor as executors
from elgraph.errors import ElgraphError, InputError
from elgraph.executor import open_executor, ordered_map, worker_in, worker_steps


def test_results_come_in_order_and_an_endless_input_is_read_only_a_little_ahead():
    numbers = itertools.count()
    with open_executor(2) as executor:
        results = list(itertools.islice(ordered_map(executor, hex, numbers), 50))
    assert results == [hex(number) for number in range(50)]
    assert next(numbers) <= 55


def test_a_dead_worker_is_a_clear_error():
    with pytest.raises(ElgraphError, match="worker process died"), open_executor(1) as executor:
        list(ordered_map(executor, os._exit, [1]))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_workers_end_when_their_parent_is_killed():
    script = """import time
from elgraph.executor import open_executor
with open_executor(2) as executor:
    executor.submit(time.sleep, 100)
    print(executor.submit(abs, 1).result(), flush=True)"""
    with psutil.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as parent:
        parent.stdout.readline()
        children = parent.children()
        parent.kill()
    assert len(children) >= 2
    deadline = time.monotonic() + 30
    while any(map(is_alive, children)) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not any(map(is_alive, children))


def test_a_pool_opens_on_windows_with_many_cores(monkeypatch):
    for module in (executors, process_pools):  # the second holds Python's check
        monkeypatch.setattr(module, "sys", SimpleNamespace(**vars(sys) | {"platform": "win32"}))
    monkeypatch.setattr(executors, "usable_cores", lambda: 128)
    with pytest.raises(ValueError, match="61"):
        process_pools.ProcessPoolExecutor(62)
    for workers in (None, 62):
        with open_executor(workers) as executor:
            assert list(ordered_map(executor, abs, [-1])) == [1]


def test_a_worker_takes_steps_in_its_own_folder_and_passes_on_errors(tmp_path):
    here = Path.cwd()
    with worker_in(tmp_path) as worker:
        steps = worker_steps(worker, partial(map, os.mkdir, ["a", "b", "a"]))
        assert [next(steps), next(steps)] == [None, None]
        assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]
        assert Path.cwd() == here
        with pytest.raises(FileExistsError):
            next(steps)
        assert list(worker_steps(worker, partial(map, abs, [0, -1, 2, 0]))) == [0, 1, 2, 0]


def test_ctrl_c_does_not_wait_for_a_workers_long_job(tmp_path):
    with pytest.raises(KeyboardInterrupt), worker_in(tmp_path) as worker:
        pid = worker.submit(os.getpid).result()
        job = worker.submit(time.sleep, 3600)
        while not job.running():
            time.sleep(0.01)
        raise KeyboardInterrupt
    assert not psutil.pid_exists(pid)


def test_unusable_settings_are_refused(monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match="at least 1"), open_executor(0):
        pass
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed_port.getsockname()[1]}"
        with pytest.raises(InputError, match="Cannot reach"), open_executor(scheduler=address):
            pass
