"""A knowledge base handed on as one file."""

import hashlib
import io
import json
import os
import random
import shutil
import signal
import struct
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pytest
from build_helpers import (
    GRAPH,
    QUIET,
    SWITCH,
    assert_has_the_types_of_its_links,
    assert_links,
    ingest,
    kill,
    kill_after,
    own_data,
    run_into,
    start_in_january,
    train,
    write_dump,
)
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph import Linker
from elgraph.build.given_types import keep_types, kept_types
from elgraph.build.labels import keep_labels, kept_labels
from elgraph.build.packs.catalogue import digests, edited_keys, merged
from elgraph.build.packs.packing import pack
from elgraph.build.packs.unpacking import unpack
from elgraph.build.review_choices import Choice, Choices
from elgraph.build.switching import stop_servers
from elgraph.cli import main
from elgraph.errors import InputError, KnowledgeBaseError
from elgraph.formats.labels import GoldDocument, GoldMention
from elgraph.formats.own_entity import OwnEntity
from elgraph.graph.connection import open_graph
from elgraph.graph.corpus.stored import record_of
from elgraph.graph.corrections import Correction, add_corrections, list_corrections
from elgraph.graph.own.rows import StoredEntity
from elgraph.graph.own_entities import add_entities, list_own, remove_entities
from elgraph.graph.server.config import read_password
from elgraph.home import Home

TEXT = "Zorblax sent Mercury, Saturn and Jupiter from Hesperus to Mars, says Acme."
HEADER_BYTES, TRAILER_BYTES = 24, 40


def answers(home, server):
    with Linker.open(home, server=server) as linker:
        return linker.version, linker.link(TEXT, top=3).links


def members_of(file):
    """Read as any Zstandard and tar would."""
    with pa.CompressedInputStream(str(file), "zstd") as stream:
        archive = tarfile.open(fileobj=io.BytesIO(stream.read()))  # noqa: SIM115
    return {entry.name: archive.extractfile(entry).read() for entry in archive}


def forge(original, file, members):
    """A pack with a true checksum. A member's value is its bytes, or the target of a symbolic link."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    whole = original.read_bytes()
    body = whole[:HEADER_BYTES] + pa.compress(data.getvalue(), "zstd", asbytes=True)
    file.write_bytes(body + whole[-TRAILER_BYTES:-32] + hashlib.sha256(body).digest())
    return file


def unpack_quietly(home, file, server):
    return unpack(home, file, server=server, progress=QUIET)


@pytest.fixture(scope="module")
def maker(tmp_path_factory):
    """A home on our server, with every kind of the user's data, packed without and with what is private."""
    folder = tmp_path_factory.mktemp("maker")
    home = Home.at(folder / "home")
    try:
        home.path.mkdir()
        keep_types(home, {"Mars": "place", "hushhush": "person"})
        start_in_january(home, None, folder)
        with open_graph(home, home.live(), None) as graph:
            add_entities(graph, [OwnEntity("Acme", id="c1", type="customer", meta={"tier": 1})])
            add_corrections(graph, [Correction("Saturn", to="Copper"), Correction("Jupiter", nil=True)])
        keep_labels(home, [GoldDocument("g", "Mars hushhush", [GoldMention(0, 4, "Mars")])])
        Choices(home).set("r", "Venus hushhush", (0, 5), Choice("wiki:Venus", "Venus"))
        pack(home, folder / "plain", server=None, progress=QUIET)
        pack(home, folder / "whole", server=None, documents=True, labels=True, progress=QUIET)
        yield home
    finally:
        stop_servers(home)


@pytest.fixture(scope="module")
def plain(maker):
    return maker.path.with_name("plain")


@pytest.fixture(scope="module")
def taker(plain, tmp_path_factory, user_server):
    home = Home.at(tmp_path_factory.mktemp("taker") / "home")
    unpack_quietly(home, plain, user_server)
    return home


def test_on_the_users_server_the_links_and_the_version_are_the_same(maker, taker, user_server):
    version, links = answers(taker, user_server)
    assert (version, links) == answers(maker, None)
    assert {"c1", "Copper", "Zorblax Labs"} <= {link.entity_id for link in links}
    assert_has_the_types_of_its_links(taker, user_server)


def test_by_default_it_holds_no_secret_no_path_and_no_text_of_the_user(maker, plain):
    secrets = [read_password(maker.live().store), maker.owner, str(maker.path.parent)]
    texts = ["hushhush", "flew past", "Quuxly"]
    default, whole = (b"".join(members_of(file).values()) for file in (plain, plain.with_name("whole")))
    assert not any(each.encode() in default for each in secrets + texts)
    assert [each for each in secrets + texts if each.encode() in whole] == texts


