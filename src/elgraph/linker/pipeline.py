"""From documents to links, in five steps. Training runs the same steps, as far as its models reach."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from elgraph.documents import MAX_EXPLAINED_MENTIONS, MAX_MENTIONS, Document, Span
from elgraph.errors import InputError, LimitError
from elgraph.formats.linked_document import LinkedDocument
from elgraph.graph.own_entities import StoredEntity
from elgraph.graph.queries import Graph
from elgraph.linker.candidates.finder import CandidateFinder
from elgraph.linker.candidates.merging import Candidates
from elgraph.linker.candidates.name_table import NameTable
from elgraph.linker.entities import EntityTable
from elgraph.linker.gcs.candidate_graph import candidate_graphs
from elgraph.linker.gcs.joint_assignment import choose_jointly
from elgraph.linker.mentions.detector import MentionDetector
from elgraph.linker.mentions.passages import Batch, HeldOutPage, Passage, batch_passages, cut_passages
from elgraph.linker.models import Models
from elgraph.linker.ranking.scorer import Scorer, ScorerInputs
from elgraph.linker.ranking.shortlist import Shortlist
from elgraph.linker.results.decision import Answers, Decision, Request, ScoredShortlist
from elgraph.linker.results.links import PassageAnswers, linked_document, passage_answers
from elgraph.linker.signals import SIGNALS
from elgraph.linker.signals.evidence import Evidence
from elgraph.linker.signals.signal import SignalInputs
from elgraph.turns import give_way


class Pipeline:
    """Bound to one state of one graph, of which it keeps caches."""

    def __init__(
        self,
        graph: Graph,
        models: Models,
        own: Sequence[StoredEntity] = (),
        *,
        concepts: bool = False,
        recogniser: Callable[[str], list[Span]] | None = None,
    ) -> None:
        self.graph, self.models, self.settings = graph, models, models.settings
        self.words, self.language = models.words, graph.build.language
        own_names = [name for stored in own for name in stored.entity.names]
        self.detector = MentionDetector(models, own_names, concepts=concepts)
        self._recogniser = recogniser
        self.entities = EntityTable(graph, self.words, models.entities, own)
        self.finder = CandidateFinder(
            NameTable(graph, self.entities), models.lexicon, models.respelling, self.language, self.settings
        )
        self.scorer = Scorer(models.scorer, ScorerInputs(self.words, self.entities, self.settings))

    def link(self, documents: Sequence[Document], request: Request) -> list[LinkedDocument | InputError]:
        """Each document's links, or why it is refused."""
        found = [self._passages(document, request) for document in documents]
        links = self._links([each for group in found if isinstance(group, list) for each in group], request)
        return [
            linked_document(document, [next(links) for _ in group], self.language)
            if isinstance(group, list)
            else group
            for document, group in zip(documents, found, strict=True)
        ]

    def decide(self, batch: Batch) -> Decision:
        """Steps 2 to 5."""
        candidates, evidence = self.find_candidates(batch)
        give_way()
        scored = self.score_and_relate(batch, self.shortlist(candidates, evidence))
        return self.choose(batch, candidates, scored)

    def find_mentions(
        self,
        text: str,
        given: Sequence[Span] | None,
        page: HeldOutPage | None = None,
        limit: int | None = None,
    ) -> list[Passage]:
        """Step 1: the given mentions or else the detected ones, in passages of bounded size."""
        tagged = self.detector.tag(text)
        wanted = given
        if wanted is None:
            wanted = self._recogniser(text) if self._recogniser else self.detector.detect(tagged)
        if limit is not None and len(wanted) > limit:
            raise LimitError(f"has more mentions than the limit of {limit:,}")
        context = [] if given is None else self.detector.detect(tagged)
        return cut_passages(tagged, self.words.vocabulary, wanted, context, page)

    def find_candidates(self, batch: Batch) -> tuple[Candidates, Evidence]:
        """Step 2: all candidates, by Cypher, with the signals that are cheap enough for all."""
        candidates = self.finder.find(batch)
        inputs = SignalInputs(batch, candidates, self.words, self.entities, self.models.wording)
        cheap = (signal for signal in SIGNALS if not signal.shortlist_only)
        return candidates, Evidence(candidates.mentions).with_signals(cheap, inputs)

    def shortlist(self, candidates: Candidates, evidence: Evidence) -> Shortlist:
        """The end of step 2: those signals keep each mention's best few."""
        return Shortlist.of(candidates, evidence, self.models.shortlister.rank(evidence), self.settings)

    def score_and_relate(self, batch: Batch, shortlist: Shortlist) -> ScoredShortlist:
        """Step 3: the SA-ESF similarity to the context. Step 4: Milne-Witten relatedness, by Cypher."""
        candidates = shortlist.candidates
        similarities, attention = self.scorer.score(batch, candidates.mentions, candidates.entities)
        graphs = list(
            candidate_graphs(batch, candidates, self.entities, self.graph.article_count, self.language)
        )
        inputs = SignalInputs(
            batch,
            candidates,
            self.words,
            self.entities,
            self.models.wording,
            shortlist.beliefs,
            similarities,
            graphs,
        )
        costly = (signal for signal in SIGNALS if signal.shortlist_only)
        return ScoredShortlist(shortlist, shortlist.evidence.with_signals(costly, inputs), attention, graphs)

    def choose(self, batch: Batch, candidates: Candidates, scored: ScoredShortlist) -> Decision:
        """Step 5: the ranker weighs all signals, and GCS chooses each passage's entities together."""
        ranking = self.models.ranker.rank(scored.evidence)
        mentions = scored.evidence.pair_mentions
        scores, winners = choose_jointly(
            scored.graphs, ranking.candidates, mentions, len(batch), self.models.gcs
        )
        return Decision(batch, candidates, scored, replace(ranking, candidates=scores), winners)

    def using(self, **parts: Any) -> "Pipeline":
        """The same pipeline and caches, with these fields of `Models` replaced."""
        other = copy(self)
        other.models = replace(self.models, **parts)
        if "scorer" in parts:
            other.scorer = Scorer(other.models.scorer, self.scorer.inputs)
        return other

    def _passages(self, document: Document, request: Request) -> list[Passage] | LimitError:
        limit = MAX_EXPLAINED_MENTIONS if request.explain else MAX_MENTIONS
        give_way()
        try:
            return self.find_mentions(document.text, document.mentions, limit=limit)
        except LimitError as error:
            name = document.origin or f"Document {document.id!r:.100}"
            return LimitError(f"{name}: {error}{' for an explanation' * request.explain}. Split it.")

    def _links(self, passages: list[Passage], request: Request) -> Iterator[PassageAnswers]:
        for batch in batch_passages(passages):
            give_way()
            decision = self.decide(batch)
            answers = Answers.of(decision, self.models.calibration, request.threshold)
            yield from passage_answers(decision, answers, self.entities, request)
