"""`elgraph serve` as a child process on a free loopback port."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from socket import create_server

import httpx


@contextmanager
def running_service(home: str, env: Mapping[str, str] | None = None) -> Iterator[tuple[str, int]]:
    """Its URL and process id."""
    with create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    process = subprocess.Popen(
        [sys.executable, "-m", "elgraph", "serve", "--home", home, "--port", str(port)],
        env={**os.environ, **(env or {})},
    )
    try:
        while not _answers(url):
            if process.poll() is not None:
                raise SystemExit("The service did not start.")
            time.sleep(0.2)
        yield url, process.pid
    finally:
        process.terminate()
        process.wait()


def _answers(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health", trust_env=False).is_success
    return False
