"""The SA-ESF paper's tables 6 and 10, and what each step of linking adds. Mentions are given.

    python benchmarks/papers.py [--home DIR] [--mentions 60000] [--only strategies|steps|ablations] GOLD...

The knowledge base must be trained. Its vectors are reused. The ablated scorers are trained on `--mentions`
examples from held-out pages, and α and the papers' GCS weights on fewer. The home is not changed.
"""

import argparse
import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from measure import print_table

from elgraph.arrays import best_of_groups
from elgraph.documents import MAX_CANDIDATES
from elgraph.embeddings.pages import index_titles
from elgraph.formats.gold import read_gold_sets
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.home import Home
from elgraph.linker.candidates.finder import CandidateFinder, Query
from elgraph.linker.candidates.merging import LookUp
from elgraph.linker.candidates.name_table import NameTable
from elgraph.linker.gcs.linking_factor import GcsWeights, group_strengths
from elgraph.linker.mentions.spelling import spelling
from elgraph.linker.models import Models
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.ranking.ranker import Equation16
from elgraph.linker.ranking.sa_esf_bilstm import SaEsf
from elgraph.progress import Progress
from elgraph.training import gcs_weights
from elgraph.training.labelled_batches import labelled_batches
from elgraph.training.ranker import fit_alpha
from elgraph.training.ranking import gcs_problems
from elgraph.training.ranking_set import RankingSet
from elgraph.training.run import TrainingRun
from elgraph.training.scorer import choose_pairs, train_scorer
from elgraph.training.stages import held_out_batches
from elgraph.training.tuning import gold_examples
from elgraph.wiki.names import via_bits

QUIET = Progress(enabled=False)
EACH_ALONE = GcsWeights()


class NamesFromSources(NameTable):
    def __init__(self, graph, entities, sources):
        super().__init__(graph, entities)
        self.allowed = via_bits(*sources)

    def get(self, keys):
        rows, places = super().get(keys)
        kept = rows["via"] & self.allowed > 0
        return rows[kept], places[kept]


class NoGuesses(CandidateFinder):
    def _guesses(self, names, best_known):
        return []


class ExactNamesOnly(NoGuesses):
    def queries(self, batch):
        keys = (spelling(name, self.language).key for name in batch.names)
        return [Query(mention, key, LookUp.EXACT) for mention, key in enumerate(keys)]


STRATEGIES = {
    "Titles only": (ExactNamesOnly, ("title",)),
    "+ 1 noise removal": (NoGuesses, ("title",)),
    "+ 2 anchors": (NoGuesses, ("title", "anchor")),
    "+ 3 redirects, disambiguation": (NoGuesses, ("title", "anchor", "redirect", "disambiguation")),
    "+ 4 aliases": (NoGuesses, ("title", "anchor", "redirect", "disambiguation", "alias")),
}


def hold_at_zero(weight, first_column=0):
    """These columns start at zero and get no gradient."""
    kept = torch.arange(weight.shape[1]) < first_column
    weight.data *= kept
    weight.register_hook(lambda gradient: gradient * kept.to(gradient.device))


class OneWay(SaEsf):
    def __init__(self, settings):
        super().__init__(settings)
        for lstm in (self.context_lstm, self.description_lstm):
            hold_at_zero(lstm.output.weight, first_column=lstm.units)


class EvenAttention(SaEsf):
    def __init__(self, settings, *, context=False, description=False):
        super().__init__(settings)
        if context:
            hold_at_zero(self.context_attention.score.weight)
        if description:
            hold_at_zero(self.description_attention.score.weight)


class NoStructure(SaEsf):
    def forward(self, mentions, entities, *rows):
        return super().forward(mentions, replace(entities, structure=0 * entities.structure), *rows)


ABLATIONS = {
    "SA-ESF": SaEsf,
    "LS: one-way LSTM": OneWay,
    "NA: no attention": partial(EvenAttention, context=True, description=True),
    "MA: attention on the mention only": partial(EvenAttention, description=True),
    "EA: attention on the entity only": partial(EvenAttention, context=True),
    "ES: no structure vector": NoStructure,
}


def fit_pair_weights(problems, gold):
    """The same fit with every GSF at zero, which leaves θ at zero."""
    with patch.object(gcs_weights, "group_strengths", lambda *given: 0 * group_strengths(*given)):
        return gcs_weights.fit_weights(problems, gold)


def with_scores(batches, pipeline):
    return [(each, each.scored(pipeline)) for each in batches]


