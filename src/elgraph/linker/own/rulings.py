"""What the user's data says of a phrase: which of their entities claim it, or how they corrected it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from elgraph.embeddings.vocabulary import TOTAL, UNKNOWN, Vocabulary
from elgraph.graph.corrections import StoredCorrection
from elgraph.graph.own.rows import StoredEntity
from elgraph.linker.cache import BatchCache
from elgraph.linker.catalogue import Catalogue, Listing, OwnName
from elgraph.linker.mentions.detector import TaggedText
from elgraph.linker.own.phrases import Fit, Phrase, Usage
from elgraph.wiki.names import name_key
from elgraph.wiki.words import split_words

NEAR_WORDS = 25  # on each side, for a correction's `near`
_SUPPORT_WORDS = 40  # and for the words of a description
SUPPORTED = 0.7  # about one uncommon word
MOST_SUPPORT = 3.0
# In log odds against a namesake of the user's that has the name as it is written.
_CUT_NAME, _OTHER_SPELLING = -2.0, -2.0
_MOST_CLAIMS = 4  # so that all reach the shortlist


class Claim(NamedTuple):
    entity: int
    is_given: bool  # the user gave it this name, so it is as likely as the wiki's best namesake
    is_trusted: bool  # the name means it rather than something unknown
    support: float  # how much of its description and links stands near
    spelling: float = 0  # log odds, against the mention's other claims
    words: tuple[str, ...] = ()  # the keys of those that give the support, the most telling first


class Ruling(NamedTuple):
    """A correction has one claim or, for NIL, none."""

    claims: tuple[Claim, ...] = ()
    is_corrected: bool = False
    is_no_name: bool = False
    name: str = ""  # as the user spelt it
    is_tentative: bool = False  # an everyday word, which is a mention only if one of the claims wins

    @property
    def is_sure(self) -> bool:
        return self.is_corrected or any(claim.is_trusted for claim in self.claims)

    @property
    def favourite(self) -> int | None:
        """The one of several namesakes for which the words nearby speak."""
        is_clear = len(self.claims) > 1 and self.claims[0].support - self.claims[1].support >= SUPPORTED
        return self.claims[0].entity if is_clear else None


class Judge:
    def __init__(self, catalogue: Catalogue, vocabulary: Vocabulary) -> None:
        self.catalogue, self.vocabulary = catalogue, vocabulary
        self._total_words = max(int(vocabulary.counts[:, TOTAL].sum()), 1)
        self._telling_words = BatchCache(self._read_rows, 30_000)

    def usage(self, tagged: TaggedText) -> Usage | None:
        """None if the user has given no names."""
        return None if self.catalogue.is_empty else Usage(tagged, self.vocabulary, self._total_words)

    def ruling(self, phrase: Phrase, listing: Listing, *, is_name: bool) -> Ruling | None:
        """`is_name` if the user, or a surer use in the same text, says that the phrase is a name."""
        if phrase.first == phrase.end:
            return None
        if stored := self._correction(phrase, listing.corrections, is_name):
            found = self.catalogue.targets([stored.target] if stored.target else []).values()
            claims = tuple(Claim(each.id, True, True, 0) for each in found if each.id is not None)
            return Ruling(claims, True, stored.correction.not_a_name, stored.correction.name)
        fits = {text: phrase.fit(text) for text in {name.form.text for name in listing.names}}
        fitting = [(name, fit) for name in listing.names if (fit := fits[name.form.text])]
        supports = self._supports(phrase, [name.row for name, _ in fitting])
        found_claims = [
            (claim, name.form.text)
            for (name, fit), words in zip(fitting, supports, strict=True)
            if (claim := _claim(phrase, name, fit, words, is_name))
        ]
        found_claims.sort(key=lambda pair: -pair[0].spelling - pair[0].support)
        best: dict[int, Claim] = {}
        for claim, _ in found_claims:
            best.setdefault(claim.entity, claim)
        return Ruling(tuple(best.values())[:_MOST_CLAIMS], name=found_claims[0][1]) if best else None

    def _correction(
        self, phrase: Phrase, corrections: Sequence[StoredCorrection], is_name: bool
    ) -> StoredCorrection | None:
        """Of those that hold here: the one with the nearest word, else the one that is spelt the same."""
        holding = []
        for place, stored in enumerate(corrections):
            given = stored.correction
            distance = self._distance(phrase, given.near) if given.near else NEAR_WORDS + 1
            if distance is None or not (fit := phrase.fit(given.name)):
                continue
            is_same = phrase.text == given.name
            if phrase.is_commonest:
                is_capitalised = not phrase.text.islower() and not phrase.usage.opens_sentence[phrase.first]
                is_alone = is_capitalised and not phrase.is_part_of_a_name
                is_meant = is_same and bool(given.near or given.not_a_name or is_alone)
            else:
                is_meant = is_same or bool(given.near)
            if fit == Fit.SURE or is_name or is_meant or phrase.is_tagged:
                holding.append((distance, not is_same, place))
        return corrections[min(holding)[2]] if holding else None

    def _distance(self, phrase: Phrase, near: Sequence[str]) -> int | None:
        """In words, to the nearest of these words or phrases."""
        wanted = {name_key(words, self.vocabulary.language) for words in near}
        before = phrase.usage.keys(phrase.first - NEAR_WORDS, phrase.first)
        after = phrase.usage.keys(phrase.end, phrase.end + NEAR_WORDS)
        distances = [
            len(side) - start - length if side is before else start
            for side in (before, after)
            for start in range(len(side))
            if any(key.startswith(side[start]) for key in wanted)
            for length, joined in enumerate(accumulate(side[start:]), 1)
            if joined in wanted
        ]
        return min(distances, default=None)

    def _supports(self, phrase: Phrase, rows: Sequence[StoredEntity]) -> list[dict[str, float]]:
        """For each row, its words that stand near, with their weights."""
        if not rows:
            return []
        usage = phrase.usage
        around = set(usage.keys(phrase.first - _SUPPORT_WORDS, phrase.end + _SUPPORT_WORDS))
        around.difference_update(usage.keys(phrase.first, phrase.end))
        about = [(row.entity.description, row.targets) for row in rows]
        telling = self._telling_words.get(about)
        return [{key: telling[each][key] for key in telling[each].keys() & around} for each in about]

    def _read_rows(self, rows: list[tuple[str, tuple[str, ...]]]) -> list[dict[str, float]]:
        """The rankers know only the wiki's words. These include the user's, such as a customer's name."""
        found = self.catalogue.targets(target for _, targets in rows for target in targets)

        def weights(description: str, targets: tuple[str, ...]) -> dict[str, float]:
            text = " ".join([description, *(found[each].title for each in targets if each in found)])
            keys = [key for key in split_words(text, self.vocabulary.language).keys if len(key.encode()) > 2]
            ids = self.vocabulary.key_ids(keys)
            values = self.vocabulary.weights[ids] ** 2 + (ids == UNKNOWN)
            return dict(zip(keys, values.tolist(), strict=True))

        return [weights(*row) for row in rows]


