"""Searching, through each interface. The demo's models link the questions; the corpus's links are given."""

import asyncio
import csv
import io
import json
import socket

import pytest
from annotated_corpus import plain, stored
from click.testing import CliRunner
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st
from neo4j_fixtures import remove_all

import elgraph
from elgraph.cli import main
from elgraph.graph.corrections import Correction, add_corrections
from elgraph.graph.own_entities import OwnEntity, add_entities
from elgraph.service.app import create_app

TEXTS = {
    "us": "😀 The [US|United States] raised its tariffs.\n\nWheat prices fell afterwards.",
    "states": "Several states were united by the treaty.",
    "nasa": "[NASA] asked the [United States] for a larger budget.",
    "rocket": "The [agency|NASA] tested a rocket engine.",
    "country": "[Georgia|Georgia (country)] exports wine from the Caucasus.",
    "state": "[Georgia|Georgia (U.S. state)] exports peaches, like no other part of the country.",
    "unlinked": "A choir sang georgia on my mind, about the country and its wine.",
    "hicks": "[David Hicks|nil:david-hicks] flew home.\n\nThere [Hicks|nil:david-hicks] spoke.",
    "lone": "[Hicks|nil:hicks] was released.",
    "collins": "[Michael Collins|nil:michael-collins] waved.",
    "initial": "[N. Armstrong|nil:n-armstrong] scored.",
    "goias": "Rain fell in Goias.",
    "dinamo": "Dinamo Tbilisi won.",
    "tbilisi": "Tbilisi won.",
    "missed-us": "Two [U.S.|nil:us] athletes ran.",
    "bank": "The [IMF|nil:imf] lent more.",
    "planet": "[Mercury|id:P-1] has a short orbit.",
    "element": "[Mercury|Mercury (element)] is named after a planet with a short orbit.",
    "metal": "Old thermometers hold mercury, unlike any planet.",
    "zorblat": "[ZB|id:C-1042] renewed its contract.",
    "missed": "Nobody at Zorblat Robotics answered.",
    "syntax": "The filter price:low AND (cheap OR free) failed.",
    "chinese": "北京今天的天气很好。",
    "shuffled": "气北，天京。",
    "russian": "Погода в Москве хорошая.",
}
AMERICAN = {"us", "nasa", "missed-us"}
METAS = {"us": {"date": "2024-05-01", "title": "=1+1"}}


@pytest.fixture(scope="module")
def corpus(linker):
    own = [OwnEntity("Zorblat Robotics", id="C-1042"), OwnEntity("Mercury (planet)", id="P-1")]
    add_entities(linker.graph, own)
    try:
        with stored(linker.graph, TEXTS, METAS):
            yield linker
    finally:
        remove_all(linker.graph)


def found(linker, question, **options):
    return [passage.document for passage in elgraph.search(linker, question, **options).passages]


def test_an_empty_corpus_says_what_to_do(linker):
    with pytest.raises(elgraph.InputError, match="elgraph index FILE"):
        elgraph.search(linker, "NASA")


@pytest.mark.parametrize(
    ("question", "documents"),
    [
        ("United States", AMERICAN),
        ("united states", AMERICAN),
        ("wiki:United States", AMERICAN),
        ("https://en.wikipedia.org/wiki/United_States", AMERICAN),
        ("Georgia (country)", {"country"}),
        ("Georgia (U.S. state)", {"state"}),
        ("wine from georgia the country", {"country"}),
        ("Mercury (planet)", {"planet"}),
        ("Mercury the planet", {"planet"}),
        ("What is the orbit of the planet Mercury?", {"planet"}),
        ("Mercury (element)", {"element"}),
        ("David Hicks", {"hicks", "lone"}),
        ("where did david hicks go", {"hicks", "lone"}),
        ("nil:david-hicks", {"hicks", "lone"}),
        ("Michael Collins (astronaut)", {"collins"}),
        ("wiki:Neil Armstrong", {"initial"}),
        ("goiás", {"goias"}),
        ("Dynamo", set()),
        ("International Monetary Fund", {"bank"}),
        ("Zorblat Robotics", {"zorblat", "missed"}),
        ("zorblat robotics", {"zorblat", "missed"}),
        ("C-1042", {"zorblat", "missed"}),
        ("Who is C-1042?", {"zorblat", "missed"}),
        ("tariff", {"us"}),
        ("price:low AND (cheap", {"syntax", "us"}),
        ("-rocket", {"rocket"}),
        ("rock*", set()),
        ("*:*", set()),
        ("the", set()),
        ("北京的天气怎么样？", {"chinese"}),
        ("москве", {"russian"}),
    ],
)
def test_a_question_finds_what_it_means(corpus, question, documents):
    assert set(found(corpus, question)) == documents


