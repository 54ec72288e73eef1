"""The rate and memory of `elgraph index` beside those of `elgraph link`, on the same documents.

python benchmarks/indexing.py --home HOME --documents 10000 100000

The documents are distinct runs of two sentences from the pages of the home's dump, with a date and a source.
The home's corpus is deleted before each size, and the last one is left there. CPU time includes Neo4j's.
"""

import argparse
import json
import random
import re
import resource
import sys
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

import psutil
import pyarrow.parquet as pq
from measure import PeakMemory, machine, measure, print_table

from elgraph.embeddings.pages import shard_files
from elgraph.graph.server.local_server import LocalServer
from elgraph.home import Home

ELGRAPH = [sys.executable, "-m", "elgraph"]
SOURCES = ["wire", "daily", "weekly", "radio", "blog", "bulletin"]
SENTENCE = re.compile(r"[A-Z][^\n]{30,400}?[a-z)]{2}\.(?= [A-Z]|$)", re.MULTILINE)
TEXTS_PER_PAGE = 8


def texts(home: Home, sentences: int) -> Iterator[str]:
    seen = set()
    for shard in shard_files(home.live().shards):
        for page in pq.read_table(shard, columns=["text"])["text"].to_pylist():
            found = SENTENCE.findall(page or "")[: sentences * TEXTS_PER_PAGE]
            for text in map(" ".join, zip(*[iter(found)] * sentences, strict=False)):
                if text not in seen:
                    seen.add(text)
                    yield text


def write_documents(file: Path, pool: list[str]) -> None:
    pick = random.Random(0)
    with file.open("w", encoding="utf-8") as lines:
        for number, text in enumerate(pool):
            day = date(2025, 1, 1) + timedelta(pick.randrange(365))
            record = {"id": f"d{number}", "text": text, "date": str(day), "source": pick.choice(SOURCES)}
            lines.write(json.dumps(record) + "\n")


def run(home: Home, *arguments: object) -> tuple[float, float, float, float, float]:
    """Seconds, the command's CPU seconds, Neo4j's, and the peak megabytes of each."""
    server = psutil.Process(LocalServer(home, home.live()).start().pid)

    def cpu() -> tuple[float, float]:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), sum(server.cpu_times()[:2])

    before = cpu()
    with PeakMemory(server.pid) as neo4j:
        result = measure([*ELGRAPH, "--home", home.path, *arguments])
    ours, its = (after - earlier for after, earlier in zip(cpu(), before, strict=True))
    print(f"{arguments[0]}: {result.seconds:.1f} s. {result.output.strip()}", file=sys.stderr, flush=True)
    return result.seconds, ours, its, result.peak_mb, neo4j.bytes / 1e6


def rows(home: Home, folder: Path, pool: list[str], options: argparse.Namespace) -> Iterator[list[str]]:
    write_documents(file := folder / "documents.jsonl", pool)
    write_documents(part := folder / "part.jsonl", pool[: options.most_linked])
    linked = min(len(pool), options.most_linked)
    run(home, "indexed", "delete", "--all")
    runs = {"link": run(home, "link", part, "--output", folder / "links.jsonl")}
    runs["index"] = run(home, "index", file)
    runs["index, unchanged"] = run(home, "index", file)
    if options.refresh:
        run(home, "correct", "Georgia", "--nil")
        runs["index --refresh"] = run(home, "index", "--refresh")
        run(home, "corrections", "remove", "Georgia")
    link_wall, link_cpu = runs["link"][0] / linked, sum(runs["link"][1:3]) / linked
    for name, (seconds, ours, its, peak, neo4j) in runs.items():
        count = linked if name == "link" else len(pool)
        shares = f"{link_wall * count / seconds:.2f}, {link_cpu * count / (ours + its):.2f}"
        cells = [
            f"{count / seconds:,.0f}",
            f"{ours:.0f} + {its:.0f}",
            shares,
            f"{peak:,.0f}",
            f"{neo4j:,.0f}",
        ]
        yield [f"{count:,}", name, *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", required=True)
    parser.add_argument("--documents", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--most-linked", type=int, default=100_000, help="of the documents, for `link`")
    parser.add_argument("--sentences", type=int, default=2, help="in each document")
    parser.add_argument("--refresh", action="store_true", help="also time --refresh after a correction")
    options = parser.parse_args()
    home, most = Home.at(options.home), max(options.documents)
    if len(pool := list(islice(texts(home, options.sentences), most))) < most:
        raise SystemExit(f"The dump gives only {len(pool):,} documents.")
    random.Random(0).shuffle(pool)
    table = []
    with tempfile.TemporaryDirectory() as folder:
        for count in options.documents:
            table += rows(home, Path(folder), pool[:count], options)
    print(machine())
    header = ["Documents", "Command", "A second", "CPU seconds, with Neo4j's", "Of link's rate: wall, CPU"]
    print_table([*header, "Peak MB", "Neo4j's MB"], table)


if __name__ == "__main__":
    main()
