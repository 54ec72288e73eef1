"""Labelled texts made from held-out pages.

Wikipedia links the first, full form of a name, once. Other writing repeats names, shortens them, shouts them
and is often brief. So unlinked repeats are labelled too, and excerpts are rewritten in those styles.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import numpy as np

from elgraph.documents import Span
from elgraph.embeddings.pages import Page
from elgraph.embeddings.vocabulary import Vocabulary
from elgraph.languages import rules_of
from elgraph.linker.mentions.detector import EVERYDAY, LEADING, SENTENCE_START
from elgraph.linker.mentions.passages import HeldOutPage
from elgraph.linker.pipeline import Pipeline
from elgraph.wiki.names import MAX_NAME_CHARACTERS, initials, name_key, title_base
from elgraph.wiki.words import split_words

_PAGE_CHARACTERS = 20_000
_REPEATS_PER_EXCERPT = 2
_SENTENCE_END = re.compile(r"(?<=[^\sA-Z]{2}[.!?]) |(?<=[。！？])|\n")
_EXCERPT_CHARACTERS = (60, 60, 60, 60, 100, 100, 300, 600, 1500, 2500)
# How much an example counts. Those that no editor labelled are sometimes wrong, and never surprising.
_LINK, _REPEAT = 1.0, 0.25


class Label(NamedTuple):
    start: int
    end: int
    entity: int
    weight: float


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    spans: list[Span]
    entities: list[int | None]  # None for one that the knowledge base lacks
    page: HeldOutPage | None = None
    weights: list[float] | None = None


def page_examples(page: Page, pipeline: Pipeline, strangers: list[str]) -> Iterator[Example]:
    """`strangers` collects the people on the pages so far, to lend their names to those on later ones."""
    random = Random(page.title)
    text = page.text[:_PAGE_CHARACTERS]
    written = page.targets
    page = replace(page, targets=pipeline.entities.canonical(np.array(written, np.int64)).tolist())
    links = [
        Label(start, end, entity, _LINK)
        for start, end, entity in page.text_links()
        if end <= len(text) and end - start <= MAX_NAME_CHARACTERS
    ]
    if not links:
        return
    held_out = _held_out_page(page, written, pipeline.language)
    records = pipeline.entities.records([page.entity, *(link.entity for link in links)])
    bases = {entity: title_base(record.title, pipeline.language) for entity, record in records.items()}
    gone = {entity for entity, record in records.items() if record.inlink_count <= 1 and not record.has_page}
    # The lead is the page's description, so there it would be matched with itself.
    lead = len(records[page.entity].description)
    unlinked = _unlinked(page, text, links, bases, pipeline)
    labels = sorted(label for label in links + unlinked if label.entity != page.entity or label.start > lead)
    # Some people get the name of a person from another page, and so are namesakes whom the wiki lacks.
    people = [entity for entity, base in bases.items() if _is_personal(base, pipeline.words.vocabulary)]
    names = {bases[entity] for entity in people}
    disguises = {
        entity: stranger
        for entity in people
        if strangers
        and random.random() < pipeline.settings.namesake_share
        and (stranger := random.choice(strangers)) not in names
    }
    strangers += sorted(bases[entity] for entity in people if entity not in gone)
    gone |= disguises.keys()
    for start, end in _excerpts(text, random):
        kept, seen, position = [], Counter[int](), start
        names_only = random.random() < 0.5
        for label in labels:
            if position <= label.start and label.end <= end:
                seen[label.entity] += 1
                is_wanted = label.weight == _LINK or seen[label.entity] <= _REPEATS_PER_EXCERPT
                if is_wanted and not (names_only and text[label.start : label.end].islower()):
                    kept.append(label)
                    position = label.end
        if kept:
            excerpt, spans = _restyled(
                text, (start, end), kept, bases, disguises, pipeline.words.vocabulary, random
            )
            entities = [None if label.entity in gone else label.entity for label in kept]
            yield Example(excerpt, spans, entities, held_out, [label.weight for label in kept])


def _held_out_page(page: Page, written_targets: list[int], language: str) -> HeldOutPage:
    anchors: dict[tuple[str, int], list[int]] = defaultdict(lambda: [0, 0, 0])
    for anchor, entity in zip(page.anchors, page.targets, strict=True):
        counts = anchors[name_key(anchor, language), entity]
        for column, holds in enumerate((True, anchor == anchor.lower(), anchor.isupper())):
            counts[column] += holds
    return HeldOutPage(page.entity, frozenset(written_targets) - {page.entity}, dict(anchors))


def _unlinked(
    page: Page, text: str, links: list[Label], bases: dict[int, str], pipeline: Pipeline
) -> list[Label]:
    """Detected names that repeat the title or surname of a linked entity."""
    language, vocabulary = pipeline.language, pipeline.words.vocabulary
    meanings: dict[str, set[int]] = defaultdict(set)
    for entity, base in bases.items():
        meanings[name_key(base, language)].add(entity)
        if _is_personal(base, vocabulary):
            meanings[name_key(base.split()[-1], language)].add(entity)
    taken = bytearray(len(text))
    for link in links:
        taken[link.start : link.end] = b"\1" * (link.end - link.start)
    words = split_words(text, language)
    detected = pipeline.detector.detect(text, words, vocabulary.word_ids(words))
    keys = {
        span: name_key(text[span[0] : span[1]], language) for span in detected if taken.find(1, *span) < 0
    }
    return [
        Label(*span, min(meanings[key]), _REPEAT) for span, key in keys.items() if len(meanings[key]) == 1
    ]


def _is_personal(name: str, vocabulary: Vocabulary) -> bool:
    parts = name.split()
    if not 2 <= len(parts) <= 3 or not all(part[0].isupper() for part in parts):
        return False
    given, family = vocabulary.key_ids(
        [name_key(part, vocabulary.language) for part in (parts[0], parts[-1])]
    )
    is_given = vocabulary.leading_share[given] > LEADING and vocabulary.lower_share[given] < EVERYDAY
    return bool(is_given and vocabulary.lower_share[family] < SENTENCE_START)


def _excerpts(text: str, random: Random) -> Iterator[Span]:
    start = 0
    while start < len(text):
        boundary = _SENTENCE_END.search(text, start + random.choice(_EXCERPT_CHARACTERS))
        end = boundary.end() if boundary else len(text)
        yield start, end
        start = end


def _restyled(
    text: str,
    excerpt: Span,
    labels: list[Label],
    bases: dict[int, str],
    disguises: dict[int, str],
    vocabulary: Vocabulary,
    random: Random,
) -> tuple[str, list[Span]]:
    position, end = excerpt
    shortening = random.choice((0, 0, 0.3, 0.9))
    is_post = end - position < 300 and random.random() < 0.25
    short: dict[int, str | None] = {}
    parts, spans, length = [], [], 0
    for start, stop, entity, _ in labels:
        name = text[start:stop]
        if entity in disguises:
            short[entity] = disguises[entity].split()[-1] if entity in short else disguises[entity]
        elif entity not in short:
            may_shorten = not name.islower() and random.random() < shortening
            short[entity] = _shortened(bases[entity], vocabulary, random) if may_shorten else None
        name = short[entity] or name
        if is_post:
            name = random.choice((name, name, name.lower(), name.replace(" ", "")))
        elif random.random() < 0.04:
            name = name.upper()
        if len(name) > 6 and random.random() < 0.01:
            slip = random.randrange(2, len(name) - 1)
            name = name[:slip] + random.choice(("", name[slip] * 2)) + name[slip + 1 :]
        parts += [text[position:start], name]
        length += start - position
        spans.append((length, length + len(name)))
        length, position = length + len(name), stop
    return "".join([*parts, text[position:end]]), spans


def _shortened(base: str, vocabulary: Vocabulary, random: Random) -> str | None:
    words = base.split()
    if not words or not words[0][0].isupper():
        return None
    if _is_personal(base, vocabulary):
        return random.choice((words[-1], words[-1], words[0]))
    if len(words) == 1:
        return base
    if words[-1] == rules_of(vocabulary.language).team_word:
        return " ".join(word for word in words if word[0].isupper())
    options = [initials(base)] if len(initials(base)) >= 3 else []
    # "History of Peru" is never called "Peru".
    for part in (words[:-1], words[-1:]) if all(word[0].isupper() for word in words) else ():
        ids = vocabulary.key_ids([name_key(word, vocabulary.language) for word in part])
        # Everyday words alone, as "Museum" for "Louvre Museum", name nothing.
        if vocabulary.lower_share[ids].min() < EVERYDAY:
            options.append(" ".join(part))
    return random.choice(options) if options else None
