from dataclasses import replace

import numpy as np
import pytest

from elgraph.corpus.evaluation import (
    Measures,
    NameScores,
    NameTally,
    Scores,
    calibration_error,
    evaluate,
    known_titles,
    most_frequent_sense,
    score_detected,
    score_given,
)
from elgraph.corpus.score_tables import format_scores, mean_scores
from elgraph.documents import Candidate, Link
from elgraph.formats.gold import GoldDocument, GoldMention
from elgraph.formats.labels import WIKIDATA_PREFIX
from elgraph.formats.linked_document import LinkedDocument


def link(start, title, confidence=1.0, **priors):
    candidates = tuple(Candidate(name, None, None, 0, prior, None, None) for name, prior in priors.items())
    return Link(start, start + 1, "x", title, None, None, confidence, candidates)


# A title reached by a redirect, two plain ones, one that the knowledge base lacks, and two NILs.
GOLD = [
    GoldDocument(
        1, "x" * 9, [GoldMention(at, at + 1, t) for at, t in enumerate(["Old", "B", "C", "Z", None, None])]
    )
]
KNOWN = {"Old": "A", "B": "B", "C": "C"}
LINKS = (
    link(0, "A", 1.0, A=0.2, B=0.8),
    link(1, "B", 1.0, B=1.0),
    link(2, "A", 0.5, A=1.0),
    link(3, None, 0.5),
    link(4, "A", 0.25, A=1.0),
    link(5, None, 1.0, A=1.0),
)
SCORES = score_given(GOLD, KNOWN, [LinkedDocument(1, "", LINKS)])


def test_scores_with_mentions_given():
    assert (SCORES.mentions, SCORES.in_knowledge_base, SCORES.candidate_recall) == (4, 0.75, 0.5)
    assert (SCORES.accuracy, SCORES.baseline_accuracy) == (0.5, 0.25)
    assert SCORES.given == Measures(2 / 4, 2 / 4, 0.5)
    assert SCORES.right_answers == 3 / 4
    assert SCORES.given_baseline == Measures(1 / 5, 1 / 4, 2 / 9)


def test_nil_is_right_for_calibration_where_the_entity_is_missing():
    # Only the bin of 0.25 is off: that of 0.5 holds one wrong link and the right NIL for "Z".
    assert SCORES.calibration_error == pytest.approx(0.25 / 6)


def test_end_to_end_needs_the_exact_span():
    links = (link(0, "A", A=1.0), replace(link(1, "B", B=1.0), end=3), link(8, None, C=1.0))
    ours, baseline = score_detected(GOLD, KNOWN, [LinkedDocument(1, "", links)])
    assert ours == Measures(1 / 2, 1 / 4, 1 / 3)
    assert baseline == Measures(1 / 3, 1 / 4, 2 / 7)


def test_the_baseline_does_not_borrow_our_order():
    assert most_frequent_sense(link(0, "B", B=0, A=0)) == most_frequent_sense(link(0, "A", A=0, B=0))


def test_calibration_error_equals_its_textbook_form():
    random = np.random.default_rng(0)
    confidence = random.random(2000)
    is_right = random.random(2000) < confidence**2
    bins = np.digitize(confidence, np.linspace(0.1, 0.9, 9))
    expected = sum(
        (bins == b).mean() * abs(is_right[bins == b].mean() - confidence[bins == b].mean()) for b in range(10)
    )
    answers = list(zip(confidence.tolist(), is_right.tolist(), strict=True))
    assert calibration_error(answers) == pytest.approx(expected)


def test_each_set_weighs_the_same_in_the_mean():
    large = replace(SCORES, mentions=400, accuracy=1.0, given=Measures(1.0, 1.0, 1.0))
    mean = mean_scores([SCORES, large])
    assert (mean.mentions, mean.accuracy, mean.given.f1, mean.end_to_end) == (404, 0.75, 0.75, None)
    assert format_scores({"a": SCORES, "b": large}).splitlines()[4].split()[:2] == ["Mean", "404"]


