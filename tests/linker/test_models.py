"""Models that do not fit this version or this graph."""

import json
import shutil
from dataclasses import replace

import pytest

from elgraph import Document, KnowledgeBaseError
from elgraph.linker.models import Models, load_ranker, save_weights
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.results.decision import Request


@pytest.fixture
def build(linker, tmp_path):
    return replace(linker.build, models=shutil.copytree(linker.build.models, tmp_path / "models"))


def change_record(build, field, change):
    record = json.loads((build.models / "models.json").read_text())
    (build.models / "models.json").write_text(json.dumps(record | {field: change(record[field])}))


@pytest.mark.parametrize(("field", "value"), [("format", 99), ("build", "another"), ("settings", {})])
def test_they_are_refused_with_the_cure(build, field, value):
    change_record(build, field, lambda _: value)
    with pytest.raises(KnowledgeBaseError, match="elgraph train"):
        Models.of(build)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda names: [name for name in names if name != "popularity"], "they lack popularity"),
        (lambda names: [*names, "horoscope"], "horoscope is gone"),
        (lambda names: names[::-1], "their order differs"),
    ],
)
def test_other_signals_are_refused_by_name(build, change, message):
    change_record(build, "signals", change)
    with pytest.raises(KnowledgeBaseError, match=rf"\({message}\).*elgraph train"):
        Models.of(build)


@pytest.mark.parametrize("name", ["shortlister", "ranker"])
def test_as_many_columns_of_other_names_are_refused_by_name(build, linker, name):
    ranker = load_ranker(build.models, name)
    ranker.pair_columns = [
        "popularity.fame" if column == "popularity.prior" else column for column in ranker.pair_columns
    ]
    save_weights(build.models, name, ranker)
    with pytest.raises(KnowledgeBaseError, match=r"they lack popularity\.prior; popularity\.fame is gone"):
        Pipeline(linker.graph, Models.of(build)).link([Document(0, "Alaska")], Request(0, 0, False))