def test_more_entities_and_words_rank_higher_and_a_link_beats_a_bare_name(corpus):
    assert found(corpus, "What did NASA ask the United States?", top=1) == ["nasa"]
    assert found(corpus, "Which engine did NASA test?") == ["rocket", "nasa"]
    assert found(corpus, "David Hicks") == ["hicks", "hicks", "lone"]
    assert found(corpus, "Zorblat Robotics") == ["zorblat", "missed"]
    assert found(corpus, "United States")[-1] == "missed-us"
    assert found(corpus, "Dynamo Tbilisi") == ["dinamo", "tbilisi"]


def test_a_bare_name_has_one_meaning_and_lists_the_others(corpus):
    result = elgraph.search(corpus, "Georgia")
    (entity,), (passage,) = result.entities, result.passages
    assert passage.mentions[0].title == entity.title
    assert {entity.title, *(other.title for other in entity.others)} == {
        "Georgia (country)",
        "Georgia (U.S. state)",
    }


def test_a_name_that_the_corpus_lacks_is_told_and_sought_as_words(corpus):
    result = elgraph.search(corpus, "Abraham Lincoln")
    assert [(entity.title, entity.mentions) for entity in result.entities] == [("Abraham Lincoln", 0)]
    assert "Lincoln" in result.words


def test_a_correction_holds_in_questions(corpus):
    add_corrections(corpus.graph, [Correction("Uncle Sam", "United States"), Correction("Peachland", "NASA")])
    assert set(found(corpus, "uncle sam")) == AMERICAN
    assert found(corpus, "Which rocket did Peachland test?")[0] == "rocket"


def test_a_passage_has_its_place_meta_and_marks(corpus):
    passage = next(each for each in elgraph.search(corpus, "United States").passages if each.document == "us")
    assert passage.marked() == "😀 The [US] raised its tariffs."
    assert (passage.index, passage.meta, passage.mentions[0].title) == (0, METAS["us"], "United States")
    (later,) = elgraph.search(corpus, "wheat").passages
    assert (later.index, plain(TEXTS["us"])[later.start : later.end]) == (1, later.text)
    assert {each.marked()[:13] for each in elgraph.search(corpus, "Hicks").passages} == {
        "[David Hicks]",
        "There [Hicks]",
        "[Hicks] was r",
    }


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from([*'+-&|!(){}[]^"~*?:\\/ \0\ud800北й', "AND", "NOT ", "TO", "id:", "NASA", "scope:"]),
        max_size=12,
    )
)
def test_no_question_is_syntax(corpus, pieces):
    assert "us" in found(corpus, "".join(pieces) + " , tariffs")


def test_limits(corpus):
    longest = " ".join(f"w{number}" for number in range(2000))[-4990:]
    assert found(corpus, f"{longest} tariffs") == ["us"]
    for question, top in ("x" * 5001, 1), ("NASA", 1001), ("NASA", 0), (" ", 1), (None, 1):
        with pytest.raises(elgraph.InputError):
            elgraph.search(corpus, question, top=top)


