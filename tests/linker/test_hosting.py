"""A linker inside another program: its threads, and its forks. Each case is a separate program."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It forks, and reads threads' times.")

START = """
import multiprocessing, os, sys, threading
import psutil, threadpoolctl, torch
import elgraph

TEXT = "Abraham Lincoln left Kentucky. Apollo helped Paris at Troy. Georgia borders Alabama. " * 300
(torch.ones(500, 500) @ torch.ones(500, 500)).sigmoid()  # The host's pool of threads is now running.
linker = elgraph.Linker.open(sys.argv[1])

def titles(text):
    return [link.title for link in linker.link(text).links]
"""

THREADS = """
torch.set_num_threads(3)

def settings():
    found = []
    def look():
        found.append((torch.__config__.parallel_info(), threadpoolctl.threadpool_info()))
    thread = threading.Thread(target=look)
    thread.start()
    thread.join()
    return found

def seconds():
    times = {thread.id: thread.user_time + thread.system_time for thread in psutil.Process().threads()}
    return times.pop(threading.get_native_id()), sum(times.values())

here, elsewhere = torch.__config__.parallel_info(), settings()
with linker.turn():
    assert settings() == elsewhere
titles(TEXT)
calling, others = seconds()
titles(TEXT * 4)
calling_after, others_after = seconds()
assert others_after - others < (calling_after - calling) / 20, "other threads computed"
assert (torch.__config__.parallel_info(), settings()) == (here, elsewhere)
"""

FORKS = """
# Each text has new names, so that each process must ask Neo4j.
texts = [f"{TEXT} {name} is far." for name in ("Alaska", "Angola", "Algeria", "Aruba", "Andorra", "Asia")]
titles(TEXT)
stop = threading.Event()

def keep_busy():
    while not stop.is_set():
        titles(TEXT)

(busy := threading.Thread(target=keep_busy, daemon=True)).start()
with multiprocessing.get_context("fork").Pool(3) as pool:
    from_children = pool.map(titles, texts, 1)
if (pid := os.fork()) == 0:
    with linker:
        sys.exit(titles("We saw Angola.") != ["Angola"])
assert os.waitpid(pid, 0)[1] == 0
stop.set()
busy.join()
assert from_children == list(map(titles, texts))
assert from_children[0][-1] == "Alaska"
"""


@pytest.mark.parametrize("program", [THREADS, FORKS], ids=["threads", "forks"])
def test_the_host_keeps_its_thread_settings_and_may_fork(trained_home, program):
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    command = [sys.executable, "-c", START + program, trained_home]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr
