import re
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from elgraph.graph.browser import STYLE_SHEET, browser_url
from elgraph.graph.kinds import KINDS
from elgraph.graph.saved import save_document
from elgraph.graph.server.local_server import LocalServer

AWKWARD_ID = "a \"b\" 'c' `d`; e+f \\&arg= %20 #g \\u0022 \\ }) DETACH DELETE d // Zoë 😀"


def test_the_style_sheet_styles_just_what_a_saved_document_or_a_recipe_can_show():
    styled = set(re.findall(r"^\w+\.(\w+) \{", STYLE_SHEET.read_text(encoding="utf-8"), re.MULTILINE))
    readable = {label: kind for label, kind in KINDS.items() if kind.readable_label}
    labels = {*readable, *(kind.readable_label for kind in readable.values())}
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
        url = browser_url(graph, id_)
        assert graph.connection.server.password not in url
        fields = parse_qs(urlsplit(url).query)
        assert fields["dbms"] == [graph.connection.server.uri]
        rows = graph.connection.read(fields["arg"][0])
        assert [(d["id"], m["text"], len(paths)) for d, m, paths in rows] == [
            (str(id_), "Mercury", 3),
            (str(id_), "Venus", 2),
            (str(id_), "Zorbl", 0),
        ]


@pytest.mark.parametrize("tiny_graph", ["local"], indirect=True)
def test_the_real_browser_draws_the_subgraph_in_our_style_and_asks_nobody_else(
    editable_graph, tiny_document, page
):
    graph = editable_graph
    save_document(graph, replace(tiny_document, id=AWKWARD_ID))
    status = LocalServer(graph.home, graph.build).status()
    blocked = set()  # Chromium reports a request even when the page's policy has kept it from being sent.
    page.on("requestfailed", lambda request: blocked.add(request.url) if request.failure == "csp" else None)
    page.on("websocket", lambda socket: page.requested.append(socket.url))
    page.set_default_timeout(60_000)

    page.goto(browser_url(graph, AWKWARD_ID))
    page.fill("[data-testid=username]", status.username)
    page.fill("[data-testid=password]", status.password)
    page.click("[data-testid=connect]")
    page.get_by_text("node.Mention").first.wait_for()
    page.click("[data-testid=editor-Run]")

    expect(page.locator("g.node")).to_have_count(1 + 3 + 3, timeout=60_000)
    # To the 3 mentions, 3 candidates and 2 winners, Browser adds Wikipedia's 2 links.
    expect(page.locator("g.relationship")).to_have_count(10, timeout=60_000)
    captions = {"".join(text.split()) for text in page.locator("g.node").all_text_contents()}
    assert {"Mercury", "Zorbl", "Venus", "Mercury(planet)"} <= captions
    assert page.locator("g.relationship [fill='#1E8E3E']").count() >= 2
    hosts = {
        urlsplit(url).netloc
        for url in set(page.requested) - blocked
        if not url.startswith(("data:", "blob:"))
    }
    assert hosts == {urlsplit(status.browser_url).netloc, urlsplit(status.uri).netloc}
