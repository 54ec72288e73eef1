"""How linkers share a machine, and how requests share a service.

python benchmarks/contention.py --home HOME aida-train.tsv

Each linker is a process with no thread setting, and links the set once it has warm caches. The book is the
set's documents joined, and repeated up to each size. Tweets are sent one after another until it is answered.
"""

import argparse
import json
import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from measure import machine, print_table
from service_process import running_service

from elgraph.formats.gold import read_gold

TWEET = "Obama lands in Berlin tonight to see Merkel before the #NATO summit @BBCWorld"
BOOK_CHARACTERS = (600_000, 3_000_000, 9_000_000)


def link_all(home, texts, barrier, seconds) -> None:
    from elgraph import Linker

    with Linker.open(home) as linker:
        list(linker.link_many(texts))
        barrier.wait()
        started = time.perf_counter()
        list(linker.link_many(texts))
        seconds.put(time.perf_counter() - started)


def slowest_of(count: int, home: str, texts: list[str]) -> float:
    context = multiprocessing.get_context("spawn")
    barrier, seconds = context.Barrier(count), context.Queue()
    for _ in range(count):
        context.Process(target=link_all, args=(home, texts, barrier, seconds)).start()
    return max(seconds.get() for _ in range(count))


def slowest_tweet(client: httpx.Client, book: str) -> str:
    body, waits = json.dumps({"text": book}), []
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(client.post, "/link", content=body, headers={"Content-Type": "application/json"})
        while not answer.done():
            waits.append(client.post("/link", json={"text": TWEET}).raise_for_status().elapsed)
    took = answer.result().raise_for_status().elapsed.total_seconds()
    return f"{max(waits).total_seconds():.2f} s; the book took {took:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gold", type=Path, help="a gold set of news stories")
    parser.add_argument("--home", required=True)
    options = parser.parse_args()

    texts = [document.text for document in read_gold(options.gold)]
    print(machine())
    alone, together = (slowest_of(count, options.home, texts) for count in (1, 2))
    rows = [["Two linkers side by side", f"{together / alone:.2f}× the {alone:.1f} s of one alone"]]
    joined = "\n\n".join(texts)
    with (
        running_service(options.home) as (url, _),
        httpx.Client(base_url=url, timeout=600, trust_env=False) as client,
    ):
        client.post("/link", json={"text": TWEET})
        for size in BOOK_CHARACTERS:
            book = (joined * (size // len(joined) + 1))[:size]
            rows.append(
                [f"The slowest tweet beside a book of {size:,} characters", slowest_tweet(client, book)]
            )
    print_table(["Case", "Result"], rows)


if __name__ == "__main__":
    main()
