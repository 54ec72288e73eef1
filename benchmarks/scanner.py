"""The wikitext scanner: its speed on a dump, and that time stays linear on deep or unclosed markup.

python benchmarks/scanner.py [DUMP_FILE]
"""

import argparse
import random
import time
from itertools import islice
from pathlib import Path

from measure import machine, print_table

from elgraph.wiki.dump import Chunk, Dump
from elgraph.wiki.language import Site
from elgraph.wiki.pages import scan_chunk
from elgraph.wiki.scanner import Scanner

# Quadratic time would make ten times the text a hundred times as slow.
GREATEST_GROWTH = 25
PAIRS = [
    *[("{{", "}}"), ("{{{", "}}}"), ("{{nowrap|", "}}"), ("{{infobox|name=", "}}"), ("\n{|", "\n|}")],
    *[("[[", "]]"), ("[[a|", "]]"), ("[[File:a|", "]]"), ("[[w:", "]]"), ("[//a ", "]"), ("-{", "}-")],
    *[("<ref>", "</ref>"), ("<ref ", ">"), ("<nowiki>", "</nowiki>"), ("<!--", "-->"), ("<b ", ">")],
    *[
        ("'''a", "'''"),
        ("(", ")"),
        ("( ", " )"),
        ("\n", ":"),
        ("\n ", "|"),
        ("\n*[[a]]", "{{dab}}"),
        ("&", ";"),
    ],
]
CONTEXTS = [
    "%s",
    "{{infobox|name=%s}}",
    "{{%s}}",
    "{{convert|%s}}",
    "[[a|%s]]",
    "<ref>[[a|%s]]</ref>",
    "-{%s}-",
]


def seconds(scanner: Scanner, wikitext: str) -> float:
    timings = []
    for _ in range(3):
        started = time.process_time()
        scanner.scan("Title", wikitext)
        timings.append(time.process_time() - started)
    return min(timings)


def check_growth(characters: int, random_cases: int) -> None:
    scanner = Scanner(Site("enwiki", "en", ""))
    cases = [("%s", opener, end) for opener, closer in PAIRS for end in ("", closer)]
    choose, marks = random.Random(0), [mark for pair in PAIRS for mark in pair]
    for _ in range(random_cases):
        opener, closer = ("".join(choose.choices(marks, k=choose.randint(low, 3))) for low in (1, 0))
        cases.append((choose.choice(CONTEXTS), opener, closer))
    rows = []
    for context, opener, closer in cases:
        count = characters // len(opener + closer)
        small, large = (seconds(scanner, context % (opener * n + closer * n)) for n in (count // 10, count))
        rows.append((large / max(small, 1e-4), large, context % f"{opener}…{closer}"))
    worst = dict.fromkeys(sorted(rows)[:-4:-1] + sorted(rows, key=lambda row: -row[1])[:3])
    print_table(
        [f"Worst of {len(cases)} patterns", "Growth for 10× the text", f"ms for {characters:,} characters"],
        [(f"`{name!r}`", f"{growth:.1f}×", f"{large * 1000:.0f}") for growth, large, name in worst],
    )
    if max(rows)[0] > GREATEST_GROWTH:
        raise SystemExit("Time grows faster than the text.")


def measure_speed(path: Path) -> None:
    dump = Dump(path)
    size = elapsed = 0.0
    for chunk in islice(dump.chunks(), 8):
        xml = b"".join(filter(None, chunk.pages()))
        started = time.process_time()
        scan_chunk(Chunk(chunk.file, xml, False, 0), dump.site, None, "")
        size, elapsed = size + len(xml), elapsed + time.process_time() - started
    print(f"XML to Parquet: {size / 1e6 / elapsed:.1f} MB a second on one core, over {size / 1e6:.0f} MB\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", nargs="?", type=Path)
    parser.add_argument("--characters", type=int, default=100_000)
    parser.add_argument("--random-cases", type=int, default=300)
    options = parser.parse_args()
    print(machine())
    if options.dump:
        measure_speed(options.dump)
    check_growth(options.characters, options.random_cases)
