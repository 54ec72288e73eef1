"""What a whole wiki teaches about names that have no page. In it, red links are no entities."""

import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
from small_wikis import QUICK, QUIET, build

from elgraph import Linker
from elgraph.embeddings.pages import index_titles
from elgraph.linker.models import Models
from elgraph.linker.pipeline import Pipeline
from elgraph.training.stages import STAGES, TrainingRun, held_out_batches

SENTENCES = ["They camped near {}.", "The road goes on to {} from here.", "A market is held in {} each week."]


def made_up(random_, count):
    syllables = [consonant + vowel for consonant in "bdgklmnprstvz" for vowel in "aeiou"]
    return sorted({"".join(random_.choices(syllables, k=4)).title() for _ in range(count)})


def one_letter_off(name):
    return name[:4] + ("f" if name[4] != "f" else "h") + name[5:]


@pytest.fixture(scope="module")
def wiki(tmp_path_factory, user_server):
    pick = random.Random(0)
    towns = made_up(pick, 200)
    red = [*map(one_letter_off, towns[::2]), *made_up(pick, 100)]

    def text(town):
        others = [*pick.sample(towns, 8), pick.choice(red)]
        links = " ".join(pick.choice(SENTENCES).format(f"[[{other}]]") for other in others)
        return f"'''{town}''' is a town in the hills. {links}"

    pages = {town: text(town) for town in towns}
    home = build(tmp_path_factory.mktemp("towns"), user_server, "en", pages, QUICK, red_links=False)
    with Linker.open(home, server=user_server) as linker:
        yield linker, towns


def links(linker, names):
    found = [each.links for each in linker.link_many(SENTENCES[0].format(name) for name in names)]
    assert [[link.text for link in each] for each in found] == [[name] for name in names]
    return [each[0] for each in found]


def test_a_town_with_a_page_links_and_is_a_place(wiki):
    linker, towns = wiki
    assert [(link.title, link.type) for link in links(linker, towns)] == [(town, "place") for town in towns]


@pytest.mark.parametrize("first", [0, 1], ids=["known from red links", "never seen"])
def test_a_town_that_is_only_spelt_like_one_with_a_page_is_nil(wiki, first):
    linker, towns = wiki
    found = links(linker, [*map(one_letter_off, towns[first::2])])
    assert {(link.title, link.type) for link in found} == {(None, "place")}
    assert min(link.confidence for link in found) > 0.5


def test_a_large_wikis_sample_and_pool_give_the_models_of_a_small_ones_ways(wiki, tmp_path, monkeypatch):
    graph = wiki[0].graph
    settings = replace(QUICK, scorer_mentions=20, ranker_mentions=20, tagger_characters=9_000)
    monkeypatch.setattr("elgraph.training.run._LEXICON_CHARACTERS", 9_000)
    stages = dict(STAGES)

    def files(folder, workers):
        run = TrainingRun(
            graph.build, graph, shutil.copytree(graph.build.models, folder), settings, QUIET, workers
        )
        stages["corpus"](run)
        for name in ("id", "structure"):
            np.save(run.work / f"{name}_rows.npy", np.zeros(graph.entity_count, np.int32))
        np.save(
            folder / "word_vectors.npy", np.random.default_rng(0).random((1000, 48), np.float32)[: size(run)]
        )
        for name in ("entity profiles", "entity types", "names"):
            stages[name](run)
        return run.sample_folder.exists(), {each.name: each.read_bytes() for each in folder.glob("*.npy")}

    def size(run):
        return len(np.load(run.folder / "word_counts.npy"))

    monkeypatch.setattr("elgraph.training.vectors._WORTH_SAMPLING", 0)
    is_sampled, small = files(tmp_path / "small", 1)
    monkeypatch.setattr("elgraph.training.vectors._WORTH_SAMPLING", 1)
    monkeypatch.setattr("elgraph.training.run._WORTH_A_POOL", 0)
    assert not is_sampled and files(tmp_path / "large", 2) == (True, small)


def test_another_process_makes_the_same_examples(wiki, tmp_path, monkeypatch):
    graph = wiki[0].graph
    pipeline = Pipeline(graph, Models.of(graph.build))
    shutil.copytree(graph.build.models, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr("elgraph.training.run._WORTH_A_PROCESS", 0)

    def examples(workers):
        run = TrainingRun(graph.build, graph, tmp_path, QUICK, QUIET, workers)
        run.work.mkdir(exist_ok=True)
        index_titles(graph.build.tables, run.work)
        batches = held_out_batches(run, pipeline, 1)
        return [pair for each in batches for pair in zip(each.batch.names, each.truths.tolist(), strict=True)]

    here = examples(1)
    assert len(here) > 100 and examples(2) == here
