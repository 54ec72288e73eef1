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


def test_files_that_number_their_rows_alike_do_not_replace_each_other(elgraph):
    Path("jan.csv").write_text("id,text\n1,It rained in Algeria.\n2,The lift is out of order.\n")
    Path("feb.csv").write_text("id,text\n1,Shares fell.\n2,The lift is out of order again.\n")
    elgraph("index", "jan.csv")
    result = elgraph("index", "feb.csv", code=1)
    assert "id '1' is that of another text" in result.stderr and "1 replaced a document" in result.stderr
    assert "The corpus has 4 documents" in elgraph("index", "feb.csv", "--id-prefix", "feb-").stdout
    assert "use --file" in elgraph("indexed", "delete", "jan.csv", code=1).stderr
    assert "No indexed document came from" in elgraph("indexed", "delete", "--file", "jan", code=1).stderr
