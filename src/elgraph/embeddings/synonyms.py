"""Guesses the redirects that an excerpt lacks.

Links to "UK" and to "United Kingdom" make two entities if the dump does not hold the redirect. Then editors'
habits tell: they write [[United Kingdom|UK]], in the same contexts. An excerpt may also hold one article
under both titles. A whole Wikipedia has all its redirects, and needs none of this.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from elgraph.arrays import best_of_groups
from elgraph.embeddings.vectors import Profiles
from elgraph.languages import rules_of
from elgraph.wiki.tables_database import open_database

# For each title, the other entities that it, or its singular, names.
_NAMESAKES = """
WITH entities AS (
    SELECT id, title = upper(title) AS is_acronym, nullif(left(description, 200), '') AS lead
    FROM read_parquet($1)),
titles AS (
    SELECT entity, count, key, unnest(list_distinct([key, regexp_replace(key, $3, '')])) AS asked
    FROM read_parquet($2) WHERE starts_with(via, 'title'))
SELECT subject.entity, other.entity AS other, a.is_acronym AND NOT b.is_acronym AS is_acronym,
       other.count / (subject.count + 0.5) AS ratio,
       regexp_matches(other.via, 'title|redirect')
           OR (a.is_acronym AND other.via LIKE '%anchor%acronym') AS same_name,
       coalesce(a.lead = b.lead, false) AS same_lead
FROM titles subject
JOIN read_parquet($2) other ON other.key = subject.asked AND other.entity <> subject.entity AND other.rank < 4
JOIN entities a ON a.id = subject.entity
JOIN entities b ON b.id = other.entity
WHERE starts_with(other.via, 'title') OR subject.asked = subject.key AND (other.count > 0 OR same_name)
ORDER BY subject.entity, other.entity, ratio
"""


def canonical_entities(tables: Path, profiles: Profiles, spill: Path, language: str) -> NDArray[np.int32]:
    """For each entity, the one that it probably redirects to, or itself."""
    rules = rules_of(language)
    plural = "|".join(ending for ending, stems in rules.plurals.items() if len(ending) == 1 and "" in stems)
    affixes = "|".join(
        filter(None, [rules.definite_article and f"^{rules.definite_article}", plural and f"({plural})$"])
    )
    with open_database(spill, None) as database:
        pairs = database.columns(
            _NAMESAKES, str(tables / "entities.parquet"), str(tables / "refers_to.parquet"), affixes
        )
    subject, other = profiles[pairs["entity"]], profiles[pairs["other"]]
    ratio, same_name, same_lead = pairs["ratio"], pairs["same_name"], pairs["same_lead"]
    alike = np.einsum("ij,ij->i", subject["topic"], other["topic"], dtype=np.float32)
    is_same = same_lead | np.where(
        subject["has_page"],
        same_name & (ratio >= 0.25) & (alike >= 0.75),
        np.where(
            same_name, alike >= 0.35, (alike >= 0.55) & (ratio >= np.where(other["has_page"], 0.15, 0.25))
        ),
    )

    def standing(entities: Profiles, inlink_share: NDArray[np.float64] | float = 1) -> NDArray[np.float64]:
        return 2e9 * entities["has_page"] + entities["inlinks"] * inlink_share

    better = standing(other) > standing(subject, np.where(pairs["is_acronym"], 0.5, 1))
    folded = np.flatnonzero(is_same & better)
    best = folded[best_of_groups(ratio[folded] + 1e6 * same_lead[folded], pairs["entity"][folded], 1)]
    canonical = np.arange(len(profiles), dtype=np.int32)
    canonical[pairs["entity"][best]] = pairs["other"][best]
    # Two steps at most, as each may drift a little in meaning.
    return canonical[canonical]
