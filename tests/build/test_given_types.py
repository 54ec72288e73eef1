"""The user's table of types, through builds that are stopped and made again."""

import json
import signal

import pytest
from build_helpers import (
    SWITCH,
    assert_has_the_types_of_its_links,
    ingest,
    kill,
    run_into,
    train,
    write_dump,
)
from click.testing import CliRunner
from release_fixtures import login

from elgraph.build.given_types import check_known, kept_types, match_types
from elgraph.build.summary import describe
from elgraph.cli import main
from elgraph.entity_types import OTHER, PLACE, WORK
from elgraph.errors import InputError, KnowledgeBaseError
from elgraph.formats.labels import WIKIDATA_PREFIX
from elgraph.graph.own_entities import OwnEntity, add_entities
from elgraph.home import Home
from elgraph.training.stages import STAGES

WRITE_TYPES = "elgraph.build.models:write_types"


def test_a_table_outlasts_kills_and_dumps_until_another_replaces_it(tmp_path, user_server):
    def types():
        found = assert_has_the_types_of_its_links(home, user_server)
        return found["Zinc"], found["Cobalt"]

    home, table = Home.at(tmp_path / "home"), tmp_path / "types.csv"
    table.write_text("Title;Type\nzinc;Product\nCobalt;event\nAardvark;other\n")
    command = ["ingest", str(write_dump(tmp_path, 1)), "--no-train", "--workers=1", f"--types={table}"]
    result = CliRunner().invoke(main, command, env={"ELGRAPH_HOME": str(home.path), **login(user_server)})
    assert result.exit_code == 0, result.output
    table.unlink()
    told = dict(describe(train(home, user_server)))["Your types"]
    assert told == "2 of 3 name an entity of the wiki; the first that does not is 'Aardvark'"
    assert types() == ("product", "event")

    february = ingest(home, write_dump(tmp_path, 2), user_server)
    assert dict(describe(february))["Your types"].startswith("3 of 3") and types() == ("product", "event")

    # Another table starts the training again, and the same one resumes it.
    first, last = STAGES[0][0], STAGES[-1][0]
    for stage, zinc, entered in [
        (last, "person", first),
        (WRITE_TYPES, "work", first),
        (SWITCH, "work", SWITCH),
    ]:
        given = {"Zinc": zinc, "Cobalt": "person"}
        code, stages, _ = run_into(kill, stage, train, home, user_server, types=given)
        assert (code, stages[0]) == (-signal.SIGKILL, entered)
    train(home, user_server, types=given)
    assert types() == ("work", "person")

    assert "Your types" not in dict(describe(train(home, user_server, types={})))
    assert types()[0] != "work" and not (home.path / "elgraph-types.json").exists()


def test_rows_find_wikipedias_entities_by_title_redirect_and_id(editable_graph, tiny_wiki):
    add_entities(editable_graph, [OwnEntity("Zorbl")])
    venus = f"{WIKIDATA_PREFIX}Q{tiny_wiki.id('Venus')}"
    table = {"Sun": "place", "Sol": "person", "Quicksilver": "other", venus: "work", "Zorbl": "person"}
    given, report = match_types(editable_graph, table)
    assert given == {
        tiny_wiki.id("Sun"): PLACE,
        tiny_wiki.id("Mercury (element)"): OTHER,
        tiny_wiki.id("Venus"): WORK,
    }
    assert report.startswith("4 of 5") and report.endswith("'Zorbl'")
    with pytest.raises(InputError, match="The first is 'Zorbl'"):
        check_known(editable_graph, {"Zorbl": "person"})


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"format": 99}, "Install a newer elgraph"),
        ({"format": 2}, "Restore the file, or delete it"),
        ({"format": 2, "types": {"Zinc": "metal"}}, "'metal' is not a type"),
    ],
)
def test_a_kept_table_that_cannot_be_read_is_never_passed_over(tmp_path, record, message):
    (tmp_path / "elgraph-types.json").write_text(json.dumps(record))
    with pytest.raises(KnowledgeBaseError, match=message):
        kept_types(Home.at(tmp_path))
