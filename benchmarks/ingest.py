"""Time elgraph and wikipedia2vec 2.0 in turn, on the same dump and cores.

python benchmarks/ingest.py DUMP... --peer PEER_VENV

Each DUMP (a file, or a folder of parts) gets separate rows. Without --peer only elgraph is timed.
The peer needs a separate environment:
`uv venv PEER_VENV; uv pip install -p PEER_VENV wikipedia2vec==2.0.0`.
"""

import argparse
import bz2
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Measurement, machine, measure, print_table

from elgraph.executor import open_executor, ordered_map, usable_cores
from elgraph.progress import Progress
from elgraph.wiki.sources import find_sources

QUIET = Progress(enabled=False)


def count_tables(source: str, folder: Path) -> None:
    """The stages of `ingest` that come before Neo4j."""
    from elgraph.wiki.shards import write_shards
    from elgraph.wiki.tables import write_tables

    with open_executor() as executor:
        dump = write_shards(
            find_sources([source], folder, progress=QUIET), folder / "shards", executor, QUIET
        )
        print(dump, write_tables(folder / "shards", folder / "tables", dump.language, executor, QUIET))


def time_ingest(source: object, home: Path) -> Measurement:
    elgraph, env = [sys.executable, "-m", "elgraph"], {"ELGRAPH_HOME": str(home)}
    try:
        return measure([*elgraph, "ingest", "--no-train", source], env=env)
    finally:
        subprocess.run([*elgraph, "db", "stop"], env=os.environ | env, capture_output=True, check=False)


def one_file(source: str, folder: Path) -> Path:
    """The peer reads one bzip2 file, so parts are joined before the clock starts."""
    from generated_dump import head_of

    from elgraph.wiki.dump import Dump

    parts = find_sources([source], folder, progress=QUIET).dumps
    if len(parts) == 1 and parts[0].suffix == ".bz2":
        return parts[0]
    pages = (b"".join(filter(None, chunk.pages())) for part in parts for chunk in Dump(part).chunks())
    with open_executor() as executor, (folder / "joined.xml.bz2").open("wb") as joined:
        joined.write(bz2.compress(head_of(parts[0])))
        joined.writelines(ordered_map(executor, bz2.compress, pages))
        joined.write(bz2.compress(b"\n</mediawiki>\n"))
    return folder / "joined.xml.bz2"


def time_peer(venv: Path, source: str, folder: Path) -> Measurement:
    database, dictionary = folder / "dump.db", folder / "dictionary"
    commands = [
        ["build-dump-db", one_file(source, folder), database],
        ["build-dictionary", database, dictionary, "--min-entity-count", 1],
        ["build-link-graph", database, dictionary, folder / "links"],
        ["build-mention-db", database, dictionary, folder / "mentions"],
    ]
    runs = [
        measure([venv / "bin/wikipedia2vec", *words, "--pool-size", usable_cores()]) for words in commands
    ]
    return sum(runs[1:], runs[0])


def compare(source: str, options: argparse.Namespace) -> list[list[str]]:
    with tempfile.TemporaryDirectory(dir=options.work) as name:
        folder = Path(name)
        ours = {"Dump to counted tables": measure([sys.executable, __file__, source, "--count-into", folder])}
        if not options.tables_only:
            ours["`ingest --no-train`"] = time_ingest(source, folder / "home")
        peer = time_peer(options.peer, source, folder) if options.peer else None
    rows = []
    for work, run in ours.items():
        print(run.output, file=sys.stderr)
        rows.append([Path(source).name, work, f"{run.seconds:.1f}", f"{run.peak_mb:,.0f}"])
        if peer:
            rows[-1] += [f"{peer.seconds:.1f}", f"{peer.peak_mb:,.0f}", f"{peer.seconds / run.seconds:.1f}×"]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dumps", nargs="+")
    parser.add_argument("--peer", type=Path, help="a virtual environment that holds wikipedia2vec")
    parser.add_argument("--tables-only", action="store_true", help="leave out the run that loads Neo4j")
    parser.add_argument("--work", type=Path, help="where temporary files go")
    parser.add_argument("--count-into", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.count_into:
        return count_tables(options.dumps[0], options.count_into)
    # It is our server that is timed, whatever the shell points at.
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        del os.environ[name]
    if not options.tables_only:
        from elgraph.build.demo import excerpt_file

        # Neo4j's download must not be timed.
        with tempfile.TemporaryDirectory(dir=options.work) as home:
            time_ingest(excerpt_file(), Path(home))
    rows = [row for source in options.dumps for row in compare(source, options)]
    peer_columns = ["wikipedia2vec, s", "wikipedia2vec, peak MB", "Speed-up"] if options.peer else []
    print(machine())
    print_table(["Dump", "Work", "elgraph, s", "elgraph, peak MB", *peer_columns], rows)


if __name__ == "__main__":
    main()
