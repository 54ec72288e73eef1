import csv
import json
import re
import shlex
from pathlib import Path

import networkx
import pyarrow.parquet as pq
import pytest

from elgraph.formats.nif import read_nif

TEXT = "Café notes:\r\n\r\nAbraham Lincoln was the president during the American Civil War.\r\n"
LINCOLN = (TEXT.index("Abraham"), TEXT.index(" was"), "Abraham Lincoln")


@pytest.fixture(autouse=True)
def story(run):
    Path("story.txt").write_bytes(TEXT.encode())


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def spans(document):
    return [(link["start"], link["end"], link["title"]) for link in document["links"]]


def test_the_default_is_a_table(elgraph):
    result = elgraph("link", "story.txt")
    assert re.search(
        r"15 +30 +Abraham Lincoln +Abraham Lincoln +[01]\.\d\d +person +Abraham Lincoln\n", result.stdout
    )
    assert result.stderr == ""


def test_files_and_standard_input_give_the_same_links_in_any_encoding(elgraph):
    Path("old.txt").write_bytes(TEXT.encode("cp1252"))
    Path("empty.txt").touch()
    result = elgraph(
        "link", "story.txt", "-", "old.txt", "empty.txt", "-f", "json", input=TEXT.encode("utf-16")
    )
    first, piped, old, empty = lines(result)
    assert (first["id"], piped["id"], empty["links"]) == ("story.txt", "stdin", [])
    assert LINCOLN in spans(first)
    assert spans(first) == spans(piped) == spans(old)
    assert all(TEXT[link["start"] : link["end"]] == link["text"] for link in first["links"])


def test_given_mentions_replace_detection(elgraph):
    line = {
        "id": 5,
        "text": "abraham lincoln",
        "mentions": [{"start": 8, "end": 15}, {"start": 0, "end": 15}],
    }
    [document] = lines(
        elgraph("link", "-", "-f", "json", "--top", 1, "--threshold", 0, input=json.dumps(line))
    )
    assert (document["id"], spans(document)[1]) == (5, (0, 15, "Abraham Lincoln"))
    assert [len(link["candidates"]) for link in document["links"]] == [1, 1]


def test_bad_documents_are_reported_and_the_others_linked(elgraph):
    Path("a.jsonl").write_text('{"id": "a", "text": "Athens"}\n{"id": "b"}\n{"id": "c", "text": "Athens"}')
    Path("b.pdf").write_bytes(b"%PDF-1.7")
    result = elgraph("link", "a.jsonl", "b.pdf", "no\x1b[2J.txt", "story.txt", "-f", "json", code=1)
    assert [document["id"] for document in lines(result)] == ["a", "c", "story.txt"]
    assert all(place in result.stderr for place in ("a.jsonl, line 2", "b.pdf", r"no\x1b[2J.txt", "3 errors"))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_document_with_too_many_mentions_costs_only_itself(elgraph, workers):
    texts = {"a": "Athens", "b": "Athens, " * 50_001, "c": "Athens"}
    Path("a.jsonl").write_text("\n".join(json.dumps({"id": k, "text": text}) for k, text in texts.items()))
    result = elgraph("link", "a.jsonl", "-o", "o.graphml", "--workers", workers, code=1)
    assert "a.jsonl, line 2: has more mentions than the limit of 50,000" in result.stderr
    documents = [node for node in networkx.read_graphml("o.graphml") if node.endswith("/document")]
    assert documents == ["a/document", "c/document"]


def test_a_repeated_id_is_reported_where_two_documents_would_merge(elgraph):
    texts = [(7, "Athens"), ("7", "Angola"), (8, "Alaska")]
    Path("a.jsonl").write_text("\n".join(json.dumps({"id": k, "text": text}) for k, text in texts))
    assert [document["id"] for document in lines(elgraph("link", "a.jsonl", "-f", "json"))] == [7, "7", 8]
    nif = elgraph("link", "a.jsonl", "-f", "nif", code=1)
    assert [document.text for document in read_nif(nif.stdout)] == ["Athens", "Alaska"]
    graphml = elgraph("link", "a.jsonl", "-f", "graphml", code=1)
    assert networkx.parse_graphml(graphml.stdout).nodes["7/mention/0"]["text"] == "Athens"
    saved = elgraph("link", "a.jsonl", "--save", code=1)
    elgraph("saved", "delete", "7", "8")
    assert all("a.jsonl, line 2: repeats the id '7'" in each.stderr for each in (nif, graphml, saved))


