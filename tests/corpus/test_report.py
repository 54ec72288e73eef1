"""The report, on both kinds of server, beside counts that the tests make from the same annotated texts."""

import csv
import io
import json
import random
from collections import Counter

import numpy as np
import pytest
from annotated_corpus import plain, stored, targets
from playwright.sync_api import expect
from scipy.stats import chi2_contingency

import elgraph
from elgraph.corpus.report.making import _in_turns
from elgraph.corpus.report.pairs import signed_g2
from elgraph.formats.earlier_results import holds_results
from elgraph.formats.report import WRITERS
from elgraph.graph.corpus import scan
from elgraph.graph.own_entities import OwnEntity, add_entities

HOSTILE = "=1+1</script><img src=x onerror=alert(1)>"
WORDS = ["rose", "fell", "met", "left", "saw", "won", "lost", "paid", "built", "sold", "kept", "gave"]


def stories():
    """Venus goes with the Sun. A footer, a table, a long story and a rare pair all compete with that."""
    pick = random.Random(0)

    def sentence(*names):
        return " ".join(f"{' '.join(pick.sample(WORDS, 4))} {name}" for name in names) + "."

    texts = [sentence("[Venus]", "[Sol|Sun]") for _ in range(14)]
    texts += [sentence(pick.choice(["[Venus]", "[Sun]", "[Metal]", "[Kiev]", "[NASA]"])) for _ in range(30)]
    texts += [
        f"{sentence('[Kiev]')}\nFiled by [Ann Lee|nil:ann-lee] of [Wire|nil:wire], no. {n}."
        for n in range(40)
    ]
    texts += [sentence(*(f"[Club {n}|nil:club-{n}]" for n in range(25))) for _ in range(8)]
    texts += ["\n\n".join(sentence("[Tom|nil:tom]", "[Huck|nil:huck]") for _ in range(16))]
    texts += [sentence("[Thermometer]", f"[{HOSTILE}|nil:x]") for _ in range(2)]
    return {f"d{number}": text for number, text in enumerate([*texts, "Nothing here."])}


TEXTS = stories()
METAS = {
    id_: {"Date": f"2024-0{1 + n % 3}-1{n % 7}", "tags": ["a", HOSTILE][: n % 3], "source": {"desk": n % 2}}
    for n, id_ in enumerate(TEXTS)
    if n % 10
}
PASSAGES = [(id_, set(targets(part))) for id_, text in TEXTS.items() for part in text.split("\n\n")]


def target_of(entity):
    return entity.name if entity.known else entity.entity_id


@pytest.fixture(scope="module")
def made(tiny_user_graph):
    with stored(tiny_user_graph, TEXTS, METAS) as graph:
        return elgraph.report(graph, by=["date:month", "tags"])


def test_counts_equal_those_made_by_hand(tiny_graph, monkeypatch):
    monkeypatch.setattr(scan, "_DOCUMENTS_AT_ONCE", 32)
    with stored(tiny_graph, TEXTS, METAS):
        report = elgraph.report(tiny_graph, top=1000, by=["date:month", "tags", "source.desk"])
        by_default = elgraph.report(tiny_graph, top=1)
        with pytest.raises(
            elgraph.InputError, match=r"no field 'day'. The fields are Date, tags, source\.desk\."
        ):
            elgraph.report(tiny_graph, by="day")
    mentions = Counter(target for text in TEXTS.values() for target in targets(text))
    documents = Counter(target for text in TEXTS.values() for target in set(targets(text)))
    assert (report.documents, report.passages, report.mentions) == (
        len(TEXTS),
        len(PASSAGES),
        mentions.total(),
    )
    listed = [entity for entities in report.entities.values() for entity in entities]
    assert {target_of(each): (each.documents, each.mentions) for each in listed} == {
        target: (documents[target], mentions[target]) for target in mentions
    }
    assert [entity.name for entity in by_default.entities["place"]] == ["Kiev"]
    assert {each.entity_id for each in report.unknown} == {
        t for t in documents if "nil:" in t and documents[t] > 1
    }
    for pair in report.pairs:
        first, second = target_of(pair.first), target_of(pair.second)
        shared = [id_ for id_, named in PASSAGES if {first, second} <= named]
        assert (pair.passages, pair.documents) == (len(shared), len(set(shared)))
        each = [sum(target in named for _, named in PASSAGES) for target in (first, second)]
        assert pair.expected == pytest.approx(each[0] * each[1] / len(PASSAGES), rel=1e-3)

    months, tags, desks = report.by
    assert {b.value: b.documents for b in months.buckets} == Counter(m["Date"][:7] for m in METAS.values())
    assert {b.value: b.documents for b in tags.buckets} == Counter(
        t for m in METAS.values() for t in m["tags"]
    )
    assert [bucket.value for bucket in desks.buckets] == ["0", "1"]
    assert (months.missing, tags.missing) == (10, len(TEXTS) - sum(bool(m["tags"]) for m in METAS.values()))
    january = Counter(t for id_, m in METAS.items() if "-01-" in m["Date"] for t in set(targets(TEXTS[id_])))
    assert [each.documents for each in months.buckets[0].entities] == [n for _, n in january.most_common(10)]
    assert all(january[target_of(each)] == each.documents for each in months.buckets[0].entities)
    assert [(each.field, each.per) for each in by_default.by] == [("Date", "week")]


