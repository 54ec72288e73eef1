"""The service as users run it: `elgraph serve` in a separate process, called over a socket."""

import http.client
import json
import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
import rdflib
from neo4j_fixtures import remove_all
from playwright.sync_api import expect

from elgraph.entity_types import TYPES
from elgraph.errors import InputError
from elgraph.formats.own_entity import OwnEntity
from elgraph.graph.corrections import Correction, add_corrections
from elgraph.graph.own_entities import add_entities
from elgraph.graph.server.local_server import LocalServer
from elgraph.home import Home
from elgraph.service.app import MAX_REQUEST_BYTES
from elgraph.service.schemas import DocumentOut
from elgraph.service.server import listen

TEXTS = [
    "😀 Abraham Lincoln was born in Kentucky and moved to Illinois.",
    "Achilles killed Hector before the walls of Troy.",
    "NASA sent Neil Armstrong to the Moon on Apollo 11.",
    "Montgomery is the capital of Alabama, which borders Georgia.",
    "",
]
NIF = rdflib.Namespace("http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#")
ITS = rdflib.Namespace("http://www.w3.org/2005/11/its/rdf#")
REQUEST = "http://www.aksw.org/gerbil/NifWebService/request_0"


@pytest.fixture(scope="module")
def process(trained_home):
    command = [sys.executable, "-m", "elgraph", "serve", "--home", str(trained_home), "--port", "0"]
    environment = os.environ | {"ELGRAPH_ALLOWED_HOSTS": "elgraph, proxy.example"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


@pytest.fixture(scope="module")
def client(process):
    url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        yield client


def answers(links):
    return [(link["start"], link["end"], link["title"]) for link in links]


def library_answers(linker, text, mentions=None, **options):
    return [(link.start, link.end, link.title) for link in linker.link(text, mentions, **options).links]


def test_it_listens_on_loopback_only(process, client):
    listening = [c.laddr for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"]
    assert listening == [("127.0.0.1", client.base_url.port)]


@pytest.mark.parametrize("path", ["/", "/health", "/entities/Alabama", "/link", "/nif", "/explain"])
@pytest.mark.parametrize("header", ["Host", "Origin"])
def test_another_sites_page_is_refused(client, path, header):
    site = f"{'http://' * (header == 'Origin')}rebound.example:{client.base_url.port}"
    method = "POST" if path in ("/link", "/nif", "/explain") else "GET"
    response = client.request(method, path, json={"text": "Troy"}, headers={header: site})
    assert response.status_code == 403
    assert "--allow-host" in response.json()["detail"]


@pytest.mark.parametrize("host", ["localhost", "elgraph:8000", "proxy.example"])
def test_allowed_hosts_are_answered(client, host):
    assert client.get("/health", headers={"Host": host}).status_code == 200


def test_a_taken_port_is_one_clear_error():
    with listen("127.0.0.1", 0) as taken, pytest.raises(InputError, match="another --port"):
        listen("127.0.0.1", taken.getsockname()[1])


def test_one_or_many_documents_are_linked_as_by_the_library(client, linker):
    one = client.post("/link", json={"id": "a", "text": TEXTS[0]}).json()
    assert one["id"] == "a"
    assert (2, 17, "Abraham Lincoln") in answers(one["links"])
    many = client.post("/link", json=[{"text": text} for text in TEXTS]).json()
    assert [document["id"] for document in many] == [1, 2, 3, 4, 5]
    assert [answers(document["links"]) for document in many] == [
        library_answers(linker, text) for text in TEXTS
    ]
    assert client.post("/link", json=[]).json() == []


def test_links_and_entities_have_the_same_type_and_id(client):
    body = {
        "text": "Abraham Lincoln met Zorblat Quux.",
        "mentions": [{"start": 0, "end": 15}, {"start": 20, "end": 32}],
    }
    lincoln, unknown = client.post("/link", json=body).json()["links"]
    by_title = client.get("/entities/Abraham Lincoln").json()
    by_name = client.get("/entities", params={"name": "Abraham Lincoln"}).json()[0]
    for each in (lincoln, by_title, by_name):
        assert (each["type"], each["entity_id"]) == ("person", "Abraham Lincoln")
    assert (unknown["title"], unknown["entity_id"]) == (None, "nil:zorblat-quux") and unknown["type"] in TYPES


def test_other_keys_come_back_as_meta_and_markup_is_read_as_seen(client):
    page = {
        "text": "<b>Abraham</b> Lincoln<!-- Alaska -->",
        "markup": "html",
        "Day": [10**30],
        "meta": {"id": 1},
    }
    linked, empty = client.post("/link", json=[page, {"text": None}]).json()
    assert [(link["start"], link["end"], link["text"]) for link in linked["links"]] == [
        (3, 22, "Abraham Lincoln")
    ]
    assert (linked["meta"], empty) == ({"Day": [10**30], "id": 1}, {"id": 2, "links": []})


def test_given_mentions_and_options_are_used(client, linker):
    spans = [(52, 59), (29, 36), (0, 13)]
    body = {"text": TEXTS[3], "mentions": [{"start": start, "end": end} for start, end in spans]}
    document = client.post("/link?top=2&threshold=0", json=body).json()
    assert answers(document["links"]) == library_answers(linker, TEXTS[3], spans, threshold=0)
    assert len(document["links"][0]["candidates"]) == 2
    assert DocumentOut(**document).model_dump(exclude_unset=True) == document, (
        "OpenAPI must describe what is sent"
    )
    assert client.post("/link", json={"text": TEXTS[3], "mentions": []}).json()["links"] == []


def test_eight_clients_get_the_answers_of_one(client):
    def link(text):
        return client.post("/link", json={"text": text}).json()["links"]

    texts = [f"{first} {second}" for first in TEXTS for second in TEXTS] * 2
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(link, texts))
    for links, alone in zip(together, map(link, texts), strict=True):
        assert answers(links) == answers(alone)
        assert [x["confidence"] for x in links] == pytest.approx([x["confidence"] for x in alone], abs=0.01)


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/link", "{", 422, "JSON"),
        ("/link", "{}", 422, "text: Field required"),
        ("/link", '[{"text": "a"}, {"text": 5}]', 422, "1.text"),
        ("/link", '{"text": "a", "mention": []}', 422, "Spell it"),
        ("/link", '{"text": "a", "markup": "rtf"}', 422, "markup"),
        ("/link", '{"text": "a", "b": ' + "[" * 99 + "]" * 99 + "}", 413, "nested"),
        ("/link", '{"text": "a", "mentions": [{"start": 0, "end": 9}]}', 422, "9"),
        ("/link", '{"text": "a", "\\ud800": 1}', 422, "body"),
        ("/link?top=31", '{"text": "a"}', 422, "top"),
        ("/link?threshold=nan", '{"text": "a"}', 422, "threshold"),
        ("/link", json.dumps([{"text": ""}] * 10_001), 413, "10000"),
        ("/link", json.dumps({"text": "a" * 2000, "mentions": [{"start": 0, "end": 2000}]}), 413, "1,000"),
        ("/nif", "this is not Turtle", 422, "Turtle"),
        ("/nif", b"\xff", 422, "UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_gets_one_message(client, path, body, status, message):
    response = client.post(path, content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert message in response.json()["detail"]


def test_a_form_is_told_to_send_json(client):
    response = client.post("/link", data={"text": "Troy"})
    assert response.status_code == 415
    assert "application/json" in response.json()["detail"]


@pytest.mark.parametrize("path", ["/link", "/nif"])
@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_large_request_is_refused_before_its_end_arrives(client, path, is_chunked):
    size = MAX_REQUEST_BYTES + 1
    connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=30)
    connection.putrequest("POST", path)
    connection.putheader("Content-Type", "application/json")
    connection.putheader(*(("Transfer-Encoding", "chunked") if is_chunked else ("Content-Length", size)))
    connection.endheaders(b"%x\r\n%s" % (2 * size, b" " * size) if is_chunked else None)
    assert connection.getresponse().status == 413
    connection.close()


def test_a_header_that_never_ends_is_refused(client):
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=10) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\nCookie: " + b"a" * 70_000)
        assert connection.recv(12) in (b"HTTP/1.1 400", b"HTTP/1.1 431")


@pytest.mark.parametrize("mentions", [None, [(29, 36), (0, 10)]], ids=["A2KB", "D2KB"])
def test_nif_as_gerbil_sends_it(client, linker, mentions):
    text = TEXTS[3]
    context = f"{REQUEST}#char=0,{len(text)}"
    turtle = f'@prefix nif: <{NIF}> .\n<{context}> a nif:Context ; nif:isString "{text}" .\n' + "".join(
        f"<{REQUEST}#char={start},{end}> a nif:Phrase ; nif:referenceContext <{context}> ; "
        f'nif:beginIndex "{start}" ; nif:endIndex "{end}" .\n'
        for start, end in mentions or []
    )
    response = client.post(
        "/nif?threshold=0", content=turtle, headers={"Content-Type": "application/x-turtle"}
    )
    assert response.headers["Content-Type"].startswith("application/x-turtle")
    graph = rdflib.Graph().parse(data=response.text, format="turtle")
    found = {
        (int(graph.value(phrase, NIF.beginIndex)), int(graph.value(phrase, NIF.endIndex))): str(
            graph.value(phrase, ITS.taIdentRef)
        )
        for phrase in graph.subjects(NIF.referenceContext, rdflib.URIRef(context))
    }
    links = linker.link(text, mentions, threshold=0).links
    assert len(links) >= 2
    assert found == {(link.start, link.end): link.url for link in links}


def test_entities_are_found_by_title_redirect_and_name(client):
    lincoln = client.get("/entities/abraham_Lincoln").json()
    assert (lincoln["title"], lincoln["has_page"]) == ("Abraham Lincoln", True)
    assert lincoln["url"] == "https://en.wikipedia.org/wiki/Abraham_Lincoln"
    assert "President" in lincoln["description"]
    assert client.get("/entities/AynRand").json()["title"] == "Ayn Rand"
    assert client.get("/entities/No such/page'`").status_code == 404
    meanings = client.get("/entities", params={"name": "GEORGIA"}).json()
    assert {"Georgia (U.S. state)", "Georgia (country)"} <= {meaning["title"] for meaning in meanings}
    assert [m["count"] for m in meanings] == sorted((m["count"] for m in meanings), reverse=True)
    assert client.get("/entities", params={"name": "?"}).json() == []


def test_the_catalogue_and_corrections_are_seen_at_once(client, linker):
    def links(**options):
        answer = client.post("/link", params=options, json={"text": "She left Alaska for Zorblat Labs."})
        return [(link["entity_id"], link["corrected"]) for link in answer.json()["links"]]

    before, versions = links(), [client.get("/health").json()["version"]]
    labs = OwnEntity("Zorblat Labs", id="C/1", type="customer", meta={"tier": "A"})
    add_entities(linker.graph, [labs, OwnEntity("Ann", id="1"), OwnEntity("Ann", id="2"), OwnEntity("Zed")])
    try:
        versions.append(client.get("/health").json()["version"])
        assert links(only_own=True) == links(only_type="customer") == [("C/1", False)]
        own = client.get("/entities/C/1").json()
        assert (own["title"], own["type"], own["meta"]) == ("Zorblat Labs", "customer", {"tier": "A"})
        assert client.get("/entities/Zorblat Labs").json() == own
        assert client.get("/entities/Zed").json().items() >= {"entity_id": "Zed", "type": None}.items()
        assert "'1', '2'" in client.get("/entities/Ann").json()["detail"]
        assert [each["entity_id"] for each in client.get("/entities?name=ann").json()][-2:] == ["1", "2"]
        add_corrections(linker.graph, [Correction("Alaska", "2")])
        versions.append(client.get("/health").json()["version"])
        assert links(only_own=True) == [("2", True), ("C/1", False)]
        assert len(set(versions)) == 3 and versions[-1] == linker.version
    finally:
        remove_all(linker.graph)
    assert links() == before


def test_openapi_lists_the_routes_and_no_page_loads_outside_scripts(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert paths.keys() == {"/link", "/nif", "/entities", "/entities/{title}", "/health", "/search"}
    assert [client.get(page).status_code for page in ("/docs", "/redoc")] == [404, 404]


def test_the_front_page_explains_pasted_text(client, page):
    page.goto(str(client.base_url))
    page.fill("#text", f"<b>{TEXTS[0]}</b>")
    page.click("#link")
    page.locator(".mention", has_text="Kentucky").click()
    expect(page.locator("#answer")).to_have_text("Kentucky")
    expect(page.locator(".text")).to_have_text(f"<b>{TEXTS[0]}</b>")
    expect(page.locator("#reason")).to_contain_text("Kentucky")
    expect(page.locator("#wiki")).to_contain_text("enwiki")
    assert [httpx.URL(url).netloc for url in page.requested] == [client.base_url.netloc] * 3


def test_explain_gives_the_librarys_reasons(client, linker):
    answer = client.post("/link?explain=true", json={"text": TEXTS[3]}).json()
    links = linker.link(TEXTS[3], explain=True).links
    assert [each.reason.sentence for each in DocumentOut(**answer).links] == [
        link.reason.sentence for link in links
    ]
    assert answer["links"][-1]["candidates"][0]["contributions"] == links[-1].candidates[0].contributions


def test_the_front_page_shows_that_it_works_and_drops_an_old_result(client, page):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(str(client.base_url))
    page.fill("#text", TEXTS[1])
    page.click("#link")
    expect(page.locator(".mention").first).to_be_in_viewport()
    held = []
    page.route("**/explain", lambda route: held.append(route))
    page.click("#link")
    expect(page.locator("#working")).to_be_visible()
    assert page.locator(".mention").count() == 0
    page.click("#cancel")
    expect(page.locator("#problem")).to_have_text("Cancelled.")
    expect(page.locator("#working")).to_be_hidden()
    page.route("**/explain", lambda route: route.fulfill(status=500, body="Internal Server Error"))
    page.click("#link")
    expect(page.locator("#problem")).to_contain_text("The service failed, with status 500")


def test_503_while_neo4j_is_down_and_recovery_by_itself(client, trained_home, page):
    home = Home.at(trained_home)
    server, body = LocalServer(home, home.live()), {"text": TEXTS[0]}
    password, before = server.status().password, client.post("/link", json=body).json()
    uncached = "We met Vrolnik Dastavy there."
    server.stop()
    try:
        for response in (
            client.post("/link", json={"text": uncached}),
            client.get("/health"),
            client.get("/entities/Alabama"),
        ):
            assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
            assert "Neo4j" in response.text
            assert password not in response.text
        page.goto(str(client.base_url))
        page.fill("#text", uncached)
        page.click("#link")
        expect(page.locator("#problem")).to_contain_text("Neo4j")
        assert not re.search("Errno|refused|driver", page.text_content("#problem"))
    finally:
        server.start()
    assert client.get("/health").json()["build"] == home.live().id
    assert client.post("/link", json=body).json() == before
