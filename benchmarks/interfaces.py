"""Each way of calling the linker on a tweet, a news story and a book, and how cost grows with the text.

python benchmarks/interfaces.py --home HOME aida-train.tsv [--book-words 90000]

The story is the set's document of median length, and the book is its first documents joined (90,000 words
are 300 pages). Times are medians with warm caches, except on the command line, which starts anew each time.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, cycle, islice
from pathlib import Path
from statistics import median

import httpx
import psutil
import spacy
from measure import machine, measure, print_table
from service_process import running_service

from elgraph import Linker
from elgraph.corpus.evaluation import known_titles, score_given
from elgraph.documents import Document
from elgraph.formats.gold import read_gold
from elgraph.formats.labels import GoldDocument, GoldMention

TWEET = "Obama lands in Berlin tonight to see Merkel before the #NATO summit @BBCWorld"
SEPARATOR = "\n\n"
STREAM_READINGS = 5


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def first_words(gold: Sequence[GoldDocument], words: int) -> Sequence[GoldDocument]:
    totals = accumulate(len(document.text.split()) for document in gold)
    return gold[: 1 + sum(total < words for total in totals)]


def joined(gold: Sequence[GoldDocument]) -> GoldDocument:
    offsets = accumulate((len(document.text) + len(SEPARATOR) for document in gold), initial=0)
    mentions = [
        GoldMention(offset + mention.start, offset + mention.end, mention.title)
        for document, offset in zip(gold, offsets, strict=False)
        for mention in document.mentions
    ]
    return GoldDocument("book", SEPARATOR.join(document.text for document in gold), mentions)


def time_interfaces(home: str, linker: Linker, story: str, book: str) -> None:
    def row(name: str, link: Callable[[str], object], repeats: int = 15) -> list[str]:
        runs = ((TWEET, repeats), (story, repeats), (book, 1))
        return [name, *(f"{1000 * seconds(partial(link, text), count):,.1f} ms" for text, count in runs)]

    def command_line(text: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "text.txt")
            file.write_text(text, encoding="utf-8")
            measure([sys.executable, "-m", "elgraph", "link", "--home", home, "--format", "json", file])

    nlp = spacy.blank("en")
    nlp.add_pipe("elgraph", config={"home": home, "top": 0})
    with (
        running_service(home) as (url, _),
        httpx.Client(base_url=url, timeout=600, trust_env=False) as client,
    ):
        warm = {
            "Python": linker.link,
            "HTTP": lambda text: client.post("/link", json={"text": text}).raise_for_status().json(),
            "spaCy, blank pipeline": nlp,
        }
        rows = []
        for name, link in warm.items():
            link(book)
            rows.append(row(name, link))
    rows.append(row("Command line", command_line, repeats=3))
    texts = {"Tweet": TWEET, "Story": story, "Book": book}
    print_table(
        ["Interface", *(f"{name}, {len(text.split()):,} words" for name, text in texts.items())], rows
    )


def check_growth(linker: Linker, gold: Sequence[GoldDocument], chapters: Sequence[GoldDocument]) -> None:
    def growth(small: list[str], large: list[str]) -> str:
        times = [
            seconds(lambda texts=texts: list(linker.link_many(texts)), repeats)
            for texts, repeats in ((small, 5), (large, 1))
        ]
        return f"{times[1] / times[0]:.1f}× the time"

    # The same text ten times over, so that both sizes have the same density of names and the same cache hits.
    tenth = [document.text for document in chapters[: max(1, len(chapters) // 10)]]
    rows = [
        ["10× the text, in one document", growth([SEPARATOR.join(tenth)], [SEPARATOR.join(tenth * 10)])],
        ["10× the text, in many documents", growth(tenth, tenth * 10)],
    ]

    known, book = known_titles(linker.graph, chapters), joined(chapters)
    alone, inside = (
        score_given(documents, known, linker.link_many(each.with_mentions() for each in documents)).accuracy
        for documents in (chapters, [book])
    )
    rows.append(["Accuracy of the stories alone, and inside the book", f"{alone:.3f}, {inside:.3f}"])

    stream = linker.link_many(Document(number, each.text) for number, each in enumerate(cycle(gold)))
    memory = []
    for _ in range(STREAM_READINGS):
        for _ in islice(stream, 2 * len(chapters)):
            pass
        memory.append(f"{psutil.Process().memory_info().rss / 1e6:,.0f}")
    rows.append([f"MB after each {2 * len(chapters):,} documents of a stream", ", ".join(memory)])
    print_table(["Growth", "Result"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gold", type=Path, help="a gold set of news stories")
    parser.add_argument("--home", required=True)
    parser.add_argument("--book-words", type=int, default=90_000)
    parser.add_argument("--only", choices=["interfaces", "growth"])
    options = parser.parse_args()

    gold = read_gold(options.gold)
    chapters = first_words(gold, options.book_words)
    story = sorted((document.text for document in gold), key=len)[len(gold) // 2]
    print(machine())
    with Linker.open(options.home) as linker:
        if options.only != "interfaces":
            check_growth(linker, gold, chapters)
            print()
        if options.only != "growth":
            time_interfaces(options.home, linker, story, joined(chapters).text)


if __name__ == "__main__":
    main()
