import itertools
import multiprocessing
import os
import signal
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pytest

from elgraph.corpus.helpers import map_with_helpers


def here(number):
    time.sleep(0.002)
    return str(number)


def test_little_work_starts_no_process():
    for _ in map_with_helpers(here, str, os.getpid, range(20), 2):
        assert not multiprocessing.active_children()


def test_a_helper_that_is_still_starting_is_not_waited_for(monkeypatch):
    monkeypatch.setattr("elgraph.corpus.helpers.WORTH_SECONDS", 0)
    results = map_with_helpers(here, str, partial(time.sleep, 10_000), range(20), 1)
    assert list(results) == [*map(str, range(20))]
    assert not multiprocessing.active_children()


def test_what_a_helper_fails_at_is_done_here_and_a_broken_input_loses_no_result(monkeypatch):
    monkeypatch.setattr("elgraph.corpus.helpers.WORTH_SECONDS", 0)
    sent, submit, read, results = [], ProcessPoolExecutor.submit, [], []
    monkeypatch.setattr(ProcessPoolExecutor, "submit", lambda *given: sent.append(1) or submit(*given))

    def numbers():
        while len(sent) < 5:
            read.append(str(len(read)))
            yield len(read) - 1
        raise OSError("cut off")

    with pytest.raises(OSError, match="cut off"):
        for result in map_with_helpers(here, len, os.getpid, numbers(), 1):
            results.append(result)
    assert results == read


@pytest.mark.parametrize("dies", [False, True])
def test_results_stay_whole_and_in_order_also_if_a_helper_dies(monkeypatch, dies):
    monkeypatch.setattr("elgraph.corpus.helpers.WORTH_SECONDS", 0)
    read, results = itertools.count(), []
    stream = map_with_helpers(here, int, os.getpid, read, 1)
    while sum(isinstance(each, int) for each in results) < 5:
        results.append(next(stream))
    if dies:
        os.kill(multiprocessing.active_children()[0].pid, signal.SIGKILL)
    results += itertools.islice(stream, 50)
    stream.close()
    assert [*map(int, results)] == [*range(len(results))]
    assert next(read) < len(results) + 12
