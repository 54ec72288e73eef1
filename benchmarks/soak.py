"""Many clients against one service for minutes: errors, changed answers, latency and memory.

python benchmarks/soak.py --home HOME aida-testa.tsv [--clients 32] [--seconds 300]

The clients post the set's documents in random order, and compare each answer with the one that a lone
client got first. The exit code is 1 if a request failed or an answer changed.
"""

import argparse
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import quantiles

import httpx
import psutil
from measure import machine, print_table
from service_process import running_service

from elgraph.formats.gold import read_gold

MEMORY_READINGS = 10
CONFIDENCE_TOLERANCE = 0.01


def links_of(client: httpx.Client, text: str) -> list[dict]:
    return client.post("/link", json={"text": text}).raise_for_status().json()["links"]


def agree(links: list[dict], expected: list[dict]) -> bool:
    return len(links) == len(expected) and all(
        all(a[name] == b[name] for name in ("start", "end", "title"))
        and abs(a["confidence"] - b["confidence"]) <= CONFIDENCE_TOLERANCE
        for a, b in zip(links, expected, strict=True)
    )


def run_client(
    client: httpx.Client, seed: int, expected: dict[str, list[dict]], end: float
) -> list[tuple[str, float]]:
    """The verdict and the seconds of each request."""
    texts, seeded, verdicts = list(expected), random.Random(seed), []
    while (started := time.perf_counter()) < end:
        text = seeded.choice(texts)
        try:
            verdict = "same answer" if agree(links_of(client, text), expected[text]) else "changed answer"
        except httpx.HTTPError as error:
            verdict = type(error).__name__
        verdicts.append((verdict, time.perf_counter() - started))
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gold", type=Path, help="a gold set, of which only the texts are used")
    parser.add_argument("--home", required=True)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=300)
    options = parser.parse_args()

    limits = httpx.Limits(max_connections=None, max_keepalive_connections=None)
    with (
        running_service(options.home) as (url, pid),
        httpx.Client(base_url=url, timeout=60, limits=limits, trust_env=False) as client,
        ThreadPoolExecutor(options.clients) as pool,
    ):
        expected = {document.text: links_of(client, document.text) for document in read_gold(options.gold)}
        end = time.perf_counter() + options.seconds
        clients = [pool.submit(run_client, client, seed, expected, end) for seed in range(options.clients)]
        memory = []
        for _ in range(MEMORY_READINGS):
            time.sleep(options.seconds / MEMORY_READINGS)
            memory.append(psutil.Process(pid).memory_info().rss / 1e6)
        verdicts, seconds = zip(*(verdict for each in clients for verdict in each.result()), strict=True)

    counts, percentiles = Counter(verdicts), quantiles(seconds, n=100)
    failures = len(verdicts) - counts["same answer"]
    print(f"{machine()}; {options.clients} clients for {options.seconds:.0f} s")
    print_table(
        ["Measure", "Result"],
        [
            ["Requests", f"{len(verdicts):,} ({len(verdicts) / options.seconds:.0f} a second)"],
            ["Errors and changed answers", f"{failures} {dict(counts) if failures else ''}"],
            ["Latency, median and 99th percentile", f"{percentiles[49]:.2f} s, {percentiles[98]:.2f} s"],
            ["The service's MB after each tenth of the run", ", ".join(f"{each:.0f}" for each in memory)],
        ],
    )
    raise SystemExit(failures > 0)


if __name__ == "__main__":
    main()
