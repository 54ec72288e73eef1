"""A connection that was opened before a fork, in a real process that ends as a web server's worker does."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

SCRIPT = """
import gc, os, signal, sys, threading
from elgraph.graph.bolt import Connection, ServerSettings

def socket_of(run, name):
    '''What the server calls the socket that this statement comes by.'''
    asking = f"SHOW TRANSACTIONS YIELD connectionId, currentQuery WHERE currentQuery CONTAINS '{name}'"
    return run(asking)[0][0]

def fork():
    if (pid := os.fork()) == 0:
        signal.alarm(60)
    return pid

def expect_success(pid):
    assert os.waitpid(pid, 0)[1] == 0

def hold_a_transaction_and_the_locks(run):
    busy_sockets.append(socket_of(run, "busy"))
    with busy._drivers.lock, busy._drivers.opened[-1]._pool.lock:
        entered.set()
        may_leave.wait()
    busy_sockets.append(socket_of(run, "busy"))

idle, busy = (Connection(ServerSettings.from_environment(), {}) for _ in range(2))
entered, may_leave, busy_sockets = threading.Event(), threading.Event(), []
idle_socket = socket_of(idle.read, "idle")
# Before any thread, since what a lost thread held is never freed in the child.
expect_success(fork() or sys.exit())
assert socket_of(idle.read, "idle") == idle_socket

thread = threading.Thread(target=busy.write, args=[hold_a_transaction_and_the_locks], daemon=True)
thread.start()
entered.wait()
taken = {idle_socket, *busy_sockets}

for steps in ["close", "drop", "use", "fork use", "use fork use close"]:
    if pid := fork():
        expect_success(pid)
        assert socket_of(idle.read, "idle") == idle_socket, steps
        continue
    for step in steps.split():
        if step == "use":
            sockets = {socket_of(idle.read, "child"), busy.write(lambda run: socket_of(run, "child"))}
            assert not sockets & taken
            taken |= sockets
        elif step == "close":
            idle.close()
            busy.close()
        elif step == "drop":
            del idle
            gc.collect()
        elif pid := fork():
            expect_success(pid)
            break
    sys.exit()

may_leave.set()
thread.join()
assert len(busy_sockets) == 2 and len(set(busy_sockets)) == 1
"""


def test_children_work_and_leave_the_parents_sockets_alone(user_server):
    login = {"NEO4J_URI": user_server.uri, "NEO4J_PASSWORD": user_server.password}
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", SCRIPT]
    ended = subprocess.run(command, env=os.environ | login, capture_output=True, text=True)
    assert (ended.stderr, ended.returncode) == ("", 0)
