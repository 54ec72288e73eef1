"""Linking speed and end-to-end F1 beside spaCy's NER and EntityLinker, and start-up beside `import torch`.

python benchmarks/linking.py --home HOME --peer PEER_FOLDER aida-testa.tsv msnbc

The first gold set is the one that is timed. Build the peer with spacy_peer.py. Each pass runs in a new
process, which loads its models and links one sentence before the clock starts, so its caches are empty.
Neo4j keeps running between passes. Its memory is reported apart, and its work is inside the times.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from measure import Measurement, PeakMemory, machine, measure, print_table

from elgraph.documents import Document
from elgraph.formats.gold import read_gold

ELGRAPH = [sys.executable, "-m", "elgraph"]
WARM_UP = "A letter reached Lisbon."
PARAGRAPH = (
    "Angela Merkel met Barack Obama in Berlin on Monday. They talked about Georgia, whose government in "
    "Tbilisi hopes to join NATO, and about the European Union's dispute with Microsoft."
)


def open_side(side: str, options: argparse.Namespace):
    if side == "peer":
        from spacy_peer import Peer

        return Peer(options.peer)
    from elgraph import Linker

    return Linker.open(options.home)


def timed_pass(side: str, mode: str, options: argparse.Namespace) -> float:
    gold = read_gold(options.gold[0])
    documents = [each.with_mentions() if mode == "given" else Document(each.id, each.text) for each in gold]
    linker = open_side(side, options)
    list(linker.link_many([Document(0, WARM_UP)]))
    started = time.perf_counter()
    list(linker.link_many(documents))
    return time.perf_counter() - started


def in_turn(rounds: int, *runs: Callable[[], Measurement]) -> list[Measurement]:
    """For each run, its median time and highest peak."""
    results = zip(*([run() for run in runs] for _ in range(rounds)), strict=True)
    return [Measurement(median(m.seconds for m in each), max(m.peak_bytes for m in each)) for each in results]


def speed_rows(options: argparse.Namespace) -> list[list[str]]:
    def run(side: str, mode: str) -> Callable[[], Measurement]:
        def one_pass() -> Measurement:
            child = measure([sys.executable, *sys.argv, "--one-pass", side, mode])
            return Measurement(json.loads(child.output), child.peak_bytes)

        return one_pass

    gold = read_gold(options.gold[0])
    words, mentions = sum(len(each.text.split()) for each in gold), sum(len(each.mentions) for each in gold)
    rows = []
    for work, mode, count, unit in (
        ("Raw text to links", "raw", words, "words"),
        ("Mentions given", "given", mentions, "mentions"),
    ):
        ours, peer = in_turn(options.rounds, run("ours", mode), run("peer", mode))
        cells = [f"{count / each.seconds:,.0f} {unit}/s, {each.peak_mb:,.0f} MB" for each in (ours, peer)]
        rows.append([work, *cells, f"{peer.seconds / ours.seconds:.1f}× as fast"])
    return rows


def start_up_rows(options: argparse.Namespace) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "paragraph.txt")
        file.write_text(PARAGRAPH, encoding="utf-8")
        torch, link, help_ = in_turn(
            2 * options.rounds + 1,
            lambda: measure([sys.executable, "-c", "import torch"]),
            lambda: measure([*ELGRAPH, "link", file], env={"ELGRAPH_HOME": options.home}),
            lambda: measure([*ELGRAPH, "--help"]),
        )
    # Memory is sampled too seldom to catch the peak of so short a run.
    return [
        [
            work,
            f"{ours.seconds:.2f} s",
            f"`import torch`, {torch.seconds:.2f} s",
            f"{ours.seconds / torch.seconds:.2f} of its time",
        ]
        for work, ours in (("`elgraph link`, one paragraph", link), ("`elgraph --help`", help_))
    ]


def f1_rows(options: argparse.Namespace) -> list[list[str]]:
    from elgraph.corpus.evaluation import known_titles, score_detected

    peer, rows = open_side("peer", options), []
    with open_side("ours", options) as linker:
        for path in options.gold:
            gold = read_gold(path)
            known, documents = (
                known_titles(linker.graph, gold),
                [Document(each.id, each.text) for each in gold],
            )
            ours, theirs = (
                score_detected(gold, known, side.link_many(documents))[0] for side in (linker, peer)
            )
            cells = [
                f"{m.f1:.3f} (precision {m.precision:.3f}, recall {m.recall:.3f})" for m in (ours, theirs)
            ]
            rows.append([f"End-to-end F1, {path.stem}", *cells, f"{100 * (ours.f1 - theirs.f1):+.1f} points"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gold", type=Path, nargs="+")
    parser.add_argument("--home", required=True)
    parser.add_argument("--peer", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=3, help="passes for each side; the median counts")
    parts = {"f1": f1_rows, "speed": speed_rows, "start-up": start_up_rows}
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--one-pass", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one_pass:
        print(timed_pass(*options.one_pass, options))
        return

    from elgraph.graph.server.local_server import LocalServer
    from elgraph.home import Home

    home = Home.at(options.home)
    print(machine())
    with PeakMemory(LocalServer(home, home.live()).start().pid) as server:
        rows = [row for name, part in parts.items() if options.only in (None, name) for row in part(options)]
    print_table(["Work", "elgraph", "Peer", "Ratio"], rows)
    print(f"\nNeo4j held up to {server.bytes / 1e6:,.0f} MB beside elgraph.")


if __name__ == "__main__":
    main()
