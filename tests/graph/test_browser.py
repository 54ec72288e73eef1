import re
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest
from annotated_corpus import stored
from playwright.sync_api import expect

from elgraph.errors import InputError
from elgraph.graph.browser import NAMES_PER_PAGE, STYLE_SHEET, browser_url, drawing_of
from elgraph.graph.kinds import KINDS
from elgraph.graph.saved import save_document
from elgraph.graph.server.local_server import LocalServer

AWKWARD_ID = "a \"b\" 'c' `d`; e+f \\&arg= %20 #g \\u0022 \\ }) DETACH DELETE d // Zoë 😀"


def test_the_style_sheet_styles_just_what_a_saved_document_or_a_recipe_can_show():
    styled = set(re.findall(r"^\w+\.(\w+) \{", STYLE_SHEET.read_text(encoding="utf-8"), re.MULTILINE))
    readable = {label: kind for label, kind in KINDS.items() if kind.readable_label}
    labels = {*readable, *(label for kind in readable.values() for label in kind.labels)}
    assert styled == labels | {
        "HAS_MENTION",
        "CANDIDATE",
        "LINKED_TO",
        "MENTIONS",
        "LINKS_TO",
        "FACT",
        "REFERS_TO",
    }


def test_the_address_holds_a_query_for_just_that_document_and_no_password(editable_graph, tiny_document):
    graph = editable_graph
    ids = [AWKWARD_ID, "C:\\users\\u1.txt\\", "line\nbreak\t\x01", 7]
    for id_ in ids:
        save_document(graph, replace(tiny_document, id=id_))
    for id_ in ids:
        url = browser_url(graph, drawing_of(graph, id_).query)
        assert graph.connection.server.password not in url
        fields = parse_qs(urlsplit(url).query)
        assert fields["dbms"] == [graph.connection.server.uri]
        rows = graph.connection.read(fields["arg"][0])
        assert [(m["text"], "NilMention" in m.labels, *map(ends, paths)) for m, *paths in rows] == [
            ("Mercury", False, ["Mercury (planet)"], [], ["Venus"]),
            ("Venus", False, ["Venus"], [], ["Mercury (planet)"]),
            ("Zorbl", True, [], [], []),
        ]
        assert dict(rows[0][1][0].relationships[0]) == {
            "confidence": 0.75,
            "rank": 1,
            "score": 0.75,
            "prior": 0.5,
            "context": 0.25,
        }


def ends(paths):
    return [path.end_node["title"] for path in paths]


def with_a_real_rival(document):
    first, *others = document.links
    winner, rival = first.candidates
    return replace(document, links=(replace(first, candidates=(winner, replace(rival, score=0.2))), *others))


def test_pages_hold_each_name_once_with_its_winner_and_real_rivals(editable_graph, tiny_document):
    graph, mercury = editable_graph, with_a_real_rival(tiny_document).links[0]
    links = tuple(replace(mercury, start=at, end=at + 1, text=f"M{at % 45}") for at in range(90))
    save_document(graph, replace(tiny_document, text="x" * 90, links=links))
    drawings = [drawing_of(graph, "sky", page=page) for page in (1, 2, 3)]
    assert [(len(each.shown), each.names) for each in drawings] == [(NAMES_PER_PAGE, 45)] * 2 + [(5, 45)]
    rows = [row for each in drawings for row in graph.connection.read(each.query)]
    assert [(m["start"], ends(winner), ends(rivals)) for m, winner, rivals, _ in rows] == [
        (at, ["Mercury (planet)"], ["Mercury (element)"]) for at in range(45)
    ]
    with pytest.raises(InputError, match="no page 4"):
        drawing_of(graph, "sky", page=4)
    assert drawing_of(graph, "sky", "indexed") is drawing_of(graph, "other") is None


def test_an_indexed_document_is_drawn_with_each_entity_once(tiny_graph):
    texts = {"a": "[Venus] met [Zorbl|nil:zorbl] and [Venus].", "b": "[NASA]"}
    with stored(tiny_graph, texts, {}) as graph:
        drawing = drawing_of(graph, "a")
        rows = graph.connection.read(drawing.query)
    assert (drawing.kind, drawing.names) == ("indexed", 2)
    assert [(m["start"], e.get("title") or e["name"]) for _, m, e in rows] == [(0, "Venus"), (10, "Zorbl")]


@pytest.mark.parametrize("tiny_graph", ["local"], indirect=True)
def test_the_real_browser_draws_the_subgraph_in_our_style_and_asks_nobody_else(
    editable_graph, tiny_document, page
):
    graph = editable_graph
    for id_ in (AWKWARD_ID, "a similar one"):
        save_document(graph, replace(with_a_real_rival(tiny_document), id=id_))
    status = LocalServer(graph.home, graph.build).status()
    blocked = set()  # Chromium reports a request even when the page's policy has kept it from being sent.
    page.on("requestfailed", lambda request: blocked.add(request.url) if request.failure == "csp" else None)
    page.on("websocket", lambda socket: page.requested.append(socket.url))
    page.set_default_timeout(60_000)

    page.goto(browser_url(graph, drawing_of(graph, AWKWARD_ID).query))
    page.fill("[data-testid=username]", status.username)
    page.fill("[data-testid=password]", status.password)
    page.click("[data-testid=connect]")
    page.get_by_text("node.Mention").first.wait_for()
    page.click("[data-testid=editor-Run]")

    expect(page.locator("g.node")).to_have_count(3 + 3, timeout=60_000)
    # 2 winners, a rival and 2 ties. Left to itself, Browser would soon add the winners' arrows as candidates.
    page.wait_for_timeout(1_500)
    expect(page.locator("g.relationship")).to_have_count(5)
    assert page.locator("g.node circle[fill='#FFFFFF']").count() == 1
    captions = {"".join(text.split()) for text in page.locator("g.node").all_text_contents()}
    assert {"Mercury", "Zorbl", "Venus", "Mercury(planet)"} <= captions
    assert page.locator("g.relationship [fill='#1E8E3E']").count() >= 2
    hosts = {
        urlsplit(url).netloc
        for url in set(page.requested) - blocked
        if not url.startswith(("data:", "blob:"))
    }
    assert hosts == {urlsplit(status.browser_url).netloc, urlsplit(status.uri).netloc}