def _letters_and_signs(name: str) -> str:
    return "".join(name.casefold().split()).rstrip(".")


def _claim(phrase: Phrase, name: OwnName, fit: Fit, words: dict[str, float], is_name: bool) -> Claim | None:
    support = min(round(sum(words.values()), 3), MOST_SUPPORT)
    needed = SUPPORTED * (2 if phrase.is_one_word and phrase.text.islower() else 1)
    form, is_supported = name.form, support >= needed and not phrase.is_commonest
    is_name = (is_name or phrase.is_tagged) and not phrase.is_part_of_a_name
    if fit == Fit.DOUBTFUL and not (is_name or is_supported):
        return None
    # What is left of "Smith & Co" is mostly a person. What is left of "Target Corp" needs its capital.
    is_thing = not phrase.seems_personal or phrase.is_seen_in_lower_case
    is_telling = is_thing and (phrase.is_coined or phrase.text[0].isupper())
    is_telling |= not phrase.is_one_word or phrase.is_unknown
    is_other = _letters_and_signs(form.text) != _letters_and_signs(phrase.with_edges(form.text).text)
    spelling = _CUT_NAME * (not form.is_given) + _OTHER_SPELLING * is_other
    is_trusted = form.is_given or is_supported or is_telling
    keys = sorted(words, key=lambda key: (-words[key], key))
    return Claim(name.entity, form.is_given, is_trusted, support, spelling, tuple(keys))
