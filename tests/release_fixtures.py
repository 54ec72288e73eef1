"""Version 0.1.0, from git's history: its manual, and its commands in a separate process."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest

COMMIT = "c2fed30"
# All commands run in one process, which imports torch once.
_COMMANDS = """
import json, os, sys
import elgraph.cli
assert elgraph.cli.__file__.startswith(os.environ["PYTHONPATH"])
for command in json.loads(sys.argv[1]):
    assert not elgraph.cli.main(command, standalone_mode=False), command
"""


def login(server):
    """The environment that leads a command to this server, or to ours."""
    return {"NEO4J_URI": server.uri, "NEO4J_PASSWORD": server.password} if server else {}


@dataclass(frozen=True)
class Release:
    folder: Path

    def run(self, home, server, *commands):
        """Run these command lines in the folder that holds the home. Returns what they print."""
        environment = {"PYTHONPATH": str(self.folder / "src"), "ELGRAPH_HOME": str(home.path)}
        result = subprocess.run(
            [sys.executable, "-c", _COMMANDS, json.dumps([command.split() for command in commands])],
            cwd=home.path.parent,
            env=os.environ | environment | login(server),
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    command = ["git", "archive", COMMIT, "src", "docs", "README.md"]
    archive = shutil.which("git") and subprocess.run(
        command, cwd=Path(__file__).parents[1], capture_output=True
    )
    if not archive or archive.returncode:
        pytest.skip("needs git's history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return Release(folder)
