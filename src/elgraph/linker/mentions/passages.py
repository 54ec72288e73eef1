"""A document's mentions in bounded windows, so that a book takes linear time, and batches of such windows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from elgraph.arrays import Flags, Ints, ranges
from elgraph.documents import Span
from elgraph.linker.mentions.long_forms import LongForm, long_forms
from elgraph.turns import give_way
from elgraph.wiki.words import NUMBER, Words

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


class LetterCases(NamedTuple):
    """For each mention."""

    lower: Flags
    acronym: Flags
    unsure: Flags  # its only capital opens a sentence


@dataclass(frozen=True, slots=True)
class Passage:
    """Mentions that are chosen together, with the words around them. Numbers are not words here."""

    spans: list[Span]
    names: list[str]
    long_forms: list[LongForm]
    opens_sentence: list[bool]  # where a capital says nothing
    slots: list[int]  # each mention's place in the result, or -1 if it is there only as context
    word_ids: Ints
    word_spans: Ints  # [words, 2] offsets in the document
    word_ranges: Ints  # [mentions, 2] each mention's words
    page: HeldOutPage | None = None


def cut_passages(
    text: str,
    words: Words,
    ids: Ints,
    language: str,
    wanted: Sequence[Span],
    detected: Sequence[Span] = (),
    page: HeldOutPage | None = None,
) -> list[Passage]:
    """Passages that hold the `wanted` mentions. Other names `detected` near them serve as their context."""
    if not wanted:
        return []
    slotted = sorted(
        [(span, slot) for slot, span in enumerate(wanted)] + [(s, -1) for s in _apart(detected, wanted)]
    )
    spans, slots = [span for span, _ in slotted], [slot for _, slot in slotted]
    names = [text[start:end] for start, end in spans]
    longer = long_forms(names, spans, language)

    kept = words.shapes != NUMBER
    covered = words.covering(np.array(spans))
    opens_sentence = np.append(words.opens_sentence, True)[covered[:, 0]]
    word_ranges = np.concatenate([[0], np.cumsum(kept)])[covered]
    ids, word_spans = ids[kept], np.stack([words.starts[kept], words.ends[kept]], axis=1)
    passages = []
    for start, stop in pairwise(_cuts(text, spans)):
        give_way()
        if max(slots[start:stop]) >= 0:
            first = max(word_ranges[start, 0] - REACHES["wide"], 0)
            around = slice(first, word_ranges[start:stop, 1].max() + REACHES["wide"])
            mentions = slice(start, stop)
            passages.append(
                Passage(
                    spans[mentions],
                    names[mentions],
                    longer[mentions],
                    opens_sentence[mentions].tolist(),
                    slots[mentions],
                    ids[around],
                    word_spans[around],
                    word_ranges[mentions] - first,
                    page,
                )
            )
    return passages


def _apart(spans: Sequence[Span], others: Sequence[Span]) -> list[Span]:
    """The spans that overlap none of the others."""
    if not spans:
        return []
    taken = bytearray(max(end for _, end in others))
    for start, end in others:
        taken[start:end] = b"\1" * (end - start)
    return [(start, end) for start, end in spans if taken.find(1, start, end) < 0]


def _cuts(text: str, spans: list[Span]) -> list[int]:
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
        sizes = [len(passage.spans) for passage in passages]
        offsets = np.cumsum([0] + [len(passage.word_ids) for passage in passages])
        floors, ceilings = np.repeat(offsets[:-1], sizes), np.repeat(offsets[1:], sizes)
        firsts, ends = np.concatenate([passage.word_ranges for passage in passages]).T + floors
        word_ids = np.concatenate([passage.word_ids for passage in passages])
        return cls(passages, np.cumsum([0, *sizes]), word_ids, firsts, ends, floors, ceilings)

    def __len__(self) -> int:
        return len(self.firsts)

    @cached_property
    def names(self) -> list[str]:
        return [name for passage in self.passages for name in passage.names]

    @cached_property
    def long_forms(self) -> list[LongForm]:
        return [long_form for passage in self.passages for long_form in passage.long_forms]

    @cached_property
    def letter_cases(self) -> LetterCases:
        openings = (opens for passage in self.passages for opens in passage.opens_sentence)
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
        return [passage.page or no_page for passage in self.passages for _ in passage.names]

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
        size += len(passage.spans)
        if size >= _BATCH_MENTIONS:
            yield Batch.of(waiting)
            waiting, size = [], 0
    if waiting:
        yield Batch.of(waiting)
