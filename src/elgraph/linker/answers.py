"""Turns the arrays of a linked batch into links."""

from collections.abc import Iterator

import numpy as np

from elgraph.documents import Link, Relation
from elgraph.linker.entities import EntityTable
from elgraph.linker.outcome import Outcome, Request, Verdict, naming
from elgraph.linker.rivals import Rivals

# A passage's links, each with its place in the document's result, and its relations.
PassageAnswer = tuple[list[tuple[int, Link]], list[Relation]]


def passage_answers(
    outcome: Outcome, verdict: Verdict, entities: EntityTable, base_url: str, request: Request
) -> Iterator[PassageAnswer]:
    winners, answered = outcome.winners, verdict.answered
    chosen = outcome.shortlist.candidates.entities[winners[answered]].tolist()
    namings = {entity: naming(record, base_url) for entity, record in entities.records(chosen).items()}
    answers = dict(zip(np.flatnonzero(answered).tolist(), map(namings.__getitem__, chosen), strict=True))
    confidences = verdict.confidences.round(4).tolist()

    rivals = Rivals(outcome, verdict, entities, base_url, request) if request.top else None
    candidates = rivals.by_mention() if rivals else {}
    graphs = {graph.first_mention: graph for graph in outcome.weighed.graphs} if request.explain else {}
    for passage, first in zip(outcome.batch.passages, outcome.batch.bounds.tolist(), strict=False):
        links = []
        mentions = zip(passage.slots, passage.spans, passage.names, strict=True)
        for at, (slot, (start, end), name) in enumerate(mentions, first):
            if slot >= 0:
                title, url, qid = answers.get(at, (None, None, None))
                link = Link(start, end, name, title, url, qid, confidences[at], candidates.get(at, ()))
                links.append((slot, link))
        yield links, rivals.relations(graphs[first]) if rivals and first in graphs else []