def test_the_command_line_and_the_service_give_the_same(corpus, trained_home):
    def run(*arguments):
        result = CliRunner().invoke(main, [*arguments, "--home", str(trained_home)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    wanted = elgraph.search(corpus, "United States tariffs", top=1).to_json()
    assert json.loads(run("search", "United", "States", "tariffs", "--top", "1", "-f", "json")) == wanted
    assert "The [US] raised" in run("search", "United States")
    (row,) = csv.DictReader(io.StringIO(run("search", "tariffs", "-f", "csv")))
    assert (row["document"], row["meta_title"]) == ("us", "'=1+1")
    assert json.loads(run("report", "-f", "json", "--top", "2")) == elgraph.report(corpus, top=2).to_json()

    client = TestClient(create_app(corpus), base_url="http://localhost")
    asked = {"q": "United States tariffs", "top": 1}
    assert client.get("/search", params=asked).json() == client.post("/search", json=asked).json() == wanted
    assert [client.get("/search", params={"q": q}).status_code for q in ("", "x" * 5001)] == [422, 413]
    assert "Passage" in client.get("/openapi.json").json()["components"]["schemas"]


@pytest.fixture
def only_neo4j(corpus, monkeypatch):
    """Fails the test if Python looks up or connects to anything but the test's own server."""
    port, others = corpus.graph.connection.server.uri.rpartition(":")[2], []

    def guarded(function, address_of):
        def call(*arguments, **options):
            if (address := address_of(arguments)) != ("127.0.0.1", int(port)):
                others.append(address)
                raise OSError("Not this test's server.")
            return function(*arguments, **options)

        return call

    monkeypatch.setattr(socket, "getaddrinfo", guarded(socket.getaddrinfo, lambda a: (a[0], int(a[1] or 0))))
    monkeypatch.setattr(socket.socket, "connect", guarded(socket.socket.connect, lambda a: a[1][:2]))
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.delenv(name, raising=False)
    yield
    assert others == []


def test_graphrag_answers_from_the_passages(corpus, only_neo4j):
    from neo4j_graphrag.generation import GraphRAG
    from neo4j_graphrag.llm import LLMInterface, LLMResponse

    from elgraph.retrievers.graphrag import ElgraphRetriever

    class Echo(LLMInterface):
        def invoke(self, input, *_, **__):
            return LLMResponse(content=input)

        async def ainvoke(self, input, *_, **__):
            return self.invoke(input)

    retriever = ElgraphRetriever(corpus)
    rag = GraphRAG(retriever, Echo("echo"))
    result = rag.search(
        "Which tariffs has the United States?", retriever_config={"top_k": 1}, return_context=True
    )
    assert "The US raised its tariffs." in result.answer and "NASA" not in result.answer
    (item,) = result.retriever_result.items
    assert (item.metadata["document"], item.metadata["meta"]) == ("us", METAS["us"])
    assert rag.search("xylophones", return_context=False, response_fallback="None.").answer == "None."
    tool = retriever.convert_to_tool("news", "Searches the news.")
    assert tool.get_parameters()["required"] == ["query_text"]
    assert len(tool.execute(query_text="NASA").items) == 2


def test_langchain_answers_from_the_passages(corpus, only_neo4j):
    from langchain_core.language_models.fake_chat_models import ParrotFakeChatModel
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.runnables import RunnablePassthrough

    from elgraph.retrievers.langchain import ElgraphRetriever

    retriever = ElgraphRetriever(linker=corpus, k=1)
    prompt = ChatPromptTemplate.from_template("{context}\n{question}")
    chain = {"context": retriever, "question": RunnablePassthrough()} | prompt | ParrotFakeChatModel()
    assert "The US raised its tariffs." in chain.invoke("Which tariffs has the United States?").content
    batches = retriever.batch(["wheat", "xylophones"])
    assert [[each.id for each in documents] for documents in batches] == [["us#1"], []]
    assert batches[0][0].metadata["meta"] == METAS["us"]
    assert len(retriever.invoke("NASA", k=5)) == len(asyncio.run(retriever.ainvoke("NASA", k=5))) == 2
