"""Time, memory and disk of building a large dump, and of linking on it.

python benchmarks/scale.py GOLD DUMP --home HOME --beside SAMPLE_HOME [--only STEP...] [--set NAME=NUMBER]...

Make the dump with generated_dump.py. GOLD gives the stories to link, one at a time, in a new process on a
new server. A build's memory is that of all its processes, Neo4j's included; its disk is HOME's.
"""

import argparse
import json
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles

from measure import PeakMemory, machine, measure, print_table

from elgraph.build.switching import stop_servers
from elgraph.formats.gold import read_gold
from elgraph.graph.server.local_server import LocalServer
from elgraph.home import Home

ELGRAPH = [sys.executable, "-m", "elgraph"]
# Reading the memory of a large process takes a tenth of a second.
SAMPLE_SECONDS = 3
STARTS = 5

Rows = list[tuple[str, str]]


def disk_bytes(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # The build has just deleted it.
            total += path.stat().st_size
    return total


def build_step(name: str, arguments: list[str], home: Path) -> Rows:
    sizes, is_over = [0], threading.Event()

    def watch_disk() -> None:
        while not is_over.wait(SAMPLE_SECONDS):
            sizes.append(disk_bytes(home))

    stop_servers(Home.at(home))  # so that the step's server is among its processes
    threading.Thread(target=watch_disk, daemon=True).start()
    step = measure([*ELGRAPH, "--home", home, *arguments], every=SAMPLE_SECONDS, shows_stderr=True)
    is_over.set()
    cost = f"{step.seconds / 60:.1f} min, {step.peak_bytes / 1e9:.1f} GB"
    return [
        (f"`{name}`: time, peak memory", cost),
        ("Its disk: at the peak, at the end", f"{max(sizes) / 1e9:.1f} GB, {disk_bytes(home) / 1e9:.1f} GB"),
    ]


def latencies(gold: Path, home: Path) -> list[float]:
    from elgraph import Linker

    seconds = []
    with Linker.open(home) as linker:
        for document in read_gold(gold):
            started = time.perf_counter()
            linker.link(document.text)
            seconds.append(time.perf_counter() - started)
    return seconds


def link_step(gold: Path, path: Path) -> Rows:
    home = Home.at(path)
    server = LocalServer(home, home.live())
    server.stop()
    with PeakMemory(server.start().pid, SAMPLE_SECONDS) as neo4j, tempfile.TemporaryDirectory() as folder:
        stream = measure([sys.executable, __file__, gold, "-", "--home", path, "--latencies"], every=1)
        story = Path(folder, "story.txt")
        story.write_text(read_gold(gold)[0].text, encoding="utf-8")
        starts = [measure([*ELGRAPH, "--home", path, "link", story]) for _ in range(STARTS)]
    server.stop()
    seconds = json.loads(stream.output)
    usual, slow = 1000 * median(seconds), 1000 * quantiles(seconds, n=20)[-1]
    start, memory = median(each.seconds for each in starts), max(each.peak_bytes for each in starts)
    return [
        ("A news story: median, 95th percentile", f"{usual:.0f} ms, {slow:.0f} ms"),
        (f"Memory after {len(seconds)} stories, mapped files included", f"{stream.peak_bytes / 1e9:.1f} GB"),
        ("Neo4j's memory beside them", f"{neo4j.bytes / 1e9:.1f} GB"),
        ("`elgraph link` on one story", f"{start:.1f} s, {memory / 1e9:.1f} GB"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gold", type=Path)
    parser.add_argument("dump")
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--beside", type=Path, help="another home to link on")
    parser.add_argument("--only", nargs="+", choices=["ingest", "train", "link"])
    parser.add_argument("--set", action="append", default=[], metavar="NAME=NUMBER", help="for training")
    parser.add_argument("--latencies", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    gold, home = options.gold, options.home
    if options.latencies:
        print(json.dumps(latencies(gold, home)))
        return
    print(machine())
    steps = {
        "ingest": lambda: build_step("ingest --no-train", ["ingest", "--no-train", options.dump], home),
        "train": lambda: build_step("train", ["train", *(f"--set={each}" for each in options.set)], home),
        "link": lambda: link_step(gold, home),
    }
    for name in options.only or steps:
        print_table([name, home.name], steps[name]())
    if options.beside:
        print_table(["link", options.beside.name], link_step(gold, options.beside))


if __name__ == "__main__":
    main()
