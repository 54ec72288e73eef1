"""Whether explanations are true: does neutralising the named group cut the lead more than any other?

python benchmarks/faithfulness.py --home HOME aida-testa.tsv

Explanations estimate this cheaply, for all mentions at once. Here it is done for one link at a time: its two
best candidates get the same values in a group's signals, and all later steps run again, GCS included.
Words are checked by hiding them from the whole pipeline, beside as many other words from as near.
"""

import argparse
import random
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from elgraph import Document, Linker
from elgraph.embeddings.vectors import COMMON_WORD_WEIGHT
from elgraph.embeddings.vocabulary import UNKNOWN
from elgraph.formats.gold import read_gold
from elgraph.linker.explaining.reasons import Explainer
from elgraph.linker.mentions.passages import Batch
from elgraph.linker.models import Models
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.ranking.shortlist import Shortlist
from elgraph.linker.results.decision import Answers, Request
from elgraph.linker.signals import SIGNALS
from elgraph.linker.signals.related_entities import OWN_BELIEF
from elgraph.linker.signals.signal import Group

CONTESTED = 0.05  # the least probability of the runner-up


def contested_links(pipeline, texts):
    """Each one's decision, its two rows of the shortlist, and its grounds."""
    for tagged in pipeline.detector.tag(texts):
        for passage in pipeline.find_mentions(tagged, None):
            decision = pipeline.decide(Batch.of([passage]))
            answers = Answers.of(decision, pipeline.models.calibration, None)
            explainer = Explainer(
                decision, answers, pipeline.models, pipeline.entities, Request(None, 5, True)
            )
            for mention in np.flatnonzero(answers.is_linked):
                rows = np.flatnonzero(decision.shortlist.candidates.mentions == mention)
                pair = rows[np.argsort(-answers.probabilities[rows], stable=True)[:2]]
                if len(pair) == 2 and answers.probabilities[pair[1]] >= CONTESTED:
                    yield decision, pair, explainer.grounds(mention)


def equalised(evidence, group, pair):
    signals = tuple(f"{signal.name}." for signal in SIGNALS if signal.group is group)
    values = evidence.pairs.values.copy()
    for at, name in enumerate(evidence.pairs.names):
        if name.startswith(signals) and not name.startswith(OWN_BELIEF):
            values[at, pair] = values[at, pair].mean()
    return replace(evidence, pairs=replace(evidence.pairs, values=values))


def rescored(pipeline, decision, batch, evidence):
    """The same shortlist, after other evidence."""
    ranking = pipeline.models.shortlister.rank(evidence)
    shortlist = Shortlist.at(decision.shortlist.rows, decision.candidates, evidence, ranking)
    return pipeline.score_and_relate(batch, shortlist)


def lead_without(pipeline, decision, pair, group):
    evidence = equalised(decision.shortlist.all_evidence, group, decision.shortlist.rows[pair])
    scored = rescored(pipeline, decision, decision.batch, evidence)
    if group is Group.RELATED_ENTITIES:
        (graph,) = scored.graphs
        nodes = graph.nodes[pair]
        graph.relatedness[nodes] = graph.relatedness[nodes].mean(axis=0)
        graph.relatedness[:, nodes] = graph.relatedness[nodes].T
    scored = replace(scored, evidence=equalised(scored.evidence, group, pair))
    return np.subtract(*pipeline.choose(decision.batch, decision.candidates, scored).ranking.candidates[pair])


def is_faithful(pipeline, decision, pair, grounds):
    """A toss-up names no group, and counts as a miss."""
    return min(Group, key=lambda group: lead_without(pipeline, decision, pair, group)) == grounds.cause


def lead_with_hidden(pipeline, decision, pair, word_ids):
    (passage,) = decision.batch.passages
    batch = Batch.of(
        [replace(passage, word_ids=np.where(np.isin(passage.word_ids, word_ids), UNKNOWN, passage.word_ids))]
    )
    candidates, evidence = pipeline.find_candidates(batch)
    scored = rescored(pipeline, decision, batch, evidence)
    return np.subtract(*pipeline.choose(batch, candidates, scored).ranking.candidates[pair])


def word_cuts(pipeline, decision, pair, grounds):
    """How much of the lead goes with the named words, and with the nearest other uncommon ones."""
    (passage,) = decision.batch.passages
    ids, (first, end) = passage.word_ids, passage.word_ranges[decision.shortlist.candidates.mentions[pair[0]]]
    named = ids[np.isin(passage.word_spans[:, 0], [start for start, _ in grounds.spans])]
    nearest = ids[np.argsort(np.abs(np.arange(len(ids)) - (first + end - 1) / 2), stable=True)]
    is_other = ~np.isin(nearest, [*named, *ids[first:end]])
    others = [
        *dict.fromkeys(nearest[is_other & (pipeline.words.vocabulary.weights[nearest] > COMMON_WORD_WEIGHT)])
    ]
    lead = np.subtract(*decision.ranking.candidates[pair])
    return [
        lead - lead_with_hidden(pipeline, decision, pair, each)
        for each in (named, others[: len(grounds.spans)])
    ]


def main() -> None:
    from measure import print_table

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gold", type=Path)
    parser.add_argument("--home", required=True)
    parser.add_argument("--links", type=int, default=500, help="a random sample of the contested ones")
    options = parser.parse_args()
    texts = [each.text for each in read_gold(options.gold)]
    with Linker.open(options.home) as linker, linker.turn():
        pipeline = Pipeline(linker.graph, Models.of(linker.build))
        links = list(contested_links(pipeline, texts))
        sample = random.Random(0).sample(links, min(options.links, len(links)))
        named = Counter(grounds.cause for *_, grounds in sample)
        faithful = Counter(link[2].cause for link in sample if is_faithful(pipeline, *link))
        rows = [[cause, count, f"{faithful[cause] / count:.1%}"] for cause, count in named.most_common()]
        rows.append(
            [f"All, of {len(links):,} contested", len(sample), f"{faithful.total() / len(sample):.1%}"]
        )
        print_table(["Named group", "Links", "Faithful"], rows)
        cuts = np.array([word_cuts(pipeline, *link) for link in sample if link[2].spans])
        print(
            f"\nThe named words cut more than the nearest others in {np.greater(*cuts.T).mean():.1%}", end=" "
        )
        print(f"of {len(cuts)} links. Median cuts: {np.median(cuts, axis=0).round(2)}")
        for explain in (False, False, True):
            started = time.perf_counter()
            list(linker.link_many((Document(0, text) for text in texts), explain=explain))
            print(f"explain={explain}: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()