def test_on_our_server_with_documents_and_labels_all_arrives_and_tuning_needs_no_dump(maker, tmp_path):
    home = Home.at(tmp_path / "home")
    arguments = ["--home", str(home.path), "-q"]
    try:
        result = CliRunner().invoke(main, [*arguments, "unpack", str(maker.path.with_name("whole"))])
        assert result.exit_code == 0 and answers(maker, None)[0] in result.output
        assert answers(home, None) == answers(maker, None)
        with open_graph(home, home.live(), None) as new, open_graph(maker, maker.live(), None) as old:
            assert own_data(new) == own_data(old)
            assert list_corrections(new) == list_corrections(old)
        for read in (kept_labels, kept_types, lambda each: list(Choices(each).all())):
            assert read(home) == read(maker) and read(home)
        assert not list(home.path.rglob("*.jsonl"))

        result = CliRunner().invoke(main, [*arguments, "pack", str(tmp_path / "again")])
        assert result.exit_code == 0
        again, first = members_of(tmp_path / "again"), members_of(maker.path.with_name("plain"))
        assert [name for name in first | again if first[name] != again[name]] == ["manifest.json"]

        with pytest.raises(KnowledgeBaseError, match=r"came from a pack.*enwiki-20260101.*elgraph ingest"):
            train(home, None)
        train(home, None, untune=True)
        assert_links(home, None)
    finally:
        stop_servers(home)


def test_a_cut_or_altered_file_is_refused_and_the_old_knowledge_base_stays(
    plain, taker, user_server, tmp_path
):
    data, random_place, before = plain.read_bytes(), random.Random(0).randrange, taker.live()
    places = [*range(HEADER_BYTES + 2), *range(len(data) - TRAILER_BYTES - 2, len(data))]
    places += [random_place(len(data)) for _ in range(10)]
    damaged = tmp_path / "damaged"
    for at in places:
        for content in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :], data + b"\n"):
            damaged.write_bytes(content)
            with pytest.raises(InputError, match=r"cut off or altered|is not a pack\.|Install a newer"):
                unpack_quietly(taker, damaged, user_server)
    assert list(taker.builds.iterdir()) == [before.path] and taker.live() == before


def test_a_pack_of_a_later_format_asks_for_a_newer_elgraph(plain, tmp_path):
    data = plain.read_bytes()
    (tmp_path / "later").write_bytes(data[: HEADER_BYTES - 4] + struct.pack("<I", 2) + data[HEADER_BYTES:])
    with pytest.raises(InputError, match=r"has format 2, .* reads format 1\. Install a newer"):
        unpack_quietly(Home.at(tmp_path / "home"), tmp_path / "later", None)
    assert not (tmp_path / "home").exists()


def test_a_forged_pack_writes_nothing_elsewhere_and_runs_nothing(plain, taker, user_server, tmp_path):
    members, before, outside = members_of(plain), taker.live(), tmp_path / "outside"
    manifest = json.loads(members["manifest.json"])
    pickled = b"cos\nmkdir\n(V" + bytes(outside) + b"\ntR."

    def changed(files=(), **fields):
        contents = {**members, **dict(files)}
        size = sum(len(each) for name, each in contents.items() if name != "manifest.json")
        return contents | {"manifest.json": json.dumps(manifest | {"size": size} | fields).encode()}

    for forged in (
        changed({f"models/../../../../../..{outside}": b"x"}),
        changed({str(outside): b"x"}),
        changed({"tables/links.parquet": str(outside)}),
        changed({"models/profiles.npy": pickled}),
        changed({"models/ranker.safetensors": pickled}),
        changed({"tables/entities.parquet": pickled}),
        changed({"user/entities.jsonl": b'{"own_key": "own:x", "title": "x", "url": "javascript:x"}\n'}),
        changed(models=f"../../../../../..{outside}"),
        changed(base_url="javascript:alert(1)//"),
        changed({"user/types.jsonl": b'["Mars", "place"]\n', "user/choices.jsonl": b"[1]\n"}),
        changed(size=10),
        changed(summary={}),
        {"manifest.json": b"[" * 100_000},
        {},
    ):
        with pytest.raises(InputError):
            unpack_quietly(taker, forge(plain, tmp_path / "forged", forged), user_server)
        assert not outside.exists() and not kept_types(taker)
        assert list(taker.builds.iterdir()) == [before.path] and taker.live() == before
    assert_links(taker, user_server)


