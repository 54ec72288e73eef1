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
from elgraph.embeddings.pages import AMBIGUOUS, RED, Page
from elgraph.embeddings.vocabulary import Vocabulary
from elgraph.entity_types import PERSON
from elgraph.languages import rules_of
from elgraph.linker.mentions.coreference import EVERYDAY, looks_personal
from elgraph.linker.mentions.passages import HeldOutPage
from elgraph.linker.pipeline import Pipeline
from elgraph.linker.settings import TrainingSettings
from elgraph.wiki.names import ABSENT, MAX_NAME_CHARACTERS, initials, name_key, title_base

_PAGE_CHARACTERS = 20_000
_REPEATS_PER_EXCERPT = 2
_FAMOUS = 20  # in-links
_SENTENCE_END = re.compile(r"(?<=[^\sA-Z]{2}[.!?]) |(?<=[。！？])|\n")
_EXCERPT_CHARACTERS = (60, 60, 60, 60, 100, 100, 300, 600, 1500, 2500)
# How much an example counts. Those that no editor labelled are sometimes wrong, and never surprising.
_LINK, _REPEAT = 1.0, 0.25
# One letter off, a short name is another name and a long one is misspelt. Between these lengths, either.
_RESPELT, _SLIP_LENGTHS = 0.02, (8, 13)
_LOOKALIKE_ENTITY = -(2**30)
_LOOKALIKE = 6.0  # it must hold its own against famous entities, which weigh more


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


class Stranger(NamedTuple):
    """Somebody on another page, whose name an example may borrow."""

    name: str
    entity: int | None
    inlinks: int


def page_examples(page: Page, pipeline: Pipeline, strangers: list[Stranger]) -> Iterator[Example]:
    """`strangers` collects the people on the pages so far, to lend their names to those on later ones."""
    random, settings, vocabulary = Random(page.title), pipeline.settings, pipeline.words.vocabulary
    written, page = page.targets, page.cut(_PAGE_CHARACTERS)
    page = replace(page, targets=pipeline.entities.canonical(np.array(written, np.int64)).tolist())
    text = page.text
    # What a red link names has no id, so it gets a negative one by its anchor.
    red_ids: dict[str, int] = {}
    links = [
        Label(
            start,
            end,
            red_ids.setdefault(text[start:end], -1 - len(red_ids)) if target == RED else target,
            _LINK,
        )
        for start, end, target in page.text_links()
        if target != AMBIGUOUS and end - start <= MAX_NAME_CHARACTERS
    ]
    if not links:
        return
    records = pipeline.entities.records([page.entity, *(link.entity for link in links if link.entity >= 0)])
    bases = {entity: title_base(record.title, pipeline.language) for entity, record in records.items()}
    bases |= {entity: title_base(anchor, pipeline.language) for anchor, entity in red_ids.items()}
    people = _people(bases, pipeline)
    unknown = {
        entity for entity, record in records.items() if record.inlink_count <= 1 and not record.has_page
    }
    # The more pages link to an entity, the surer a wiki is to have it.
    hidden = {
        entity
        for entity, record in records.items()
        if random.random() < settings.hidden_share / (1 + record.inlink_count / _FAMOUS)
    }
    answers = {
        entity: entity if entity >= 0 and entity not in unknown and entity not in hidden else None
        for entity in bases
    }
    newcomers = [
        Stranger(bases[entity], answers[entity], records[entity].inlink_count if entity >= 0 else 0)
        for entity in people
        if entity not in hidden
    ]
    disguises = _disguises(people, strangers, {bases[entity] for entity in people}, settings, random)
    answers |= {entity: stranger.entity for entity, stranger in disguises.items()}
    strangers += newcomers
    held_out = _held_out_page(page, written, frozenset(hidden - set(answers.values())), pipeline.language)
    # The lead is the page's description, so there it would be matched with itself.
    lead = len(records[page.entity].description)
    unlinked = _unlinked(text, links, bases, people, pipeline)
    labels = sorted(label for label in links + unlinked if label.entity != page.entity or label.start > lead)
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
            excerpt, kept = _restyled(text, (start, end), kept, bases, people, disguises, vocabulary, random)
            yield Example(
                excerpt,
                [(label.start, label.end) for label in kept],
                [answers.get(label.entity) for label in kept],
                held_out,
                [label.weight for label in kept],
            )


def _people(bases: dict[int, str], pipeline: Pipeline) -> list[int]:
    """By their types, and where those are unknown by their names."""
    ids = np.array(list(bases))
    shares = pipeline.entities.type_shares(ids)
    return [
        entity
        for (entity, base), share in zip(bases.items(), shares, strict=True)
        if (
            share[PERSON] > 0.7 and 2 <= len(base.split()) <= 3 and base.istitle()
            if share.any()
            else looks_personal(base, pipeline.words.vocabulary)
        )
    ]