@pytest.mark.parametrize("form", ["table", "json", "csv", "nif", "graphml", "html"])
def test_half_an_emoji_ends_no_batch(elgraph, form):
    cut = [
        {"id": name, "text": "Zorb\ud83d", "mentions": [{"start": 0, "end": 5}]}
        for name in ("\ud83d", "urn:\ud83d")
    ]
    given = "\n".join(map(json.dumps, [*cut, {"id": "last", "text": "Aristotle"}]))
    assert "Aristotle" in elgraph("link", "-", "-f", form, input=given).stdout


def test_a_document_that_cannot_be_saved_is_reported_with_its_line(elgraph):
    result = elgraph("link", "-", "--save", input=json.dumps({"id": "x" * 1001, "text": "Athens"}), code=1)
    assert "stdin, line 1: was linked but not saved" in result.stderr and "Athens" in result.stdout


def test_the_suffix_of_the_output_chooses_the_format(elgraph):
    for name in ("o.csv", "o.ttl", "o.graphml", "o.html"):
        assert elgraph("link", "story.txt", "--output", name).stdout == ""
    with Path("o.csv").open(encoding="utf-8") as file:
        assert "Abraham Lincoln" in [row["title"] for row in csv.DictReader(file)]
    [document] = read_nif(Path("o.ttl").read_text(encoding="utf-8"))
    assert LINCOLN in [(each.start, each.end, each.title) for each in document.mentions]
    assert "entity/Abraham Lincoln" in networkx.read_graphml("o.graphml")
    assert Path("o.html").read_text(encoding="utf-8").startswith("<!doctype html>")


def test_a_failed_command_overwrites_nothing(elgraph):
    elgraph("link", "story.txt", "-o", "./story.txt", code=2)
    elgraph("link", "missing.txt", "-o", "story.txt", code=1)
    Path("long.txt").write_text("Athens, " * 50_001)
    elgraph("link", "long.txt", "-o", "story.txt", "--ner", "./no-such-model", code=1)
    elgraph("link", "long.txt", "-o", "story.txt", "-f", "graphml", code=1)
    assert Path("story.txt").read_bytes() == TEXT.encode()
    assert (
        "no/such/folder: No such file" in elgraph("link", "story.txt", "-o", "no/such/folder", code=1).stderr
    )


@pytest.mark.parametrize(
    "option", ["--threshold=nan", "--threshold=2", "--top=-1", "--workers=0", "--encoding=x"]
)
def test_options_out_of_range_are_refused(run, option):
    assert option.partition("=")[0] in run("link", "story.txt", option, code=2).stderr


def test_a_text_given_in_place_of_a_file_gets_a_hint(elgraph):
    assert "elgraph link -" in elgraph("link", "Aristotle taught in Athens. " * 20, code=1).stderr


def test_documents_are_saved_listed_and_deleted(elgraph):
    plain = elgraph("link", "story.txt", "-f", "json").stdout
    assert elgraph("link", "story.txt", "-f", "json", "--save").stdout == plain
    try:
        shown = elgraph("browse", "story.txt", "--no-open").stdout
        password, url = (re.search(f"{label} +(.*)", shown)[1] for label in ("Password", "Open"))
        assert "/browser/?" in url and "story.txt" in url and password not in url
        assert elgraph("saved", "list").stdout.count("\nstory.txt") == 1
        assert "press run" in shown and "grass" not in shown and "Next page" not in shown
        Path("story.txt").unlink()
        assert elgraph("browse", "story.txt", "--no-open").stdout == shown.partition("\n")[2]
        assert "no options for linking" in elgraph("browse", "story.txt", "--threshold", 0, code=2).stderr
        assert "no indexed document" in elgraph("browse", "story.txt", "--from", "indexed", code=1).stderr
        assert "no file, saved document or indexed" in elgraph("browse", "other.txt", code=1).stderr
    finally:
        elgraph("saved", "delete", "story.txt")
    assert "story.txt" not in elgraph("saved", "list").stdout


def test_browse_tells_the_way_to_the_names_that_it_leaves_out(elgraph):
    text = " ".join(f"Zorb{number}" for number in range(10, 35))
    mentions = [{"start": at, "end": at + 6} for at in range(0, len(text), 7)]
    Path("a.jsonl").write_text(json.dumps({"id": "-it's", "text": text, "mentions": mentions}))
    try:
        first = elgraph("browse", "a.jsonl", "--no-open").stdout
        command, *arguments = shlex.split(re.search("Next page +elgraph (.*)", first)[1])
        second = elgraph(command, "--no-open", *arguments).stdout
    finally:
        elgraph("saved", "delete", "--all")
    assert "1 to 20 of 25 distinct names" in first and "21 to 25 of 25" in second
    assert "Next page" not in second


