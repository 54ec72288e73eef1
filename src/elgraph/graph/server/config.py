"""The settings of our server: private to this machine, and sized to its store."""

import hashlib
import json
import os
import re
import secrets
import shutil
import socket
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from elgraph.whole_files import write_atomically

HOST = "127.0.0.1"
USERNAME = "neo4j"
DATABASE = "neo4j"
MEGABYTE = 2**20
STYLE_SHEET = Path(__file__).with_name("elgraph.grass")
_HASH_ROUNDS = 1024
# The page cache and the heap get a share each, so the two servers of a refresh leave half to training.
_MEMORY_SHARES = 8


class Ports(NamedTuple):
    bolt: int
    http: int


def server_settings(ports: Ports, page_cache: int) -> dict[str, str]:
    bolt, http = f"{HOST}:{ports.bolt}", f"{HOST}:{ports.http}"
    return {
        "server.default_listen_address": HOST,
        "server.bolt.enabled": "true",
        "server.bolt.listen_address": bolt,
        "server.bolt.advertised_address": bolt,
        "server.http.enabled": "true",
        "server.http.listen_address": http,
        "server.http.advertised_address": http,
        "server.https.enabled": "false",
        "dbms.security.auth_enabled": "true",
        "db.query.default_language": "CYPHER_25",
        # Without these the server broadcasts on the network and reports usage, and Browser loads
        # third-party scripts.
        "server.fleet_discovery.enabled": "false",
        "dbms.fleet_manager.enabled": "false",
        "dbms.usage_report.enabled": "false",
        "client.allow_telemetry": "false",
        "server.http.x_forward.enabled": "false",
        "dbms.security.http_static_content_security_policy_header": (
            "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
            f"object-src 'none'; frame-ancestors 'none'; connect-src 'self' ws://{bolt} http://{bolt}"
        ),
        # Otherwise Browser adds every relationship between the nodes that a query returns.
        "browser.post_connect_cmd": f"config {{autoComplete: false}}; style {_style_as_json()}",
        "internal.dbms.bolt.netty_server_shutdown_quiet_period_duration": "0s",
        "server.memory.pagecache.size": f"{page_cache // MEGABYTE}m",
        # By default, files are padded, and the transaction logs outgrow the store.
        "db.store.files.preallocate": "false",
        "db.tx_log.preallocate": "false",
        "db.tx_log.rotation.size": "32m",
        "db.tx_log.rotation.retention_policy": "keep_none",
        # A full disk can garble the log's last, unfinished entry, and by default the store then never opens.
        "internal.dbms.tx_log.fail_on_corrupted_log_files": "false",
    }


def _style_as_json() -> str:
    """Browser would cut a command at the style sheet's semicolons, but reads the same rules as JSON."""
    rules = re.findall(
        r"^(\S+) \{(.*?)^\}", STYLE_SHEET.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )
    return json.dumps({selector: dict(re.findall(r"(\S+): '?(.*?)'?;", body)) for selector, body in rules})


def write_settings(store: Path, settings: dict[str, str]) -> None:
    for name in ("conf", "web"):
        (store / name).mkdir(exist_ok=True)
    lines = [_heading(store), *(f"{name}={value}" for name, value in settings.items())]
    write_atomically(store / "conf/neo4j.conf", "\n".join(lines) + "\n")


def _heading(store: Path) -> str:
    return f"# Written at each start, for {store.as_uri()}"


def configured_ports(store: Path) -> Ports:
    """The ports of the last start, or zeros. A copy has none, so that it cannot pass for the original."""
    with suppress(FileNotFoundError, KeyError, ValueError):
        heading, *lines = (store / "conf/neo4j.conf").read_text(encoding="utf-8").splitlines()
        ports = {line.partition("=")[0]: line.rpartition(":")[2] for line in lines}
        if heading == _heading(store):
            return Ports(int(ports["server.bolt.listen_address"]), int(ports["server.http.listen_address"]))
    return Ports(0, 0)


def free_ports(preferred: Ports) -> Ports:
    """The preferred ports where they are free, so that a Browser tab survives a restart, and else any."""
    ports = []
    with ExitStack() as stack:
        for port in preferred:
            with suppress(OSError):
                ports.append(stack.enter_context(socket.create_server((HOST, port))).getsockname()[1])
                continue
            ports.append(stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1])
    return Ports(*ports)


def machine_memory() -> int:
    """The memory of this machine or, if it is less, of this container."""
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def store_size(store: Path) -> int:
    return sum(file.stat().st_size for file in (store / "data/databases" / DATABASE).glob("neostore*"))


def page_cache_size(store: Path) -> int:
    """Room for the store and its indexes. What does not fit is left to the system's file cache."""
    return min(128 * MEGABYTE + store_size(store) * 3 // 2, machine_memory() // _MEMORY_SHARES)


def heap_size() -> int:
    """Up to what the largest `add` or saved document needs. A small machine spares more than its share."""
    memory = machine_memory()
    return max(min(4096 * MEGABYTE, memory // _MEMORY_SHARES), min(1024 * MEGABYTE, memory // 4))


def read_password(store: Path) -> str:
    return (store / "password").read_text(encoding="utf-8").strip()


def ensure_password(store: Path) -> None:
    """Give a stopped server a random password, if it has none or its password file is lost."""
    file = store / "password"
    if file.exists():
        return
    # Users live in the system database, which holds nothing else of ours and is made anew from auth.ini.
    for folder in ("databases/system", "transactions/system", "dbms"):
        shutil.rmtree(store / "data" / folder, ignore_errors=True)
    (store / "data/dbms").mkdir(parents=True)
    password = secrets.token_hex(16)
    write_atomically(store / "data/dbms/auth.ini", _initial_user(password))
    draft = store / "password.part"
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as stream:
        stream.write(password + "\n")
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)


def _initial_user(password: str) -> str:
    """The line that `neo4j-admin dbms set-initial-password` writes, without starting Java for it."""
    salt = secrets.token_bytes(32)
    digest = salt + password.encode()
    for _ in range(_HASH_ROUNDS):
        digest = hashlib.sha256(digest).digest()
    return f"{USERNAME}:SHA-256,{digest.hex()},{salt.hex()},{_HASH_ROUNDS}:\n"
