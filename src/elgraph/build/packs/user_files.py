"""The user's data in a pack, as files of JSON Lines, and how it joins what a home already has."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from elgraph.build.given_types import keep_types, kept_types
from elgraph.build.labels import keep_labels, kept_labels, labelled_document, overlaid
from elgraph.build.packs.catalogue import Merge, merge_catalogue
from elgraph.build.packs.manifest import Manifest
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


def take_in(graph: Graph, manifest: Manifest, previous: Build | None) -> Merge:
    """Add a pack's catalogue and documents to a graph that holds the home's."""
    lines = partial(_lines, graph.build)
    entities = [stored_entity(values, None) for values in lines("entities")]
    corrected = [*map(StoredCorrection.of, lines("corrections"))]
    kept, withdrawn = merge_catalogue(graph, entities, corrected, manifest.maker, previous)
    if not kept:
        set_edition(graph, manifest.edition)
    present = {document.id: document.saved_at for document in saved.list_documents(graph)}
    for record in lines("saved"):
        if saved_at := present.get(str(record["id"])):
            kept["saved documents"] += saved_at != record["saved_at"]
        else:
            saved.store_record(graph, json.dumps(record))
    kept["indexed documents"] = add_records(graph, map(record_of, lines("indexed")))
    return Merge(+kept, withdrawn)


class Labels:
    """A pack's, which are read before its build goes live, and join the home's only after that."""

    def __init__(self, build: Build) -> None:
        self._documents = [*map(labelled_document, _lines(build, "labels"))]
        self._types = checked_types(dict(_lines(build, "types")))
        self._choices = [
            (str(name), str(text), {(int(start), int(end)): Choice(*rest) for start, end, *rest in choices})
            for name, text, choices in _lines(build, "choices")
        ]

    def add_to(self, home: Home) -> None:
        if self._documents:
            keep_labels(home, overlaid(self._documents, kept_labels(home)))
        if self._types:
            keep_types(home, self._types | kept_types(home))
        Choices(home).add_missing(self._choices)


def _lines(build: Build, name: str) -> Iterator[Any]:
    if (file := build.packed_data / f"{name}.jsonl").exists():
        with file.open("rb") as stream:
            yield from map(json.loads, stream)
