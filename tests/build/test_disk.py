import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from elgraph.build.disk import explain_failure
from elgraph.errors import KnowledgeBaseError


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
def test_a_full_disk_is_named(tmp_path):
    with pytest.raises(KnowledgeBaseError, match=r"is full\. .*same command"), explain_failure(tmp_path):
        Path("/dev/full").write_text("more")


@pytest.mark.timeout(900)  # It starts Neo4j many times, which takes minutes on a slow machine.
def test_the_knowledge_base_survives_a_disk_that_really_fills(tmp_path):
    disk, scenario = tmp_path / "disk", Path(__file__).parents[1] / "full_disk_scenario.py"
    disk.mkdir()
    # A mount namespace needs no root, and takes its disk with it when it ends.
    mount = 'mount -t tmpfs -o size=400m none "$0" && exec "$@"'
    on_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, disk]
    if not shutil.which("unshare") or subprocess.run([*on_small_disk, "true"]).returncode:
        pytest.skip("needs Linux's user namespaces")
    assert subprocess.run([*on_small_disk, sys.executable, scenario, disk, tmp_path]).returncode == 0


def test_a_bug_is_not_disguised(tmp_path):
    with pytest.raises(KeyError), explain_failure(tmp_path):
        {}["absent"]
