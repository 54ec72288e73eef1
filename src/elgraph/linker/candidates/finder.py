"""Each mention's candidates, by the four strategies of SA-ESF.

The graph holds strategies 2 to 4 (anchors, functional pages, aliases) under name keys. Strategy 1 decides
which keys to ask for: the mention, its cleaned forms and its long form; failing those, other endings, parts
and near misses.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from elgraph.arrays import Ints
from elgraph.linker.candidates.held_out_page import subtract_pages
from elgraph.linker.candidates.merging import Candidates, Hits, LookUp, merge_hits
from elgraph.linker.candidates.name_table import NameTable
from elgraph.linker.candidates.respelling import Respelling
from elgraph.linker.mentions.lexicon import Lexicon
from elgraph.linker.mentions.passages import Batch
from elgraph.linker.mentions.spelling import number_key, part_keys, spelling
from elgraph.linker.own.claims import with_claims
from elgraph.linker.own.passages import rulings_of
from elgraph.linker.settings import TrainingSettings
from elgraph.wiki.names import CUT_NAME, VIA_BITS

_NEAR_MISS_LENGTHS = range(5, 25)
_WEAK_NAME = CUT_NAME | VIA_BITS["folded"]


class Query(NamedTuple):
    mention: int
    key: str
    kind: LookUp


@dataclass(frozen=True)
class CandidateFinder:
    names: NameTable
    lexicon: Lexicon
    respelling: Respelling
    language: str
    settings: TrainingSettings

    def find(self, batch: Batch) -> Candidates:
        queries, rulings = self.queries(batch), rulings_of(batch)
        hits = self._ask(batch, queries)
        best_known = np.zeros(len(batch), np.int64)
        np.maximum.at(best_known, hits.mentions, hits.rows["inlinks"] * (hits.rows["via"] & ~_WEAK_NAME > 0))
        if rulings:
            exact = np.searchsorted([query.mention for query in queries], np.arange(len(batch)))
            claimed = [claim.entity for ruling in rulings.values() for claim in ruling.claims]
            hits = with_claims(hits, rulings, exact, batch.letter_cases, self.names.inlinks(claimed))
            # A name that the user knows needs no guesses.
            sure = [mention for mention, ruling in rulings.items() if ruling.is_sure]
            best_known[sure] = np.iinfo(np.int64).max
        hits = hits.joined(self._ask(batch, self._guesses(batch.names, best_known)), len(queries))
        return merge_hits(hits, batch.letter_cases, self.settings)

    def queries(self, batch: Batch) -> list[Query]:
        """In the order of the mentions, and for each its exact key first."""
        queries = []
        for mention, (name, long_form) in enumerate(zip(batch.names, batch.long_forms, strict=True)):
            if (number := number_key(name, self.language)) and len(self.names.get([number])[0]):
                queries.append(Query(mention, number, LookUp.EXACT))
                continue
            spelt = spelling(name, self.language)
            queries.append(Query(mention, spelt.key, LookUp.EXACT))
            queries += [Query(mention, key, LookUp.CLEANED) for key in spelt.cleaned]
            if long_form.name:
                spelt = spelling(long_form.name, self.language)
                queries += [Query(mention, key, LookUp.LONG_FORM) for key in (spelt.key, *spelt.cleaned)]
        return queries

    def _guesses(self, names: list[str], best_known: Ints) -> list[Query]:
        """`best_known` is the most in-links of an entity that each name fits."""
        queries = []
        little_known = np.flatnonzero(best_known <= self.settings.most_inlinks_for_parts).tolist()
        words = [spelling(names[mention], self.language).words for mention in little_known]
        for mention, others in zip(
            little_known, self.respelling.uninflected(words, self.lexicon), strict=True
        ):
            queries += [Query(mention, key, LookUp.INFLECTED) for key in others]
            queries += [Query(mention, key, LookUp.PART) for key in part_keys(names[mention], self.language)]
        doubtful = np.flatnonzero(best_known <= self.settings.most_inlinks_for_near_misses).tolist()
        keys = {mention: spelling(names[mention], self.language).key for mention in doubtful}
        misspellable = [key for key in dict.fromkeys(keys.values()) if len(key) in _NEAR_MISS_LENGTHS]
        near = dict(zip(misspellable, self.respelling.near_misses(misspellable, self.lexicon), strict=True))
        return queries + [
            Query(mention, other, LookUp.NEAR_MISS)
            for mention, key in keys.items()
            for other in near.get(key, ())
        ]

    def _ask(self, batch: Batch, queries: list[Query]) -> Hits:
        keys = [query.key for query in queries]
        rows, places = self.names.get(keys)
        if pages := batch.held_out_pages:
            kept = subtract_pages(rows, places, keys, [pages[query.mention] for query in queries])
            rows, places = rows[kept], places[kept]
        mentions = np.array([query.mention for query in queries], np.int64)
        kinds = np.array([query.kind for query in queries], np.int64)
        return Hits(rows, mentions[places], kinds[places], places)
