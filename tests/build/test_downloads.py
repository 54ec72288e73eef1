"""`ingest` by a wiki's name: the space that it asks for, and the dump that it goes on with."""

import bz2
import json
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from build_helpers import QUIET, ingest, write_dump
from mirror_fixtures import DATA, mirror_fixture  # noqa: F401

from elgraph.build import disk, stages
from elgraph.build import ingest as building
from elgraph.errors import InputError, KnowledgeBaseError
from elgraph.home import Home

GB = 10**9
BROKEN_OFF = ["drop", *[503] * 6]


@pytest.fixture
def home(tmp_path):
    return Home.at(tmp_path / "home")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("elgraph.build.downloads.cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def publish(mirror, tmp_path):
    """Puts a month's dump on the server."""

    def add(month, pages_of=None):
        data = bz2.compress(write_dump(tmp_path, pages_of or month).read_bytes())
        mirror.add_export(f"2026-{month:02}-01", data=data)

    return add


@pytest.fixture
def month_built(home, mirror, user_server):
    def run(name="xxwiki"):
        build = ingest(home, name, user_server, train=False, mirror=mirror.url)
        return int(build.summary["sources"][0].split("-")[2])

    return run


@pytest.fixture
def stop_at(month_built, mirror):
    """Presses Ctrl-C as a stage starts, or breaks the download off."""

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    def run(stage):
        with pytest.MonkeyPatch.context() as patch, pytest.raises((KeyboardInterrupt, InputError)):
            if stage == "download":
                mirror.faults = list(BROKEN_OFF)
            else:
                patch.setattr(stages, stage, interrupt)
            month_built()
        mirror.faults = []

    return run


def test_the_same_command_finishes_its_dump_and_then_takes_the_newest(home, publish, stop_at, month_built):
    publish(1)
    stop_at("download")
    publish(2)
    stop_at("write_shards")
    (begun,) = home.builds.iterdir()
    stop_at("write_tables")
    stop_at("load_graph")
    assert (month_built(), home.live().path) == (1, begun)
    assert month_built() == 2


@pytest.mark.parametrize("stage", ["write_shards", "write_tables"])
def test_a_downloaded_dump_needs_no_server(mirror, cache, publish, stop_at, month_built, stage):
    publish(1)
    stop_at(stage)
    mirror.shutdown()
    mirror.server_close()
    if stage == "write_tables":
        shutil.rmtree(cache)
    assert month_built() == 1


@pytest.mark.parametrize("gone", ["2026-01-01", "2026-01-01-p1p9"])
def test_a_dump_that_the_server_has_dropped_gives_way(mirror, publish, stop_at, month_built, gone):
    publish(1)
    stop_at("download")
    mirror.remove(gone)
    publish(2)
    assert month_built() == 2


def test_a_dump_that_was_written_anew_is_fetched_again(home, publish, stop_at, month_built):
    publish(1)
    stop_at("download")
    publish(1, pages_of=2)
    publish(3)
    with pytest.raises(InputError, match="checksum"):
        month_built()
    assert (month_built(), home.live().summary["articles"]) == (1, 39)


def test_a_wrong_mirror_does_not_lose_the_begun_dump(mirror, publish, stop_at, month_built):
    publish(1)
    stop_at("download")
    mirror.remove("xxwiki")
    with pytest.raises(InputError, match="no finished dump"):
        month_built()
    publish(1)
    publish(2)
    assert month_built() == 1


def test_another_build_ends_the_begun_one(publish, stop_at, month_built):
    publish(1)
    stop_at("download")
    publish(2)
    publish(3)
    assert (month_built("xxwiki-20260201"), month_built()) == (2, 3)


def test_a_build_that_waits_for_training_holds_no_dump(home, publish, month_built):
    publish(1)
    month_built()
    home.pointer.write_text(json.dumps(json.loads(home.pointer.read_text()) | {"models": "trained"}))
    assert month_built() == 1 and building.waiting_build(home)
    publish(2)
    assert month_built() == 2


@pytest.fixture
def fits(home, mirror, monkeypatch):
    """Whether a dump as large as the English Wikipedia's starts to download, with so many GB free."""
    mirror.add_classic("20260101", names=["multistream.xml.bz2"])
    status = "xxwiki/20260101/dumpstatus.json"
    mirror.files[status] = mirror.files[status].replace(b"%d," % len(DATA), b"%d," % (25 * GB), 1)

    def run(in_home, in_cache=None, server=None, **options):
        def usage(folder):
            return SimpleNamespace(free=GB * (in_home if folder == home.path else in_cache or in_home))

        monkeypatch.setattr(disk, "shutil", SimpleNamespace(disk_usage=usage))
        mirror.faults, mirror.dump_requests = [403], []
        with pytest.raises((InputError, KnowledgeBaseError), match=r"answered 403|GB is free"):
            building.ingest(home, ["xxwiki"], server=server, mirror=mirror.url, progress=QUIET, **options)
        return bool(mirror.dump_requests)

    return run


def test_a_download_needs_room_for_the_whole_build(fits, user_server):
    # docs/speed.md expects about 70 GB for this build, beside its dump.
    assert not fits(25 + 65) and fits(25 + 90)
    assert fits(25 + 78, train=False) and not fits(25 + 78)
    assert fits(25 + 40, server=user_server, train=False)


def test_what_is_downloaded_is_not_asked_for_again(fits, cache):
    assert not fits(105)
    partial = cache / "dumps/xxwiki-20260101/xxwiki-20260101-pages-articles-multistream.xml.bz2.partial"
    partial.parent.mkdir(parents=True)
    with partial.open("wb") as sparse:
        sparse.truncate(20 * GB)
    try:
        assert fits(105)
    finally:
        partial.unlink()


def test_an_exports_size_is_asked_of_the_server(home, mirror, monkeypatch):
    mirror.add_export("2026-01-01", data=bytes(10**6))
    monkeypatch.setattr(disk, "SPARE_BYTES", 0)
    monkeypatch.setattr(disk, "shutil", SimpleNamespace(disk_usage=lambda _: SimpleNamespace(free=2 * 10**6)))
    with pytest.raises(KnowledgeBaseError, match=r"download to .* \(1 MB\) and the build"):
        ingest(home, "xxwiki", None, mirror=mirror.url)
    assert not mirror.dump_requests


def test_two_disks_each_hold_their_own_part(fits, tmp_path, monkeypatch):
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs a second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        monkeypatch.setattr("elgraph.build.downloads.cache_folder", lambda: Path(other))
        assert fits(100, 26)
        assert not fits(1000, 24) and not fits(80, 1000)


@pytest.mark.parametrize(
    ("megabytes", "peak"),
    [(146, 523), (0.7, 22)],  # measured: the English sample without red links, and the Latgalian Wikipedia
)
def test_the_estimate_is_near_what_real_builds_take(megabytes, peak):
    estimate = disk.bytes_for_build(megabytes * 1e6, on_local_server=True, corpus_characters=None)
    assert estimate <= peak * 1e6 <= estimate + disk.SPARE_BYTES
