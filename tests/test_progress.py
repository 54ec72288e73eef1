import queue
import sys

import pytest

from elgraph.progress import Progress


@pytest.mark.parametrize("is_terminal", [False, True])
@pytest.mark.parametrize("enabled", [False, True])
def test_progress_goes_to_stderr_only_and_cannot_steer_the_terminal(
    capsys, monkeypatch, enabled, is_terminal
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    progress = Progress(enabled)
    with progress.task("Reading [/bold]", 2) as advance, progress.task("Inner"):
        advance(2)
        progress.note("title\x1b]0;x\x07")
        print("result")
    out, err = capsys.readouterr()
    assert out == "result\n"
    assert ("Reading [/bold]: done" in err) == bool(err) == enabled
    assert "\x1b]" not in err and "Inner" not in err


def test_a_log_hears_of_a_long_task_even_while_it_tells_nothing(monkeypatch):
    monkeypatch.setattr("elgraph.progress.LINE_SECONDS", 0.01)
    progress, notes = Progress(), queue.Queue()
    monkeypatch.setattr(progress, "note", notes.put)
    progress.schedule.expect({"reading": 60, "loading": 1200, "training": 600})
    progress.stage("loading")
    assert notes.get_nowait() == "Next: loading (stage 2 of 3, about 30 min left)"
    with progress.task("Importing"):
        assert notes.get(timeout=60).endswith("s so far (stage 2 of 3, about 30 min left)")
