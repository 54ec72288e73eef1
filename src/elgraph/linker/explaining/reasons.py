"""Puts what decided a mention into one sentence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from elgraph.documents import Reason, Span
from elgraph.entity_types import OTHER, TYPES
from elgraph.linker.candidates.merging import LookUp
from elgraph.linker.entities import EntityTable
from elgraph.linker.explaining.clues import MOST_CLUES, Clues
from elgraph.linker.explaining.contributions import GROUPS, Contributions
from elgraph.linker.models import Models
from elgraph.linker.own.passages import rulings_of
from elgraph.linker.own.rulings import SUPPORTED
from elgraph.linker.results.decision import Answers, Decision, Request
from elgraph.linker.signals.signal import Group

_LEAST_CONTRIBUTION = 0.2  # a smaller one is noise


class Grounds(NamedTuple):
    """A `Reason` whose words are still to be read from the text."""

    cause: str
    opening: str
    spans: Sequence[Span] = ()
    entities: Sequence[str] = ()
    words: Sequence[str] = ()  # in place of spans

    def reason(self, text: str) -> Reason:
        words = (*self.words, *(" ".join(text[start:end].split()) for start, end in self.spans))
        clues = ", ".join(f"“{clue}”" for clue in (*words, *self.entities))
        return Reason(self.cause, f"{self.opening}{': ' * bool(clues)}{clues}.", words, tuple(self.entities))

    def as_short_for(self, name: str) -> "Grounds":
        return self._replace(opening=f"As short for “{name}”: {self.opening}")

    def lent(self) -> "Grounds":
        """For another mention of the same entity."""
        return self._replace(cause="other mention", opening=f"As at another mention of it: {self.opening}")


def filtered_out(title: str) -> Grounds:
    return Grounds("filter", f"It is {title}, which is not among the entities that you asked for")


class Explainer:
    def __init__(
        self, decision: Decision, answers: Answers, models: Models, entities: EntityTable, request: Request
    ) -> None:
        self._probabilities = answers.of_all_candidates(decision)
        self.contributions = Contributions.of(
            decision, self._probabilities, models, only_own=request.only_own
        )
        self._clues = Clues(decision, answers, models.words, entities, models.wording)
        self._batch, self._candidates, self._answers = decision.batch, decision.candidates, answers
        self._entities, self._threshold = entities, request.threshold
        self._bounds = np.searchsorted(self._candidates.mentions, np.arange(len(self._batch) + 1)).tolist()
        self._rulings = rulings_of(self._batch)

    def grounds(self, mention: int) -> Grounds:
        if mention in self._rulings and self._rulings[mention].is_corrected:
            return Grounds("correction", "Your correction decided this")
        if (best := int(self.contributions.best[mention])) < 0:
            return Grounds("no candidate", "Nothing in the knowledge base has this name")
        if not self._answers.is_linked[mention]:
            return self._for_nil(mention, best)
        rows = [best, int(self.contributions.rivals[best])]
        winner, rival = self._titles(rows)
        if rows[0] == rows[1]:
            return Grounds("only candidate", f"{winner} is the only candidate for this name")
        shares = self.contributions.shares[best]
        if shares.max() < _LEAST_CONTRIBUTION:
            return Grounds("toss-up", f"{winner} beats {rival}, but nothing speaks clearly for it")
        group = GROUPS[shares.argmax()]
        opening = f"{winner} beats {rival} mostly by"
        if group is Group.TOPIC:
            return Grounds(group.value, f"{opening} the text's topic", self._clues.topic_words(mention, rows))
        if group is Group.NEARBY_WORDS:
            if words := self._own_words(mention, rows):
                return Grounds(group.value, f"{opening} words nearby that you gave it", words=words)
            return Grounds(
                group.value, f"{opening} the words nearby", self._clues.nearby_words(mention, rows)
            )
        if group is Group.RELATED_ENTITIES:
            related = self._clues.related_entities(mention, rows)
            return Grounds(group.value, f"{opening} its ties to the text's other entities", (), related)
        how = {Group.NAME: self._by_name, Group.POPULARITY: self._by_popularity, Group.TYPE: self._by_type}
        return Grounds(group.value, f"{opening} {how[group](mention, rows)}")

    def _for_nil(self, mention: int, best: int) -> Grounds:
        (title,), chance = self._titles([best]), self._probabilities[best]
        part, is_yours = slice(*self._bounds[mention : mention + 2]), self._candidates.claims["is_trusted"]
        if self._threshold is not None and chance >= self._answers.confidences[mention]:
            short = f"its {chance:.0%} is under the threshold of {self._threshold:.0%}"
            return Grounds("threshold", f"{title} is the likeliest answer, but {short}")
        if is_yours[best] and (count := is_yours[part].sum()) > 1:
            return Grounds(
                "namesakes", f"Too little in the text tells your {count} entities of this name apart"
            )
        if not self._candidates.shares_by_look_up[part, : LookUp.PART].any():
            return Grounds("no match", f"No entity has this name, and the nearest, {title}, has {chance:.0%}")
        return Grounds("unlikely", f"No candidate fits well enough: the best, {title}, has {chance:.0%}")

    def _own_words(self, mention: int, rows: list[int]) -> list[str]:
        """Of the description and the links that the user gave the winner. The wiki may not know them."""
        claims = self._rulings[mention].claims if mention in self._rulings else ()
        words = {claim.entity: claim.words for claim in claims if claim.support >= SUPPORTED}
        best, rival = (words.get(id_, ()) for id_ in self._candidates.entities[rows].tolist())
        return [word for word in best if word not in rival][:MOST_CLUES]

    def _by_name(self, mention: int, rows: list[int]) -> str:
        candidates, name = self._candidates, self._batch.names[mention]
        if candidates.claims["is_trusted"][rows].tolist() == [True, False]:
            return f"the name “{name}”, which your catalogue has for it"
        best, rival = candidates.shares_by_look_up[rows, LookUp.LONG_FORM]
        if (longer := self._batch.long_forms[mention].name) and best > rival:
            return f"the longer name “{longer}” in the text"
        found_by = candidates.shares_by_look_up[rows[0]] > 0
        if not found_by[: LookUp.PART].any():
            return f"having a name like “{name}”"
        best, rival = candidates.priors[rows]
        if found_by[LookUp.EXACT] and best > rival and not candidates.claims["is_claim"][rows].any():
            return f"the name: it has {best:.0%} of the wiki's uses of “{name}”, against {rival:.0%}"
        return f"how well it fits the name “{name}”"

    def _by_popularity(self, mention: int, rows: list[int]) -> str:
        best, rival = self._candidates.inlinks[rows]
        # An entity of the user's has borrowed its count.
        if best > rival and not self._candidates.claims["is_claim"][rows].any():
            return f"popularity: links to it number {best:,.0f}, against {rival:,.0f}"
        return "its standing in the wiki"

    def _by_type(self, mention: int, rows: list[int]) -> str:
        suggested = self._batch.types[mention].argmax()
        best, rival = self._entities.type_shares(self._candidates.entities[rows])[:, suggested]
        if best <= rival or suggested == OTHER:
            return "its type"
        type_ = TYPES[suggested]
        return f"its type: the text suggests {'an' if type_[0] in 'aeiou' else 'a'} {type_}"

    def _titles(self, rows: list[int]) -> list[str]:
        """With their ids, if they are the same."""
        ids = self._candidates.entities[rows].tolist()
        records = self._entities.records(ids)
        is_shared = len({each.title for each in records.values()}) < len(records)
        return [
            f"{each.title} ({each.reference})" if is_shared else each.title
            for each in map(records.__getitem__, ids)
        ]
