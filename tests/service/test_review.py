"""Reviewing in a real browser, and who may write."""

import json
import sqlite3
import threading
from contextlib import closing

import httpx
import pytest
import uvicorn
from click.testing import CliRunner
from fastapi.testclient import TestClient
from neo4j_fixtures import remove_all
from playwright.sync_api import expect

from elgraph import Document, Indexer, InputError, KnowledgeBaseError
from elgraph.build.review_choices import Choice, Choices
from elgraph.cli import main
from elgraph.corpus.evaluation import evaluate
from elgraph.corpus.review import queue
from elgraph.formats.gold import read_gold
from elgraph.graph.corpus.stored import delete_documents
from elgraph.graph.corrections import list_corrections
from elgraph.graph.own_entities import OwnEntity, add_entities
from elgraph.home import Home
from elgraph.service.app import create_app
from elgraph.service.server import listen

TOKEN = "correct-horse-battery"
TEXT = "😀 Abraham Lincoln left Kentucky for Illinois. Montgomery is in Alabama, which borders Georgia."
LABEL = {"id": "a", "text": "Troy", "start": 0, "end": 4, "choice": {"reference": "Achilles"}}
WRITES = {
    "/review/label": LABEL,
    "/review/correction": {"name": "Troy", "choice": {"reference": "Achilles"}},
    "/review/corpus": {},
}


@pytest.fixture(autouse=True)
def choices(linker):
    yield (choices := Choices(linker.home))
    choices.file.unlink(missing_ok=True)
    remove_all(linker.graph)


@pytest.fixture(scope="module")
def address(linker):
    server = uvicorn.Server(uvicorn.Config(create_app(linker, token=TOKEN), log_level="warning", ws="none"))
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield url
        server.should_exit = True
        thread.join()


def link_text(page, address):
    page.goto(address)
    page.fill("#text", TEXT)
    page.press("#text", "Control+Enter")
    expect(page.locator(".selected")).to_be_focused()


def press(page, key, outcome):
    page.keyboard.press(key)
    expect(page.locator("#outcome")).to_contain_text(outcome)


def test_choices_by_keyboard_become_labels_and_one_key_a_correction(page, address, linker, tmp_path):
    add_entities(linker.graph, [OwnEntity("Quexley Ltd", id="C_1")])
    links = linker.link(TEXT, top=5).links
    link_text(page, address)
    press(page, "a", "“Abraham Lincoln” is Abraham Lincoln")
    press(page, "n", "“Kentucky” is NIL")
    press(page, "u", "“Kentucky” is gone")
    press(page, "x", "“Kentucky” is not a name")
    page.keyboard.press("s")
    page.keyboard.type("quexley")
    expect(page.locator("#found button").first).to_contain_text("Quexley Ltd")
    page.keyboard.press("Enter")
    press(page, "Enter", "“Illinois” is Quexley Ltd")
    press(page, "c", "From now on “Illinois” is Quexley Ltd")
    press(page, "n", "“Montgomery” is NIL")
    page.keyboard.press("ArrowRight")
    rival = links[-1].candidates[1].title
    press(page, "2", f"“Georgia” is {rival}")
    assert linker.link("We saw Illinois.").links[0].entity_id == "C_1"

    link_text(page, address)
    assert page.locator("[data-choice]").count() == 5
    file = tmp_path / "labels.jsonl"
    file.write_bytes(CliRunner().invoke(main, ["--home", str(linker.home.path), "labels"]).stdout_bytes)
    (gold,) = read_gold(file)
    assert [(TEXT[each.start : each.end], each.title) for each in gold.mentions] == [
        ("Abraham Lincoln", "wiki:Abraham Lincoln"),
        ("Illinois", "id:C_1"),
        ("Montgomery", None),
        ("Georgia", f"wiki:{rival}"),
    ]
    assert [TEXT[start:end] for start, end in gold.not_names] == ["Kentucky"]
    # Nobody judged Alabama, so it is neither right nor wrong.
    judged = [link for link in linker.link(TEXT).links if link.title and link.text != "Alabama"]
    scores = evaluate(linker, [gold])
    assert (scores.in_knowledge_base, scores.end_to_end.precision) == (1, 2 / len(judged))


def test_a_corpus_comes_least_sure_first_in_batches_until_all_is_reviewed(page, address, linker, monkeypatch):
    monkeypatch.setattr(queue, "MENTIONS_AT_ONCE", 3)
    texts = [TEXT, "<p>Achilles killed <b>Hector</b>.</p>", TEXT]
    documents = [Document(f"d{at}", text, markup="html") for at, text in enumerate(texts)]
    links = sorted(
        (link for each in linker.link_many(documents[:2]) for link in each.links),
        key=lambda link: link.confidence,
    )
    page.goto(address)
    page.click("#corpus")
    expect(page.locator("#problem")).to_contain_text("There is no corpus")
    try:
        with Indexer.open(linker.home.path) as indexer:
            indexer.index(documents)
        page.click("#corpus")
        for done, link in enumerate(links, 1):
            expect(page.locator("#name")).to_have_text(link.text)
            expect(page.locator(".selected")).to_be_focused()
            page.keyboard.press("a")
            if done % 3 == 0 or done == len(links):
                expect(page.locator("#outcome")).to_contain_text("Press M for more")
                page.keyboard.press("m")
        expect(page.locator("#panel")).to_have_text("Every mention in the corpus has been reviewed.")
    finally:
        delete_documents(linker.graph, [each.id for each in documents])
    assert Choices(linker.home).count() == len(links) > 6


