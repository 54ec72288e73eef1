"""Turns the arrays of a linked batch into links, and those into documents."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from elgraph.documents import Candidate, Document, Link, Relation
from elgraph.entity_types import TYPES
from elgraph.formats.linked_document import LinkedDocument
from elgraph.graph.queries import Entity
from elgraph.linker.entities import EntityTable
from elgraph.linker.mentions.passages import Mention
from elgraph.linker.mentions.spelling import MAX_WORDS, spelling
from elgraph.linker.results.decision import Answers, Decision, Request
from elgraph.linker.results.top_candidates import TopCandidates
from elgraph.turns import giving_way


class Answer(NamedTuple):
    """What was decided for one mention, before the document's other mentions of that entity are heard."""

    mention: Mention
    entity: Entity | None
    type: str | None
    confidence: float
    candidates: tuple[Candidate, ...]


class PassageAnswers(NamedTuple):
    answers: list[Answer]
    relations: list[Relation]


def passage_answers(
    decision: Decision, answers: Answers, entities: EntityTable, request: Request
) -> Iterator[PassageAnswers]:
    batch, linked = decision.batch, np.flatnonzero(answers.is_linked)
    chosen = decision.shortlist.candidates.entities[decision.winners[linked]]
    records = entities.records(chosen.tolist())
    winners = dict(zip(linked.tolist(), map(records.__getitem__, chosen.tolist()), strict=True))
    # NIL, and the user's entities, have the type that the text suggests.
    shares = batch.types.copy()
    shares[linked[chosen >= 0]] = entities.type_shares(chosen[chosen >= 0])
    types = [
        TYPES[type_] if share else None
        for type_, share in zip(shares.argmax(axis=1).tolist(), shares.max(axis=1).tolist(), strict=True)
    ]
    top = TopCandidates(decision, answers, entities, request) if request.top else None
    candidates = top.by_mention() if top else {}
    rows = enumerate(zip(batch.mentions, types, answers.confidences.round(4).tolist(), strict=True))
    found = [
        Answer(mention, winners.get(at), type_, sure, candidates.get(at, ()))
        for at, (mention, type_, sure) in rows
    ]
    graphs = {graph.first_mention: graph for graph in decision.scored.graphs} if request.explain else {}
    for first, end in pairwise(batch.bounds.tolist()):
        wanted = [answer for answer in found[first:end] if answer.mention.slot >= 0]
        yield PassageAnswers(wanted, top.relations(graphs[first]) if top and first in graphs else [])


def linked_document(document: Document, parts: list[PassageAnswers], language: str) -> LinkedDocument:
    answers = sorted(
        (answer for part in parts for answer in part.answers), key=lambda answer: answer.mention.slot
    )
    agreed = _agreed_answers(answers)
    nil_types = _nil_types(answers, language)

    def unknown(answer: Answer) -> tuple[str | None, str]:
        """The type and id of an answer of NIL. "Acme" is the unknown "Acme Robotics" of the same text."""
        entity_id = nil_id(answer.mention.name, language)
        for _ in range(MAX_WORDS):
            longer = agreed.get(answer.mention.long_form_chain)
            if longer is None or longer.entity is not None:
                break
            if nil_types[longer_id := nil_id(longer.mention.name, language)] != nil_types[entity_id]:
                break
            answer, entity_id = longer, longer_id
        return nil_types[entity_id], entity_id

    links = []
    for answer in giving_way(answers):
        (start, end), shared = answer.mention.span, agreed[answer.mention.chain]
        _, entity, _, confidence, candidates = answer if answer.entity == shared.entity else _lent(shared)
        title, url, qid = (entity.title, entity.url, entity.qid) if entity else (None, None, None)
        identity = (shared.type, entity.entity_id) if entity else unknown(shared)
        name = document.text[start:end]
        links.append(Link(start, end, name, title, url, qid, confidence, candidates, *identity))
    relations = {(each.source, each.target): each for part in parts for each in part.relations}
    return LinkedDocument(
        document.id, document.text, tuple(links), tuple(relations.values()), origin=document.origin
    )


def nil_id(name: str, language: str) -> str:
    return "nil:" + ("-".join(spelling(name, language).words) or name)


def _lent(answer: Answer) -> Answer:
    """For another mention of its entity, near which its attended words do not stand."""
    return answer._replace(candidates=tuple(replace(each, attention=()) for each in answer.candidates))


def _nil_types(answers: list[Answer], language: str) -> dict[str, str | None]:
    """An unknown entity has one type in a document: the one that most of its mentions suggest."""
    votes: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
    for answer in giving_way(answers):
        if answer.entity is None:
            votes[nil_id(answer.mention.name, language)][answer.type] += 1
    return {entity_id: counts.most_common(1)[0][0] for entity_id, counts in votes.items()}


def _agreed_answers(answers: list[Answer]) -> dict[int, Answer]:
    """For each chain of mentions, the surest of the answers that they together are surest of."""
    chains: defaultdict[int, list[Answer]] = defaultdict(list)
    for answer in giving_way(answers):
        chains[answer.mention.chain].append(answer)
    return {
        chain: _surest(members) if len(members) > 1 else members[0]
        for chain, members in giving_way(chains.items())
    }


def _surest(answers: list[Answer]) -> Answer:
    votes: defaultdict[int | None, float] = defaultdict(float)
    for answer in answers:
        votes[answer.entity.id if answer.entity else None] += answer.confidence
    return max(
        answers, key=lambda answer: (votes[answer.entity.id if answer.entity else None], answer.confidence)
    )
