"""Linking, on the knowledge base of the demo."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph import Document, InputError, LimitError, Linker
from elgraph.documents import MAX_DOCUMENT_CHARACTERS

STORY = "Abraham Lincoln was born in Kentucky. Later, Lincoln moved to Illinois and met Zorblat Quenneville."
PIECES = [
    *("Alabama", "Abraham Lincoln", "Lincoln", "Apollo", "Paris", "U.S.", "Qwzrt", "the", "said", "1999"),
    *("😀", "👩‍🔬", "Ame\u0301lie", "𝔘", "नई दिल्ली", "ישראל", "\u202eالجزائر", "北京", "\ud800", "\0"),
    *("\r\n", "\n\n", "(", ")", '"', "'s", ",", ".", "-", " ", " ", " ", " "),
]
texts = st.lists(st.sampled_from(PIECES), max_size=30).flatmap(
    lambda x: st.sampled_from(["".join(x), " ".join(x)])
)


def names(linker, text):
    return [link.text for link in linker.link(text).links]


def answers(document):
    return [(link.start, link.end, link.title) for link in document.links]


def test_a_story(linker):
    links = linker.link(STORY).links
    assert [(link.text, link.title) for link in links] == [
        ("Abraham Lincoln", "Abraham Lincoln"),
        ("Kentucky", "Kentucky"),
        ("Lincoln", "Abraham Lincoln"),
        ("Illinois", "Illinois"),
        ("Zorblat Quenneville", None),
    ]
    assert links[0].url == "https://en.wikipedia.org/wiki/Abraham_Lincoln"
    assert links[-1].confidence > 0.5
    assert [link.type for link in links[:-1]] == ["person", "place", "person", "place"]


@pytest.mark.parametrize(
    ("text", "type_"),
    [
        ("Gary Mellor signed the lease.", "person"),
        ("They camped near Nakuru.", "place"),
        ("Ask Quexley Ltd now.", "organisation"),
    ],
)
def test_an_unknown_name_has_the_type_that_the_text_suggests(linker, text, type_):
    assert [(link.title, link.type) for link in linker.link(text).links] == [(None, type_)]


@pytest.mark.parametrize(
    ("text", "entity_id"),
    [
        ("We hired Nadia Einstein last week. Einstein will sell our boats.", "nil:nadia-einstein"),
        (
            "The Nordic Ale Sellers Association (NASA) met. NASA sells beer.",
            "nil:nordic-ale-sellers-association",
        ),
        ("They read Albert Einstein last week. Einstein wrote well.", "Albert Einstein"),
    ],
)
def test_a_short_form_follows_its_long_form(linker, text, entity_id):
    links = linker.link(text).links
    assert len(links) > 1
    assert {link.entity_id for link in links} == {entity_id}


def test_an_answer_is_never_less_likely_than_another(linker):
    text = f"{STORY} Armstrong and Paris saw Apollo in Georgia with Washington."
    for link in linker.link(text, top=5).links:
        assert all(candidate.score <= link.confidence + 1e-3 for candidate in link.candidates)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Alabama", ["Alabama"]),
        ("😀 Alabama, 👩‍🔬 Alabama and 𝔞 Alabama.", ["Alabama"] * 3),
        ('We saw (Alabama), "Alaska" and [Angola].', ["Alabama", "Alaska", "Angola"]),
        ("We read Aristotle's books and Einstein’s letters.", ["Aristotle", "Einstein"]),
        ("She went to the University of Alabama.", ["University of Alabama"]),
        ("We saw Alaska\r\n\r\nAngola is far away.", ["Alaska", "Angola"]),
        ("Georgia borders Alabama. Alaska is far.", ["Georgia", "Alabama", "Alaska"]),
        ("They met Andre\u0301 Gide there.", ["Andre\u0301 Gide"]),
        ("नई दिल्ली and Alaska and ישראל and Angola", ["Alaska", "Angola"]),
        ("He left the U.S. for good.", ["U.S."]),
        ("The water was 25 degrees in January 1999. I think so.", []),
        ("", []),
    ],
)
def test_detected_spans(linker, text, expected):
    assert names(linker, text) == expected


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(texts, min_size=1, max_size=4))
def test_spans_are_right_and_the_same_alone_or_in_a_batch(linker, batch):
    for text, together in zip(batch, linker.link_many(batch, explain=True), strict=True):
        assert all(text[link.start : link.end] == link.text != "" for link in together.links)
        assert all(left.end <= right.start for left, right in pairwise(together.links))
        alone = linker.link(text)
        assert answers(alone) == answers(together)
        for one, other in zip(alone.links, together.links, strict=True):
            assert 0 <= one.confidence <= 1
            assert one.confidence == pytest.approx(other.confidence, abs=0.01)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(texts.filter(bool), st.data())
def test_each_given_mention_gets_one_result_in_its_place(linker, text, data):
    span = st.integers(0, len(text) - 1).flatmap(
        lambda s: st.tuples(st.just(s), st.integers(s + 1, len(text)))
    )
    spans = data.draw(st.lists(span, max_size=5))
    assert [(link.start, link.end) for link in linker.link(text, spans, top=3).links] == spans


@pytest.mark.parametrize("name", ["abraham lincoln", "#AbrahamLincoln", "ABRAHAM LINCOLN'S"])
def test_other_spellings_find_the_entity(linker, name):
    assert linker.link(name, [(0, len(name))], threshold=0).links[0].title == "Abraham Lincoln"


@pytest.mark.parametrize("name", ["Abraham Lincolm", "Abraham Licnoln", "Abrham Lincoln", "Abraham Linncoln"])
def test_a_misspelt_name_has_the_entity_among_its_best_candidates(linker, name):
    candidates = linker.link(name, [(0, len(name))], top=5).links[0].candidates
    assert "Abraham Lincoln" in [candidate.title for candidate in candidates]


def test_the_threshold_decides_when_to_abstain(linker):
    assert linker.link("Lincoln", [(0, 7)], threshold=0).links[0].title is not None
    assert linker.link("Lincoln", [(0, 7)], threshold=1).links[0].title is None


def test_a_long_document_links_like_its_paragraphs(linker):
    links = linker.link("\n\n".join([STORY] * 300)).links
    assert [link.title for link in links] == [link.title for link in linker.link(STORY).links] * 300


def test_an_explanation_lists_the_winner_first_and_points_at_nearby_words(linker):
    document = linker.link(STORY, explain=True)
    link = document.links[2]
    winner = link.candidates[0]
    assert (winner.title, winner.score) == (link.title, pytest.approx(link.confidence, abs=1e-3))
    assert sum(candidate.score for candidate in link.candidates) <= 1.001
    assert {"Kentucky", "moved"} <= {STORY[start:end] for start, end, _ in winner.attention}
    assert {"Kentucky", "Illinois"} in [{each.source, each.target} for each in document.relations]


def test_concepts_are_detected_only_on_request(linker, trained_home):
    text = "She wrote on anarchism in Alaska."
    with Linker.open(trained_home, concepts=True) as with_concepts:
        assert names(with_concepts, text) == ["anarchism", "Alaska"]
    assert names(linker, text) == ["Alaska"]


def test_a_spacy_pipeline_replaces_detection(trained_home, tmp_path):
    import spacy

    pipeline = spacy.blank("en")
    patterns = [{"label": "GPE", "pattern": "alaska"}, {"label": "DATE", "pattern": "Easter"}]
    pipeline.add_pipe("entity_ruler").add_patterns(patterns)
    pipeline.to_disk(tmp_path)
    text = "At Easter we left Angola for alaska. " * 700
    with Linker.open(trained_home, ner=str(tmp_path)) as linker:
        assert names(linker, text) == ["alaska"] * 700
    with pytest.raises(InputError, match="cannot load"):
        Linker.open(trained_home, ner=str(tmp_path / "missing"))


@pytest.mark.parametrize("span", [(2, 2), (-1, 2), (0, 99), (0.5, 2), (1,), "ab"])
def test_a_bad_span_is_refused(span):
    with pytest.raises(InputError, match="mention"):
        Document("d", "Alaska", (span,))


def test_a_document_past_the_limit_is_refused():
    with pytest.raises(LimitError, match="limit"):
        Document("d", "a" * (MAX_DOCUMENT_CHARACTERS + 1))


def test_too_many_candidates_are_refused(linker):
    with pytest.raises(LimitError, match="31 candidates"):
        linker.link("Alaska", top=31)


def test_detected_mentions_have_a_limit_and_the_other_documents_are_linked(linker, monkeypatch):
    monkeypatch.setattr("elgraph.linker.pipeline.MAX_MENTIONS", 3)
    at_limit, past_limit = "Alaska, " * 3, "Alaska, " * 4
    texts, errors = [at_limit, past_limit, Document(2, past_limit, ((0, 6),))], []
    linked = linker.link_many(texts, on_error=errors.append)
    assert [(each.id, len(each.links)) for each in linked] == [(0, 3), (2, 1)]
    assert list(map(str, errors)) == ["Document 1: has more mentions than the limit of 3. Split it."]
    results = linker.link_many(texts)
    assert next(results).id == 0
    with pytest.raises(LimitError, match="Document 1"):
        next(results)


@pytest.mark.parametrize("bad", [None, 7, b"Alaska", "a" * (MAX_DOCUMENT_CHARACTERS + 1)], ids=type)
def test_a_bad_item_costs_only_itself_and_fails_in_its_turn(linker, bad):
    heard = []
    for linked in linker.link_many(["Alaska", bad, bad, "Angola"], on_error=heard.append):
        heard.append(linked.id)
    assert [str(each)[:11] for each in heard] == ["0", "Document 1:", "Document 2:", "3"]
    results = linker.link_many(["Alaska", bad])
    assert next(results).links[0].title == "Alaska"
    with pytest.raises(InputError, match="Document 1"):
        next(results)
