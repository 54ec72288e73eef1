import pytest
from click.testing import CliRunner

from elgraph.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in an empty folder, on an empty home unless it names another."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ELGRAPH_HOME", str(tmp_path / ".home"))

    def invoke(*arguments, code=0, **options):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
        assert result.exit_code == code, result.output
        return result

    return invoke


@pytest.fixture
def elgraph(run, trained_home, monkeypatch):
    """The same, on the trained knowledge base."""
    monkeypatch.setenv("ELGRAPH_HOME", str(trained_home))
    return run