def test_keys_pressed_while_the_service_is_slow_act_on_what_is_shown(page, address, linker, choices):
    link_text(page, address)
    held = []
    page.route("**/review/label", lambda route: held.append(route), times=1)
    page.keyboard.type("ncsfra")
    expect(page.locator("#found")).not_to_be_empty()
    held[0].continue_()
    expect(page.locator("#outcome")).to_contain_text("From now on “Abraham Lincoln” is NIL")
    page.keyboard.type("nce")
    expect(page.locator("#query")).to_have_value("france")
    assert (choices.count(), [each.name for each in list_corrections(linker.graph)]) == (
        1,
        ["Abraham Lincoln"],
    )
    page.keyboard.press("Escape")
    press(page, "u", "The correction of “Abraham Lincoln” is gone")
    assert (choices.count(), list_corrections(linker.graph)) == (1, [])


def test_typing_on_while_a_text_is_linked_gives_no_command(page, address, choices):
    page.goto(address)
    held = []
    page.route("**/explain", lambda route: held.append(route))
    page.fill("#text", TEXT)
    with page.expect_request("**/explain"):
        page.press("#text", "Control+Enter")
    page.keyboard.type(" And ")
    held[0].continue_()
    expect(page.locator("#review")).to_be_visible()
    page.keyboard.type("a cat")
    assert page.input_value("#text").endswith(" And a cat") and choices.count() == 0


def test_elsewhere_the_page_asks_for_the_token(page, address, choices):
    page.set_extra_http_headers({"X-Forwarded-For": "192.0.2.1"})
    link_text(page, address)
    press(page, "a", "Not saved. Enter the service's token")
    assert choices.count() == 0
    page.keyboard.type(TOKEN)
    page.keyboard.press("Enter")
    press(page, "a", "Saved")
    assert choices.count() == 1


@pytest.mark.parametrize("path", WRITES)
@pytest.mark.parametrize(
    "headers",
    [{}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Authorization": "Bearer wrong"}],
    ids=str,
)
def test_other_origins_on_loopback_cannot_write(address, linker, choices, path, headers):
    response = httpx.post(address + path, json=WRITES[path], headers=headers, trust_env=False)
    assert response.status_code in (401, 403)
    assert (choices.count(), list_corrections(linker.graph)) == (0, [])


@pytest.mark.parametrize(
    ("token", "given", "status"), [(None, None, 403), ("", "", 403), (TOKEN, None, 401), (TOKEN, TOKEN, 200)]
)
def test_on_another_address_only_the_token_writes(linker, choices, token, given, status):
    # This client calls the application in process, and opens no socket.
    client = TestClient(create_app(linker, token=token), base_url="http://192.0.2.1:8000")
    headers = {"Host": "localhost:8000", "Origin": "http://localhost:8000"}
    headers |= {} if given is None else {"Authorization": f"Bearer {given}"}
    assert client.post("/review/label", json=LABEL, headers=headers).status_code == status
    assert choices.count() == (status == 200)


def test_a_short_token_is_refused(linker):
    with pytest.raises(InputError, match="16 or more"):
        create_app(linker, token="secret")


@pytest.mark.parametrize(
    "change", [{"end": 9}, {"choice": {"reference": "No such page"}}, {"choice": {"to": "x"}}]
)
def test_a_bad_label_is_refused(address, choices, change):
    response = httpx.post(
        f"{address}/review/label", json=LABEL | change, headers={"Origin": address}, trust_env=False
    )
    assert (response.status_code, choices.count()) == (422, 0)


def test_any_text_is_stored_and_goes_with_its_last_choice(tmp_path):
    choices, text = Choices(Home.at(tmp_path)), "Secret \ud83d \0 plan"
    assert (choices.count(), list(tmp_path.iterdir())) == (0, [])
    choices.set("a", text, (0, 6), Choice())
    assert [(each.id, each.text) for each in choices.as_gold()] == [("a", text)]
    choices.set("a", text, (0, 6), None)
    assert b"Secret" not in choices.file.read_bytes()
    with closing(sqlite3.connect(choices.file)) as store:
        store.execute("PRAGMA user_version = 99")
    with pytest.raises(KnowledgeBaseError, match="format 99"):
        choices.count()


def test_labels_are_cleared_only_after_asking(linker, choices):
    def labels(*arguments, **options):
        return CliRunner().invoke(main, ["--home", str(linker.home.path), "labels", *arguments], **options)

    choices.set("a", "Troy", (0, 4), Choice())
    assert labels("--clear", input="n").exit_code == 1
    assert json.loads(labels().stdout)["mentions"] == [{"start": 0, "end": 4, "title": None}]
    assert labels("--clear", "--yes").stdout == "Deleted 1 label.\n"
    assert "no labels yet" in labels().stderr
