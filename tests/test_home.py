import shutil

import pytest

from elgraph.errors import KnowledgeBaseError
from elgraph.home import Build, Home


def test_an_option_beats_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("ELGRAPH_HOME", str(tmp_path / "a"))
    assert (Home.at().path, Home.at(tmp_path / "b").path) == (tmp_path / "a", tmp_path / "b")


def test_a_moved_home_keeps_its_owner_and_live_build(tmp_path):
    home = Home.at(tmp_path / "old")
    owner = home.owner
    home.make_live(Build("b", home.builds / "b", "ltgwiki", models=home.builds / "b/m", summary={"names": 3}))
    moved = Home.at(shutil.move(home.path, tmp_path / "new"))
    assert moved.live() == Build("b", moved.builds / "b", "ltgwiki", models=moved.builds / "b/m")
    assert moved.live().summary == {"names": 3}
    assert moved.owner == owner != Home.at(tmp_path / "other").owner


@pytest.mark.parametrize("any_format", [False, True])
def test_a_later_format_is_refused_whatever_it_holds(tmp_path, any_format):
    home = Home.at(tmp_path)
    home.pointer.write_text('{"format": 99}')
    with pytest.raises(KnowledgeBaseError, match=r"format 99.*Install a newer elgraph"):
        home.live(any_format=any_format)


@pytest.mark.parametrize("pointer", [None, "", "[]", '{"format": "2"}', '{"format": 2}'])
def test_an_unusable_home_names_the_command_that_mends_it(tmp_path, pointer):
    home = Home.at(tmp_path)
    if pointer is not None:
        home.pointer.write_text(pointer)
    with pytest.raises(KnowledgeBaseError, match="`elgraph ingest SOURCE`"):
        home.live()


def test_after_the_demo_an_empty_home_points_to_it(tmp_path):
    demo = Home.at(tmp_path / "demo")
    demo.path.mkdir()
    demo.make_live(Build("b", demo.builds / "b", "enwiki"))
    with pytest.raises(KnowledgeBaseError) as raised:
        Home.at(tmp_path).live()
    assert f"--home {demo.path}" in str(raised.value)


def test_a_file_is_no_home(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(KnowledgeBaseError, match="Cannot write to"), Home.at(tmp_path / "file").write_lock():
        pass
