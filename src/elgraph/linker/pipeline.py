"""From documents to links, in five steps."""

from collections.abc import Iterator, Sequence

from elgraph.documents import MAX_EXPLAINED_MENTIONS, MAX_MENTIONS, Document, LinkedDocument
from elgraph.errors import InputError, LimitError
from elgraph.linker.answers import PassageAnswer, passage_answers
from elgraph.linker.choice import choose_jointly
from elgraph.linker.models import Models
from elgraph.linker.outcome import Outcome, Request, Verdict
from elgraph.linker.passages import Batch, Passage, batch_passages
from elgraph.linker.scoring import Scorer
from elgraph.linker.steps import Steps
from elgraph.turns import give_way


class Pipeline:
    def __init__(self, steps: Steps, models: Models, base_url: str) -> None:
        self.steps = steps
        self.models = models
        self._base_url = base_url
        self._scorer = Scorer(models.scorer, steps.scorer_inputs)

    def link(self, documents: Sequence[Document], request: Request) -> list[LinkedDocument | InputError]:
        """Each document's links, or why it is refused."""
        # 1. Mentions, in passages of bounded size.
        found = [self._passages(document, request) for document in documents]
        answers = self._answer(
            [each for group in found if isinstance(group, list) for each in group], request
        )
        return [
            _assemble(document, [next(answers) for _ in group]) if isinstance(group, list) else group
            for document, group in zip(documents, found, strict=True)
        ]

    def decide(self, batch: Batch) -> Outcome:
        steps, models = self.steps, self.models
        # 2. Candidates, by Cypher; cheap signals keep each mention's best few.
        candidates, evidence = steps.find_candidates(batch)
        shortlist = steps.shortlist(candidates, evidence, models.shortlister)
        give_way()
        # 3. The SA-ESF similarity of each of those to its mention's context.
        # 4. Milne-Witten relatedness between them, from in-links fetched by Cypher.
        weighed = steps.score_and_relate(batch, shortlist, self._scorer)
        scores, none = models.ranker.rank(weighed.evidence)
        # 5. The joint choice, by GCS.
        winners = choose_jointly(
            weighed.graphs, scores, shortlist.candidates.mentions, len(batch), models.gcs
        )
        return Outcome(batch, candidates, shortlist, weighed, scores, none, winners)

    def _passages(self, document: Document, request: Request) -> list[Passage] | LimitError:
        limit = MAX_EXPLAINED_MENTIONS if request.explain else MAX_MENTIONS
        give_way()
        try:
            return self.steps.find_mentions(document.text, document.mentions, limit=limit)
        except LimitError as error:
            name = document.origin or f"Document {document.id!r:.100}"
            return LimitError(f"{name}: {error}{' for an explanation' * request.explain}. Split it.")

    def _answer(self, passages: list[Passage], request: Request) -> Iterator[PassageAnswer]:
        for batch in batch_passages(passages):
            give_way()
            outcome = self.decide(batch)
            verdict = Verdict.of(outcome, self.models.calibration, request.threshold)
            yield from passage_answers(outcome, verdict, self.steps.entities, self._base_url, request)


def _assemble(document: Document, parts: list[PassageAnswer]) -> LinkedDocument:
    links = dict(placed for links, _ in parts for placed in links)
    relations = {(each.source, each.target): each for _, relations in parts for each in relations}
    ordered = tuple(links[slot] for slot in range(len(links)))
    return LinkedDocument(
        document.id, document.text, ordered, tuple(relations.values()), origin=document.origin
    )