def test_explain_gives_the_librarys_reasons(elgraph, linker):
    links = linker.link(Path("story.txt").read_text(), explain=True).links
    table = elgraph("link", "story.txt", "--explain").stdout
    assert all(link.reason.sentence in table for link in links)
    found = json.loads(elgraph("link", "story.txt", "--explain", "-f", "json").stdout)["links"]
    assert [each["reason"]["sentence"] for each in found] == [link.reason.sentence for link in links]
    assert [[each.get("contributions") for each in link["candidates"]] for link in found] == [
        [each.contributions for each in link.candidates] for link in links
    ]
    assert "has no place in csv" in elgraph("link", "story.txt", "--explain", "-f", "csv", code=2).stderr


def test_a_default_id_never_replaces_another_source(elgraph, monkeypatch):
    def save(*arguments, **options):
        return re.findall(r"with the id (.*)", elgraph("link", *arguments, "--save", **options).stderr)

    Path("other").mkdir()
    Path("other/story.txt").write_text("Aristotle taught in Athens.")
    Path("other/a.jsonl").write_text('{"text": "Angola"}')
    Path("a.jsonl").write_text('{"text": "Alaska"}\n{"id": "mine", "text": "Alaska"}')
    Path("alias.txt").symlink_to("story.txt")
    try:
        assert save("story.txt", "a.jsonl") == ["story.txt", "a.jsonl:1", "mine"]
        Path("story.txt").write_text("Edited")
        assert save("./story.txt", "alias.txt", Path("story.txt").absolute()) == ["story.txt"]
        assert save("-", input="Athens") == save("-", input="Athens") == ["stdin"] != save("-", input="Troy")
        monkeypatch.chdir("other")
        story, line = save("story.txt", "a.jsonl")
        assert story.startswith("story.txt~") and line.startswith("a.jsonl:1~")
        shown = elgraph("browse", "story.txt", "--no-open").stdout
        assert re.search(f"Saved +{story}\n", shown) and story in re.search("Open .*", shown)[0]
        listed = elgraph("saved", "list").stdout
        assert len(listed.splitlines()) == 1 + 7
        assert re.search(f"{story} .* {re.escape(str(Path('story.txt').resolve()))}\n", listed)
    finally:
        elgraph("saved", "delete", "--all")


def test_a_large_save_is_told_briefly(elgraph):
    try:
        first, second = (
            elgraph("link", "-", "--save", input=f'{{"text": "{text}"}}\n' * 6).stderr for text in "ab"
        )
    finally:
        elgraph("saved", "delete", "--all")
    assert first == "Saved 6 documents, with the ids stdin:1 to stdin:6\n"
    assert "For 6 of them" in second


def test_a_catalogue_and_corrections_hold_at_once_until_they_are_removed(elgraph):
    def links(*options):
        result = elgraph("link", "-", "-f", "json", *options, input="We met Zorblat Works in Alaska today.")
        return [(link["entity_id"], link["corrected"]) for link in lines(result)[0]["links"]]

    def version():
        return next(line for line in elgraph("info").stdout.splitlines() if line.startswith("Version"))

    table = "ID;Title;Aliases;Description\r\n7;Quexley Café;Zorblat Works|QxC;\r\n;Angola;;Our cat\r\n"
    Path("ours.csv").write_bytes(table.encode("cp1252"))
    before, first = links(), version()
    assert "--if-page-exists separate" in elgraph("add", "ours.csv", code=1).stderr
    add = ("add", "ours.csv", "--if-page-exists", "separate")
    assert "Would add 2 entities, update 0." in elgraph(*add, "--dry-run").stdout and version() == first
    assert "Added 2 entities, updated 0." in elgraph(*add).stdout
    try:
        assert links("--only-own") == [("7", False)] and version() != first
        assert "left 2 unchanged" in elgraph("add", "-", input=elgraph("own").stdout).stdout
        assert "'Alaska'" in elgraph("correct", "Alaska", "--to", "Alasca", code=1).stderr
        assert "means 'Quexley Café'" in elgraph("correct", "Alaska", "--to", 7, "--near", "met").stdout
        saved = elgraph("corrections", "--format", "csv").stdout
        elgraph("corrections", "remove", "alaska")
        assert "No corrections" in elgraph("corrections").stdout
        assert "Added 1 correction," in elgraph("corrections", "add", "-", input=saved).stdout
        assert links() == [("7", False), ("7", True)]
    finally:
        elgraph("corrections", "remove", "--all")
        assert "Removed 2 entities" in elgraph("remove", 7, "Angola").stdout
    assert links() == before


