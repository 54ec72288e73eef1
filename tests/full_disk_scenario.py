"""Builds and edits in a home whose disk really fills. `test_disk.py` runs this on a small disk."""

import sys
from pathlib import Path

import pytest
from build_helpers import (
    CARRY_OVER,
    GRAPH,
    SHARDS,
    TABLES,
    assert_links,
    fill_disk,
    ingest,
    own_data,
    run_into,
    start_in_january,
    write_dump,
)

from elgraph.build.switching import stop_servers
from elgraph.errors import DatabaseError, KnowledgeBaseError
from elgraph.formats.own_entity import OwnEntity
from elgraph.graph.connection import open_graph
from elgraph.graph.own_entities import add_entities
from elgraph.home import Home


def free_disk(home):
    (home.path / "filler").unlink(missing_ok=True)


def builds_survive(home, february):
    january = home.live()
    for stage in (SHARDS, TABLES, GRAPH, "word and entity vectors", CARRY_OVER):
        _, _, error = run_into(fill_disk, stage, ingest, home, february, None)
        assert isinstance(error, KnowledgeBaseError) and "is full" in str(error), (stage, error)
        if stage == SHARDS:
            stop_servers(home)  # so that linking has to start Neo4j on the full disk
        assert home.live() == january
        assert_links(home, None)
        free_disk(home)
    ingest(home, february, None)


def edits_survive(home, data):
    with open_graph(home, home.live(), None) as graph:
        fill_disk(home)
        with pytest.raises(KnowledgeBaseError, match="is full, so nothing was changed"):
            add_entities(graph, [OwnEntity("Late")])
        # As if the disk had filled just after that check.
        with pytest.raises(DatabaseError, match="Is its disk full"):
            graph.connection.write(lambda run: run("UNWIND range(1, 9999) AS i CREATE (:Entity {id: i})"))
        assert_links(home, None)
        assert own_data(graph) == data
        assert graph.connection.read("MATCH (n:Entity&!ElgraphEntity) RETURN count(n)")[0][0] in (0, 9999)
        free_disk(home)
        assert add_entities(graph, [OwnEntity("Late")]).added == ["Late"]


def main(disk, folder):
    home = Home.at(disk / "home")
    try:
        data = start_in_january(home, None, folder)
        builds_survive(home, write_dump(folder, 2))
        edits_survive(home, data)
    finally:
        free_disk(home)
        stop_servers(home)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
