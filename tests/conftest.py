"""One small trained knowledge base, shared by the tests. Those that change it put it back as it was."""

import os
from pathlib import Path

import pytest

pytest_plugins = ["browser_fixtures", "neo4j_fixtures", "release_fixtures"]

# The thread pools of two trainings side by side would stall each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

_COSTLY_FIXTURES = {"trained_home": "trained", "tiny_graph": "tiny", "tiny_local_graph": "tiny"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a worker, and so do the files that need the same costly fixture."""
    groups = {
        item.path: group
        for item in items
        for name, group in _COSTLY_FIXTURES.items()
        if name in item.fixturenames
    }
    for item in items:
        item.add_marker(pytest.mark.xdist_group(groups.get(item.path, item.nodeid.partition("::")[0])))


@pytest.fixture(scope="session", autouse=True)
def _without_the_developers_settings():
    """No test may reach the server or the home that the developer's shell points at."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("ELGRAPH_HOME", "NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def trained_home(tmp_path_factory):
    """The demo's home, with its server running. ELGRAPH_TEST_HOME names one to use instead of building."""
    if ready := os.environ.get("ELGRAPH_TEST_HOME"):
        yield Path(ready)
        return
    from elgraph.build.demo import build_demo
    from elgraph.build.switching import stop_servers
    from elgraph.home import Home
    from elgraph.progress import Progress

    home = Home.at(tmp_path_factory.mktemp("trained"))
    try:
        build_demo(home, progress=Progress(enabled=False))
        yield home.path
    finally:
        stop_servers(home)


@pytest.fixture(scope="session")
def linker(trained_home):
    from elgraph import Linker

    with Linker.open(trained_home) as opened:
        yield opened
