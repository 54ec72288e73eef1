"""How often a generated catalogue's names link, and how many links of unrelated news it changes.

    python benchmarks/own_names.py --home HOME NEWS...

NEWS is a labelled set, of which only the texts are used. The home must hold no entities of yours; the
catalogue is added to it and removed again. The rules were written with --development in view, which has
another catalogue and other sentences.
"""

import argparse
from collections import Counter, defaultdict
from itertools import islice
from random import Random
from statistics import mean

from generated_catalogue import ROLES, rows

from elgraph import Linker
from elgraph.formats.gold import read_gold_sets
from elgraph.formats.table import format_table
from elgraph.graph.own_entities import OwnEntity, add_entities, list_own, remove_entities

DEVELOPMENT = [
    "Please send the invoice to {} before Friday.",
    "{} has not answered our last two messages.",
    "Ticket 4411: problem with {}, second time this week",
    "Thanks, I will talk to the team about {} and get back to you.",
    "Re: {} renewal",
    "Contact {} if the order is late.",
    "We had a call about {}'s numbers in Chicago.",
]
HELD_OUT = [
    "Could you find out what happened with {} last quarter?",
    "{} came up again in this morning's meeting, and nobody had an update.",
    "Subject: Update on {}\n\nHi all, see the notes below.",
    "Hi Dana, the file on {} is attached. Best, Lee",
    "According to the report ({}), the deadline was missed.",
    "fyi {} is on the list for tomorrow",
    "Open items:\n- {}\n- budget review",
    "Our London office asked whether {} was covered by the audit.",
    "Check {} first, then close the case.",
    'The auditor wrote "{}" in the margin.',
]
PER_KIND = 450
NAMESAKES = 100


def linked_share(linker, catalogue, sentences, random, *, only_own, show):
    """For each kind of mention: how many link to their entity, and how many there are."""
    by_kind = defaultdict(list)
    for row in catalogue:
        for kind, name in row.written.items():
            by_kind[kind].append((row.entity.id, name))
    shares = {}
    for kind, mentions in sorted(by_kind.items()):
        cases = [(*each, random.choice(sentences)) for each in random.choices(mentions, k=PER_KIND)]
        texts = [sentence.format(name) for _, name, sentence in cases]
        right = 0
        for (id_, name, sentence), linked in zip(
            cases, linker.link_many(texts, only_own=only_own), strict=True
        ):
            start = sentence.index("{}")
            found = [link for link in linked.links if link.start < start + len(name) and start < link.end]
            right += (is_right := [link.entity_id for link in found] == [id_])
            if show and not is_right:
                print(repr(linked.text), [(link.text, link.title, link.confidence) for link in found])
        shares[kind] = right, len(cases)
    return shares


def answers(linker, texts):
    return {
        (number, link.start, link.end, link.text, link.reference)
        for number, linked in enumerate(linker.link_many(texts))
        for link in linked.links
    }


def namesakes(linker, news, random):
    """Staff who have the names of people in the news: which of them the news, and their own tickets, get."""
    linked = list(linker.link_many(news))
    people = [
        link
        for document in linked
        for link in document.links
        if link.type == "person" and link.text == link.title and " " in link.text
    ]
    titles = random.sample(
        sorted({link.title for link in people}), min(NAMESAKES, len({each.title for each in people}))
    )
    roles = {title: random.choice(ROLES) for title in titles}
    add_entities(linker.graph, [OwnEntity(title, f"Our {role}", id=title) for title, role in roles.items()])
    try:
        in_news = [
            link.reference == f"wiki:{link.title}"
            for document in linker.link_many(news)
            for link in document.links
            if link.text in roles and link.title
        ]
        results = [["Namesakes of people in the news", "Number", "Share"]]
        results.append(["The news keeps the page", len(in_news), f"{mean(in_news):.1%}"])
        for label, sentence, only_own in (
            ("Yours, near its role", "Please ask {}, the {}, to call me.", False),
            ("Yours, with no hint", "Please ask {} to call me.", False),
            ("The same with --only-own", "Please ask {} to call me.", True),
        ):
            documents = linker.link_many(
                [sentence.format(*each) for each in roles.items()], only_own=only_own
            )
            won = [
                f"id:{title}" in {link.reference for link in each.links}
                for title, each in zip(roles, documents, strict=True)
            ]
            results.append([label, len(won), f"{mean(won):.1%}"])
        return format_table(results, right=(1, 2))
    finally:
        remove_entities(linker.graph, titles)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("news", nargs="+")
    parser.add_argument("--home", required=True)
    parser.add_argument("--rows", type=int, default=3000)
    parser.add_argument("--documents", type=int, help="use only the first of the news")
    parser.add_argument("--development", action="store_true", help="also lists the misses and the changes")
    options = parser.parse_args()
    seed, sentences = (1, DEVELOPMENT) if options.development else (2, HELD_OUT)
    catalogue = list(islice(rows(seed), options.rows))
    news = [each.text for gold in read_gold_sets(*options.news).values() for each in gold][
        : options.documents
    ]
    with Linker.open(options.home) as linker:
        if list_own(linker.graph):
            parser.error("the home holds entities of yours")
        before = answers(linker, news)
        add_entities(linker.graph, [row.entity for row in catalogue])
        try:
            after = answers(linker, news)
            usual, only_own = (
                linked_share(
                    linker,
                    catalogue,
                    sentences,
                    Random(seed),
                    only_own=only,
                    show=options.development and not only,
                )
                for only in (False, True)
            )
            strays = sum(len(each.links) for each in linker.link_many(news, only_own=True))
        finally:
            remove_entities(linker.graph, [row.entity.id for row in catalogue])
        contest = namesakes(linker, news, Random(seed))
    table = [["Mentions", "Number", "Linked", "With --only-own"]]
    for shares in (usual, only_own):
        shares["all"] = tuple(map(sum, zip(*shares.values(), strict=True)))
    table += [
        [kind, n, f"{right / n:.1%}", f"{only_own[kind][0] / n:.1%}"] for kind, (right, n) in usual.items()
    ]
    print(format_table(table, right=(1, 2, 3)))
    # A link that is new, gone, or has another answer counts once.
    changed = {answer[:3] for answer in before ^ after}
    share = len(changed) / len(before)
    print(f"Changed in {len(news):,} texts: {len(changed):,} of {len(before):,} links, {share:.3%}")
    print(f"With --only-own, those texts have {strays:,} links.")
    print(f"\n{contest}")
    if options.development:
        for name, links in (("Gone", before - after), ("New", after - before)):
            print(name, Counter(answer[3:] for answer in links).most_common(40))


if __name__ == "__main__":
    main()
