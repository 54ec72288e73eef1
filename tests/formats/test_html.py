import random
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from elgraph.documents import Candidate, Link, Reason, Relation
from elgraph.formats.html import notebook_html, render_page
from elgraph.formats.linked_document import LinkedDocument

HOSTILE = "</script><script>window.hit=1</script><img src=x onerror='window.hit=1'>\"`{data}<!--<script"


def candidate(title, score=0.5, **fields):
    values = {
        "url": f"https://wiki.example/{title}",
        "qid": None,
        "prior": 0.4,
        "context": 0.3,
        "coherence": 0.2,
    }
    return Candidate(title=title, score=score, **(values | fields))


def link(text, start, end, *candidates, nil=False):
    winner = None if nil or not candidates else candidates[0]
    return Link(
        start, end, text[start:end], winner and winner.title, winner and winner.url, None, 0.9, candidates
    )


def georgia():
    text = "😀 𝒜 Peaches grow in Georgia, south of Atlanta, says Zorblat."
    word = {
        name: (text.index(name), text.index(name) + len(name))
        for name in ("Peaches", "Georgia", "Atlanta", "Zorblat", "south")
    }
    state = candidate(
        "Georgia (U.S. state)", 0.91, prior=0.42, context=0.77, coherence=0.63, description="A state.",
        attention=((*word["Peaches"], 0.7), (*word["Atlanta"], 0.3)),
    )  # fmt: skip
    country = candidate(
        "Georgia (country)", 0.06, context=None, coherence=None, attention=((*word["south"], 1.0),)
    )
    links = (
        link(text, *word["Georgia"], state, country),
        link(text, *word["Atlanta"], candidate("Atlanta")),
        link(text, *word["Zorblat"]),
    )
    relations = (Relation("Atlanta", state.title, 0.63), Relation(country.title, "Atlanta", 0.1))
    return LinkedDocument("peaches", text, links, relations)


@pytest.fixture
def show(page, tmp_path):
    """Opens a page from a file, and checks afterwards that it asked for nothing else and logged nothing."""
    file, logged = tmp_path / "page.html", []
    page.on("console", lambda message: logged.append(message.text))

    def show(*documents, markup=None):
        file.write_text(markup or render_page(documents), encoding="utf-8")
        page.goto(file.as_uri())

    yield show
    assert set(page.requested) == {file.as_uri()}
    assert logged == []


def test_a_click_shows_candidates_attention_and_subgraph(page, show):
    show(georgia())
    page.locator(".mention", has_text="Atlanta").click()
    expect(page.locator("#answer")).to_have_text("Atlanta")

    page.locator(".mention", has_text="Georgia").click()
    rows = [row.locator("th, td").all_text_contents() for row in page.locator("tbody tr").all()]
    assert rows == [
        ["Georgia (U.S. state)", "0.91", "0.42", "0.77", "0.63"],
        ["Georgia (country)", "0.06", "0.40", "–", "–"],
    ]
    assert page.locator("#attention mark").all_text_contents() == ["Peaches", "Atlanta"]
    assert page.locator("#about a").get_attribute("href") == "https://wiki.example/Georgia (U.S. state)"
    assert page.locator(".node title").all_text_contents() == ["Georgia", rows[0][0], rows[1][0], "Atlanta"]
    assert page.locator(".relation title").all_text_contents() == [
        "Georgia (U.S. state) – Atlanta: relatedness 0.63",
        "Georgia (country) – Atlanta: relatedness 0.10",
    ]

    page.locator("tbody tr").last.click()
    assert page.locator("#attention mark").all_text_contents() == ["south"]
    page.click("#draw-passage")
    assert [page.locator(kind).count() for kind in (".dot", ".dot.winner", ".relation")] == [3, 2, 2]
    page.locator(".dot.winner circle").last.click()
    expect(page.locator(".selected")).to_have_text("Atlanta")


def test_nil_is_shown_with_and_without_rejected_candidates(page, show):
    text = "Zorblat met Smith."
    show(LinkedDocument(1, text, (link(text, 0, 7), link(text, 12, 17, candidate("Will Smith"), nil=True))))
    assert page.locator(".mention.nil").all_text_contents() == ["Zorblat", "Smith"]
    expect(page.locator("#answer")).to_have_text("NIL")
    assert page.locator("table").count() == 0
    page.click("#next")
    expect(page.locator("#answer")).to_have_text("NIL")
    assert page.locator("tr.loser th").all_text_contents() == ["Will Smith"]


def test_the_panel_tells_the_type_and_the_id(page, show):
    text = "Zorblat met Smith."
    typed = replace(link(text, 0, 7), type="person", entity_id="nil:zorblat")
    show(LinkedDocument(1, text, (typed, replace(link(text, 12, 17), entity_id=HOSTILE))))
    expect(page.locator("#identity")).to_have_text("person · nil:zorblat")
    expect(page.locator(".mention").first).to_have_attribute("title", "NIL (person, 90%)")
    page.click("#next")
    expect(page.locator("#identity")).to_have_text(HOSTILE)