def test_pack_replaces_only_a_pack(maker, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    for file in (notes, tmp_path, tmp_path / "no folder" / "pack"):
        with pytest.raises(InputError, match=r"is not a pack|there is no folder"):
            pack(maker, file, server=None, progress=QUIET)
    for _ in range(2):
        pack(maker, tmp_path / "pack", server=None, progress=QUIET)
    assert notes.read_text() == "mine" and sorted(tmp_path.iterdir()) == [notes, tmp_path / "pack"]


def test_a_later_pack_updates_what_came_with_the_last_and_keeps_the_users_changes(
    plain, user_server, tmp_path
):
    home, source = Home.at(tmp_path / "home"), Home.at(tmp_path / "source")
    unpack_quietly(source, plain, user_server)
    pack(source, first := tmp_path / "first", server=user_server, progress=QUIET)
    unpack_quietly(home, first, user_server)
    with open_graph(source, source.live(), user_server) as graph:
        add_entities(graph, [OwnEntity("Acme Group", id="c1"), OwnEntity("Globex", id="c2")])
        remove_entities(graph, ["Venus"])
    pack(source, tmp_path / "later", server=user_server, progress=QUIET)

    assert not unpack_quietly(home, tmp_path / "later", user_server)[1]
    assert answers(home, user_server) == answers(source, user_server)

    with open_graph(home, home.live(), user_server) as graph:
        add_entities(graph, [OwnEntity("Initech", id="c3")])
        remove_entities(graph, ["Zorblax Labs"])
    assert unpack_quietly(home, first, user_server)[1] == {"entities": 2}
    with open_graph(home, home.live(), user_server) as graph:
        assert [row.entity.title for row in list_own(graph)] == ["Acme", "Initech", "Venus"]
        assert len(list_corrections(graph)) == 2
    assert answers(home, user_server)[0].rpartition(".")[2] not in members_of(plain)["manifest.json"].decode()

    # Neither a backup of one's own nor another maker's pack takes away what the next one lacks.
    pack(home, backup := tmp_path / "backup", server=user_server, progress=QUIET)
    with open_graph(home, home.live(), user_server) as graph:
        add_entities(graph, [OwnEntity("Hooli", id="c4")])
    pack(home, tmp_path / "newer backup", server=user_server, progress=QUIET)
    for file in (tmp_path / "newer backup", backup, tmp_path / "later"):
        assert unpack_quietly(home, file, user_server)[1]["entities"] >= (file.name != "newer backup")

    ingest(home, write_dump(tmp_path, 2), user_server, train=False)
    train(home, user_server)
    with open_graph(home, home.live(), user_server) as graph:
        titles = [row.entity.title for row in list_own(graph)]
        assert titles == ["Acme", "Globex", "Hooli", "Initech", "Venus", "Zorblax Labs"]
        assert list(home.builds.iterdir()) == [graph.build.path]


def test_a_killed_unpack_leaves_the_old_knowledge_base_and_resumes(maker, plain, taker, user_server):
    old, options = taker.live(), {"server": user_server, "progress": QUIET}
    for accident, stage in (
        (kill, "elgraph.build.packs.unpacking:_extract"),
        (kill_after, GRAPH),
        (kill_after, "elgraph.build.packs.unpacking:take_in"),
    ):
        assert run_into(accident, stage, unpack, taker, plain, **options)[0] == -signal.SIGKILL
        assert taker.live() == old
    assert run_into(kill_after, SWITCH, unpack, taker, plain, **options)[0] == -signal.SIGKILL
    unpack(taker, plain, **options)
    assert list(taker.builds.iterdir()) == [taker.live().path] != [old.path]
    assert answers(taker, user_server) == answers(maker, None)


def test_a_home_on_a_read_only_disk_links_and_refuses_changes(maker, tmp_path):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*own_mounts, "true"]).returncode:
        pytest.skip("This system lets no user mount a disk.")
    home = Home.at(shutil.copytree(maker.path, tmp_path / "home"))
    for name in ("mounted", "temporary"):
        (tmp_path / name).mkdir()
    scenario = [Path(__file__).parents[1] / "read_only_scenario.py", home.path, tmp_path / "mounted"]
    environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    subprocess.run([*own_mounts, sys.executable, *scenario, tmp_path / "pack"], env=environment, check=True)


def test_a_packed_document_cannot_name_a_pipeline_to_load(plain):
    record = json.loads(members_of(plain.with_name("whole"))["user/indexed.jsonl"])
    options = record["state"]["options"]
    record["state"]["options"] = json.dumps(json.loads(options) | {"ner": "a_package"})
    record["content"]["owner"] = 1
    stored = record_of(record)
    assert stored.state["options"] == options and "owner" not in stored.content


catalogues = st.dictionaries(st.sampled_from("abcd"), st.sampled_from("xyz"))


@settings(derandomize=True, deadline=None)
@given(catalogues, catalogues, catalogues)
def test_a_merge_is_the_packs_catalogue_with_the_users_edits_made_again(last, mine, theirs):
    def rows(catalogue):
        row = StoredEntity(None, OwnEntity("-"), None, None, ())
        return [replace(row, entity=OwnEntity(title, id=id_)) for id_, title in catalogue.items()]

    edits = {id_: mine.get(id_) for id_ in "abcd" if mine.get(id_) != last.get(id_)}
    expected = {id_: title for id_, title in (theirs | edits).items() if title}
    edited = edited_keys(*(digests(rows(each)) for each in (theirs, mine, last)))
    result, overruled = merged(rows(theirs), rows(mine), edited)
    assert sorted((row.entity.id, row.entity.title) for row in result) == sorted(expected.items())
    assert overruled == sum(expected.get(id_) != theirs.get(id_) for id_ in "abcd")
