"""From documents to links, in five steps. Training runs the same steps, as far as its models reach."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from elgraph.documents import MAX_EXPLAINED_MENTIONS, MAX_MENTIONS, Document, Span
from elgraph.errors import InputError, LimitError
from elgraph.formats.linked_document import LinkedDocument
from elgraph.graph.queries import Graph
from elgraph.linker.candidates.finder import CandidateFinder
from elgraph.linker.candidates.merging import Candidates
from elgraph.linker.candidates.name_table import NameTable
from elgraph.linker.catalogue import Catalogue
from elgraph.linker.entities import EntityTable
from elgraph.linker.explaining.reasons import Explainer
from elgraph.linker.gcs.candidate_graph import candidate_graphs
from elgraph.linker.gcs.joint_assignment import choose_jointly
from elgraph.linker.mentions.detector import MentionDetector, TaggedText
from elgraph.linker.mentions.passages import Batch, HeldOutPage, Passage, batch_passages, cut_passages
from elgraph.linker.models import Models
from elgraph.linker.own.claims import honour_claims, marked
from elgraph.linker.own.finding import with_own_names
from elgraph.linker.own.passages import ruled
from elgraph.linker.own.rulings import Judge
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
        catalogue: Catalogue | None = None,
        *,
        concepts: bool = False,
        recogniser: Callable[[str], list[Span]] | None = None,
    ) -> None:
        self.graph, self.models, self.settings = graph, models, models.settings
        self.words, self.language = models.words, graph.build.language
        self.catalogue = catalogue or Catalogue(graph)
        self.detector = MentionDetector(models, concepts=concepts)
        self._judge = Judge(self.catalogue, self.words.vocabulary)
        self._recogniser = recogniser
        self.entities = EntityTable(graph, self.words, models.entities, self.catalogue)
        self.finder = CandidateFinder(
            NameTable(graph, self.entities), models.lexicon, models.respelling, self.language, self.settings
        )
        self.scorer = Scorer(models.scorer, ScorerInputs(self.words, self.entities, self.settings))

    def link(self, documents: Sequence[Document], request: Request) -> list[LinkedDocument | InputError]:
        """Each document's links, or why it is refused."""
        texts = self.detector.tag([document.text for document in documents])
        found = [self._passages(*each, request) for each in zip(documents, texts, strict=True)]
        links = self._links([each for group in found if isinstance(group, list) for each in group], request)
        return [
            linked_document(document, [next(links) for _ in group], self.language, request)
            if isinstance(group, list)
            else group
            for document, group in zip(documents, found, strict=True)
        ]

    def decide(self, batch: Batch, *, only_own: bool = False) -> Decision:
        """Steps 2 to 5."""
        candidates, evidence = self.find_candidates(batch)
        give_way()
        scored = self.score_and_relate(batch, self.shortlist(candidates, evidence))
        return self.choose(batch, candidates, scored, only_own=only_own)

    def find_mentions(
        self,
        tagged: TaggedText,
        given: Sequence[Span] | None,
        page: HeldOutPage | None = None,
        limit: int | None = None,
    ) -> list[Passage]:
        """Step 1: the given mentions or else the detected ones, in passages of bounded size."""
        recogniser = self._recogniser if given is None else None
        detected = recogniser(tagged.text) if recogniser else self.detector.detect(tagged)
        if usage := self._judge.usage(tagged):
            detected = with_own_names(usage, detected, self._judge, self.models.lexicon)
        wanted, context = (detected, []) if given is None else (given, detected)
        if limit is not None and len(wanted) > limit:
            raise LimitError(f"has more mentions than the limit of {limit:,}")
        passages = cut_passages(tagged, self.words.vocabulary, wanted, context, page)
        return ruled(passages, usage, self._judge, are_given=given is not None) if usage else passages

    def find_candidates(self, batch: Batch) -> tuple[Candidates, Evidence]:
        """Step 2: all candidates, by Cypher, with the signals that are cheap enough for all."""
        candidates = marked(self.finder.find(batch), batch, self.entities, self.words.vocabulary)
        inputs = SignalInputs(batch, candidates, self.words, self.entities, self.models.wording)
        cheap = (signal for signal in SIGNALS if not signal.shortlist_only)
        return candidates, Evidence(candidates.mentions).with_signals(cheap, inputs)

    def shortlist(self, candidates: Candidates, evidence: Evidence) -> Shortlist:
        """The end of step 2: those signals keep each mention's best few."""
        ranking = honour_claims(self.models.shortlister.rank(evidence), candidates)
        return Shortlist.of(candidates, evidence, ranking, self.settings)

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

    def choose(
        self, batch: Batch, candidates: Candidates, scored: ScoredShortlist, *, only_own: bool = False
    ) -> Decision:
        """Step 5: the ranker weighs all signals, and GCS chooses each passage's entities together."""
        ranking = self.models.ranker.rank(scored.evidence)
        ranking = honour_claims(ranking, scored.shortlist.candidates, only_own=only_own)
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

    def _passages(
        self, document: Document, tagged: TaggedText, request: Request
    ) -> list[Passage] | LimitError:
        limit = MAX_EXPLAINED_MENTIONS if request.explain else MAX_MENTIONS
        give_way()
        try:
            return self.find_mentions(tagged, document.mentions, limit=limit)
        except LimitError as error:
            name = document.origin or f"Document {document.id!r:.100}"
            return LimitError(f"{name}: {error}{' for an explanation' * request.explain}. Split it.")

    def _links(self, passages: list[Passage], request: Request) -> Iterator[PassageAnswers]:
        for batch in batch_passages(passages):
            give_way()
            decision = self.decide(batch, only_own=request.only_own)
            answers = Answers.of(decision, self.models.calibration, request.threshold)
            explainer = (
                Explainer(decision, answers, self.models, self.entities, request) if request.explain else None
            )
            yield from passage_answers(decision, answers, self.entities, request, explainer)