def test_any_text_and_spans_are_shown_exactly(page, show):
    seeded = random.Random(5)
    alphabet = [
        "a",
        "B",
        " ",
        "\r\n",
        "\n",
        "😀",
        "𝒜",
        "e\u0301",
        "ש",
        "ع",
        "क",
        "中",
        "<",
        "&",
        "\0",
        "\u202e",
        "\u2028",
    ]
    documents = []
    for number in range(40):
        text = "".join(seeded.choices(alphabet, k=seeded.choice([3, 30, 5000])))
        starts = seeded.choices(range(len(text)), k=6)
        spans = [(start, min(len(text), start + seeded.randint(1, 12))) for start in starts]
        documents.append(
            LinkedDocument(number, text, tuple(link(text, *span, candidate("T")) for span in spans))
        )
    show(*documents)

    texts = page.evaluate("""[...document.querySelectorAll("article")].map(
        (article) => [...article.querySelectorAll(".text")].map((block) => block.textContent).join(""))""")
    assert texts == [document.text for document in documents]
    walked = page.evaluate("""Array.from({length: 240}, () => {
        const marked = [...document.querySelectorAll(".selected")].map((piece) => piece.textContent).join("");
        const named = document.getElementById("name").textContent;
        document.getElementById("next").click();
        return [marked, named];
    })""")
    assert walked == [
        [mention.text, mention.text]
        for document in documents
        for mention in sorted(document.links, key=lambda mention: (mention.start, -mention.end))
    ]


def test_a_mention_hidden_under_others_can_be_reached(page, show):
    text = "Bank of England"
    spans = {"Bank of England": (0, 15), "Bank": (0, 8), "England": (8, 15)}
    show(LinkedDocument(1, text, tuple(link(text, *span, candidate(title)) for title, span in spans.items())))
    page.locator(".mention").last.click()
    expect(page.locator("#answer")).to_have_text("England")
    page.click("#overlaps button")
    expect(page.locator("#answer")).to_have_text("Bank of England")


def test_each_paragraph_runs_in_its_own_direction(page, show):
    text = "Paris and Rome\nירושלים וגם חיפה"
    show(LinkedDocument(1, text, tuple(link(text, *span) for span in [(0, 5), (10, 14), (15, 22), (27, 31)])))
    paris, rome, jerusalem, haifa = (
        mention.bounding_box()["x"] for mention in page.locator(".mention").all()
    )
    assert paris < rome < haifa < jerusalem


@pytest.mark.parametrize(
    "url", ["javascript:window.hit=1", " JaVa\tscript:window.hit=1//https://", "data:text/html,x"]
)
def test_hostile_strings_stay_text(page, show, url):
    hostile = candidate(HOSTILE, url=url, qid=HOSTILE, description=HOSTILE, attention=((0, 9, 1.0),))
    text = HOSTILE * 2
    links = (link(text, len(HOSTILE), len(text), hostile, candidate("__proto__")),)
    show(LinkedDocument(HOSTILE, text, (replace(links[0], reason=Reason("name", HOSTILE)),)))
    page.click("#draw-passage")
    for place in ("article h2", "#name", "#answer", "#reason", "tr.winner th", "#about p >> nth=0"):
        assert page.locator(place).text_content() == HOSTILE
    assert url in page.locator("#about").text_content()
    assert [page.locator(tag).count() for tag in ("a", "img", "script")] == [0, 0, 2]
    assert page.evaluate("window.hit") is None


def test_keys_and_menu_move_through_documents(page, show):
    show(georgia(), LinkedDocument("empty", "", ()), replace(georgia(), id="last"))
    expect(page.locator("#summary")).to_have_text("3 documents · 6 mentions · 2 NIL · 0 under 80%")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("article").last.locator(".selected")).to_have_text("Zorblat")
    page.select_option("#jump", "peaches")
    expect(page.locator("article").first.locator(".selected")).to_have_text("Georgia")
    page.locator(".mention").nth(1).press("Enter")
    expect(page.locator("#answer")).to_have_text("Atlanta")


def test_the_panel_gives_the_reason_and_what_each_group_contributes(page, show):
    document = georgia()
    first, shares = document.links[0], {"name": -0.5, "nearby words": 3.22}
    state, country = first.candidates
    candidates = (replace(state, contributions=shares), country)
    show(replace(document, links=(replace(first, candidates=candidates, reason=Reason("x", "Because.")),)))
    expect(page.locator("#reason")).to_have_text("Because.")
    assert page.locator(".share b").all_text_contents() == [*shares]
    assert page.locator(".share .amount").all_text_contents() == ["−0.50", "+3.22"]
    expect(page.locator("#contributions h3")).to_contain_text("+2.72")
    for words in ("Prior: its share", "Coherence: its mean", "NIL: a name"):
        expect(page.get_by_text(words)).to_be_visible()


