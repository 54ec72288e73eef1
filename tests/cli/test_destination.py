import json
import os
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

CORPUS = '{"id": "a", "text": "Aristotle taught in Athens."}\n'
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell and its files")
WRITE = """
import sys
from elgraph.cli.destination import Destination
with Destination(sys.argv[1]).open() as file:
    file.write(b"new")
    file.flush()
    print("written", file=sys.stderr, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def corpus(run):
    Path("d").mkdir()
    Path("d/c.jsonl").write_text(CORPUS)


def shell(command):
    line = f'elgraph() {{ "$0" -m elgraph "$@"; }}; {command}'
    return subprocess.run(["sh", "-c", line, sys.executable], capture_output=True, text=True)


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


@posix_only
@pytest.mark.parametrize(
    "command",
    [
        "elgraph link - -o d/c.jsonl < d/c.jsonl",
        "cat d/c.jsonl | elgraph link - -o d/c.jsonl",
        "head -1 d/c.jsonl | elgraph link /dev/stdin -o d/c.jsonl",
        "elgraph link d -o d/c.jsonl",
        "elgraph link d >> d/c.jsonl",
        "elgraph link d/c.jsonl >> d/c.jsonl",
        "ln -s d/c.jsonl soft; elgraph link d -o soft",
        "ln d/c.jsonl hard; elgraph link d/c.jsonl -o hard",
        "mkdir e; ln -s ../d/c.jsonl e/soft; elgraph link e -o d/c.jsonl",
    ],
)
def test_an_input_is_never_overwritten(command):
    result = shell(command)
    assert result.returncode == 2
    assert "would overwrite" in result.stderr or "piped in" in result.stderr
    assert Path("d/c.jsonl").read_text() == CORPUS


def test_a_folder_may_hold_its_own_results(elgraph):
    for name in ("o.jsonl", "o.txt", "o.html", "o.jsonl", "o.txt"):
        elgraph("link", "d", "-o", f"d/{name}")
    assert [json.loads(line)["id"] for line in Path("d/o.jsonl").read_text().splitlines()] == ["a"]
    assert Path("d/o.txt").read_text() == elgraph("link", "d/c.jsonl").stdout
    assert names("d") == ["c.jsonl", "o.html", "o.jsonl", "o.txt"]


@posix_only
def test_a_file_that_the_shell_has_just_made_is_no_document(elgraph):
    assert shell("elgraph link d -f json > d/out").returncode == 0
    assert [json.loads(line)["id"] for line in Path("d/out").read_text().splitlines()] == ["a"]


def test_a_pipe_may_replace_earlier_results(elgraph):
    for text in ("Athens", "Aristotle"):
        elgraph("link", "-", "-o", "o.csv", input=text)
    assert "Aristotle" in Path("o.csv").read_text()


def test_a_killed_run_leaves_the_earlier_output_and_nothing_else():
    Path("d/out").write_text("old")
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITE, "d/out"], **pipes) as process:
        assert process.stderr.readline().strip() == b"written"
        process.kill()
    assert (Path("d/out").read_text(), names("d")) == ("old", ["c.jsonl", "out"])


def test_a_run_that_fails_late_leaves_the_earlier_output(elgraph, monkeypatch):
    def interrupted(documents, top):
        yield "part"
        raise KeyboardInterrupt

    monkeypatch.setattr("elgraph.formats.results.WRITERS", {"table": interrupted})
    Path("out").write_text("old")
    elgraph("link", "d", "-o", "out", code=130)
    assert (Path("out").read_text(), names(".")) == ("old", ["d", "out"])


@posix_only
def test_a_link_and_its_files_permissions_are_kept(elgraph):
    Path("real").write_text("old")
    Path("real").chmod(0o640)
    Path("latest.csv").symlink_to("real")
    elgraph("link", "d", "-o", "latest.csv")
    assert Path("latest.csv").is_symlink() and Path("real").read_text().startswith('"id","start"')
    assert stat.S_IMODE(Path("real").stat().st_mode) == 0o640


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs a folder that it may not write to")
def test_a_file_in_a_read_only_folder_can_still_be_written(elgraph):
    Path("d/out").touch()
    Path("d").chmod(0o555)
    try:
        elgraph("link", "d", "-o", "d/out")
    finally:
        Path("d").chmod(0o755)
    assert "Aristotle" in Path("d/out").read_text()


@posix_only
def test_pipes_and_devices_are_written_to_and_not_replaced(elgraph):
    os.mkfifo("pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("pipe").read_text()), daemon=True)
    reader.start()
    elgraph("link", "d", "-o", "pipe")
    reader.join()
    assert "Aristotle" in received[0] and Path("pipe").is_fifo()
    with Path("log").open("ab") as log:
        log.write(b"old ")
        log.flush()
        subprocess.run([sys.executable, "-c", WRITE, "/dev/stdout"], input=b"", stdout=log, check=True)
    assert Path("log").read_text() == "old new"
