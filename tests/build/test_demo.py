from elgraph.build.checkpoints import Checkpoint
from elgraph.build.demo import DEMO_TEXT, build_demo, demo_home
from elgraph.home import Home
from elgraph.progress import Progress


def test_the_demo_is_built_once(trained_home):
    home = demo_home(trained_home)
    before = Home.at(trained_home).live()
    assert build_demo(home, progress=Progress(enabled=False)) == before
    assert before.summary["red_links"] and before.summary["articles"] > 90


def test_the_demo_text_links_its_namesakes(linker):
    titles = {link.text: link.title for link in linker.link(DEMO_TEXT, threshold=0).links}
    assert (titles["Paris"], titles["Armstrong"]) == ("Paris (mythology)", "Neil Armstrong")


def test_the_demo_never_takes_a_home_that_is_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path)
    assert demo_home().path == tmp_path / "demo"
    assert demo_home(tmp_path).path == tmp_path
    Checkpoint.start(Home.at(tmp_path), {"files": [["mywiki.xml", 1, 1]], "server": None})
    assert demo_home(tmp_path).path == tmp_path / "demo"
