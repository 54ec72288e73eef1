"""Mean average precision of `elgraph search`, beside Neo4j's full-text index alone.

python benchmarks/search_quality.py --home HOME gold/dev/aida-testa.tsv

The set's raw texts replace the home's corpus. Each gold entity's title is a query, and the documents in
which it is labelled are its answers. All rank the same passages, and a document stands where its best does.
"""

import argparse
from collections import defaultdict
from statistics import mean

from measure import print_table

import elgraph
from elgraph.corpus.search.terms import without_accents, words_of
from elgraph.formats.gold import read_gold
from elgraph.formats.passages import MAX_PASSAGES
from elgraph.graph.corpus.lookups import stored_passages
from elgraph.graph.corpus.matching import any_of, best_matches, phrase
from elgraph.wiki.names import title_base


def any_word(text: str) -> str:
    return any_of(phrase(word.text) for word in words_of(text, "en"))


def bare_name(title: str) -> str:
    return f"{any_word(title_base(title, 'en'))} {phrase(title_base(title, 'en'))}"


BASELINES = {
    "the title's words": any_word,
    "its words and phrase, without qualifier, place or legal form": bare_name,
    "the same, also without accents": lambda title: any_of(map(bare_name, [title, without_accents(title)])),
}


def average_precision(ranked: list[str], relevant: set[str]) -> float:
    ranks = [rank for rank, document in enumerate(dict.fromkeys(ranked), 1) if document in relevant]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(relevant)


def full_text(linker: elgraph.Linker, queries: list[str]) -> list[list[str]]:
    matches = best_matches(linker.graph, queries, MAX_PASSAGES)
    stored = stored_passages(linker.graph, set().union(*matches))
    return [
        [stored[id_].document for id_ in sorted(found, key=lambda id_: (-found[id_], stored[id_][:2]))]
        for found in matches
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold")
    parser.add_argument("--home", required=True)
    parser.add_argument("--documents", type=int, help="only the first so many")
    options = parser.parse_args()
    gold = read_gold(options.gold)[: options.documents]
    answers = defaultdict(set)
    for document in gold:
        for title in filter(None, (mention.title for mention in document.mentions)):
            answers[title].add(str(document.id))
    with elgraph.Indexer.open(options.home) as indexer:
        indexer.delete_all()
        indexer.index(elgraph.Document(document.id, document.text) for document in gold)
    with elgraph.Linker.open(options.home) as linker:
        rankings = {
            f"Full text: {name}": full_text(linker, [*map(query_of, answers)])
            for name, query_of in BASELINES.items()
        }
        rankings["`elgraph search`"] = [
            [passage.document for passage in elgraph.search(linker, title, top=MAX_PASSAGES).passages]
            for title in answers
        ]
        known = linker.graph.find(list(answers))
    groups = {
        "All entities": set(answers),
        "In the knowledge base": set(known),
        "In 3 documents or more": {title for title in answers if len(answers[title]) >= 3},
    }
    rows = []
    for name, ranked in rankings.items():
        scores = dict(zip(answers, map(average_precision, ranked, answers.values()), strict=True))
        rows.append([name, *(f"{mean(map(scores.get, titles)):.3f}" for titles in groups.values())])
    print(f"{len(gold):,} documents")
    print_table(["", *(f"{name} ({len(titles):,})" for name, titles in groups.items())], rows)


if __name__ == "__main__":
    main()
