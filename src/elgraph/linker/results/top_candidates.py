"""Each mention's best candidates with their scores and, on request, what explains them."""

import numpy as np

from elgraph.arrays import Floats, best_of_groups
from elgraph.documents import Candidate, Relation
from elgraph.linker.entities import EntityTable
from elgraph.linker.explaining.contributions import Contributions
from elgraph.linker.gcs.candidate_graph import CandidateGraph
from elgraph.linker.results.decision import Answers, Decision, Request

_DESCRIPTION_CHARACTERS = 300
_RELATIONS_PER_CANDIDATE = 4


class TopCandidates:
    def __init__(self, decision: Decision, answers: Answers, entities: EntityTable, request: Request) -> None:
        self._decision, self._answers, self._request = decision, answers, request
        self._scores = answers.of_all_candidates(decision)
        self._shown = self._rows_to_show()
        rows = [row for shown in self._shown.values() for row, _ in shown]
        self._records = entities.records(decision.candidates.entities[rows].tolist())

    def _rows_to_show(self) -> dict[int, list[tuple[int, int]]]:
        """For each wanted mention, its best candidates' rows among all and in the shortlist (or -1)."""
        decision = self._decision
        mentions, shortlist = decision.candidates.mentions, decision.shortlist
        listed = np.full(len(mentions), -1)
        listed[shortlist.rows] = np.arange(len(shortlist.rows))
        rows = best_of_groups(decision.ordering(self._scores), mentions, self._request.top)
        wanted = np.array([mention.slot >= 0 for mention in decision.batch.mentions])
        shown: dict[int, list[tuple[int, int]]] = {}
        rows = rows[wanted[mentions[rows]]]
        for mention, row, place in zip(
            mentions[rows].tolist(), rows.tolist(), listed[rows].tolist(), strict=True
        ):
            shown.setdefault(mention, []).append((row, place))
        return shown

    def by_mention(self, contributions: Contributions | None) -> dict[int, tuple[Candidate, ...]]:
        decision, explain = self._decision, self._request.explain
        candidates, scores = decision.candidates, self._scores
        coherences = np.concatenate([np.empty(0), *map(self._coherences, decision.scored.graphs)])
        contexts = 1 / (1 + np.exp(-decision.scored.evidence.pairs["sa_esf.logit"].astype(float)))
        entities, priors = candidates.entities.tolist(), candidates.priors.astype(float).round(6).tolist()
        score, context, coherence = (values.round(4).tolist() for values in (scores, contexts, coherences))
        attention = self._attention() if explain else None

        def describe(row: int, place: int) -> Candidate:
            entity, is_listed = self._records[entities[row]], place >= 0
            return Candidate(
                entity.title,
                entity.url,
                entity.qid,
                score[row],
                priors[row],
                context[place] if is_listed else None,
                coherence[place] if is_listed else None,
                _opening(entity.description) if explain else "",
                attention[place] if attention and is_listed else (),
                entity.entity_id,
                reference=entity.reference,
                contributions=contributions.by_group(row) if contributions else None,
            )

        return {
            mention: tuple(describe(row, place) for row, place in rows if self._is_wanted(entities[row]))
            for mention, rows in self._shown.items()
        }

    def _is_wanted(self, entity: int) -> bool:
        return not self._request.only_own or bool(self._records[entity].own)

    def _coherences(self, graph: CandidateGraph) -> Floats:
        mentions, nodes = self._answers.chosen(self._decision, graph)
        others = 1 - graph.same_name[np.ix_(graph.mentions, mentions)]
        return (graph.relatedness[np.ix_(graph.nodes, nodes)] * others).sum(axis=1) / np.maximum(
            others.sum(axis=1), 1
        )

    def _attention(self) -> list[tuple[tuple[int, int, float], ...]]:
        decision = self._decision
        reach = decision.scored.attention.shape[1] // 2
        spans = np.concatenate([passage.word_spans for passage in decision.batch.passages]).tolist()
        positions = decision.batch.window(reach)[decision.shortlist.candidates.mentions].tolist()
        weights = np.delete(decision.scored.attention, reach, axis=1).astype(float).round(4).tolist()
        return [
            tuple(
                (spans[at][0], spans[at][1], weight)
                for at, weight in zip(places, row, strict=True)
                if at >= 0
            )
            for places, row in zip(positions, weights, strict=True)
        ]

    def relations(self, graph: CandidateGraph) -> list[Relation]:
        """Each shown candidate's strongest ties to the winners of other names."""
        mentions, nodes = self._answers.chosen(self._decision, graph)
        wanted = np.array([mention.slot for mention in graph.passage.mentions])[mentions] >= 0
        mentions, nodes = mentions[wanted], nodes[wanted]
        ties: dict[tuple[int, int], float] = {}
        for mention in range(len(graph.same_name)):
            others = np.unique(nodes[graph.same_name[mention, mentions] == 0])
            for _, place in self._shown.get(graph.first_mention + mention, ()):
                if place >= 0:
                    node = int(graph.nodes[place - graph.pairs.start])
                    strengths = np.where(others == node, 0, graph.relatedness[node, others])
                    for at in np.argsort(-strengths, stable=True)[:_RELATIONS_PER_CANDIDATE].tolist():
                        other = int(others[at])
                        ties[min(node, other), max(node, other)] = round(float(strengths[at]), 4)
        ends = {node: self._records[int(graph.entities[node])] for pair in ties for node in pair}
        named = [
            (sorted((ends[node].title, ends[node].reference) for node in pair), value)
            for pair, value in ties.items()
            if value > 0
        ]
        return [Relation(a[0], b[0], value, references=(a[1], b[1])) for (a, b), value in named]


def _opening(description: str) -> str:
    if len(description) <= _DESCRIPTION_CHARACTERS:
        return description
    return description[:_DESCRIPTION_CHARACTERS].rsplit(" ", 1)[0] + "…"
