"""Labelled texts made from held-out pages.

Wikipedia links the first, full form of a name, once. Other writing repeats names, shortens them, shouts them
and is often brief. So unlinked repeats are labelled too, and excerpts are rewritten in those styles.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from elgraph.documents import Span
from elgraph.embeddings.pages import Page
from elgraph.linker.mentions import EVERYDAY, LEADING
from elgraph.linker.own_share import OwnShare
from elgraph.linker.steps import Steps
from elgraph.wiki.names import MAX_NAME_CHARACTERS, initials, name_key, without_legal_form, without_qualifier
from elgraph.wiki.words import split_words

Label = tuple[int, int, int]  # start, end, entity

_PAGE_CHARACTERS = 30_000
_REPEATS_PER_EXCERPT = 3
_SENTENCE_END = re.compile(r"(?<=[^\sA-Z]{2}[.!?]) |(?<=[。！？])|\n")
_EXCERPT_CHARACTERS = (60, 60, 60, 60, 100, 100, 300, 600, 1500, 2500)


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    spans: list[Span]
    entities: list[int | None]  # None for one that the knowledge base lacks
    own_share: OwnShare | None = None


def page_examples(page: Page, steps: Steps) -> Iterator[Example]:
    random = Random(page.title)
    text = page.text[:_PAGE_CHARACTERS]
    links = [
        link
        for link in page.text_links()
        if link[1] <= len(text) and link[1] - link[0] <= MAX_NAME_CHARACTERS
    ]
    if not links:
        return
    own_share = _own_share(page, steps.language)
    records = steps.entities.records([page.entity, *(entity for _, _, entity in links)])
    titles = {entity: record.title for entity, record in records.items()}
    gone = {entity for entity, record in records.items() if record.inlink_count <= 1 and not record.has_page}
    labels = sorted(links + _unlinked(page, text, links, titles, steps))
    # The lead is the page's own description, so there it would be matched with itself.
    lead = len(records[page.entity].description)
    labels = [label for label in labels if label[2] != page.entity or label[0] > lead]
    linked = set(links)
    for start, end in _excerpts(text, random):
        inside = [label for label in labels if start <= label[0] and label[1] <= end]
        kept, seen, position = [], Counter[int](), start
        names_only = random.random() < 0.5
        for label in inside:
            seen[label[2]] += 1
            is_wanted = label in linked or seen[label[2]] <= _REPEATS_PER_EXCERPT
            if (
                is_wanted
                and label[0] >= position
                and not (names_only and text[label[0] : label[1]].islower())
            ):
                kept.append(label)
                position = label[1]
        if kept:
            excerpt, spans = _restyled(text, start, end, kept, titles, random)
            yield Example(
                excerpt, spans, [None if entity in gone else entity for _, _, entity in kept], own_share
            )


def _own_share(page: Page, language: str) -> OwnShare:
    anchors: dict[tuple[str, int], list[int]] = defaultdict(lambda: [0, 0, 0])
    for anchor, entity in zip(page.anchors, page.targets, strict=True):
        counts = anchors[name_key(anchor, language), entity]
        for column, holds in enumerate((True, anchor == anchor.lower(), anchor.isupper())):
            counts[column] += holds
    return OwnShare([page.entity], Counter(set(page.targets) - {page.entity}), dict(anchors))


def _unlinked(page: Page, text: str, links: list[Label], titles: dict[int, str], steps: Steps) -> list[Label]:
    """Detected names that repeat an anchor or the page's title, or are the surname in one."""
    language, vocabulary = steps.language, steps.words.vocabulary
    meanings: dict[str, set[int]] = defaultdict(set)
    taken = bytearray(len(text))
    for name, entity in [
        (without_qualifier(page.title), page.entity),
        *((text[s:e], to) for s, e, to in links),
    ]:
        if not name.islower():
            meanings[name_key(name, language)].add(entity)
        parts = name.split()
        if (
            2 <= len(parts) <= 3
            and parts[-1] == without_qualifier(titles[entity]).split()[-1]
            and name.istitle()
        ):
            given, family = vocabulary.key_ids([name_key(parts[0], language), name_key(parts[-1], language)])
            is_given = vocabulary.leading_share[given] > LEADING and vocabulary.lower_share[given] < EVERYDAY
            if is_given and vocabulary.lower_share[family] < 0.6:
                meanings[name_key(parts[-1], language)].add(entity)
    for start, end, _ in links:
        taken[start:end] = b"\1" * (end - start)
    words = split_words(text, language)
    found = []
    for start, end in steps.detector.detect(text, words, vocabulary.word_ids(words)):
        entities = meanings.get(name_key(text[start:end], language), set())
        if len(entities) == 1 and taken.find(1, start, end) < 0:
            found.append((start, end, *entities))
    return found  # type: ignore[return-value]


def _excerpts(text: str, random: Random) -> Iterator[Span]:
    start = 0
    while start < len(text):
        boundary = _SENTENCE_END.search(text, start + random.choice(_EXCERPT_CHARACTERS))
        end = boundary.end() if boundary else len(text)
        yield start, end
        start = end


def _restyled(
    text: str, start: int, end: int, labels: list[Label], titles: dict[int, str], random: Random
) -> tuple[str, list[Span]]:
    shortening = random.choice((0, 0, 0.3, 0.8))
    is_post = end - start < 300 and random.random() < 0.25
    short: dict[int, str | None] = {}
    parts, spans, length = [], [], 0
    for first, stop, entity in labels:
        name = text[first:stop]
        is_repeat = entity in short
        if not is_repeat:
            short[entity] = _shortened(name, titles[entity], random) if random.random() < shortening else None
        name = short[entity] or name
        if is_post:
            name = random.choice((name, name.lower(), name.lower(), name.replace(" ", "")))
        elif random.random() < 0.04:
            name = name.upper()
        if len(name) > 6 and random.random() < 0.01:
            slip = random.randrange(2, len(name) - 1)
            name = name[:slip] + random.choice(("", name[slip] * 2)) + name[slip + 1 :]
        parts += [text[start:first], name]
        length += first - start
        spans.append((length, length + len(name)))
        length, start = length + len(name), stop
    return "".join([*parts, text[start:end]]), spans


def _shortened(name: str, title: str, random: Random) -> str | None:
    words = without_legal_form(without_qualifier(title).partition(", ")[0]).split()
    if name.islower() or not words or not words[0][0].isupper():
        return None
    if len(words) == 1:
        return words[0]
    options = []
    if words[-1][0].isupper():
        options += [words[-1], words[-1]] if len(words) <= 3 else []
        options += [" ".join(words[:-1])] if words[-2][0].isupper() else []
        options += [initials(" ".join(words))] if len(initials(" ".join(words))) >= 3 else []
    elif words[-1] == "team":
        options.append(" ".join(word for word in words if word[0].isupper()))
    return random.choice(options) if options else None
