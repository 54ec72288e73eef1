"""Each part of linking earns its place, on a generated wiki that goes through a real ingest."""

from dataclasses import replace
from itertools import permutations
from statistics import mean

import numpy as np
import pytest
from small_wikis import QUICK, build
from topical_wiki import TopicalWiki

from elgraph import Document, Linker
from elgraph.linker.gcs.linking_factor import GcsWeights
from elgraph.linker.mentions.passages import Batch
from elgraph.linker.models import Models
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.results.decision import Request
from elgraph.linker.signals.evidence import Columns

SETTINGS = replace(
    QUICK,
    skipgram_threads=1,
    dimensions=16,
    context_words=4,
    description_words=6,
    scorer_epochs=12,
    scorer_batch=64,
    scorer_rate=0.01,
    # The wiki is so easy that the usual gap would leave the scorer hardly a wrong candidate to learn from.
    shortlist_gap=50,
)


@pytest.fixture(scope="module")
def wiki():
    return TopicalWiki(seed=0)


@pytest.fixture(scope="module")
def topical_linker(wiki, tmp_path_factory, user_server):
    home = build(tmp_path_factory.mktemp("topical"), user_server, "en", wiki.pages(), SETTINGS)
    with Linker.open(home, server=user_server) as linker:
        yield linker


@pytest.fixture(scope="module")
def among_their_words(wiki, topical_linker):
    """Each sense of each shared name, with its link in new sentences that hold no other name."""
    senses = wiki.shared * 5
    documents = [document(wiki.sentence(sense), [sense]) for sense in senses]
    linked = topical_linker.link_many(documents, threshold=0, top=5)
    return [(sense, each.links[0]) for sense, each in zip(senses, linked, strict=True)]


def document(text, senses):
    starts = [text.index(sense.name) for sense in senses]
    spans = tuple((start, start + len(sense.name)) for start, sense in zip(starts, senses, strict=True))
    return Document(text, text, spans)


def leads_by(score, sense, link):
    """Whether the right candidate has the highest score. A tie is a miss."""
    scores = {candidate.title: getattr(candidate, score) or 0 for candidate in link.candidates}
    return scores.pop(sense.title) > max(scores.values())


def test_context_beats_the_prior(among_their_words):
    # Half of the senses are rare, and the prior must miss those.
    assert mean(leads_by("prior", *each) for each in among_their_words) == pytest.approx(0.5, abs=0.1)
    assert mean(link.title == sense.title for sense, link in among_their_words) > 0.9


def test_the_scorer_alone_beats_chance(among_their_words):
    """Of a name's two senses, any fixed preference gets half."""
    assert mean(leads_by("context", *each) for each in among_their_words) > 0.75


@pytest.mark.parametrize("column", ["sa_esf.logit", "wording.fit"])
def test_the_ranker_follows_the_context_models(wiki, topical_linker, column):
    """With a signal's scores turned upside down, the right answers become less likely."""
    pipeline = Pipeline(topical_linker.graph, Models.of(topical_linker.build))
    documents = [document(wiki.sentence(sense), [sense]) for sense in wiki.shared]
    texts = zip(pipeline.detector.tag([each.text for each in documents]), documents, strict=True)
    batch = Batch.of([part for text, each in texts for part in pipeline.find_mentions(text, each.mentions)])
    shortlist = pipeline.shortlist(*pipeline.find_candidates(batch))
    evidence, pairs = pipeline.score_and_relate(batch, shortlist).evidence, shortlist.candidates
    records = pipeline.entities.records(pairs.entities.tolist())
    senses = iter(wiki.shared)
    wanted = [next(senses).title if mention.slot >= 0 else None for mention in batch.mentions]
    is_right = [records[e].title == wanted[m] for m, e in zip(pairs.mentions, pairs.entities, strict=True)]
    before = pipeline.models.ranker.rank(evidence).candidates[is_right].mean()
    scores, gaps = evidence.pairs[column], evidence.pairs[f"{column}.gap"]
    scores *= -1
    gaps[:] = Columns(("flipped",), scores[None]).gaps_to_best(pairs.mentions).values[0]
    assert pipeline.models.ranker.rank(evidence).candidates[is_right].mean() < before


def test_gcs_overturns_a_local_favourite(wiki, topical_linker):
    """The first name's common sense has the prior and the words for it. Only the rare senses are related."""
    rare = [sense for sense in wiki.shared if sense.is_rare]
    cases = [(a, b, count) for a, b in permutations(rare, 2) if a.topic == b.topic for count in (1, 2, 3)]
    documents = [
        document(f"{a.name} and {b.name} {wiki.words_against(a, count)}", [a, b]) for a, b, count in cases
    ]

    def answers(linked):
        """Whether the rare sense wins, and its probability."""
        for each, (a, _, _) in zip(linked, cases, strict=True):
            link = each.links[0]
            yield link.title == a.title, next(c.score for c in link.candidates if c.title == a.title)

    # The ranker sees relatedness too, so the baseline is the whole pipeline with no weight on GCS's terms.
    each_alone = Pipeline(topical_linker.graph, replace(Models.of(topical_linker.build), gcs=GcsWeights()))
    local = answers(each_alone.link(documents, Request(threshold=0, top=5, explain=False)))
    joint = answers(topical_linker.link_many(documents, threshold=0, top=5))
    changes = np.array([*joint]) - np.array([*local])
    assert changes.min() >= 0
    assert changes[:, 0].mean() > 0.2 and np.median(changes[:, 1]) > 0.1
