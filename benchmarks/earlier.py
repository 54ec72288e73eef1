"""A tweet, many HTTP clients and a corpus on the command line, beside an earlier version of elgraph.

git archive c2fed30 src | tar -x -C EARLIER
PYTHONPATH=EARLIER/src python -m elgraph ingest SAMPLE --home EARLIER/home
python benchmarks/earlier.py --home HOME --earlier EARLIER microposts2014-train.tsv aida-train.tsv

The two take turns, each in a new process for each round. Figures are medians of the rounds.
"""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlsplit

from measure import machine, measure, print_table
from service_process import running_service

from elgraph.formats.gold import read_gold

TWEETS, CLIENTS, SECONDS, STORIES = 300, 32, 10, 3_000
# It runs under either version, so it uses only what both document.
ONE_AT_A_TIME = """
import json, statistics, sys, time, elgraph
texts, seconds = json.load(open(sys.argv[2])), []
with elgraph.Linker.open(sys.argv[1]) as linker:
    for text in texts * 3:
        started = time.perf_counter()
        linker.link(text)
        seconds.append(time.perf_counter() - started)
print(statistics.median(seconds[-len(texts):]))
"""


class Side(NamedTuple):
    home: str
    env: dict[str, str]


def tweet_milliseconds(side: Side, tweets: Path) -> float:
    run = measure([sys.executable, "-c", ONE_AT_A_TIME, side.home, tweets], env=side.env, every=5)
    return 1000 * float(run.output)


async def client(url: str, texts: list[str], end: float) -> int:
    """Bare HTTP, since a client library would take more of the machine than the service."""
    address, answered = urlsplit(url), 0
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    for text in cycle(texts):
        if time.perf_counter() > end:
            break
        body = json.dumps({"text": text})
        headers = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        writer.write(f"POST /link HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        await reader.readexactly(int(head.lower().partition(b"content-length:")[2].split()[0]))
        answered += 1
    writer.close()
    return answered


def requests_a_second(side: Side, tweets: list[str]) -> float:
    async def all_clients(url: str) -> float:
        started = time.perf_counter()
        clients = (client(url, tweets[first::CLIENTS], started + SECONDS) for first in range(CLIENTS))
        return sum(await asyncio.gather(*clients)) / (time.perf_counter() - started)

    with running_service(side.home, side.env) as (url, _):
        asyncio.run(all_clients(url))  # warms the caches
        return asyncio.run(all_clients(url))


def command_seconds(side: Side, *arguments: object) -> float:
    command = [sys.executable, "-m", "elgraph", "link", "--home", side.home, "--format", "json", *arguments]
    return measure(command, env=side.env, every=5).seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tweets", type=Path)
    parser.add_argument("stories", type=Path)
    parser.add_argument("--home", required=True)
    parser.add_argument("--earlier", type=Path, help="a folder with its `src` and its `home`")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    sides = {"Now": Side(options.home, {})}
    if earlier := options.earlier and options.earlier.resolve():
        sides["Earlier"] = Side(str(earlier / "home"), {"PYTHONPATH": str(earlier / "src")})
    tweets = [document.text for document in read_gold(options.tweets)]
    stories = [json.dumps({"text": document.text}) + "\n" for document in read_gold(options.stories)]
    with tempfile.TemporaryDirectory() as folder:
        some, one, corpus = (Path(folder, name) for name in ("tweets.json", "one.jsonl", "corpus.jsonl"))
        some.write_text(json.dumps(tweets[-TWEETS:]))
        one.write_text(stories[0])
        corpus.write_text("".join(islice(cycle(stories), STORIES)))
        works: dict[str, Callable[[Side], float]] = {
            "A tweet through Python, caches warm, ms": lambda side: tweet_milliseconds(side, some),
            f"{CLIENTS} HTTP clients, tweets a second": lambda side: requests_a_second(side, tweets),
            "`link`, one story, s": lambda side: command_seconds(side, one),
            f"`link`, {STORIES:,} stories, s": lambda side: command_seconds(side, corpus),
            "The same with `--workers 1`, s": lambda side: command_seconds(side, corpus, "--workers", 1),
        }
        rows = []
        for name, work in works.items():
            rounds = [[work(side) for side in sides.values()] for _ in range(options.rounds)]
            rows.append([name, *(f"{median(each):,.1f}" for each in zip(*rounds, strict=True))])
    print(machine())
    print_table(["Work", *sides], rows)


if __name__ == "__main__":
    main()
