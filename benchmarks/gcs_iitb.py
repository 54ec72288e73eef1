"""The GCS paper's experiment: can logistic regression tell a document's right assignment from wrong ones?

python benchmarks/gcs_iitb.py IITB_FOLDER [--home DIR]

It reads the live build's tables and article text, and needs neither Neo4j nor trained models.
"""

import argparse
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path

import duckdb
import numpy as np
from measure import print_table

from elgraph.formats.gold import GoldDocument, GoldMention, read_gold
from elgraph.graph.queries import Entity
from elgraph.home import Build, Home
from elgraph.linker.gcs.milne_witten import milne_witten
from elgraph.linker.gcs.search import Problem
from elgraph.training.gcs_weights import SIGMAS, features, fit_logistic
from elgraph.wiki.names import name_key
from elgraph.wiki.titles import normalize_title

MENTIONS = 100
CONTEXT_WORDS = 20
SWAPPED_SHARES = (0.1, 0.5, 1.0)
WRONG_PER_DOCUMENT = 20
SPLITS = 20
TERMS = {"CP": 1, "CP + SR": 2, "CP + SR + GSF": 6}  # how many of the leading features each model has

Gram = tuple[str, ...]


@dataclass(frozen=True)
class Ambiguity:
    mention: GoldMention
    right: int
    namesake: int  # the same as `right` if the name has no other meaning


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def grams(tokens: list[str]) -> Iterator[Gram]:
    return chain(zip(tokens), pairwise(tokens), zip(tokens, tokens[1:], tokens[2:], strict=False))


class KnowledgeBase:
    """The entities that have an article. The others would give themselves away by a CP of 0."""

    def __init__(self, build: Build) -> None:
        self.language = build.language
        self.database = duckdb.connect()
        for table in ("titles", "refers_to"):
            self.database.read_parquet(str(build.tables / f"{table}.parquet")).create_view(table)
        self.database.read_parquet(str(build.shards / "pages-*.parquet")).create_view("pages")
        entities = self.database.read_parquet(str(build.tables / "entities.parquet"))
        entities.filter("has_page").create("articles")
        self.article_count = len(self.database.table("articles"))

    def _rows(self, query: str, values: set) -> list[tuple]:
        return self.database.execute(query, [sorted(values)]).fetchall()

    def ambiguities(self, documents: list[GoldDocument]) -> list[list[Ambiguity]]:
        """Each document's first mentions, each with the best-ranked other meaning of its name."""
        named = [
            [
                (mention, normalize_title(mention.title), name_key(name, self.language))
                for mention in sorted(document.mentions, key=lambda mention: mention.start)
                if mention.title and (name := document.text[mention.start : mention.end])
            ]
            for document in documents
        ]
        _, titles, keys = map(set, zip(*chain(*named), strict=True))
        query = """SELECT titles.title, id FROM titles JOIN articles ON id = entity
                   WHERE titles.title IN (SELECT unnest(?))"""
        ids = dict(self._rows(query, titles))
        query = """SELECT key, list(id ORDER BY rank) FROM refers_to JOIN articles ON id = entity
                   WHERE key IN (SELECT unnest(?)) GROUP BY key"""
        meanings = dict(self._rows(query, keys))

        def ambiguity(mention: GoldMention, right: int, key: str) -> Ambiguity:
            return Ambiguity(
                mention, right, next((other for other in meanings.get(key, ()) if other != right), right)
            )

        return [
            list(islice((ambiguity(m, ids[title], key) for m, title, key in row if title in ids), MENTIONS))
            for row in named
        ]

    def articles(self, ids: set[int]) -> Iterator[tuple[Entity, str]]:
        query = """SELECT id, title, inlink_count, inlinks, text FROM articles JOIN pages USING (title)
                   WHERE id IN (SELECT unnest(?))"""
        for entity, title, count, inlinks, text in self._rows(query, ids):
            yield Entity(entity, title, "", None, None, True, count, inlinks), text


