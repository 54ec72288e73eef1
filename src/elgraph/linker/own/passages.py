"""Gives each mention of a document its ruling, and lets a short form share that of its long one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import islice

import numpy as np

from elgraph.languages import rules_of
from elgraph.languages.legal_forms import LEGAL_FORM
from elgraph.linker.mentions.coreference import LongForm
from elgraph.linker.mentions.passages import Batch, Mention, Passage
from elgraph.linker.own.phrases import Phrase, Usage
from elgraph.linker.own.rulings import Judge, Ruling
from elgraph.turns import giving_way
from elgraph.wiki.names import name_key

_NAMED_IN_FULL = 1.5  # the support that an entity has from its long form in the same text


@dataclass(frozen=True, slots=True, kw_only=True)
class RuledPassage(Passage):
    rulings: list[Ruling | None]  # for each mention


def rulings_of(batch: Batch) -> dict[int, Ruling]:
    """By the number of the mention."""
    return {
        first + at: ruling
        for passage, first in zip(batch.passages, batch.bounds.tolist(), strict=False)
        if isinstance(passage, RuledPassage)
        for at, ruling in enumerate(passage.rulings)
        if ruling
    }


def ruled(passages: list[Passage], usage: Usage, judge: Judge, *, are_given: bool) -> list[Passage]:
    """`are_given` if the wanted mentions are the user's, who has thus said that they are names."""
    mentions = [mention for passage in passages for mention in passage.mentions]
    spans = usage.tagged.plain.from_original([mention.span for mention in mentions])
    ranges = usage.words.covering(np.array(spans, np.int64).reshape(-1, 2)).tolist()
    phrases = [Phrase(usage, *span, *words) for span, words in giving_way(zip(spans, ranges, strict=True))]
    forms = [
        [(name_key(each.text, usage.language), each) for each in _cores(phrase)]
        for phrase in giving_way(phrases)
    ]
    if not (listings := judge.catalogue.listings(key for options in forms for key, _ in options)):
        return passages

    def direct(mention: Mention, options: list[tuple[str, Phrase]]) -> Ruling | None:
        for key, phrase in options:
            if listing := listings.get(key):
                # A correction of "Apple" says nothing of "Apple Inc.".
                if LEGAL_FORM.match(usage.text, phrase.stop, options[0][1].stop):
                    listing = listing._replace(corrections=[])
                is_given = are_given and mention.slot >= 0
                is_name = is_given or not phrase.text.islower()
                if ruling := judge.ruling(phrase, listing, is_name=is_name):
                    is_found = ruling.is_corrected or is_given or phrase.is_tagged or not phrase.is_everyday
                    return ruling._replace(is_tentative=not is_found)
        return None

    rulings = [direct(*pair) for pair in giving_way(zip(mentions, forms, strict=True), 100)]
    shared = _shared(mentions, phrases, rulings)
    result: list[Passage] = []
    for passage in passages:
        changed, own = zip(*islice(shared, len(passage.mentions)), strict=True)
        parts = {field.name: getattr(passage, field.name) for field in fields(Passage)}
        parts["mentions"] = [
            mention._replace(slot=-1) if ruling and ruling.is_no_name and not are_given else mention
            for mention, ruling in zip(changed, own, strict=True)
        ]
        result.append(RuledPassage(**parts, rulings=list(own)))
    return result


def _cores(phrase: Phrase) -> Iterator[Phrase]:
    """The phrase, and what remains without a possessive, an article or title, and a legal form."""
    yield phrase
    usage, start, stop = phrase.usage, phrase.start, phrase.stop
    rules = rules_of(usage.language)
    for pattern in (rules.possessive_pattern, rules.opener_pattern, LEGAL_FORM):
        text = usage.text[start:stop]
        cuts = (found.span() for found in pattern.finditer(text))
        if cut := next((cut for cut in cuts if (cut[0] == 0) != (cut[1] == len(text))), None):
            start, stop = (start + cut[1], stop) if cut[0] == 0 else (start, start + cut[0])
            yield Phrase(usage, start, stop, *usage.words.covering(np.array([[start, stop]]))[0].tolist())


def _shared(
    mentions: Sequence[Mention], phrases: Sequence[Phrase], rulings: Sequence[Ruling | None]
) -> Iterator[tuple[Mention, Ruling | None]]:
    # A name's latest use speaks for it, and before any, its first.
    latest = {phrase.text: ruling for phrase, ruling in zip(phrases[::-1], rulings[::-1], strict=True)}
    favourites = defaultdict(set)
    for phrase, ruling in zip(phrases, rulings, strict=True):
        if ruling and ruling.favourite is not None:
            favourites[phrase.text].add(ruling.favourite)
    chains: dict[tuple[object, ...], int] = {}
    for number, (mention, phrase, ruling) in giving_way(
        enumerate(zip(mentions, phrases, rulings, strict=True))
    ):
        latest[phrase.text] = ruling
        if mention.name != phrase.text:
            fuller = latest.get(mention.name)
            if ruling and _stands_alone(phrase, ruling, fuller):
                mention = _alone(mention, phrase.text, -2 - number)
            else:
                ruling = fuller
        elif not (ruling and ruling.is_sure) and (ruling or not phrase.is_everyday):
            fuller = latest.get(mention.long_form.name or "")
            if fuller and fuller.is_sure and fuller.claims:
                claims = (claim._replace(is_given=False, support=_NAMED_IN_FULL) for claim in fuller.claims)
                ruling = Ruling(tuple(claims))
        # A correction holds only where it does, and a text may have two namesakes. So each votes apart.
        if ruling and (ruling.is_corrected or len(favourites.get(mention.name, ())) > 1):
            meant = ruling.claims if ruling.is_corrected else ruling.favourite
            mention = _alone(mention, mention.name, chains.setdefault((mention.name, meant), -2 - number))
        yield mention, ruling


def _stands_alone(phrase: Phrase, ruling: Ruling, fuller: Ruling | None) -> bool:
    """Whether a name of the user's is no short form here, as their "Zorb" is not of their "Zorb Pro"."""
    if ruling.is_corrected:
        return True
    given = {claim.entity for claim in ruling.claims if claim.is_given}
    if fuller is None:
        return ruling.is_sure and not phrase.is_one_word
    return bool(given) and given.isdisjoint(claim.entity for claim in fuller.claims)


def _alone(mention: Mention, name: str, chain: int) -> Mention:
    return mention._replace(name=name, chain=chain, long_form=LongForm(), long_form_chain=-1)
