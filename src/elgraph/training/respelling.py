"""Reads the wiki's alphabet off its names, and its endings off the anchors that differ from their titles."""

from collections import Counter

from elgraph.languages import rules_of
from elgraph.linker.candidates.respelling import LONGEST_ENDING, SHORTEST_STEM, Respelling
from elgraph.training.run import TrainingRun
from elgraph.wiki.tables_database import open_database

_SAMPLE = 300_000
_MOST_LETTERS, _LEAST_LETTER_SHARE = 64, 0.0003
_LEAST_ENTITIES = 5
_KEYS = f"SELECT key FROM read_parquet($1) ORDER BY hash(key) LIMIT {_SAMPLE}"
_PAIRS = f"""
SELECT anchor.key AS anchor, title.key AS title
FROM (FROM read_parquet($1) WHERE via = 'anchor') anchor
JOIN (FROM read_parquet($1) WHERE regexp_matches(via, 'title|base')) title USING (entity)
WHERE left(anchor.key, {SHORTEST_STEM}) = left(title.key, {SHORTEST_STEM})
    AND abs(length(anchor.key) - length(title.key)) <= {LONGEST_ENDING}
ORDER BY hash(anchor.key, title.key) LIMIT {_SAMPLE}
"""


def learn_respelling(run: TrainingRun) -> Respelling:
    with open_database(run.work / "spill", None) as database:
        keys = database.columns(_KEYS, str(run.build.tables / "names.parquet"))["key"]
        pairs = database.columns(_PAIRS, str(run.build.tables / "refers_to.parquet"))
    letters = Counter(filter(str.isalpha, "".join(keys)))
    least = letters.total() * _LEAST_LETTER_SHARE
    alphabet = sorted(letter for letter, count in letters.most_common(_MOST_LETTERS) if count >= least)
    endings: Counter[tuple[str, str]] = Counter()
    for anchor, title in zip(pairs["anchor"], pairs["title"], strict=True):
        cut = next(at for at in range(len(anchor) - 1, -1, -1) if title.startswith(anchor[:at]))
        old, new = anchor[cut:], title[cut:]
        if max(len(old), len(new)) <= LONGEST_ENDING and cut >= SHORTEST_STEM and (old + new).isalpha():
            endings[old, new] += 1
    commonest = endings.most_common(rules_of(run.build.language).most_endings)
    common = [pair for pair, count in commonest if count >= _LEAST_ENTITIES]
    return Respelling("".join(alphabet), common)
