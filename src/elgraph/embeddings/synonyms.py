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
from elgraph.wiki.tables_database import open_database

# For each title, the other entities that it, or its singular, names.
_RIVALS = """
WITH entities AS (
    SELECT id, title = upper(title) AS is_acronym, nullif(left(description, 200), '') AS lead
    FROM read_parquet($1)),
titles AS (
    SELECT entity, count, key, unnest(list_distinct([key, regexp_replace(key, '^the|s$', '')])) AS asked
    FROM read_parquet($2) WHERE starts_with(via, 'title'))
SELECT own.entity, rival.entity AS rival, a.is_acronym AND NOT b.is_acronym AS is_acronym,
       rival.count / (own.count + 0.5) AS ratio,
       regexp_matches(rival.via, 'title|redirect')
           OR (a.is_acronym AND rival.via LIKE '%anchor%acronym') AS same_name,
       coalesce(a.lead = b.lead, false) AS same_lead
FROM titles own
JOIN read_parquet($2) rival ON rival.key = own.asked AND rival.entity <> own.entity AND rival.rank < 4
JOIN entities a ON a.id = own.entity
JOIN entities b ON b.id = rival.entity
WHERE starts_with(rival.via, 'title') OR own.asked = own.key AND (rival.count > 0 OR same_name)
ORDER BY own.entity, rival.entity, ratio
"""


def canonical_entities(tables: Path, profiles: Profiles, spill: Path) -> NDArray[np.int32]:
    """For each entity, the one that it probably redirects to, or itself."""
    with open_database(spill, None) as database:
        pairs = database.columns(_RIVALS, str(tables / "entities.parquet"), str(tables / "refers_to.parquet"))
    own, rival = profiles[pairs["entity"]], profiles[pairs["rival"]]
    ratio, same_name, same_lead = pairs["ratio"], pairs["same_name"], pairs["same_lead"]
    alike = np.einsum("ij,ij->i", own["topic"], rival["topic"], dtype=np.float32)
    is_same = same_lead | np.where(
        own["has_page"],
        same_name & (ratio >= 0.25) & (alike >= 0.75),
        np.where(
            same_name, alike >= 0.35, (alike >= 0.55) & (ratio >= np.where(rival["has_page"], 0.15, 0.25))
        ),
    )

    def standing(entities: Profiles, inlink_share: NDArray[np.float64] | float = 1) -> NDArray[np.float64]:
        return (
            4e9 * entities["has_redirect"] + 2e9 * entities["has_page"] + entities["inlinks"] * inlink_share
        )

    better = standing(rival) > standing(own, np.where(pairs["is_acronym"], 0.5, 1))
    folded = np.flatnonzero(is_same & better & ~own["has_redirect"])
    best = folded[best_of_groups(ratio[folded] + 1e6 * same_lead[folded], pairs["entity"][folded], 1)]
    canonical = np.arange(len(profiles), dtype=np.int32)
    canonical[pairs["entity"][best]] = pairs["rival"][best]
    # Two steps at most, as each may drift a little in meaning.
    return canonical[canonical]
