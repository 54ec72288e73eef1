"""The user's data in a pack, as files of JSON Lines, and how it joins what a home already has."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from elgraph.build.given_types import keep_types, kept_types
from elgraph.build.labels import keep_labels, kept_labels, labelled_document
from elgraph.build.packs.catalogue import merge_catalogue
from elgraph.build.review_choices import Choice, Choices
from elgraph.formats.type_files import checked_types
from elgraph.graph import corrections, own_entities, saved
from elgraph.graph.corpus.copying import add_records, all_records
from elgraph.graph.corpus.stored import record_of
from elgraph.graph.corrections import StoredCorrection
from elgraph.graph.own.rows import stored_entity
from elgraph.graph.queries import Graph
from elgraph.graph.version import set_edition
from elgraph.home import Build, Home

Lines = Iterable[Any]


def catalogue_files(graph: Graph) -> dict[str, Lines]:
    rows = (row.properties() for row in own_entities.settled_rows(graph))
    return {
        "entities": ({name: value for name, value in row.items() if value is not None} for row in rows),
        "corrections": (each.properties() for each in corrections.all_corrections(graph)),
    }


def document_files(graph: Graph) -> dict[str, Lines]:
    return {"saved": map(json.loads, saved.read_records(graph)), "indexed": map(asdict, all_records(graph))}


def label_files(home: Home) -> dict[str, Lines]:
    return {
        "labels": map(asdict, kept_labels(home)),
        "types": kept_types(home).items(),
        "choices": (
            (name, text, [(*span, *choice) for span, choice in choices.items()])
            for name, text, choices in Choices(home).all()
        ),
    }


def take_in(folder: Path, graph: Graph, edition: str, previous: Build | None) -> Counter[str]:
    """Add a pack's data to a graph that holds the home's. Returns how often the home's stayed instead."""

    def lines(name: str) -> Iterator[Any]:
        if (file := folder / f"{name}.jsonl").exists():
            with file.open("rb") as stream:
                yield from map(json.loads, stream)

    entities = [stored_entity(values, None) for values in lines("entities")]
    kept = merge_catalogue(graph, entities, [*map(StoredCorrection.of, lines("corrections"))], previous)
    if not kept:
        set_edition(graph, edition)
    present = {document.id: document.saved_at for document in saved.list_documents(graph)}
    for record in lines("saved"):
        if saved_at := present.get(str(record["id"])):
            kept["saved documents"] += saved_at != record["saved_at"]
        else:
            saved.store_record(graph, json.dumps(record))
    kept["indexed documents"] = add_records(graph, map(record_of, lines("indexed")))
    _take_labels(lines, graph.home)
    return +kept


def _take_labels(lines: Callable[[str], Iterator[Any]], home: Home) -> None:
    labels, types = [*map(labelled_document, lines("labels"))], checked_types(dict(lines("types")))
    if labels:
        mine = kept_labels(home)
        texts = {document.text for document in mine}
        keep_labels(home, [document for document in labels if document.text not in texts] + mine)
    if types:
        keep_types(home, types | kept_types(home))
    Choices(home).add_missing(
        (name, text, {(start, end): Choice(*choice) for start, end, *choice in choices})
        for name, text, choices in lines("choices")
    )
