import itertools
import os
import socket
import subprocess
import sys
import time

import psutil
import pytest

from elgraph import executor as executors
from elgraph.errors import ElgraphError, InputError
from elgraph.executor import open_executor, ordered_map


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


def test_unusable_settings_are_refused(monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match="at least 1"), open_executor(0):
        pass
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed_port.getsockname()[1]}"
        with pytest.raises(InputError, match="Cannot reach"), open_executor(scheduler=address):
            pass