class Study:
    def __init__(self, graph, gold, scratch, budget):
        self.pipeline = Pipeline(graph, Models.of(graph.build))
        self.by_prior = self.pipeline.using(shortlister=Equation16(1))
        self.titled = [sum(bool(m.title) for d in docs for m in d.mentions) for docs in gold.values()]
        self.gold = [
            list(labelled_batches(gold_examples(docs, self.pipeline), self.pipeline))
            for docs in gold.values()
        ]
        shutil.copytree(graph.build.models, scratch, dirs_exist_ok=True)
        self.run = TrainingRun(graph.build, graph, scratch, self.pipeline.settings, QUIET)
        self.budget = budget

    def strategies(self):
        pipeline = self.pipeline
        for label, (kind, sources) in STRATEGIES.items():
            names = NamesFromSources(pipeline.graph, pipeline.entities, sources)
            finder = kind(**vars(pipeline.finder) | {"names": names})
            yield [label, *self.recall(lambda each, finder=finder: finder.find(each.batch))]
        yield ["+ short forms, guesses, probable redirects", *self.recall(self.best_few(MAX_CANDIDATES))]
        yield ["The shortlist", *self.recall(self.shortlisted)]

    def linking_steps(self):
        fitting = with_scores(self.held_out(1, self.budget // 3), self.by_prior)
        ranker, scored = fit_alpha(RankingSet.of_shortlists(fitting)), self.scored_gold(self.by_prior)
        yield ["Prior", *self.accuracy(scored, Equation16(1))]
        yield [f"+ scorer, equation 16 (α = {ranker.alpha:.2f})", *self.accuracy(scored, ranker)]
        problems, gold = gcs_problems(fitting, ranker)
        yield ["+ pairwise relatedness", *self.accuracy(scored, ranker, fit_pair_weights(problems, gold))]
        yield ["+ GCS groups", *self.accuracy(scored, ranker, gcs_weights.fit_weights(problems, gold))]

        models, scored = self.pipeline.models, self.scored_gold(self.pipeline)
        yield ["Default: shortlist ranker", *self.recall(self.best_few(1))]
        yield ["Default: + scorer and relatedness", *self.accuracy(scored, models.ranker)]
        yield ["Default: + GCS", *self.accuracy(scored, models.ranker, models.gcs)]

    def ablations(self):
        inputs = self.pipeline.scorer.inputs
        pairs = choose_pairs(
            ((each, self.shortlisted(each)) for each in self.held_out(0, self.budget)), inputs
        )
        fitting = self.held_out(1, self.budget // 6)
        for label, network in ABLATIONS.items():
            torch.manual_seed(0)
            pipeline = self.by_prior.using(
                scorer=train_scorer(network(inputs.settings), pairs, inputs, QUIET)
            )
            ranker = fit_alpha(RankingSet.of_shortlists(with_scores(fitting, pipeline)))
            scored = self.scored_gold(pipeline)
            yield [label, *self.accuracy(scored, ranker), self.accuracy(scored, Equation16(0))[-1]]

    def held_out(self, half, budget):
        self.run.work.mkdir(exist_ok=True)
        index_titles(self.run.build.tables, self.run.work)
        return held_out_batches(self.run, self.pipeline, half, budget)

    def shortlisted(self, labelled):
        return self.pipeline.shortlist(labelled.candidates, labelled.evidence).candidates

    def best_few(self, count):
        """Picks that many candidates for each mention, by the shortlist ranker."""

        def pick(labelled):
            scores = self.pipeline.models.shortlister.rank(labelled.evidence).candidates
            return labelled.candidates.take(best_of_groups(scores, labelled.candidates.mentions, count))

        return pick

    def scored_gold(self, pipeline):
        return [with_scores(batches, pipeline) for batches in self.gold]

    def recall(self, pick):
        return self.shares(sum(each.is_right(pick(each)).sum() for each in batches) for batches in self.gold)

    def accuracy(self, scored_sets, ranker, gcs=EACH_ALONE):
        pipeline = self.pipeline.using(ranker=ranker, gcs=gcs)

        def count_right(labelled, scored):
            winners = pipeline.choose(labelled.batch, labelled.candidates, scored).winners
            return labelled.is_right(scored.shortlist.candidates)[winners[winners >= 0]].sum()

        return self.shares(sum(count_right(*each) for each in batches) for batches in scored_sets)

    def shares(self, counts):
        """Each set's count as a share of its mentions with a title; then the mean."""
        shares = [count / titled for count, titled in zip(counts, self.titled, strict=True)]
        return [f"{share:.3f}" for share in (*shares, np.mean(shares))]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gold", nargs="+", type=Path)
    parser.add_argument("--home")
    parser.add_argument("--mentions", type=int, default=60_000)
    parser.add_argument("--only", choices=["strategies", "steps", "ablations"], action="append")
    options = parser.parse_args()
    gold = read_gold_sets(*options.gold)
    home = Home.at(options.home)
    with (
        open_graph(home, home.live(), ServerSettings.from_environment()) as graph,
        tempfile.TemporaryDirectory() as scratch,
    ):
        study = Study(graph, gold, Path(scratch), options.mentions)
        tables = {
            "strategies": (["Candidate recall", *gold, "Mean"], study.strategies),
            "steps": (["Accuracy", *gold, "Mean"], study.linking_steps),
            "ablations": (["Accuracy by equation 16", *gold, "Mean", "Mean, scorer alone"], study.ablations),
        }
        for name in options.only or tables:
            header, rows = tables[name]
            print_table(header, list(rows()))


if __name__ == "__main__":
    main()
