"""Short everyday texts that are wholly right, by kind, and how many names in lower case are found.

python benchmarks/everyday.py --home HOME everyday.jsonl uner-en-dev.jsonl

A text is right if each mention has exactly one link, with its span and title, and no span under `unlinked`
gets a title. A span may differ by an opening article or title, or by a closing full stop or legal form.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from measure import print_table

from elgraph import Linker
from elgraph.languages import rules_of

ENGLISH = rules_of("en")


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def core(name):
    return ENGLISH.legal_form_pattern.sub("", ENGLISH.opener_pattern.sub("", name)).removesuffix(".")


def is_right(row, links):
    def over(span):
        return [link for link in links if link.start < span["end"] and link.end > span["start"]]

    def is_found(mention):
        name = core(row["text"][mention["start"] : mention["end"]])
        answers = [[(name, title)] for title in (mention["title"], *mention.get("also", ()))]
        return [(core(link.text), link.title) for link in over(mention)] in answers

    return all(map(is_found, row["mentions"])) and not any(
        link.title for span in row["unlinked"] for link in over(span)
    )


def lower_case_names(linker, rows):
    """Whether each is found with its exact span."""
    for row, linked in zip(rows, linker.link_many(row["text"] for row in rows), strict=True):
        found = {(link.start, link.end) for link in linked.links}
        for mention in row["mentions"]:
            if row["text"][mention["start"] : mention["end"]].islower():
                yield (mention["start"], mention["end"]) in found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("everyday", type=Path)
    parser.add_argument("names", type=Path)
    parser.add_argument("--home")
    options = parser.parse_args()
    right, total = Counter(), Counter()
    with Linker.open(options.home) as linker:
        for row in read(options.everyday):
            total[row["kind"]] += 1
            right[row["kind"]] += is_right(row, linker.link(row["text"]).links)
        found = list(lower_case_names(linker, read(options.names)))
    rows = [[kind, f"{right[kind]} of {count}"] for kind, count in total.items()]
    rows.append(["All texts", f"{right.total()} of {total.total()}"])
    print_table(["Kind", "Right"], [*rows, ["Lower-case names found", f"{sum(found)} of {len(found)}"]])


if __name__ == "__main__":
    main()
