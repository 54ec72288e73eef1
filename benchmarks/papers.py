"""The SA-ESF paper's tables 6 and 10, and what each step of linking adds. Mentions are given.

    python benchmarks/papers.py [--home DIR] [--mentions 60000] [--only strategies|steps|ablations] GOLD...

The knowledge base must be trained. Its vectors are reused; scorers and rankers are trained again, each on
`--mentions` examples from held-out pages, and the home is not changed.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from elgraph.linker.steps import Steps
from measure import print_table

from elgraph.arrays import best_of_groups
from elgraph.documents import MAX_CANDIDATES
from elgraph.embeddings.pages import index_titles
from elgraph.formats.gold import read_gold_sets
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.home import Home
from elgraph.linker.candidates.name_table import NameTable
from elgraph.linker.gcs.joint_assignment import choose_jointly
from elgraph.linker.models import Models
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.ranking.ranker import SO_FAR, Equation16
from elgraph.linker.ranking.scorer import Scorer
from elgraph.progress import Progress
from elgraph.training.gcs_weights import fit_weights
from elgraph.training.labelled_batches import make_lessons
from elgraph.training.ranker import RankingSet, fit_alpha
from elgraph.training.ranking import gcs_problems
from elgraph.training.run import TrainingRun
from elgraph.training.scorer import choose_pairs, train_scorer
from elgraph.training.stages import held_out_lessons
from elgraph.training.tuning import gold_examples

STRATEGIES = {
    "Titles only": ("title",),
    "+ 1 noise removal": ("title",),
    "+ 2 anchors": ("title", "anchor"),
    "+ 3 redirects, disambiguation": ("title", "anchor", "redirect", "disambiguation"),
    "+ 4 aliases": ("title", "anchor", "redirect", "disambiguation", "alias"),
}
ABLATIONS = {
    "SA-ESF": (),
    "LS: one-way LSTM": ("backward",),
    "NA: no attention": ("context_attention", "description_attention"),
    "MA: attention on the mention only": ("description_attention",),
    "EA: attention on the entity only": ("context_attention",),
    "ES: no structure vector": ("structure",),
}
QUIET = Progress(enabled=False)


class Study:
    def __init__(self, graph, models, gold, scratch, budget):
        self.models, self.steps = models, Steps(graph, models.embeddings, own_entities=False)
        self.titled = {
            name: sum(bool(m.title) for d in docs for m in d.mentions) for name, docs in gold.items()
        }
        self.gold = {
            name: list(make_lessons(gold_examples(docs, self.steps), self.steps))
            for name, docs in gold.items()
        }
        self.run = TrainingRun(graph.build, graph, scratch, models.embeddings.settings, QUIET)
        self.budget = budget

    def shares(self, count_right):
        """For each set, the share of titled mentions that `count_right(lesson)` adds up to; then the mean."""
        shares = [sum(map(count_right, lessons)) / self.titled[name] for name, lessons in self.gold.items()]
        return [f"{share:.3f}" for share in (*shares, np.mean(shares))]

    def strategies(self):
        steps = self.steps
        finders = {
            label: replace(
                steps.finder,
                names=NameTable(steps.graph, steps.entities, sources),
                noise_removal=label != "Titles only",
                guesses=False,
            )
            for label, sources in STRATEGIES.items()
        }
        for label, finder in finders.items():
            yield [label, *self.shares(lambda each, f=finder: each.is_right(f.find(each.batch)[0]).sum())]

        def among_the_best(lesson):
            scores = self.models.shortlister.rank(lesson.evidence)[0]
            best = best_of_groups(scores, lesson.candidates.mentions, MAX_CANDIDATES)
            return lesson.is_right(lesson.candidates)[best].sum()

        yield ["+ short forms, guesses, probable redirects", *self.shares(among_the_best)]

    def held_out(self, half, budget):
        self.run.work.mkdir(exist_ok=True)
        index_titles(self.run.build.tables, self.run.work)
        return held_out_lessons(self.run, self.steps, half, budget)

    def scored(self, lesson, scorer):
        """The candidates with the best priors, with the scorer's evidence."""
        shortlist = self.steps.shortlist(lesson.candidates, lesson.evidence, Equation16(1))
        weighed = self.steps.score_and_relate(lesson.batch, shortlist, scorer)
        return weighed.evidence, weighed.graphs, lesson.is_right(shortlist.candidates)

    def ranked(self, ranker, scored, weights=None):
        def count_right(lesson):
            evidence, graphs, right = scored[id(lesson)]
            scores = ranker.rank(evidence)[0]
            if weights is None:
                return right[best_of_groups(scores, evidence.owners, 1)].sum()
            winners = choose_jointly(graphs, scores, evidence.owners, len(lesson.batch), weights)
            return right[winners[winners >= 0]].sum()

        return self.shares(count_right)

    def equation_16(self, network, fitting):
        scorer = Scorer(network, self.steps.scorer_inputs)
        lessons = [*fitting, *(lesson for lessons in self.gold.values() for lesson in lessons)]
        scored = {id(lesson): self.scored(lesson, scorer) for lesson in lessons}
        sets = (RankingSet.of(scored[id(each)][0], scored[id(each)][2], each) for each in fitting)
        return fit_alpha(RankingSet.join(sets)), scored

    def linking_steps(self):
        fitting = self.held_out(1, self.budget // 3)
        ranker, scored = self.equation_16(self.models.scorer, fitting)
        yield ["Prior", *self.ranked(Equation16(1), scored)]
        yield [f"+ scorer, equation 16 (α = {ranker.alpha:.2f})", *self.ranked(ranker, scored)]
        posed = [
            problem
            for evidence, graphs, right in (scored[id(lesson)] for lesson in fitting)
            for problem in gcs_problems(graphs, ranker.rank(evidence)[0], right)
        ]
        for label, groups in (("+ pairwise relatedness", False), ("+ GCS groups", True)):
            yield [label, *self.ranked(ranker, scored, fit_weights(*zip(*posed, strict=True), groups=groups))]

        pipeline = Pipeline(self.steps, self.models, "")
        outcomes = {
            id(each): pipeline.decide(each.batch) for lessons in self.gold.values() for each in lessons
        }
        choices = {
            "Default: shortlist ranker": lambda o: best_of_groups(
                o.shortlist.evidence.pairs[:, SO_FAR], o.shortlist.candidates.mentions, 1
            ),
            "Default: + scorer and relatedness": lambda o: best_of_groups(
                o.scores, o.shortlist.candidates.mentions, 1
            ),
            "Default: + GCS": lambda o: o.winners[o.winners >= 0],
        }
        for label, chosen in choices.items():

            def count_right(lesson, chosen=chosen):
                outcome = outcomes[id(lesson)]
                return lesson.is_right(outcome.shortlist.candidates)[chosen(outcome)].sum()

            yield [label, *self.shares(count_right)]

    def ablations(self):
        steps = self.steps
        shortlists = (
            (each, steps.shortlist(each.candidates, each.evidence, self.models.shortlister).candidates)
            for each in self.held_out(0, self.budget)
        )
        pairs, fitting = choose_pairs(shortlists, steps.scorer_inputs), self.held_out(1, self.budget // 6)
        for label, omit in ABLATIONS.items():
            inputs = replace(steps.scorer_inputs, settings=replace(steps.settings, omit=omit))
            ranker, scored = self.equation_16(train_scorer(pairs, inputs, QUIET), fitting)
            yield [label, *self.ranked(ranker, scored), self.ranked(Equation16(0), scored)[-1]]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gold", nargs="+", type=Path)
    parser.add_argument("--home")
    parser.add_argument("--mentions", type=int, default=60_000)
    parser.add_argument("--only", choices=["strategies", "steps", "ablations"], action="append")
    options = parser.parse_args()
    gold = {name: documents for path in options.gold for name, documents in read_gold_sets(path).items()}
    home = Home.at(options.home)
    with (
        open_graph(home, home.live(), ServerSettings.from_environment()) as graph,
        tempfile.TemporaryDirectory() as scratch,
    ):
        study = Study(graph, Models.of(graph.build), gold, Path(scratch), options.mentions)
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
