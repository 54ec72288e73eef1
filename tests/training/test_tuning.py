"""Tuning, on a wiki in which a name is mostly a town, and for a user to whom it is always the town's club."""

import random

import pytest
from small_wikis import QUICK, QUIET, build, titles

from elgraph import KnowledgeBaseError, Linker
from elgraph.build.ingest import train
from elgraph.build.labels import keep_labels, kept_labels, with_kept_labels
from elgraph.build.summary import describe
from elgraph.formats.labels import GoldDocument, GoldMention
from elgraph.graph.own_entities import OwnEntity, add_entities
from elgraph.home import Home
from elgraph.training.examples import Example
from elgraph.training.labelled_batches import UNLABELLED
from elgraph.training.tuning import split_folds

TOWNS = [f"{start}{end}" for start in ("Bar", "Dun", "Kel", "Mor", "Tav") for end in ("ton", "wick", "ford")]
UNLABELLED_TOWN = "Tavford again."


def pages():
    made = {town: f"{town} is a town." for town in TOWNS}
    made |= {f"{town} (club)": f"{town} is a club." for town in TOWNS}
    for number in range(24):
        links = (f"[[{town} (club)|{town}]]" if number % 4 == 0 else f"[[{town}]]" for town in TOWNS)
        made[f"Diary {number}"] = " ".join(f"We saw {link} today." for link in links)
    return made


def labels(title_of, copies):
    return [
        GoldDocument(f"{town}{copy}", f"{town} again.", [GoldMention(0, len(town), title_of(town))])
        for town in TOWNS[:-1]
        for copy in range(copies)
    ]


def test_a_tune_must_earn_its_place_lasts_through_a_new_dump_and_can_be_undone(tmp_path, user_server):
    home = build(tmp_path, user_server, "en", pages(), QUICK)

    def tune(gold):
        return train(home, server=user_server, tune=gold, progress=QUIET)

    with Linker.open(home, server=user_server) as linker:
        untuned, pick = linker.link(UNLABELLED_TOWN, threshold=0, top=2), random.Random(0)
        assert untuned.links[0].title == "Tavford"
        before = home.live()
        assert tune(labels(lambda town: pick.choice([town, town, f"{town} (club)", None]), 3)) == before
        assert (home.live(), kept_labels(home)) == (before, [])

        gold = labels("{} (club)".format, 60)
        assert "840 " in dict(describe(tune(gold)))["Tuned on"]
        assert titles(linker, UNLABELLED_TOWN) == [("Tavford", "Tavford (club)")]
        assert kept_labels(home) == gold

        train(home, server=user_server, untune=True, progress=QUIET)
        assert linker.link(UNLABELLED_TOWN, threshold=0, top=2) == untuned
        assert "Tuned on" not in dict(describe(home.live())) and kept_labels(home) == []

        add_entities(linker.graph, [OwnEntity("Zorblat")])
        tune([*gold, *[GoldDocument("own", "Zorblat again.", [GoldMention(0, 7, "Zorblat")])] * 60])
        build(tmp_path, user_server, "en", pages() | {"Aardvark": "It shifts every id."}, QUICK)
        assert home.live().id != before.id
        assert titles(linker, UNLABELLED_TOWN) == [("Tavford", "Tavford (club)")]
        assert titles(linker, "Zorblat again.") == [("Zorblat", "Zorblat")]


def test_new_labels_for_a_text_replace_its_old_ones_and_a_damaged_file_is_named(tmp_path):
    home, old = Home.at(tmp_path), labels(str, 1)
    keep_labels(home, old)
    new = GoldDocument(7, old[0].text, [GoldMention(0, 3, None)])
    assert with_kept_labels(home, [new]) == [*old[1:], new]
    (tmp_path / "elgraph-labels.json").write_text('{"format": 99}')
    with pytest.raises(KnowledgeBaseError, match=r"elgraph-labels\.json.*format 99.*newer"):
        kept_labels(home)
    (tmp_path / "elgraph-labels.json").write_text("[")
    with pytest.raises(KnowledgeBaseError, match=r"elgraph-labels\.json cannot be read"):
        kept_labels(home)


@pytest.mark.parametrize("texts", [1, 3, 5, 40])
def test_each_label_is_in_one_fold_with_its_text_or_else_with_its_name(texts):
    pick = random.Random(texts)
    examples = []
    for number in range(texts):
        names = pick.choices("ABCDEFGH", k=12)
        examples += [
            Example("".join(names) + str(number), [(at, at + 1) for at in range(12)], [*range(12)])
        ] * 2
    folds = [
        [
            (example.text, start)
            for example in fold
            for (start, _), entity in zip(example.spans, example.entities, strict=True)
            if entity != UNLABELLED
        ]
        for fold in split_folds(examples, "en")
    ]
    assert len(folds) == 5
    assert sorted(label for fold in folds for label in fold) == sorted(
        (example.text, at) for example in examples for at in range(12)
    )
    groups = [{text if texts >= 5 else text[at] for text, at in fold} for fold in folds]
    assert sum(map(len, groups)) == len(set().union(*groups))
