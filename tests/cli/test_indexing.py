import json
from pathlib import Path

import pytest
from corpus_helpers import remove_corpus


@pytest.fixture(autouse=True)
def _emptied(linker):
    yield
    remove_corpus(linker.graph)


def test_from_a_folder_to_an_own_entity_and_back_to_nothing(elgraph):
    Path("news").mkdir()
    Path("news/a.txt").write_text("Lawyers for David Hicks flew to Angola.")
    Path("news/b.txt").write_text("It rained in Algeria.")
    assert "Added 2 documents" in elgraph("index", "news").stdout
    assert "2 documents, 2 passages and 3 mentions" in elgraph("info").stdout
    assert "Moved 1 mention to your entity 'David Hicks'" in elgraph("adopt", "nil:david-hicks").stdout
    assert "Linked 2 documents again" in elgraph("index", "--refresh").stdout

    Path("news/b.txt").unlink()
    assert "Kept 1 earlier document" in elgraph("index", "news").stderr
    assert "Nothing was pruned" in elgraph("index", "news", "missing.txt", "--prune", code=1).stderr
    assert "Deleted 1 document" in elgraph("index", "news", "--prune").stdout
    listed = json.loads(elgraph("indexed", "list", "--format", "json").stdout)
    assert (listed["id"], listed["linked"]) == (str(Path("news/a.txt")), 2)

    assert "No saved documents" in elgraph("saved", "list").stdout
    assert "Deleted 1 document" in elgraph("indexed", "delete", "--all").stdout
    assert "No indexed documents" in elgraph("indexed", "list").stdout
    elgraph("index", code=2)