def make_problems(documents: list[GoldDocument], base: KnowledgeBase) -> list[Problem]:
    """Column 0 is the right entity and column 1 its namesake. CP is the paper's TF-IDF compatibility."""
    frequencies = Counter(gram for document in documents for gram in set(grams(words(document.text))))
    ambiguities = base.ambiguities(documents)
    contexts: dict[int, dict[tuple[int, int], Counter[Gram]]] = defaultdict(dict)
    for number, (document, row) in enumerate(zip(documents, ambiguities, strict=True)):
        for place, ambiguity in enumerate(row):
            before = words(document.text[: ambiguity.mention.start])[-CONTEXT_WORDS:]
            after = words(document.text[ambiguity.mention.end :])[:CONTEXT_WORDS]
            context = Counter(chain(grams(before), grams(after)))
            contexts[ambiguity.right][number, place] = contexts[ambiguity.namesake][number, place] = context

    records, compatibility = {}, {}
    for entity, text in base.articles(set(contexts)):
        records[entity.id], in_article = entity, set(grams(words(text)))
        for (number, place), context in contexts[entity.id].items():
            compatibility[number, place, entity.id] = math.fsum(
                context[gram] * math.log(len(documents) / max(1, frequencies[gram]))
                for gram in context.keys() & in_article
            )

    problems = []
    for number, row in enumerate(ambiguities):
        pairs = [(ambiguity.right, ambiguity.namesake) for ambiguity in row]
        if any(right != namesake for right, namesake in pairs):
            local = [
                [compatibility[number, place, entity] for entity in pair] for place, pair in enumerate(pairs)
            ]
            ids, entities = np.unique(pairs, return_inverse=True)
            relatedness, _ = milne_witten([records[entity] for entity in ids.tolist()], base.article_count)
            problems.append(Problem(np.array(local, np.float32), entities.reshape(-1, 2), relatedness))
    return problems


def contested(problem: Problem) -> np.ndarray:
    return np.flatnonzero(problem.entities[:, 0] != problem.entities[:, 1])


def examples(problem: Problem, share: float, random: np.random.Generator) -> np.ndarray:
    """[sigmas, assignments, terms]: the right assignment, then wrong ones with that share of namesakes."""
    assignments = np.zeros((1 + WRONG_PER_DOCUMENT, len(problem.local)), np.intp)
    swappable = contested(problem)
    for assignment in assignments[1:]:
        assignment[random.choice(swappable, math.ceil(share * len(swappable)), replace=False)] = 1
    return features(*problem.gather(assignments))


def trial(table: np.ndarray, seed: int) -> tuple[float, float, float]:
    """Accuracy, ranking accuracy and sigma for one split of [sigmas, documents, assignments, terms]."""
    order = np.random.default_rng(seed).permutation(table.shape[1])
    train, test = np.split(order, [round(0.6 * len(order))])
    seen = table[:, train]
    table = (table - seen.mean(axis=(1, 2), keepdims=True)) / seen.std(axis=(1, 2), keepdims=True)
    table = np.concatenate([table, np.ones_like(table[..., :1])], axis=3)  # the intercept
    # The right assignment is repeated so that the two classes weigh the same.
    signed = np.concatenate(
        [table[:, train, :1].repeat(WRONG_PER_DOCUMENT, axis=2), -table[:, train, 1:]], axis=2
    )
    sigma, coefficients = fit_logistic(signed.reshape(len(table), -1, table.shape[3]), WRONG_PER_DOCUMENT)
    right, wrong = np.split(table[sigma, test] @ coefficients, [1], axis=1)
    return ((right > 0).mean() + (wrong <= 0).mean()) / 2, (right > wrong).mean(), SIGMAS[sigma]


def report(documents: list[GoldDocument], build: Build) -> None:
    problems = make_problems(documents, KnowledgeBase(build))
    mentions, with_namesake = sum(len(p.local) for p in problems), sum(len(contested(p)) for p in problems)
    print(f"{len(problems)} documents, {mentions} mentions, {with_namesake} with a namesake; {SPLITS} splits")
    random, rows = np.random.default_rng(0), []
    for share in SWAPPED_SHARES:
        table = np.stack([examples(problem, share, random) for problem in problems], axis=1)
        for name, terms in TERMS.items():
            trials = np.array([trial(table[..., :terms], seed) for seed in range(SPLITS)])
            figures = [f"{column.mean():.3f} ± {column.std():.3f}" for column in trials.T[:2]]
            sigma = Counter(trials[:, 2]).most_common(1)[0][0] if "GSF" in name else ""
            rows.append([f"{share:.0%}", name, *figures, sigma])
    print_table(["Namesakes swapped in", "Terms", "Accuracy", "Right ranked first", "Usual σ"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("iitb", type=Path)
    parser.add_argument("--home", type=Path)
    options = parser.parse_args()
    report(read_gold(options.iitb), Home.at(options.home).live())


if __name__ == "__main__":
    main()
