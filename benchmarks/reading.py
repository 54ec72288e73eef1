"""How fast each kind of input is read, and in how much memory; and what resuming costs and saves.

python benchmarks/reading.py aida-train.tsv [--rows 10000] [--home HOME]

Tables hold the set's stories, numbered and repeated. HTML, Markdown and docx hold its first 400 in one file,
with each labelled name as a link or in bold. Each file is read in a new process, whose imports count. With
--home, the stories are also linked: to stdout, to --output, and to --output after a kill half-way.
"""

import argparse
import filecmp
import html
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import docx
import pandas
from measure import machine, print_table

from elgraph.documents import BATCH_CHARACTERS
from elgraph.formats.gold import read_gold
from elgraph.formats.labels import GoldDocument

READ = """
import psutil, sys
from elgraph import read_documents
from elgraph.formats.markup.visible_text import visible_text
characters = peak = 0
for number, document in enumerate(read_documents(sys.argv[1])):
    characters += len((seen := visible_text(document.text, document.markup)).text)
    if number % 500 == 0:
        peak = max(peak, psutil.Process().memory_info().rss)
print(characters, peak)
"""
WRITERS: dict[str, Callable[[pandas.DataFrame, Path], object]] = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}
PAGE_STORIES = 400


def table_of(gold: Sequence[GoldDocument], rows: int) -> pandas.DataFrame:
    texts = [f"{number}. {gold[number % len(gold)].text}" for number in range(rows)]
    return pandas.DataFrame({"id": range(rows), "date": "1996-08-22", "text": texts})


def pieces(story: GoldDocument) -> list[tuple[str, str]]:
    """Each name, with the text before it."""
    ends = [0, *(mention.end for mention in story.mentions)]
    found = [
        (story.text[end : mention.start], story.text[mention.start : mention.end])
        for end, mention in zip(ends, story.mentions, strict=False)
    ]
    return [*found, (story.text[ends[-1] :], "")]


def write_pages(gold: Sequence[GoldDocument], folder: Path) -> list[Path]:
    stories, word = list(map(pieces, gold[:PAGE_STORIES])), docx.Document()
    for name, opening, link in (
        ("a.html", "<p>", '{}<a href="/wiki">{}</a>'),
        ("a.md", "\n\n", "{}[{}](/wiki)"),
    ):
        parts = (
            opening + "".join(link.format(*map(html.escape, each)) for each in story) for story in stories
        )
        (folder / name).write_text("".join(parts), encoding="utf-8")
    for story in stories:
        paragraph = word.add_paragraph()
        for before, name in story:
            paragraph.add_run(before)
            paragraph.add_run(name).bold = True
    word.save(str(folder / "a.docx"))
    return [folder / name for name in ("a.html", "a.md", "a.docx")]


def processor_seconds(command: Sequence[object]) -> tuple[float, str]:
    before = sum(os.times()[2:4])
    output = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout
    return sum(os.times()[2:4]) - before, output


def reading_row(path: Path) -> list[object]:
    seconds, output = processor_seconds([sys.executable, "-c", READ, path])
    characters, memory = map(int, output.split())
    return [path.name, f"{characters / 1e6:.1f}", f"{characters / 1e6 / seconds:.1f}", f"{memory / 1e6:.0f}"]


def time_resuming(home: str, table: pandas.DataFrame, folder: Path) -> None:
    table.to_csv(folder / "news.csv", index=False)
    link = [
        sys.executable,
        "-m",
        "elgraph",
        "link",
        str(folder / "news.csv"),
        "--home",
        home,
        "-f",
        "json",
        "-q",
    ]
    whole, resumed, journal = folder / "whole", folder / "resumed", folder / ".resumed.resume"
    times = [processor_seconds(link)[0], processor_seconds([*link, "-o", whole])[0]]
    half = table["text"].str.len().sum() // BATCH_CHARACTERS // 2
    with subprocess.Popen([*link, "-o", str(resumed)]) as run:
        while run.poll() is None and (not journal.exists() or journal.read_bytes().count(b"\n") < half):
            time.sleep(0.1)
        run.kill()
    times.append(processor_seconds([*link, "-o", resumed])[0])
    row = [*(f"{seconds:.1f}" for seconds in times), filecmp.cmp(whole, resumed, shallow=False)]
    print_table(["To stdout, CPU s", "To --output", "Resumed half-way", "Same file"], [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gold")
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--home")
    arguments = parser.parse_args()
    gold = read_gold(arguments.gold)
    print(machine())
    with tempfile.TemporaryDirectory() as temporary:
        folder, files = Path(temporary), []
        for suffix, write in WRITERS.items():
            for rows in (arguments.rows, 5 * arguments.rows):
                files.append(folder / f"{rows}.{suffix}")
                write(table_of(gold, rows), files[-1])
        header = ["File", "Million characters", "A CPU second", "Memory, MB"]
        print_table(header, map(reading_row, [*files, *write_pages(gold, folder)]))
        if arguments.home:
            time_resuming(arguments.home, table_of(gold, len(gold)), folder)


if __name__ == "__main__":
    main()
