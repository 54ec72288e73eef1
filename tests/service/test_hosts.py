"""Which Host and Origin the service answers to, by the address that it was reached at."""

import asyncio

import httpx
import pytest
from fastapi import FastAPI

from elgraph.errors import InputError
from elgraph.service.app import create_app


def status(app, reached_at, path="/health", **headers):
    """No socket is opened: the address only tells the application where the request came in."""

    async def ask():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return await client.get(f"http://{reached_at}{path}", headers=headers)

    return asyncio.run(ask()).status_code


@pytest.mark.parametrize("reached_at", ["127.0.0.1:8000", "[::1]:8000", "[::ffff:127.0.0.1]:8000"])
def test_on_loopback_only_this_machines_names_are_answered(linker, reached_at):
    app = create_app(linker)
    for host in ("localhost", "LOCALHOST.:9000", "127.0.0.1:8000", "[::1]:8000", "0.0.0.0:8000"):
        assert status(app, reached_at, Host=host, Origin=f"http://{host}") == 200
    for foreign in ("a.example", "localhost.a.example", "127.0.0.1.a.example:8000", "192.0.2.1", "[", "null"):
        assert status(app, reached_at, Host=foreign) == 403
        assert status(app, reached_at, Origin=foreign if foreign == "null" else f"http://{foreign}") == 403


def test_named_hosts_are_answered_and_then_checked_on_every_address(linker):
    assert status(create_app(linker), "192.0.2.1", Host="a.example") == 200
    app = create_app(linker, allowed_hosts=["https://Linker.example:8443/", "elgraph"])
    for reached_at in ("127.0.0.1", "192.0.2.1"):
        assert status(app, reached_at) == 200
        assert status(app, reached_at, Host="elgraph:8000", Origin="https://linker.example") == 200
        assert status(app, reached_at, Host="localhost:8000") == 200
        assert status(app, reached_at, Host="a.example") == 403
    assert status(create_app(linker, allowed_hosts=["*"]), "127.0.0.1", Host="a.example") == 200


def test_a_mounted_service_checks_its_own_routes_alone(linker):
    outer = FastAPI()
    outer.get("/theirs")(lambda: "fine")
    outer.mount("/linker", create_app(linker, allowed_hosts=["shop.example"]))
    assert status(outer, "127.0.0.1", "/linker/health", Host="shop.example") == 200
    assert status(outer, "127.0.0.1", "/linker/health", Host="a.example") == 403
    assert status(outer, "127.0.0.1", "/theirs", Host="a.example") == 200


@pytest.mark.parametrize("name", ["", "*.example.org", "http://"])
def test_what_is_no_host_name_is_refused(linker, name):
    with pytest.raises(InputError, match="allowed host"):
        create_app(linker, allowed_hosts=[name])
