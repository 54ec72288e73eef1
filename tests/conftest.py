"""One small trained knowledge base, shared by the tests. Those that change it put it back as it was."""

import os
from pathlib import Path

import pytest

pytest_plugins = ["browser_fixtures", "neo4j_fixtures"]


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
