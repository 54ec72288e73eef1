import os
import shutil

import pytest

from elgraph.graph.server import jars, java
from elgraph.progress import Progress


@pytest.fixture(scope="module")
def library():
    files = jars.class_path(jars.LOCK_FILE, Progress(enabled=False))
    return next(file for file in files if file.name.startswith("commons-lang3"))


def arguments_that_load(jar, folder):
    """The argument file of a launch in `folder` that found a class in `jar`."""
    folder.mkdir(parents=True)
    java.launch(folder, "job", [jar], ["org.apache.commons.lang3.BitField"]).wait()
    assert "Main method not found in class" in java.read_log(folder, "job")
    return java.argument_file(folder, "job").read_bytes()


@pytest.mark.parametrize(
    ("home", "cache", "is_ascii"),
    [
        ("Zoë/home", "Zoë/cache", True),
        ("家/home", "cache", True),
        ("home", "Zoë #1 100%/家", True),
        ("😀", "cache", True),
        ("😀", "Zoë", False),
    ],
)
def test_jars_load_wherever_home_and_cache_lie(library, tmp_path, home, cache, is_ascii):
    (tmp_path / cache).mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / cache)
    jar = tmp_path / "link" / library.name
    shutil.copy(library, jar)
    assert arguments_that_load(jar, tmp_path / home).isascii() == is_ascii


def test_jars_load_from_another_drive(library, tmp_path, monkeypatch):
    def as_on_windows(path, start):
        raise ValueError("path is on mount 'C:', start on mount 'D:'")

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", as_on_windows)
        arguments = arguments_that_load(library, tmp_path / "Zoë")
    assert arguments.isascii() and library.name.encode() not in arguments
