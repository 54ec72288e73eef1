"""A document's mentions in bounded windows, so that a book takes linear time, and batches of such windows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from elgraph.arrays import Flags, Floats, Ints, ranges
from elgraph.documents import Span, overlapping
from elgraph.embeddings.vocabulary import PADDING, Vocabulary
from elgraph.entity_types import ORGANISATION, PERSON, TYPES
from elgraph.languages import rules_of
from elgraph.linker.mentions.coreference import LongForm, fullest_mentions, long_forms, looks_personal
from elgraph.linker.mentions.detector import TaggedText
from elgraph.linker.mentions.spelling import spelling
from elgraph.turns import give_way, giving_way
from elgraph.wiki.words import NUMBER

PASSAGE_MENTIONS = 40
REACHES = {"close": 3, "near": 15, "wide": 120}  # words on each side
_WIDEST_GAP = 3_000  # characters between mentions of one passage
_BATCH_MENTIONS = 1_000


@dataclass(frozen=True)
class HeldOutPage:
    """The page that a training example comes from, with what it adds to the graph's counts."""

    entity: int
    targets: frozenset[int]
    anchors: dict[tuple[str, int], list[int]]  # uses of a key for an entity: all, in lower case, in capitals
    hidden: frozenset[int] = frozenset()  # entities that its examples must do without


class LetterCases(NamedTuple):
    """For each mention."""

    lower: Flags
    acronym: Flags
    unsure: Flags  # its only capital opens a sentence


class Mention(NamedTuple):
    span: Span  # in the user's text
    slot: int  # its place in the result, or -1 if it is there only as context
    name: str  # the fullest that the document has for its entity
    chain: int  # the same for all mentions that surely name one entity
    long_form: LongForm  # of that fullest name
    long_form_chain: int
    opens_sentence: bool  # where a capital says nothing


@dataclass(frozen=True, slots=True)
class Passage:
    """Mentions that are chosen together, with the words around them. Numbers are not words here."""

    mentions: list[Mention]
    types: Floats  # [mentions, TYPES] by the tagger
    word_ids: Ints
    word_spans: Ints  # [words, 2] offsets in the user's text
    word_ranges: Ints  # [mentions, 2] each mention's words
    page: HeldOutPage | None = None


def cut_passages(
    tagged: TaggedText,
    vocabulary: Vocabulary,
    wanted: Sequence[Span],
    detected: Sequence[Span] = (),
    page: HeldOutPage | None = None,
) -> list[Passage]:
    """Passages that hold the `wanted` mentions. Other names `detected` near them serve as their context."""
    if not wanted:
        return []
    give_way()
    slotted = sorted(
        [(span, slot) for slot, span in enumerate(wanted)] + [(s, -1) for s in _apart(detected, wanted)]
    )
    plain, words = tagged.plain, tagged.words
    give_way()
    spans = plain.from_original([span for span, _ in slotted])
    give_way()
    covered = words.covering(np.array(spans))
    mentions, types = _mentions(tagged, vocabulary, slotted, spans, covered)

    kept = words.shapes != NUMBER
    word_ranges = np.concatenate([[0], np.cumsum(kept)])[covered]
    ids, word_spans = (
        tagged.ids[kept],
        plain.to_original(np.column_stack([words.starts[kept], words.ends[kept]])),
    )
    passages = []
    for start, stop in pairwise(_cuts(plain.text, spans)):
        give_way()
        if any(mention.slot >= 0 for mention in mentions[start:stop]):
            first = max(word_ranges[start, 0] - REACHES["wide"], 0)
            around = slice(first, word_ranges[start:stop, 1].max() + REACHES["wide"])
            part = slice(start, stop)
            passages.append(
                Passage(
                    mentions[part],
                    types[part],
                    ids[around],
                    word_spans[around],
                    word_ranges[part] - first,
                    page,
                )
            )
    return passages


def _mentions(
    tagged: TaggedText,
    vocabulary: Vocabulary,
    slotted: list[tuple[Span, int]],
    spans: Sequence[Span],
    covered: Ints,
) -> tuple[list[Mention], Floats]:
    """A short form takes the name and the type of the long one that it surely stands for."""
    names = [" ".join(tagged.plain.text[start:end].split()) for start, end in giving_way(spans)]
    types = tagged.types(covered)
    if types.any():
        # A wiki seldom writes a legal form, so the tagger hardly knows them.
        closes_as_firm = rules_of(vocabulary.language).legal_form_pattern.search
        types[[bool(closes_as_firm(name)) for name in giving_way(names)]] = np.eye(len(TYPES))[ORGANISATION]
        personal = types[:, PERSON].tolist()
    else:
        personal = [1 if looks_personal(name, vocabulary) else 0.5 for name in giving_way(names)]
    forms = long_forms(names, spans, personal, vocabulary.language)
    fullest = fullest_mentions(forms)
    # A person's full name means one person throughout.
    first_uses: dict[tuple[str, ...], int] = {}
    chains = [
        first_uses.setdefault(spelling(names[at], vocabulary.language).stems, at)
        if personal[at] > 0.5 and " " in names[at]
        else at
        for at in giving_way(fullest)
    ]
    opens = np.append(tagged.words.opens_sentence, True)[covered[:, 0]].tolist()
    mentions = [
        Mention(
            span,
            slot,
            names[at],
            chain,
            forms[at],
            chains[forms[at].mention] if forms[at].name else -1,
            opens[at],
        )
        for (span, slot), at, chain in giving_way(zip(slotted, fullest, chains, strict=True))
    ]
    return mentions, types[fullest]


