"""Time and memory of building, training and linking, on dumps of growing size.

python benchmarks/scale.py GOLD DUMP... [--set NAME=NUMBER]...

Make the dumps with synthetic_dump.py. GOLD gives the texts to link, one at a time, with caches empty at the
start. `--set` is passed to training: with fixed budgets, what grows is the part that depends on the wiki.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from measure import PeakMemory, machine, measure, print_table

from elgraph.formats.gold import read_gold
from elgraph.graph.server.local_server import LocalServer
from elgraph.home import Home

ELGRAPH = [sys.executable, "-m", "elgraph"]


def latencies(gold: Path, home: str) -> list[float]:
    from elgraph import Linker

    seconds = []
    with Linker.open(home) as linker:
        for document in read_gold(gold):
            started = time.perf_counter()
            linker.link(document.text)
            seconds.append(time.perf_counter() - started)
    return seconds


def study(dump: str, options: argparse.Namespace) -> dict[str, str]:
    with tempfile.TemporaryDirectory(dir=options.work) as folder:
        home, env = Home.at(folder), {"ELGRAPH_HOME": folder}
        try:
            ingest = measure([*ELGRAPH, "ingest", "--no-train", dump], env=env)
            with PeakMemory(LocalServer(home, home.live()).start().pid) as server:
                train = measure([*ELGRAPH, "train", *(f"--set={each}" for each in options.set)], env=env)
                link = measure([sys.executable, __file__, options.gold, dump, "--link-in", folder])
            summary = home.live().summary
            disk = sum(path.stat().st_size for path in home.path.rglob("*") if path.is_file())
        finally:
            measure([*ELGRAPH, "db", "stop"], env=env)
    seconds = json.loads(link.output)
    return {
        "Articles, entities, links": ", ".join(
            f"{summary[key]:,}" for key in ("articles", "entities", "links")
        ),
        "`ingest --no-train`": f"{ingest.seconds:,.0f} s, {ingest.peak_mb:,.0f} MB",
        "`train`": f"{train.seconds:,.0f} s, {train.peak_mb:,.0f} MB",
        "A news story: median, 95th percentile": f"{1000 * median(seconds):.0f} ms, "
        f"{1000 * quantiles(seconds, n=20)[-1]:.0f} ms",
        "Linking's memory": f"{link.peak_mb:,.0f} MB",
        "Neo4j's memory beside training and linking": f"{server.bytes / 1e6:,.0f} MB",
        "Disk": f"{disk / 1e9:.1f} GB",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gold", type=Path)
    parser.add_argument("dumps", nargs="+")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=NUMBER")
    parser.add_argument("--work", type=Path, help="where temporary files go")
    parser.add_argument("--link-in", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.link_in:
        print(json.dumps(latencies(options.gold, options.link_in)))
        return
    print(machine())
    for dump in options.dumps:
        print_table(["", Path(dump).name], list(study(dump, options).items()))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
