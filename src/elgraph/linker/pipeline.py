"""From documents to links, in five steps."""

from collections.abc import Iterator, Sequence

from elgraph.documents import (
    MAX_EXPLAINED_MENTIONS,
    Document,
    LinkedDocument,
    check_limit,
)
from elgraph.linker.answers import PassageAnswer, passage_answers
from elgraph.linker.choice import choose_jointly
from elgraph.linker.models import Models
from elgraph.linker.outcome import Outcome, Request, Verdict
from elgraph.linker.passages import Batch, Passage, batch_passages
from elgraph.linker.scoring import Scorer
from elgraph.linker.steps import Steps, joint_evidence


class Pipeline:
    def __init__(self, steps: Steps, models: Models, base_url: str) -> None:
        self.steps = steps
        self.models = models
        self._base_url = base_url
        self._scorer = Scorer(models.scorer, steps.scorer_inputs)

    def link(self, documents: Sequence[Document], request: Request) -> list[LinkedDocument]:
        # 1. Mentions, in passages of bounded size.
        passages = [self.steps.find_mentions(document.text, document.mentions) for document in documents]
        if request.explain:
            for document, group in zip(documents, passages, strict=True):
                count = sum(slot >= 0 for passage in group for slot in passage.slots)
                check_limit(
                    f"The document {document.id!r} has", count, "mentions to explain", MAX_EXPLAINED_MENTIONS
                )
        answers = self._answer([passage for group in passages for passage in group], request)
        return [
            _assemble(document, [next(answers) for _ in group])
            for document, group in zip(documents, passages, strict=True)
        ]

    def decide(self, batch: Batch) -> Outcome:
        steps, models = self.steps, self.models
        # 2. Candidates, by Cypher; cheap signals keep each mention's best few.
        candidates, evidence = steps.find_candidates(batch)
        shortlist = steps.shortlist(candidates, evidence, models.shortlister)
        # 3. The SA-ESF similarity of each of those to its mention's context.
        similarities, attention = self._scorer.score(batch, shortlist.candidates)
        # 4. Milne-Witten relatedness between them, from in-links fetched by Cypher.
        graphs = steps.relate(batch, shortlist)
        scores, none = models.ranker.rank(joint_evidence(shortlist, similarities, graphs))
        # 5. The joint choice, by GCS.
        winners = choose_jointly(graphs, scores, shortlist.candidates.mentions, len(batch), models.gcs)
        return Outcome(batch, candidates, shortlist, similarities, attention, scores, none, graphs, winners)

    def _answer(self, passages: list[Passage], request: Request) -> Iterator[PassageAnswer]:
        for batch in batch_passages(passages):
            outcome = self.decide(batch)
            verdict = Verdict.of(outcome, self.models.calibration, request.threshold)
            yield from passage_answers(outcome, verdict, self.steps.entities, self._base_url, request)


def _assemble(document: Document, parts: list[PassageAnswer]) -> LinkedDocument:
    links = dict(placed for links, _ in parts for placed in links)
    relations = {(each.source, each.target): each for _, relations in parts for each in relations}
    ordered = tuple(links[slot] for slot in range(len(links)))
    return LinkedDocument(document.id, document.text, ordered, tuple(relations.values()))
