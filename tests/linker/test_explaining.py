"""Explanations, on the demo's knowledge base."""

import math
import runpy
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from neo4j_fixtures import remove_all

from elgraph.embeddings.pages import shard_files
from elgraph.graph.corrections import Correction, add_corrections
from elgraph.graph.own_entities import OwnEntity, add_entities
from elgraph.graph.saved import delete_documents, save_document
from elgraph.linker.explaining.reasons import Explainer
from elgraph.linker.models import Models
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.signals.signal import Group

GEORGIA = "Montgomery is the capital of Alabama, which borders Georgia."


@pytest.fixture(scope="module")
def texts(linker):
    pages = (page for shard in shard_files(linker.build.shards) for page in pq.read_table(shard)["text"])
    return [text[1_000:2_500] for page in pages if len(text := page.as_py() or "") > 2_500]


def test_contributions_account_for_each_lead_and_the_largest_is_named(linker, texts):
    checked = 0
    for document in linker.link_many(texts[:30], explain=True):
        for link in document.links:
            assert link.reason.sentence.endswith(".")
            assert all(word in document.text for word in link.reason.words)
            if len(link.candidates) < 2:
                assert link.reason.cause not in [*Group]
                continue
            best, second = link.candidates[:2]
            for each in link.candidates:
                rival = second if each is best else best
                assert [*each.contributions] == [*Group]
                if min(each.score, rival.score) > 0.01:
                    lead, checked = math.log(each.score / rival.score), checked + 1
                    assert sum(each.contributions.values()) == pytest.approx(lead, abs=0.02)
            if link.reason.cause in [*Group]:
                assert best.contributions[link.reason.cause] == max(best.contributions.values())
                assert f"{link.title} beats {second.title} " in link.reason.sentence
                assert set(link.reason.entities) <= {other.title for other in document.links}
    assert checked > 100


def test_neutralising_the_named_group_cuts_the_lead_most(linker, texts):
    oracle = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/faithfulness.py"))
    pipeline = Pipeline(linker.graph, Models.of(linker.build))
    with linker.turn():
        links = list(oracle["contested_links"](pipeline, texts))[:100]
        faithful = [oracle["is_faithful"](pipeline, *link) for link in links]
    assert len(links) > 50 and len({grounds.cause for *_, grounds in links}) > 2
    assert sum(faithful) >= 0.9 * len(links)


def test_an_explanation_changes_no_answer_and_is_not_made_unasked(linker, texts, monkeypatch):
    def answers(**options):
        linked = linker.link_many(texts[:10], top=5, **options)
        return [
            (link.start, link.title, link.confidence, len(link.candidates))
            for each in linked
            for link in each.links
        ]

    explained = answers(explain=True)
    monkeypatch.delattr(Explainer, "__init__")
    assert answers() == explained


def test_a_name_alone_owes_nothing_to_words_or_other_entities(linker):
    (link,) = linker.link("Georgia", [(0, 7)], explain=True, threshold=0).links
    assert link.candidates[0].contributions["related entities"] == pytest.approx(0, abs=0.002)
    assert (link.reason.words, link.reason.entities) == ((), ())


def reason(linker, text, name, **options):
    start = text.index(name)
    (link,) = linker.link(text, [(start, start + len(name))], explain=True, **options).links
    return link.title, link.reason.cause, link.reason.sentence


def test_nil_gives_its_true_reason(linker):
    assert reason(linker, "We met Zzqxv.", "Zzqxv")[:2] == (None, "no candidate")
    assert reason(linker, "We hired Nadia Einstein.", "Nadia Einstein")[:2] == (None, "no match")
    title, *_ = reason(linker, GEORGIA, "Georgia")
    for options, cause in (({"threshold": 1}, "threshold"), ({"only_types": ["work"]}, "filter")):
        answer, found, sentence = reason(linker, GEORGIA, "Georgia", **options)
        assert (answer, found) == (None, cause) and title in sentence


def test_a_short_form_names_its_long_one_and_a_misspelling_quotes_no_count(linker):
    links = linker.link("Albert Einstein was a physicist. Einstein won a prize.", explain=True).links
    assert [link.reason.sentence.startswith("As short for “Albert Einstein”") for link in links] == [
        False,
        True,
    ]
    for name in ("Illinoiss", "Alabamma", "Kentuky"):
        assert "uses of" not in reason(linker, f"Lincoln lived in {name}.", name, threshold=0)[2]


def test_the_users_data_is_named_as_the_reason(linker):
    staff = [OwnEntity("Jo Zorbley", job, id=job) for job in ("Runs the payroll", "Our pilot")]
    try:
        add_entities(linker.graph, staff)
        add_corrections(linker.graph, [Correction("Georgia", nil=True)])
        assert reason(linker, GEORGIA, "Georgia")[:2] == (None, "correction")
        assert reason(linker, "Jo Zorbley called.", "Jo Zorbley")[:2] == (None, "namesakes")
        _, cause, sentence = reason(linker, "Ask Jo Zorbley about the payroll.", "Jo Zorbley")
        assert cause == "nearby words" and "“payroll”" in sentence and "(id:Our pilot)" in sentence
    finally:
        remove_all(linker.graph)


def test_neo4j_and_the_graph_export_hold_the_same_explanation(linker):
    document = linker.link(GEORGIA, id="why", explain=True)
    link = document.links[-1]
    save_document(linker.graph, document)
    try:
        ((mention, arrow),) = linker.graph.connection.read(
            "MATCH (:ElgraphDocument {id: 'why'})-->(m {text: 'Georgia'})-[r:LINKED_TO]->() RETURN m, r"
        )
    finally:
        delete_documents(linker.graph, ["why"])
    graph, node = document.to_networkx(), f"why/mention/{len(document.links) - 1}"
    for properties, scores in ((mention, arrow), (graph.nodes[node], graph[node][f"entity/{link.title}"])):
        assert (properties["cause"], properties["reason"]) == (link.reason.cause, link.reason.sentence)
        assert scores["by_nearby_words"] == link.candidates[0].contributions["nearby words"]
        assert scores["prior"] == link.candidates[0].prior
