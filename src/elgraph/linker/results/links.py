"""Turns the arrays of a linked batch into links, and those into documents."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from elgraph.documents import Document, Link, Relation
from elgraph.formats.linked_document import LinkedDocument
from elgraph.linker.entities import EntityTable
from elgraph.linker.results.decision import Answers, Decision, Request
from elgraph.linker.results.top_candidates import TopCandidates


class PassageLinks(NamedTuple):
    links: dict[int, Link]  # by their places in the document's result
    relations: list[Relation]


def passage_links(
    decision: Decision, answers: Answers, entities: EntityTable, request: Request
) -> Iterator[PassageLinks]:
    chosen = decision.shortlist.candidates.entities[decision.winners[answers.is_linked]].tolist()
    records = entities.records(chosen)
    winners = dict(
        zip(np.flatnonzero(answers.is_linked).tolist(), map(records.__getitem__, chosen), strict=True)
    )
    confidences = answers.confidences.round(4).tolist()

    top = TopCandidates(decision, answers, entities, request) if request.top else None
    candidates = top.by_mention() if top else {}
    graphs = {graph.first_mention: graph for graph in decision.scored.graphs} if request.explain else {}
    for passage, first in zip(decision.batch.passages, decision.batch.bounds.tolist(), strict=False):
        links = {}
        mentions = zip(passage.slots, passage.spans, passage.names, strict=True)
        for at, (slot, (start, end), name) in enumerate(mentions, first):
            if slot >= 0:
                entity = winners.get(at)
                title, url, qid = (entity.title, entity.url, entity.qid) if entity else (None, None, None)
                links[slot] = Link(start, end, name, title, url, qid, confidences[at], candidates.get(at, ()))
        yield PassageLinks(links, top.relations(graphs[first]) if top and first in graphs else [])


def linked_document(document: Document, parts: list[PassageLinks]) -> LinkedDocument:
    links = {slot: link for part in parts for slot, link in part.links.items()}
    relations = {(each.source, each.target): each for part in parts for each in part.relations}
    ordered = tuple(links[slot] for slot in range(len(links)))
    return LinkedDocument(
        document.id, document.text, ordered, tuple(relations.values()), origin=document.origin
    )
