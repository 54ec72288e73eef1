"""A search's Cypher and Lucene, on both kinds of server."""

import pytest
from annotated_corpus import stored

from elgraph.corpus.search import ranking
from elgraph.corpus.search.name import Name
from elgraph.corpus.search.question import Reading
from elgraph.corpus.search.ranking import best_passages
from elgraph.corpus.search.terms import name_query, word_query, words_of
from elgraph.graph.corpus.lookups import corpus_entities, filled_size, stored_passages
from elgraph.graph.corpus.matching import any_of, best_matches


def documents(graph, ids):
    found = stored_passages(graph, ids)
    return [found[id_].document for id_ in ids]


def test_the_best_passages_of_hubs_are_found_beyond_their_samples(tiny_graph, tiny_wiki, monkeypatch):
    for name, value in ("_LEAST_SAMPLE", 10), ("_LEAST_MATCHES", 4), ("LESSER_WEIGHT", 0.5):
        monkeypatch.setattr(ranking, name, value)
    filler = {
        f"{name} {number}": f"[{name}] was seen {'in an eclipse ' * (name == 'NASA')}again."
        for name in ("Sun", "Venus", "NASA")
        for number in range(26)
    }
    wanted = {
        "both": "[Venus] crossed the face of the [Sun] on a day when few people were watching.",
        "short": "[Sol|nil:sol] rose.",
        "word": "The [Sun] went dark in an eclipse, which few people were there to watch.",
    }
    texts = dict(sorted(filler.items(), key=lambda item: int(item[0].split()[1])))
    middle = list(texts.items())
    with stored(tiny_graph, dict([*middle[:39], *wanted.items(), *middle[39:]])) as graph:

        def named(keys):
            return [Name((0, 0), key, each, each.name) for key, each in corpus_entities(graph, keys).items()]

        def best(titles, words, short_forms=()):
            reading = Reading(named(map(tiny_wiki.id, titles)), named(short_forms), dict.fromkeys(words, 1))
            return documents(graph, list(best_passages(graph, filled_size(graph), reading, 1)))

        assert best(["Sun", "Venus"], []) == ["both"]
        assert best(["Sun"], ["eclipses"]) == ["word"]
        assert best(["Sun"], [], ["nil:sol"]) != ["short"]


def test_another_homes_passages_are_not_found(tiny_user_graph, tiny_wiki, user_server, user_cypher):
    user_cypher("CREATE (:ElgraphChunk:Stranger {text: 'eclipse', scope: 'o1b1', owner: 1, build: 1})")
    try:
        with stored(tiny_user_graph, {"ours": "An eclipse."}) as graph:
            assert len(best_matches(graph, ['"eclipse"'], 10)[0]) == 1
    finally:
        user_cypher("MATCH (n:Stranger) DELETE n")


@pytest.fixture(scope="module")
def in_other_languages(tiny_user_graph):
    texts = {
        "moscow": "В Москве открыли новые школы.",
        "tolstoy": "Это роман Льва Толстого.",
        "papers": "Die Zeitungen schwiegen.",
        "what": "Что и где?",
        "computer": "他买了一台电脑。",
    }
    with stored(tiny_user_graph, texts) as graph:
        yield graph


@pytest.mark.parametrize(
    ("language", "question", "wanted"),
    [
        ("ru", "Что известно о школах?", ["moscow"]),
        ("ru", "Москва", ["moscow"]),
        ("ru", "где Толстой", ["tolstoy"]),
        ("de", "Was sagt die Zeitung?", ["papers"]),
        ("zh", "誰買了電腦？", ["computer"]),
    ],
)
def test_words_match_in_any_ending_or_script(in_other_languages, language, question, wanted):
    query = any_of(
        word_query(word.text, language) for word in words_of(question, language) if word.is_telling
    )
    assert documents(in_other_languages, list(best_matches(in_other_languages, [query], 10)[0])) == wanted


def test_a_name_that_is_also_a_stop_word_is_not_sought_as_text():
    assert [name_query(name, "en") for name in ("US", "The Who", "US Open")] == ["", "", '("US Open")']
