"""How long `search` and `report` take on the corpus that a home has, such as the one `indexing.py` leaves.

python benchmarks/answering.py --home HOME

Questions are made from the corpus's most mentioned entities, its commonest words, and random passages.
Each is asked once, after as many others of its kind have warmed the server.
"""

import argparse
import random
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import httpx
import numpy as np
from measure import machine, measure, print_table
from service_process import running_service

import elgraph
from elgraph.corpus.search.terms import words_of
from elgraph.graph.corpus.lookups import corpus_entities, mentioned_keys, stored_passages
from elgraph.graph.corpus.scan import scan_documents

ELGRAPH = [sys.executable, "-m", "elgraph"]
LEADING = 10  # how many entities count as hubs, and twice as many words as common


def question_makers(linker: elgraph.Linker, pick: random.Random) -> dict[str, Callable[[], str]]:
    graph = linker.graph
    ids = [id_ for _, passages in scan_documents(graph) for id_, _ in passages]
    sample = sorted(
        stored_passages(graph, pick.sample(ids, min(len(ids), 2_000))).values(), key=lambda p: p[:2]
    )
    entities = sorted(
        corpus_entities(graph, mentioned_keys(sample)).values(), key=lambda e: (-e.mentions, e.name)
    )
    print(f"The largest hub is {entities[0].name}, with {entities[0].mentions:,} mentions.", file=sys.stderr)
    hubs = [entity.name for entity in entities[:LEADING]]
    words = (word for passage in sample for word in words_of(passage.text, graph.build.language))
    counts = Counter(word.text for word in words if word.is_telling and word.text.islower())
    common = [word for word, _ in counts.most_common(2 * LEADING)]
    return {
        "A name": lambda: pick.choice(entities).name,
        "A hub": lambda: pick.choice(hubs),
        "Three common words": lambda: " ".join(pick.sample(common, 3)),
        "A hub and two common words": lambda: (
            f"What about {pick.choice(hubs)} and {' '.join(pick.sample(common, 2))}?"
        ),
        "Two hubs and a common word": lambda: (
            f"Did {pick.choice(hubs)} {pick.choice(common)} with {pick.choice(hubs)}?"
        ),
        "Twelve words of a passage": lambda: " ".join(re.split(r"\s+", pick.choice(sample).text)[:12]),
    }


def milliseconds(ask: Callable[[str], object], questions: list[str]) -> list[float]:
    times = []
    for question in questions:
        started = time.perf_counter()
        ask(question)
        times.append(1000 * (time.perf_counter() - started))
    return times[len(times) // 2 :]


def search_rows(home: str, count: int) -> list[list[str]]:
    with elgraph.Linker.open(home) as linker:
        makers = question_makers(linker, random.Random(0))
        questions = {kind: [make() for _ in range(2 * count)] for kind, make in makers.items()}
        python = [
            milliseconds(lambda text: elgraph.search(linker, text), each) for each in questions.values()
        ]
    with running_service(home) as (url, _), httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        http = [
            milliseconds(lambda text: client.get("/search", params={"q": text}).raise_for_status(), each)
            for each in questions.values()
        ]
    rows = [*zip(questions, python, http, strict=True), ("All", np.ravel(python), np.ravel(http))]
    return [
        [kind, *("{:.0f}, {:.0f}".format(*np.percentile(each, [50, 95])) for each in times)]
        for kind, *times in rows
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", required=True)
    parser.add_argument("--questions", type=int, default=50, help="of each kind")
    options = parser.parse_args()
    with elgraph.Indexer.open(options.home) as indexer:
        print(f"{machine()}; {indexer.size()}")
    print_table(
        ["Question", "Python: median and 95th percentile, ms", "HTTP"],
        search_rows(options.home, options.questions),
    )
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            "report": ["report"],
            "report --output report.html": ["report", "--output", Path(folder, "report.html")],
            "search United States": ["search", "United States"],
        }
        runs = {name: measure([*ELGRAPH, "--home", options.home, *words]) for name, words in commands.items()}
    print_table(
        ["Command", "Seconds", "Peak MB"],
        ([f"`{n}`", f"{r.seconds:.1f}", f"{r.peak_mb:.0f}"] for n, r in runs.items()),
    )


if __name__ == "__main__":
    main()
