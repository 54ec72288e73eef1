"""What can be checked of the image and the compose file with no engine."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from elgraph.graph.server.config import Ports, server_settings

COMPOSE = Path(__file__).parents[1] / "docker/compose.yaml"


def config(**environment):
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not on PATH.")
    command = ["docker-compose", "--env-file", os.devnull, "--file", COMPOSE, "config", "--format", "json"]
    return subprocess.run(command, env={**os.environ, **environment}, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    return json.loads(config(NEO4J_PASSWORD="correcthorse").stdout)["services"]


def test_there_is_no_default_password():
    refused = config(NEO4J_PASSWORD="")
    assert refused.returncode != 0
    assert "Set NEO4J_PASSWORD" in refused.stderr


def test_ports_are_on_loopback_and_the_password_is_in_no_command(services):
    assert [port["host_ip"] for service in services.values() for port in service["ports"]] == [
        "127.0.0.1"
    ] * 3
    for service in services.values():
        assert "correcthorse" in str(service["environment"])
        assert "correcthorse" not in str({**service, "environment": None})


def test_the_service_checks_host_names_though_it_listens_on_all_addresses(services):
    assert services["elgraph"]["environment"]["ELGRAPH_ALLOWED_HOSTS"] == "elgraph"


def test_the_image_checks_host_names_without_the_compose_file():
    last_stage = COMPOSE.with_name("Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert "ENV ELGRAPH_ALLOWED_HOSTS=elgraph" in last_stage.splitlines()


def test_neo4j_is_as_private_as_our_own_server(services):
    ours = server_settings(Ports(7687, 7474), page_cache=0)
    # The image turns each variable's name into a setting's in this way.
    given = {
        name.removeprefix("NEO4J_").replace("_", ".").replace("..", "_"): value
        for name, value in services["neo4j"]["environment"].items()
    }
    for setting in (
        "dbms.usage_report.enabled",
        "client.allow_telemetry",
        "dbms.security.http_static_content_security_policy_header",
        "server.bolt.advertised_address",
    ):
        assert given[setting] == ours[setting]