def test_tuning_on_too_few_labels_is_refused_and_keeps_the_models(elgraph):
    mention = dict(zip(("start", "end", "title"), LINCOLN, strict=True))
    Path("few.jsonl").write_text(json.dumps({"text": TEXT, "mentions": [mention]}))
    before = elgraph("info").stdout
    assert "these labels hold 1." in elgraph("train", "--tune", "few.jsonl", code=1).stderr
    assert elgraph("info").stdout == before


def test_a_set_without_titles_gets_only_the_scores_of_names(elgraph):
    mention = {"start": LINCOLN[0], "end": LINCOLN[1], "type": "person"}
    Path("names.jsonl").write_text(json.dumps({"text": TEXT, "mentions": [mention]}))
    table = elgraph("evaluate", "names.jsonl").stdout
    assert table.startswith("Names in raw text") and len(table.splitlines()) == 3
    scores = lines(elgraph("evaluate", "names.jsonl", "-f", "json"))[0]["sets"]["names"]
    assert (scores["accuracy"], scores["end_to_end"]) == (None, None)
    assert scores["names"]["spans"]["recall"] == scores["names"]["typed"]["recall"] == 1
    assert "has no titles" in elgraph("evaluate", "names.jsonl", "--given-only", code=1).stderr
    assert 'only a "type"' in elgraph("train", "--tune", "names.jsonl", code=1).stderr


@pytest.mark.parametrize(
    ("row", "message"),
    [("Athens,city", "types.csv, line 2: 'city' is not a type"), ("Zorblat,place", "The first is 'Zorblat'")],
)
def test_a_useless_table_of_types_is_refused_before_any_training(elgraph, trained_home, row, message):
    Path("types.csv").write_text(f"title,type\n{row}\n")
    before = elgraph("info").stdout
    assert message in elgraph("train", "--types", "types.csv", code=1).stderr
    assert "--types" in elgraph("train", "--types", "types.csv", "--untune", code=2).stderr
    assert elgraph("info").stdout == before and not (trained_home / "elgraph-types.json").exists()


def test_evaluate_prints_tables_or_json(elgraph):
    Path("gold").mkdir()
    for name, title in (("right", "Abraham Lincoln"), ("wrong", "Aristotle")):
        mention = {"start": LINCOLN[0], "end": LINCOLN[1], "title": title}
        Path(f"gold/{name}.jsonl").write_text(json.dumps({"text": TEXT, "mentions": [mention]}))
    [scores] = lines(elgraph("evaluate", "gold", "-f", "json"))
    assert [each["accuracy"] for each in (*scores["sets"].values(), scores["mean"])] == [1, 0, 0.5]
    assert scores["mean"]["end_to_end"]["recall"] == 0.5
    table = elgraph("evaluate", "gold", "--given-only").stdout
    assert re.search(r"Mean +2 +1\.000 +0\.500", table) and "End to end" not in table


@pytest.mark.parametrize(
    ("label", "cause"),
    [("Q91", "page_props"), ("/m/0gzh", "'/m/0gzh'"), ("http://rdf.freebase.com/ns/m.0gzh", "another kind")],
)
def test_a_set_that_names_no_entity_gets_an_error_and_no_row(elgraph, label, cause):
    for name, title in (("good", "Abraham Lincoln"), ("other", label)):
        mention = {"start": LINCOLN[0], "end": LINCOLN[1], "title": title}
        Path(f"{name}.jsonl").write_text(json.dumps({"text": TEXT, "mentions": [mention]}))
    result = elgraph("evaluate", "other.jsonl", "good.jsonl", "--given-only", "-f", "json", code=1)
    assert list(lines(result)[0]["sets"]) == ["good"]
    assert re.search(f"Error: other: .*{cause}", result.stderr)


def test_a_table_of_pages_becomes_parquet_with_its_other_columns(elgraph):
    Path("news.csv").write_text("Key;Page;Desk\n007;<b>Abraham</b> Lincoln spoke.;home\n008;;sport\n")
    assert "'Key', 'Page', 'Desk'" in elgraph("link", "news.csv", code=1).stderr
    elgraph(
        "link",
        "news.csv",
        "--text-column",
        "page",
        "--id-column",
        "key",
        "--markup",
        "html",
        "-o",
        "o.parquet",
    )
    [row] = pq.read_table("o.parquet", columns=["id", "start", "end", "title", "meta_Desk"]).to_pylist()
    assert list(row.values()) == ["007", 3, 22, "Abraham Lincoln", "home"]
