import pytest

from elgraph.errors import DatabaseError
from elgraph.graph.server.read_only import copies_folder, copy_of
from elgraph.home import Build, Home


def test_a_temporary_folder_that_others_can_open_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    home, build = Home.at(tmp_path / "home"), Build("b", tmp_path / "b")
    (tmp_path / "theirs").mkdir(mode=0o700)
    copies_folder(home).symlink_to(tmp_path / "theirs")
    with pytest.raises(DatabaseError, match="is not yours alone"):
        copy_of(home, build)
    copies_folder(home).unlink()
    copies_folder(home).mkdir(mode=0o755)
    with pytest.raises(DatabaseError, match="is not yours alone"):
        copy_of(home, build)
