"""What a large catalogue costs: adding it, opening a linker on it, changing it, and restoring its backup.

    python benchmarks/own_size.py --home HOME --work FOLDER --rows 1000000

HOME must be stopped, and hold no entities of yours. It is copied into FOLDER twice, and left as it is.
"""

import argparse
import csv
import filecmp
import shutil
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from statistics import median

from generated_catalogue import rows
from measure import PeakMemory

from elgraph import Linker
from elgraph.build.switching import stop_servers
from elgraph.graph.own_entities import OwnEntity, add_entities
from elgraph.graph.server.config import heap_size, store_size
from elgraph.home import Home

TRIALS = 5
TEXT = "Abraham Lincoln was born in Kentucky."
# Until the first link, since a linker reads nothing of the catalogue before that.
OPENING = f"""
import sys, time
from elgraph import Linker
started = time.perf_counter()
Linker.open(sys.argv[1]).link({TEXT!r})
print(time.perf_counter() - started)
"""


def write_catalogue(file, count):
    with file.open("w", encoding="utf-8", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["id", "title", "type", "description", "aliases", "links", "tier"])
        customer = ""
        for entity, _ in islice(rows(3), count):
            customer = entity.id if entity.type == "customer" else customer
            links = customer if entity.type == "staff" else ""
            details = entity.description, "|".join(entity.aliases), links, entity.meta.get("tier")
            table.writerow([entity.id, entity.title, entity.type, *details])
    return entity


def command(home, *arguments):
    return [sys.executable, "-m", "elgraph", "--home", str(home.path), "-q", *map(str, arguments)]


def timed(label, home, *arguments, output=None):
    started = time.perf_counter()
    with (
        subprocess.Popen(command(home, *arguments), stdout=output) as process,
        PeakMemory(process.pid) as peak,
    ):
        assert process.wait() == 0
    print(
        f"{label}: {time.perf_counter() - started:.0f} s, {peak.bytes / 1e9:.1f} GB in the command",
        flush=True,
    )


def kill_an_add(home, file):
    """Once some rows are written, and before all are."""
    with Linker.open(home) as linker, subprocess.Popen(command(home, "add", file)) as process:
        version, written = linker.version, 0
        while written < 10_000 and process.poll() is None:
            time.sleep(0.5)
            written = linker.graph.connection.read("MATCH (o:ElgraphOwn) RETURN count(o)")[0][0]
        process.kill()
        listed = subprocess.run(command(home, "own"), capture_output=True, check=True).stdout.count(b"\n")
        print(
            f"Killed after {written:,} rows: {listed} are listed, same version: {version == linker.version}"
        )


def compare_opening(full, empty):
    def opening(home):
        return float(
            subprocess.run([sys.executable, "-c", OPENING, home.path], capture_output=True, check=True).stdout
        )

    times = [(opening(full), opening(empty)) for _ in range(TRIALS + 1)][1:]
    with_all, with_none = map(median, zip(*times, strict=True))
    print(f"Opening and a first link: {with_all:.2f} s, against {with_none:.2f} s with none", flush=True)


def one_more(home, last):
    adding, seeing = [], []
    with Linker.open(home) as linker:
        assert last.id in [link.entity_id for link in linker.link(f"We met {last.title} today.").links]
        for trial in range(TRIALS):
            entity = OwnEntity(f"Zyxwil{'abcde'[trial]} Works", id=f"new-{trial}")
            started = time.perf_counter()
            add_entities(linker.graph, [entity])
            added = time.perf_counter()
            assert [link.entity_id for link in linker.link(f"We met {entity.title}.").links] == [entity.id]
            adding.append(added - started)
            seeing.append(time.perf_counter() - added)
    for label, times in (("Adding one more", adding), ("The open linker's next link", seeing)):
        print(f"{label}: {median(times):.2f} s, at most {max(times):.2f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    full, other = (Home.at(shutil.copytree(options.home, options.work / name)) for name in ("full", "other"))
    table, backup, again = (options.work / name for name in ("catalogue.csv", "backup.jsonl", "again.jsonl"))
    last = write_catalogue(table, options.rows)
    print(f"{options.rows:,} rows, on a heap of {heap_size() / 1e9:.1f} GB", flush=True)
    try:
        kill_an_add(full, table)
        timed("add", full, "add", table)
        compare_opening(full, other)
        one_more(full, last)
        with backup.open("wb") as output:
            timed("own", full, "own", output=output)
        stop_servers(full)
        grown = store_size(full.live().store) - store_size(other.live().store)
        print(f"The store grew by {grown / 1e9:.1f} GB, without its indexes")
        timed("add of the backup", other, "add", backup)
        with again.open("wb") as output:
            subprocess.run(command(other, "own"), stdout=output, check=True)
        print(f"The restored home's backup is the same: {filecmp.cmp(backup, again, shallow=False)}")
    finally:
        stop_servers(full)
        stop_servers(other)


if __name__ == "__main__":
    main()
