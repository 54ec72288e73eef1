"""Our Neo4j Community server. Each build has one, which runs until it is stopped."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from filelock import FileLock

from elgraph.errors import DatabaseError, KnowledgeBaseError
from elgraph.graph.bolt import Connection, ServerSettings
from elgraph.graph.schema import INDEX_SECONDS
from elgraph.graph.server import config, jars, java, read_only
from elgraph.graph.server.config import DATABASE, HOST, MEGABYTE, USERNAME, Ports
from elgraph.graph.server.reserve import keep_room
from elgraph.home import Build, Home, is_read_only
from elgraph.progress import Progress

# Recovery after a crash counts as starting.
_START_SECONDS = 600
_PORT_ATTEMPTS = 3
# How long the clients of a server that cannot start leave it alone.
_RETRY_SECONDS = 30


@dataclass(frozen=True)
class ServerStatus:
    """A running server, and how to log in to it."""

    pid: int
    uri: str
    browser_url: str
    username: str
    password: str = field(repr=False)
    password_file: Path

    @property
    def login(self) -> ServerSettings:
        return ServerSettings(self.uri, self.username, self.password, DATABASE)


class LocalServer:
    lock_file = jars.LOCK_FILE
    main_class = "org.neo4j.server.Neo4jCommunity"

    def __init__(self, home: Home, build: Build, progress: Progress | None = None) -> None:
        self.home = home
        self._original = build.store.resolve()
        self._is_copy = self._refuses_writes = is_read_only(self._original)
        self.store = read_only.copy_of(home, build) if self._is_copy else self._original
        self._build = build
        # Each launch writes this file and `stop` deletes it, so a server that has it and is gone has died.
        self._launched = java.argument_file(self.store, "server")
        self._failure = self.store / "start-failure"
        self._progress = progress or Progress(enabled=False)

    def status(self) -> ServerStatus | None:
        """None unless the server is running and has finished starting."""
        process, ports = java.find(self.store, "server"), config.configured_ports(self.store)
        if process is None or not self._has_started() or not all(ports):
            return None
        try:
            password = config.read_password(self.store)
        except FileNotFoundError:
            return None  # `start` then restarts it with a new one.
        return ServerStatus(
            pid=process.pid,
            uri=f"bolt://{HOST}:{ports.bolt}",
            browser_url=f"http://{HOST}:{ports.http}/browser/",
            username=USERNAME,
            password=password,
            password_file=self.store / "password",
        )

    def start(self) -> ServerStatus:
        """Start the server unless it runs, and wait until it answers. It outlives this process."""
        if self._is_copy:
            self._refresh_copy()
        if status := self.status():
            return status
        self._require_store()
        with self._locked():
            return self._started() or self._launch()

    def revive(self) -> ServerStatus | None:
        """The server of a client that has lost it, started again if it has died and its build is live."""
        if (status := self.status()) or not self._is_live():
            return status
        if self._is_copy:
            return self.start()  # Whoever made the build live could not start this server.
        self._require_store()
        with self._locked():
            if (status := self._started()) or not self._is_live():
                return status
            if not self._launched.exists():
                raise DatabaseError("elgraph's Neo4j was stopped. Start it with `elgraph db start`.")
            with suppress(FileNotFoundError):
                if abs(time.time() - self._failure.stat().st_mtime) < _RETRY_SECONDS:
                    raise DatabaseError(self._failure.read_text(encoding="utf-8"))
            return self._launch()

    def stop(self) -> bool:
        """Stop the server, or an import that a killed command left behind. Returns whether one ran."""
        if not self.store.is_dir():
            return False
        with self._locked():
            self._launched.unlink(missing_ok=True)
            return java.stop_all(self.store)

    def restart(self, failed_at: float) -> None:
        """Replace a server that has failed, unless another of its clients has done so since."""
        with self._locked():
            if self._runs_since(failed_at):
                self._launch()

    def give_up(self, failed_at: float) -> DatabaseError:
        """End a server that runs without its database, as it would even once the cause is gone."""
        log = self.store / "logs/debug.log"
        error = DatabaseError(f"Neo4j could not open its store. Is the disk full? See {log}.")
        with self._locked():
            if self._runs_since(failed_at):
                java.stop_all(self.store)
                self._record_failure(error)
        return error

    def delete(self) -> None:
        """Stop the server and delete its data, with no moment between at which a command could start it."""
        if self.store.is_dir():
            with self._locked():
                self._empty()

    def clear(self) -> None:
        """Stop the server and leave an empty store that only this user can open."""
        self.store.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._locked():
            self._empty()
            (self.store / "password").unlink(missing_ok=True)
            (self.store / "data").mkdir()
            config.write_settings(self.store, self.settings(Ports(0, 0)))

    def bulk_import(self, inputs: Sequence[str], input_bytes: int) -> None:
        """Fill a cleared store. `inputs` are the importer's --nodes and --relationships options."""
        memory = config.machine_memory()
        arguments = [
            f"-Xmx{min(max(memory // 32, 768 * MEGABYTE), 2048 * MEGABYTE) // MEGABYTE}m",
            "-XX:+UseParallelGC",
            *java.compiler_options(input_bytes),
            *("org.neo4j.cli.AdminTool", "database", "import", "full"),
            "--input-type=parquet",
            "--id-type=actual",  # Our ids count up from 0, so the importer needs no map of them.
            "--normalize-types=false",
            "--bad-tolerance=0",
            f"--max-off-heap-memory={memory // 4}",
            *inputs,
            *("--", DATABASE),
        ]
        with self._locked():
            class_path = jars.class_path(self.lock_file, self._progress)
            try:
                failed = java.launch(self.store, "import", class_path, arguments).wait()
            finally:
                java.stop_all(self.store)
        if failed:
            raise DatabaseError(f"Neo4j's import failed: {java.describe_failure(self.store, 'import')}")

    def settings(self, ports: Ports) -> dict[str, str]:
        settings = config.server_settings(ports, config.page_cache_size(self.store))
        # What is written to a copy would be lost.
        return settings | ({"server.databases.default_to_read_only": "true"} if self._refuses_writes else {})

    def _refresh_copy(self) -> None:
        read_only.copy_of(self.home, self._build)  # `db stop` may have deleted the folder
        with self._locked():
            if not read_only.is_current(self._original, self.store):
                with self._progress.task("Copying the read-only graph to a temporary folder"):
                    read_only.refresh(self._original, self.store, self._recover_copy)

    def _recover_copy(self) -> None:
        """Neo4j may have to fill indexes again, which it does only in a database that takes writes."""
        self._refuses_writes = False
        try:
            with closing(Connection(self._launch().login, {})) as connection:
                connection.run("CALL db.awaitIndexes($seconds)", seconds=INDEX_SECONDS)
        finally:
            self._refuses_writes = True
            java.stop_all(self.store)

    def _is_live(self) -> bool:
        with suppress(KnowledgeBaseError):
            return self.home.live(any_format=True).id == self._build.id
        return False

    def _require_store(self) -> None:
        if not (self.store / "data").is_dir():
            raise KnowledgeBaseError(
                f"There is no Neo4j store in {self.store}. Restore it from a backup. "
                f"{self.home.way_to_start_afresh}"
            )

    def _runs_since(self, moment: float) -> bool:
        process = java.find(self.store, "server")
        return process is not None and process.create_time() < moment

    def _empty(self) -> None:
        java.stop_all(self.store)
        shutil.rmtree(self.store / "data", ignore_errors=True)

    def _started(self) -> ServerStatus | None:
        # A command that was killed while it waited has left its server starting.
        if process := java.find(self.store, "server"):
            self._wait(process)
        return self.status()

    def _launch(self) -> ServerStatus:
        self._require_store()
        self._failure.unlink(missing_ok=True)
        try:
            return self._run_java()
        except DatabaseError as error:
            self._record_failure(error)
            raise

    def _record_failure(self, error: DatabaseError) -> None:
        with suppress(OSError):
            self._failure.write_text(str(error), encoding="utf-8", errors="replace")

    def _run_java(self) -> ServerStatus:
        class_path = jars.class_path(self.lock_file, self._progress)
        java.stop_all(self.store)  # one that has failed, or was started before the folder moved
        config.ensure_password(self.store)
        arguments = [
            "-Xms256m",
            f"-Xmx{config.heap_size() // MEGABYTE}m",
            "-XX:+UseSerialGC",
            *java.compiler_options(config.store_size(self.store)),
            self.main_class,
            "--home-dir=",  # the working folder; Neo4j refuses "."
            "--config-dir=conf",
            "--console-mode",
        ]
        ports = config.configured_ports(self.store)
        for _ in range(_PORT_ATTEMPTS):
            config.write_settings(self.store, self.settings(config.free_ports(ports)))
            with self._progress.task("Starting Neo4j"), suppress(psutil.NoSuchProcess):
                self._wait(psutil.Process(java.launch(self.store, "server", class_path, arguments).pid))
            if status := self.status():
                return status
            # Java takes seconds to open the ports that we found free.
            if "already in use" not in java.read_log(self.store, "server"):
                break
            ports = Ports(0, 0)
        raise DatabaseError(f"Neo4j did not start: {java.describe_failure(self.store, 'server')}")

    def _wait(self, process: psutil.Process) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while java.is_alive(process) and not self._has_started():
            if time.monotonic() > deadline:
                raise DatabaseError(
                    f"Neo4j is still starting after {_START_SECONDS} s. "
                    f"See {java.log_file(self.store, 'server')}, or end it with `elgraph db stop`."
                )
            time.sleep(0.05)

    def _has_started(self) -> bool:
        try:
            log = java.read_log(self.store, "server")
        except FileNotFoundError:
            return False
        return " Started." in log and "shutdown initiated" not in log

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            keep_room(self.store)
            with FileLock(self.store / "control.lock"):
                yield
        except OSError as error:
            raise DatabaseError(f"Cannot run Neo4j in {self.store}: {error}.") from None