def _apart(spans: Sequence[Span], others: Sequence[Span]) -> list[Span]:
    """The spans that overlap none of the others."""
    if not spans:
        return []
    return [span for span, hit in zip(spans, overlapping(spans, others), strict=True) if not hit]


def _cuts(text: str, spans: Sequence[Span]) -> list[int]:
    """Where passages begin: at the widest break between mentions that leaves none too long or too short."""

    def width(index: int) -> tuple[int, bool, int]:
        between = text[spans[index - 1][1] : spans[index][0]]
        return min(between.count("\n"), 3), "." in between, index

    cuts = [0]
    far = [at for at in range(1, len(spans)) if spans[at][0] - spans[at - 1][1] > _WIDEST_GAP]
    least = PASSAGE_MENTIONS // 3
    for stop in [*far, len(spans)]:
        while stop - cuts[-1] > PASSAGE_MENTIONS:
            give_way()
            cuts.append(
                max(range(cuts[-1] + least, min(cuts[-1] + PASSAGE_MENTIONS, stop - least) + 1), key=width)
            )
        cuts.append(stop)
    return cuts


@dataclass(frozen=True)
class Batch:
    """Passages end to end. The arrays other than `word_ids` and `bounds` have a row per mention."""

    passages: Sequence[Passage]
    bounds: Ints  # where each passage's mentions begin, and their total
    word_ids: Ints
    firsts: Ints
    ends: Ints
    floors: Ints  # where the words of the mention's passage begin
    ceilings: Ints

    @classmethod
    def of(cls, passages: Sequence[Passage]) -> "Batch":
        sizes = [len(passage.mentions) for passage in passages]
        offsets = np.cumsum([0] + [len(passage.word_ids) for passage in passages])
        floors, ceilings = np.repeat(offsets[:-1], sizes), np.repeat(offsets[1:], sizes)
        firsts, ends = np.concatenate([passage.word_ranges for passage in passages]).T + floors
        word_ids = np.concatenate([passage.word_ids for passage in passages])
        return cls(passages, np.cumsum([0, *sizes]), word_ids, firsts, ends, floors, ceilings)

    def __len__(self) -> int:
        return len(self.firsts)

    @cached_property
    def mentions(self) -> list[Mention]:
        return [mention for passage in self.passages for mention in passage.mentions]

    @cached_property
    def types(self) -> Floats:
        return np.concatenate([passage.types for passage in self.passages])

    @cached_property
    def names(self) -> list[str]:
        return [mention.name for mention in self.mentions]

    @cached_property
    def long_forms(self) -> list[LongForm]:
        return [mention.long_form for mention in self.mentions]

    @cached_property
    def letter_cases(self) -> LetterCases:
        openings = (mention.opens_sentence for mention in self.mentions)
        cases = [
            (name.islower(), name.isupper() and len(name) <= 5, opens and name[1:] == name[1:].lower())
            for name, opens in zip(self.names, openings, strict=True)
        ]
        return LetterCases(*np.array(cases).T)

    @property
    def held_out_pages(self) -> list[HeldOutPage]:
        """Each mention's, or none at all outside training."""
        if not any(passage.page for passage in self.passages):
            return []
        no_page = HeldOutPage(-1, frozenset(), {})
        return [passage.page or no_page for passage in self.passages for _ in passage.mentions]

    def mention_words(self) -> tuple[Ints, Ints]:
        """The words of each mention, as the mention's number and the word's id."""
        owners, positions = ranges(self.firsts, self.ends)
        return owners, self.word_ids[positions]

    @cached_property
    def around(self) -> dict[str, tuple[Ints, Ints]]:
        """Likewise the words on either side, for each of `REACHES`."""
        return {scope: self._within(reach) for scope, reach in REACHES.items()}

    def _within(self, reach: int) -> tuple[Ints, Ints]:
        starts = np.stack([np.maximum(self.firsts - reach, self.floors), self.ends], axis=1)
        stops = np.stack([self.firsts, np.minimum(self.ends + reach, self.ceilings)], axis=1)
        sides, positions = ranges(starts.ravel(), stops.ravel())
        return sides >> 1, self.word_ids[positions]

    def words_beside(self, reach: int) -> Ints:
        """The ids of the words in each mention's `window`, padded."""
        return np.append(self.word_ids, PADDING)[self.window(reach)]

    def window(self, reach: int) -> Ints:
        """[mentions, 2 * reach] positions of the words before and after each mention, or -1."""
        steps = np.arange(reach)
        positions = np.hstack([self.firsts[:, None] - reach + steps, self.ends[:, None] + steps])
        return np.where(
            (positions >= self.floors[:, None]) & (positions < self.ceilings[:, None]), positions, -1
        )


def batch_passages(passages: Iterable[Passage]) -> Iterator[Batch]:
    waiting: list[Passage] = []
    size = 0
    for passage in passages:
        waiting.append(passage)
        size += len(passage.mentions)
        if size >= _BATCH_MENTIONS:
            yield Batch.of(waiting)
            waiting, size = [], 0
    if waiting:
        yield Batch.of(waiting)