def name_scores(gold_types, found_types):
    gold = [GoldDocument(1, "x" * 9, [GoldMention(at, at + 1, None, t) for at, t in enumerate(gold_types)])]
    links = tuple(replace(link(at, None), type=type_) for at, type_ in found_types.items())
    tally = NameTally(gold)
    list(tally.counting([LinkedDocument(1, "", links)]))
    return tally.scores()


def test_typed_figures_count_only_the_types_and_names_that_the_gold_types():
    # Right; a wrong type; a type that the gold lacks; a name that it gives no type; then two false names.
    found = {0: "person", 1: "person", 2: "work", 3: "place", 7: "place", 8: "event"}
    scores = name_scores(["person", "place", "place", None, "person"], found)
    assert scores == NameScores(5, Measures(4 / 6, 4 / 5, 8 / 11), Measures(1 / 3, 1 / 4, 2 / 7))


def test_without_types_on_either_side_there_is_no_typed_figure():
    assert name_scores([None], {0: "person"}) is None
    untyped = name_scores(["person"], {0: None})
    assert untyped == NameScores(1, Measures(1, 1, 1), None)
    assert format_scores({"a": Scores(1, names=untyped)}).split()[-4:] == ["1.000", "-", "-", "-"]


def test_a_set_is_only_in_the_tables_and_means_that_it_has_figures_for():
    sets = {"links": SCORES, "names": Scores(1, names=name_scores(["person"], {0: "person"}))}
    mean = mean_scores(list(sets.values()))
    assert (mean.accuracy, mean.names) == (SCORES.accuracy, sets["names"].names)
    tables = [table.splitlines()[2:] for table in format_scores(sets).split("\n\n")[:-1]]
    assert [[row.split()[0] for row in rows] for rows in tables] == [["links"], ["names"]]


def test_gold_titles_follow_the_graphs_redirects(linker):
    titles = ["AynRand", "abraham Lincoln", "No such page at all"]
    gold = [GoldDocument(1, "x", [GoldMention(0, 1, title) for title in titles])]
    assert known_titles(linker.graph, gold) == {"AynRand": "Ayn Rand", "abraham Lincoln": "Abraham Lincoln"}


def test_wikidata_ids_lead_to_their_entities(tiny_graph, tiny_wiki):
    sun, venus = f"{WIKIDATA_PREFIX}Q{tiny_wiki.id('Sun')}", f"Q{tiny_wiki.id('Venus')}"
    labels = [sun, venus, f"{WIKIDATA_PREFIX}Q999", "Quicksilver", None]
    gold = [GoldDocument(1, "x", [GoldMention(0, 1, label) for label in labels])]
    assert known_titles(tiny_graph, gold) == {sun: "Sun", venus: "Venus", "Quicksilver": "Mercury (element)"}


def test_a_title_that_looks_like_a_wikidata_id_needs_no_ids(linker):
    gold = [GoldDocument(1, "x", [GoldMention(0, 1, "Q1"), GoldMention(0, 1, "Aristotle")])]
    assert known_titles(linker.graph, gold) == {"Aristotle": "Aristotle"}


def test_evaluate_on_a_real_knowledge_base(linker):
    text = "Abraham Lincoln was the president who never met Zorblat Quexley."
    gold = [
        GoldDocument(1, text, [GoldMention(0, 15, "Abraham Lincoln"), GoldMention(48, 63, "Zorblat Quexley")])
    ]
    scores = evaluate(linker, gold, threshold=0)
    assert (scores.in_knowledge_base, scores.accuracy, scores.baseline_accuracy) == (0.5, 0.5, 0.5)
    assert (scores.end_to_end.recall, scores.names) == (0.5, None)


def test_a_set_with_titles_and_types_gets_both_kinds_of_figure(linker):
    gold = [GoldDocument(1, "We met Abraham Lincoln.", [GoldMention(7, 22, "Abraham Lincoln", "person")])]
    steps = []
    scores = evaluate(linker, gold, advance=steps.append)
    assert (scores.end_to_end.recall, scores.names.typed.recall, sum(steps)) == (1, 1, 1)
