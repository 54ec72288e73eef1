"""Turns the arrays of a linked batch into links, and those into documents."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from elgraph.documents import Candidate, Document, Link, Relation
from elgraph.entity_types import TYPES, type_key
from elgraph.formats.linked_document import LinkedDocument
from elgraph.graph.queries import Entity
from elgraph.linker.entities import EntityTable
from elgraph.linker.explaining.reasons import Explainer, Grounds, filtered_out
from elgraph.linker.mentions.passages import Mention
from elgraph.linker.mentions.spelling import MAX_WORDS, spelling
from elgraph.linker.own.passages import rulings_of
from elgraph.linker.results.decision import Answers, Decision, Request
from elgraph.linker.results.top_candidates import TopCandidates
from elgraph.turns import giving_way
from elgraph.wiki.names import name_key


class Answer(NamedTuple):
    """What was decided for one mention, before the document's other mentions of that entity are heard."""

    mention: Mention
    entity: Entity | None
    type: str | None
    confidence: float
    candidates: tuple[Candidate, ...]
    is_corrected: bool
    grounds: Grounds | None


class PassageAnswers(NamedTuple):
    answers: list[Answer]
    relations: list[Relation]


def passage_answers(
    decision: Decision, answers: Answers, entities: EntityTable, request: Request, explainer: Explainer | None
) -> Iterator[PassageAnswers]:
    batch, linked = decision.batch, np.flatnonzero(answers.is_linked)
    chosen = decision.shortlist.candidates.entities[decision.winners[linked]]
    records = entities.records(chosen.tolist())
    winners = dict(zip(linked.tolist(), map(records.__getitem__, chosen.tolist()), strict=True))
    # NIL, and an entity of the user's to which they gave none, have the type that the text suggests.
    shares = batch.types.copy()
    shares[linked[chosen >= 0]] = entities.type_shares(chosen[chosen >= 0])
    types = [
        TYPES[type_] if share else None
        for type_, share in zip(shares.argmax(axis=1).tolist(), shares.max(axis=1).tolist(), strict=True)
    ]
    for at, entity in winners.items():
        if any(row.type for row in entity.own):
            types[at] = entity.type
    rulings = rulings_of(batch)
    corrected = {at for at, ruling in rulings.items() if ruling.is_corrected}
    lost = {
        at for at, ruling in rulings.items() if ruling.is_tentative and at in winners and not winners[at].own
    }
    top = TopCandidates(decision, answers, entities, request) if request.top else None
    candidates = top.by_mention(explainer.contributions if explainer else None) if top else {}
    asked = giving_way(at for at, mention in enumerate(batch.mentions) if mention.slot >= 0)
    grounds = {at: explainer.grounds(at) for at in asked} if explainer else {}
    rows = enumerate(zip(batch.mentions, types, answers.confidences.round(4).tolist(), strict=True))
    found = [
        Answer(
            mention, winners.get(at), type_, sure, candidates.get(at, ()), at in corrected, grounds.get(at)
        )
        for at, (mention, type_, sure) in rows
    ]
    graphs = {graph.first_mention: graph for graph in decision.scored.graphs} if request.explain else {}
    for first, end in pairwise(batch.bounds.tolist()):
        wanted = [found[at] for at in range(first, end) if found[at].mention.slot >= 0 and at not in lost]
        yield PassageAnswers(wanted, top.relations(graphs[first]) if top and first in graphs else [])


def linked_document(
    document: Document, parts: list[PassageAnswers], language: str, request: Request
) -> LinkedDocument:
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
        if answer.entity != shared.entity:
            answer = _lent(shared)
        entity, name, grounds = answer.entity, document.text[start:end], answer.grounds
        if grounds and len(name_key(answer.mention.name, language)) > len(name_key(name, language)):
            grounds = grounds.as_short_for(answer.mention.name)
        type_, entity_id = (shared.type, entity.entity_id) if entity else unknown(shared)
        if not _is_wanted(entity, type_, request):
            if document.mentions is None:
                continue
            # A given mention always gets a link.
            grounds = filtered_out(entity.title) if entity and grounds else grounds
            entity, entity_id = None, nil_id(shared.mention.name, language) if entity else entity_id
        title, url, qid = (entity.title, entity.url, entity.qid) if entity else (None, None, None)
        found = (title, url, qid, answer.confidence, answer.candidates, type_, entity_id, answer.is_corrected)
        reference = entity.reference if entity else None
        reason = grounds.reason(document.text) if grounds else None
        links.append(Link(start, end, name, *found, reference=reference, reason=reason))
    relations = {each.references: each for part in parts for each in part.relations}
    if request.only_own or request.only_types:
        shown = {candidate.reference for link in links for candidate in link.candidates}
        relations = {ends: each for ends, each in relations.items() if shown.issuperset(ends)}
    return LinkedDocument(
        document.id, document.text, tuple(links), tuple(relations.values()), origin=document.origin
    )


def _is_wanted(entity: Entity | None, type_: str | None, request: Request) -> bool:
    if request.only_own and not (entity and entity.own):
        return False
    return not request.only_types or type_key(type_ or "") in request.only_types


def nil_id(name: str, language: str) -> str:
    return "nil:" + ("-".join(spelling(name, language).stems) or name)


def _lent(answer: Answer) -> Answer:
    """For another mention of its entity, near which its attended words do not stand."""
    candidates = tuple(replace(each, attention=()) for each in answer.candidates)
    return answer._replace(candidates=candidates, grounds=answer.grounds.lent() if answer.grounds else None)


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
