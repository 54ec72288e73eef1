import threading
from concurrent.futures import CancelledError

import pytest

from elgraph.turns import Turns, give_way, giving_way


def test_a_waiting_thread_gets_in_at_give_way_and_nowhere_else(monkeypatch):
    monkeypatch.setattr("elgraph.turns.TURN_SECONDS", 0)
    turns, order = Turns(), []

    def short():
        with turns.take():
            order.append("short")

    with turns.take(), turns.take():
        (thread := threading.Thread(target=short)).start()
        thread.join(0.2)
        assert order == []
        while not order:
            give_way()
        order.append("long")
    thread.join()
    assert order == ["short", "long"]


def test_cancelled_work_ends_and_frees_the_turn():
    turns, cancelled = Turns(), threading.Event()
    with pytest.raises(CancelledError), turns.take(cancelled):
        for _ in giving_way(iter(int, 1)):
            cancelled.set()
    with turns.take():
        assert list(giving_way(range(2_500))) == list(range(2_500))