def graded(name, confidences):
    text = "Rome. " * len(confidences)
    links = (
        replace(link(text, 6 * at, 6 * at + 4, candidate(f"{name}{at}")), confidence=confidence)
        for at, confidence in enumerate(confidences)
    )
    return LinkedDocument(name, text, tuple(links))


def test_doubtful_links_look_different_and_can_come_first(page, show):
    show(graded("a", [0.9, 0.3, 0.7]), graded("b", [0.6, 0.95]))
    colours = "(nodes) => nodes.map((node) => getComputedStyle(node).borderBottomColor)"
    sure, unsure, likely, *others = page.locator(".mention").evaluate_all(colours)
    assert len({sure, unsure, likely}) == 3 and others == [likely, sure]
    assert page.locator("#legend [class]").evaluate_all(colours)[:3] == [sure, likely, unsure]
    visited = []
    for key in ("l", *["ArrowRight"] * 4):
        page.keyboard.press(key)
        visited.append(page.text_content("#answer"))
    assert visited == ["a1", "b0", "a2", "a0", "b1"]


def test_the_focus_follows_the_arrow_keys_and_the_panel_is_one_tab_away(page, show):
    show(graded("a", [0.9] * 850))
    page.keyboard.press("ArrowRight")
    expect(page.locator(".mention").nth(1)).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.locator("#previous")).to_be_focused()


def test_on_a_phone_the_panel_starts_at_its_top_for_each_name(page, show):
    page.set_viewport_size({"width": 390, "height": 500})
    show(georgia())
    assert page.evaluate("panel.scrollTop = 100, panel.scrollTop") > 0
    page.keyboard.press("ArrowRight")
    assert page.evaluate("[panel.scrollTop, document.documentElement.scrollWidth]") == [0, 390]


def test_the_menu_and_the_panel_follow_scrolling_also_into_a_text_without_names(page, show):
    lines = "\nand so on" * 60
    first, last = (replace(each, text=each.text + lines) for each in (graded("a", [0.9]), graded("c", [0.9])))
    show(first, LinkedDocument("b", lines, ()), last)
    for number, panel in ((1, "No names were found"), (2, "c0"), (0, "a0")):
        page.locator("article").nth(number).evaluate("(node) => node.scrollIntoView()")
        expect(page.locator("#jump")).to_have_value("abc"[number])
        expect(page.locator("#panel")).to_contain_text(panel)
    page.select_option("#jump", "b")
    expect(page.locator("#panel")).to_contain_text("No names were found")
    page.locator("#jump").blur()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#answer")).to_have_text("c0")


def test_the_drawing_shows_the_ties_of_the_selected_runner_up(page, show):
    document = graded("n", [0.9] * 9)
    first = replace(document.links[0], candidates=(candidate("n0"), candidate("Rival")))
    relations = (*(Relation("n0", f"n{at}", 0.9) for at in range(1, 8)), Relation("Rival", "n8", 0.1))
    show(replace(document, links=(first, *document.links[1:]), relations=relations))
    page.click("#candidate-1")
    assert page.locator(".relation.active title").all_text_contents() == ["Rival – n8: relatedness 0.10"]


def test_the_end_of_a_book_can_be_explained(page, show):
    line = "One more line of a long book set in Rome.\n"
    text = line * 5000
    starts = range(line.index("Rome"), len(text), len(line))
    show(
        LinkedDocument("book", text, tuple(link(text, at, at + 4, candidate(f"Rome {at}")) for at in starts))
    )
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#answer")).to_have_text(f"Rome {starts[-1]}")
    expect(page.locator(".selected")).to_be_in_viewport()


def test_no_documents_give_an_empty_page(page, show):
    show()
    expect(page.locator("#panel")).to_have_text("There is no text to explain.")
    show(LinkedDocument(1, "nothing here", ()))
    expect(page.locator("#panel")).to_have_text("No names were found in this text.")


def test_notebook_displays_work_side_by_side(page, show):
    second = replace(georgia(), id=HOSTILE)
    show(markup=f'<!doctype html><meta charset="utf-8">{notebook_html(georgia())}{notebook_html(second)}')
    frames = [frame.content_frame for frame in page.locator("iframe").all()]
    frames[0].locator(".mention", has_text="Atlanta").click()
    expect(frames[0].locator("#answer")).to_have_text("Atlanta")
    expect(frames[1].locator("#answer")).to_have_text("Georgia (U.S. state)")
    expect(frames[1].locator("article h2")).to_have_text(HOSTILE)
