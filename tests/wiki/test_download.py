"""Downloads, from a mirror on this machine."""

import json
import re
from types import SimpleNamespace

import pytest
from mirror_fixtures import DATA, mirror_fixture  # noqa: F401

from elgraph.errors import InputError
from elgraph.progress import Progress
from elgraph.wiki.sources import find_sources


@pytest.fixture
def fetch(mirror, tmp_path):
    return lambda name="xxwiki": find_sources([name], tmp_path, mirror=mirror.url, progress=Progress(False))


def test_the_newest_finished_dump_is_fetched_once(mirror, fetch):
    mirror.add_classic("20260101")
    mirror.add_classic("20260201")
    mirror.add_export("2026-02-01")
    mirror.add_classic("20260301", "in-progress")
    mirror.add_export("2026-03-01", finished=False)
    sources = fetch()
    assert [path.name for path in [*sources.dumps, sources.page_props]] == [
        "xxwiki-20260201-pages-articles-multistream1.xml-p1p5.bz2",
        "xxwiki-20260201-pages-articles-multistream2.xml-p6p9.bz2",
        "xxwiki-20260201-page_props.sql.gz",
    ]
    assert sources.dumps[1].read_bytes() == DATA
    assert fetch() == sources
    assert len(mirror.dump_requests) == 3
    assert "20260101" in fetch("xxwiki-20260101").dumps[0].name


def test_a_newer_monthly_export_wins_and_borrows_page_props(mirror, fetch):
    mirror.add_export("2026-02-01")
    assert fetch().page_props is None
    mirror.add_classic("20260101")
    sources = fetch()
    assert [path.name for path in sources.dumps] == ["xxwiki-2026-02-01-p1p9.xml.bz2"]
    assert sources.page_props.name == "xxwiki-20260101-page_props.sql.gz"


@pytest.mark.parametrize("job", [{}, {"files": {"xxwiki-20260201-pages-articles-multistream.xml.bz2": {}}}])
def test_a_job_that_is_done_but_has_no_checksums_yet_is_passed_over(mirror, fetch, job):
    mirror.add_classic("20260101")
    status = {"jobs": {"articlesmultistreamdump": {"status": "done", **job}}}
    mirror.files["xxwiki/20260201/dumpstatus.json"] = json.dumps(status).encode()
    assert fetch().dumps[0].parent.name == "xxwiki-20260101"


def test_an_exports_parts_come_in_page_order_and_are_missed_from_their_folder(mirror, fetch):
    mirror.add_export("2026-02-01", parts=["p100p120", "p130r5r5", "p2p97"])
    mirror.add_export("2026-03-01")
    parts = fetch("xxwiki-2026-02-01").dumps
    assert [path.name[18:-8] for path in parts] == ["p2p97", "p100p120", "p130r5r5"]
    assert fetch(str(parts[0].parent)).dumps == parts
    parts[-1].unlink()
    with pytest.raises(InputError, match="p130r5 is missing"):
        fetch(str(parts[0].parent))


def test_a_mirror_need_not_tell_sizes(mirror, fetch):
    mirror.add_export("2026-02-01")
    mirror.head_status = 405
    assert fetch().dumps[0].read_bytes() == DATA


def test_the_user_agent_names_the_program_and_the_users_contact(mirror, fetch, monkeypatch):
    monkeypatch.setenv("ELGRAPH_CONTACT", "zoë@example.org\n")
    mirror.add_export("2026-02-01")
    mirror.faults = [403]
    with pytest.raises(InputError, match=r"answered 403 .* ELGRAPH_CONTACT"):
        fetch()
    assert re.fullmatch(r"elgraph/\S+ \(zo%C3%AB@example\.org%0A\) httpx/\S+", mirror.agent)


@pytest.mark.parametrize(("asked", "waited"), [("7", 7), ("86400", 300)])
def test_a_busy_server_sets_the_wait(mirror, fetch, monkeypatch, asked, waited):
    waits = []
    monkeypatch.setattr("elgraph.wiki.mirror.time", SimpleNamespace(sleep=waits.append))
    mirror.add_export("2026-02-01")
    mirror.faults, mirror.retry_after = [429], asked
    fetch()
    assert waits == [waited]


def test_a_download_outlasts_lost_connections_and_a_busy_server(mirror, fetch):
    mirror.add_export("2026-02-01")
    mirror.faults = [429, 503, *["drop"] * 8]
    assert fetch().dumps[0].read_bytes() == DATA
    assert mirror.dump_requests == [None] * 3 + [f"bytes={count}000-" for count in range(1, 9)]


@pytest.mark.parametrize("faults", [[], ["no range"]])
def test_the_next_run_resumes(mirror, fetch, faults):
    mirror.add_export("2026-02-01")
    mirror.faults = ["drop", *[503] * 9]
    with pytest.raises(InputError, match="answered 503"):
        fetch()
    mirror.faults = list(faults)
    assert fetch().dumps[0].read_bytes() == DATA
    assert mirror.dump_requests[-1] == "bytes=1000-"


def test_a_file_that_fails_its_checksum_is_not_kept(mirror, fetch):
    mirror.add_export("2026-02-01")
    path = fetch().dumps[0]
    path.rename(f"{path}.partial").write_bytes(DATA[::-1])
    with pytest.raises(InputError, match="checksum"):
        fetch()
    with pytest.raises(InputError, match="unfinished download"):
        find_sources([str(path.parent)], path.parent, progress=Progress(enabled=False))
    assert fetch().dumps[0].read_bytes() == DATA


def test_what_a_server_gets_wrong_is_reported_without_its_login(mirror, fetch):
    mirror.url = mirror.url.replace("//", "//me:secret@")
    with pytest.raises(InputError, match="no finished dump of xxwiki") as error:
        fetch()
    assert "secret" not in str(error.value)
    mirror.add_classic("20260101", names=["/../../outside.xml"])
    with pytest.raises(InputError, match="unsafe name"):
        fetch()
    mirror.files["xxwiki/20260101/dumpstatus.json"] = b"<html>"
    with pytest.raises(InputError, match=r"dumpstatus\.json"):
        fetch()