def _disguises(
    people: list[int],
    strangers: list[Stranger],
    present: set[str],
    settings: TrainingSettings,
    random: Random,
) -> dict[int, Stranger]:
    """Other names for some of a page's people, which fit nothing in their sentences.

    A made-up name is NIL, however famous its parts. A real one is its bearer's if that is famous,
    and else a namesake's.
    """
    disguises = {}
    for entity in people if strangers else ():
        draw, one, other = random.random(), random.choice(strangers), random.choice(strangers)
        if draw < settings.stranger_share:
            name = f"{other.name.split()[0]} {one.name.split()[-1]}"
            if name not in (one.name, other.name):
                disguises[entity] = Stranger(name, None, 0)
        elif draw < settings.stranger_share + settings.namesake_share and one.name not in present:
            is_famous = one.inlinks > other.inlinks
            disguises[entity] = one if is_famous else one._replace(entity=None)
    return disguises


def _held_out_page(
    page: Page, written_targets: list[int], hidden: frozenset[int], language: str
) -> HeldOutPage:
    anchors: dict[tuple[str, int], list[int]] = defaultdict(lambda: [0, 0, 0])
    for anchor, target in zip(page.anchors, page.targets, strict=True):
        if target != AMBIGUOUS:
            counts = anchors[name_key(anchor, language), ABSENT if target == RED else target]
            for column, holds in enumerate((True, anchor == anchor.lower(), anchor.isupper())):
                counts[column] += holds
    targets = frozenset(written_targets) - {page.entity, RED, AMBIGUOUS}
    return HeldOutPage(page.entity, targets, dict(anchors), hidden)


def _unlinked(
    text: str, links: list[Label], bases: dict[int, str], people: list[int], pipeline: Pipeline
) -> list[Label]:
    """Detected names that repeat the title or surname of a linked entity."""
    language = pipeline.language
    meanings: dict[str, set[int]] = defaultdict(set)
    for entity, base in bases.items():
        meanings[name_key(base, language)].add(entity)
    for entity in people:
        meanings[name_key(bases[entity].split()[-1], language)].add(entity)
    taken = bytearray(len(text))
    for link in links:
        taken[link.start : link.end] = b"\1" * (link.end - link.start)
    detected = pipeline.detector.detect(*pipeline.detector.tag([text]))
    keys = {
        span: name_key(text[span[0] : span[1]], language) for span in detected if taken.find(1, *span) < 0
    }
    return [
        Label(*span, min(meanings[key]), _REPEAT) for span, key in keys.items() if len(meanings[key]) == 1
    ]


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
    people: list[int],
    disguises: dict[int, Stranger],
    vocabulary: Vocabulary,
    random: Random,
) -> tuple[str, list[Label]]:
    position, end = excerpt
    shortening = random.choice((0, 0, 0.3, 0.9))
    is_post = end - position < 300 and random.random() < 0.25
    short: dict[int, str | None] = {}
    parts, moved, length = [], [], 0
    for start, stop, entity, weight in labels:
        name = text[start:stop]
        if entity in disguises:
            short[entity] = disguises[entity].name.split()[-1] if entity in short else disguises[entity].name
        elif entity not in short:
            may_shorten = not name.islower() and random.random() < shortening
            short[entity] = (
                _shortened(bases[entity], entity in people, vocabulary, random) if may_shorten else None
            )
        name = short[entity] or name
        if is_post:
            name = random.choice((name, name, name.lower(), name.replace(" ", "")))
        elif random.random() < 0.04:
            name = name.upper()
        if len(name) > 4 and random.random() < _RESPELT:
            name = _one_letter_off(name, random)
            if len(name) < random.uniform(*_SLIP_LENGTHS):
                entity, weight = _LOOKALIKE_ENTITY, weight * _LOOKALIKE
        parts += [text[position:start], name]
        length += start - position
        moved.append(Label(length, length + len(name), entity, weight))
        length, position = length + len(name), stop
    return "".join([*parts, text[position:end]]), moved


def _one_letter_off(name: str, random: Random) -> str:
    at, letter = random.randrange(2, len(name)), random.choice(name[1:].replace(" ", "") or name)
    other = letter if letter != name[at] else ""
    return name[:at] + random.choice(("", other, name[at] * 2, name[at] + letter)) + name[at + 1 :]


def _shortened(base: str, is_person: bool, vocabulary: Vocabulary, random: Random) -> str | None:
    words = base.split()
    if not words or not words[0][0].isupper():
        return None
    if is_person:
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