def test_boilerplate_lists_and_rare_pairs_do_not_lead(made):
    assert {made.pairs[0].first.name, made.pairs[0].second.name} == {"Venus", "Sun"}


def test_places_do_not_crowd_people_out_of_the_network():
    assert _in_turns({"person": [7, 8], "place": [0, 1, 2, 3], "work": [4]}) == [7, 0, 8, 1, 2, 3, 4]


def test_the_measure_is_the_g_test():
    for both, first, second, total in (14, 20, 25, 111), (2, 2, 2, 100), (1, 50, 50, 100):
        table = [[both, first - both], [second - both, total - first - second + both]]
        wanted = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
        found = signed_g2(*np.array([[both], [first], [second]], float), total)
        assert found == pytest.approx([wanted if both > 1 else -wanted])


def test_own_entities_have_their_id_and_type_and_the_users_nodes_are_left_out(editable_graph):
    graph = editable_graph
    add_entities(graph, [OwnEntity("Acme", id="C-1", type="customer")])
    mine = "MATCH (c:ElgraphChunk {owner: $owner, build: $build}) CREATE (c)-[:MENTIONS]->(:Topic {id: 1})"
    with stored(graph, {"a": "[ACME|id:C-1] called.", "b": "No one."}):
        graph.connection.run(mine)
        report = elgraph.report(graph)
        graph.connection.run("MATCH (n:Topic {id: 1}) DETACH DELETE n")
    assert report.to_json()["entities"] == {
        "customer": [
            {"name": "Acme", "entity_id": "C-1", "type": "customer", "known": True, "url": None}
            | {"documents": 1, "mentions": 1}
        ]
    }
    assert (report.mentions, report.pairs, report.by) == (1, (), ())


def test_an_empty_corpus_says_what_to_do_and_one_without_names_has_a_report(tiny_user_graph, page):
    with pytest.raises(elgraph.InputError, match="elgraph index FILE"):
        elgraph.report(tiny_user_graph)
    with stored(tiny_user_graph, {"a": "No one."}, {"a": {"note": None}}) as graph:
        report = elgraph.report(graph, by="note")
    assert (report.entities, report.by[0].missing) == ({}, 1)
    assert "(missing)" in str(report)
    page.set_content(report.to_html())
    expect(page.locator("#drawing")).to_contain_text("No two entities")


def test_every_format_holds_the_same_figures_and_is_known_as_a_result(made, tmp_path):
    texts = {form: writer(made) for form, writer in WRITERS.items()}
    rows = list(csv.DictReader(io.StringIO(texts["csv"])))
    pair = next(row for row in rows if row["section"] == "pair")
    assert (pair["passages"], json.loads(texts["json"])["pairs"][0]["passages"]) == ("14", 14)
    assert f"'{HOSTILE}" in {row["value"] for row in rows}
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert ["Kiev", str(made.entities["place"][0].documents)] in [
        line.split()[:2] for line in texts["table"].split("\n")
    ]
    for form, text in texts.items():
        (tmp_path / form).write_text(text, encoding="utf-8")
        assert holds_results(tmp_path / form), form


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_leads_from_its_network_to_passages_and_loads_nothing(made, page, tmp_path, width):
    (file := tmp_path / "report.html").write_text(made.to_html(), encoding="utf-8")
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(file.as_uri())
    panel = page.locator("#panel")
    page.locator('.node[aria-label="Sun"] circle').click()
    expect(panel.locator("h2")).to_have_text("Sun")
    panel.get_by_role("button", name="Venus").click()
    quote = panel.locator("blockquote").first
    expect(quote.locator("mark")).to_have_text(["Venus", "Sol"])
    assert quote.locator("p").inner_text() == plain(TEXTS[quote.locator("footer b").inner_text()])

    boxes = [label.bounding_box() for label in page.locator(".node text").all()]
    assert len(boxes) > 3 and all(box["x"] >= 0 and box["x"] + box["width"] <= width for box in boxes)
    for at, a in enumerate(boxes):
        for b in boxes[:at]:
            sides = (("x", "width"), ("y", "height"))
            assert any(a[p] + a[s] <= b[p] or b[p] + b[s] <= a[p] for p, s in sides)
    assert page.evaluate(
        "[...document.querySelectorAll('html, main')].every(e => e.scrollWidth <= e.clientWidth)"
    )

    page.locator("#field-0 .plot button").first.click()
    expect(panel.locator("h2")).to_have_text("Date: 2024-01")
    page.locator("#field-1 .bar", has_text="onerror").click()
    expect(panel.locator("h2")).to_have_text(f"tags: {HOSTILE}")
    assert page.locator("img").count() == 0
    assert page.requested == [file.as_uri()]


def test_the_page_follows_only_web_addresses(made, page):
    page.set_content(made.to_html().replace("https://en.wikipedia.org/wiki/Kiev", "javascript:alert(1)"))
    for name, links in ("Venus", 1), ("Kiev", 0):
        page.locator("#types .bar", has_text=name).click()
        expect(page.locator("#panel h2")).to_have_text(name)
        assert page.locator("#panel a").count() == links
