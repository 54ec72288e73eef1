import json
from pathlib import Path

import pytest

from elgraph import Linker

TEXTS = [
    "Aristotle taught in <b>Athens</b>.",
    "Abraham Lincoln left Kentucky.",
    "",
    "Zorblat Quux of Alaska",
] * 2


@pytest.fixture(autouse=True)
def corpus(run, monkeypatch):
    monkeypatch.setattr("elgraph.documents.BATCH_DOCUMENTS", 2)
    write(TEXTS)


def write(texts):
    Path("a.csv").write_text("n,text\n" + "".join(f"{number},{text}\n" for number, text in enumerate(texts)))


@pytest.fixture
def link(elgraph, linker, monkeypatch):
    """Links a.csv, and returns the numbers of the rows that reached the linker."""
    monkeypatch.setattr("elgraph.corpus.linking.LinkerSource.open", lambda source: linker)
    monkeypatch.setattr(Linker, "close", lambda self: None)
    link_many = Linker.link_many

    def run(output, *options, stop_at=None):
        rows = []

        def watched(self, documents, **settings):
            rows.extend(int(document.meta["n"]) for document in documents)
            if stop_at in rows:
                raise KeyboardInterrupt
            return link_many(self, documents, **settings)

        with monkeypatch.context() as patch:
            patch.setattr(Linker, "link_many", watched)
            elgraph(
                "link",
                "a.csv",
                "--markup",
                "html",
                "-o",
                output,
                *options,
                code=0 if stop_at is None else 130,
            )
        return rows

    return run


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet", "html", "graphml", "ttl", "txt"])
def test_a_resumed_run_links_only_the_rest_and_gives_the_same_file(link, suffix):
    assert link(f"whole.{suffix}", "--top", "2") == list(range(8))
    link(f"o.{suffix}", "--top", "2", stop_at=2)
    assert link(f"o.{suffix}", "--top", "2", stop_at=5) == [2, 3, 4, 5]
    assert not Path(f"o.{suffix}").exists()
    assert link(f"o.{suffix}", "--top", "2") == [4, 5, 6, 7]
    assert Path(f"o.{suffix}").read_bytes() == Path(f"whole.{suffix}").read_bytes()
    assert len(list(Path().iterdir())) == 3


@pytest.mark.parametrize(
    ("change", "first"), [("text", 2), ("option", 0), ("version", 0), ("torn", 4), ("garbled", 0)]
)
def test_what_no_longer_fits_is_linked_again(link, monkeypatch, change, first):
    link("o.jsonl", stop_at=6)
    journal, options = Path(".o.jsonl.resume"), ["--threshold", "0.99"] * (change == "option")
    if change == "text":
        write([*TEXTS[:3], "Alabama", *TEXTS[4:]])
    elif change == "version":
        monkeypatch.setattr("elgraph.graph.version.version", lambda package: "99")
    elif change == "torn":
        journal.write_bytes(journal.read_bytes()[:-1])
    elif change == "garbled":
        journal.write_bytes(journal.read_bytes().replace(b"Athens", b"Sparta"))
    assert link("o.jsonl", *options) == list(range(first, 8))
    link("whole.jsonl", *options)
    assert Path("o.jsonl").read_text() == Path("whole.jsonl").read_text()


def test_a_link_in_the_journals_place_is_not_followed(link):
    Path("precious").write_text("mine")
    Path(".o.jsonl.resume").symlink_to("precious")
    link("o.jsonl")
    assert Path("precious").read_text() == "mine"
    assert json.loads(Path("o.jsonl").read_text().splitlines()[0])["meta"] == {"n": "0"}
