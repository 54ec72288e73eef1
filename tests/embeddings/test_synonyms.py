import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from elgraph.embeddings.synonyms import canonical_entities
from elgraph.embeddings.vectors import profile_type

# title, lead, in-links, topic, the title that it should fold into
ENTITIES = [
    ("United Kingdom", "A country.", 900, (1, 0), None),
    ("UK", "", 100, (0.9, 0.3), "United Kingdom"),
    ("Leeds", "", 300, (1, 0), None),
    ("Leeds United", "A club.", 80, (0.9, 0.3), None),
    ("Violin", "", 50, (0, 1), None),
    ("Violins", "", 5, (0, 1), "Violin"),
    ("Window", "", 50, (0, 1), None),
    ("Windows", "", 40, (1, 0), None),
]
# key, entity, count, via
NAMES = [
    ("uk", 0, 200, "anchor"),
    ("uk", 1, 100, "title,anchor"),
    ("leeds", 2, 300, "title,anchor"),
    ("leeds", 3, 9, "anchor,head"),
    *((title.lower(), at, 5, "title,anchor") for at, (title, *_) in enumerate(ENTITIES) if at >= 4),
]


def test_only_a_title_that_editors_use_for_a_like_entity_is_folded(tmp_path):
    titles, leads, inlinks, topics, expected = zip(*ENTITIES, strict=True)
    pq.write_table(
        pa.table({"id": range(8), "title": titles, "description": leads}), tmp_path / "entities.parquet"
    )
    names = dict(zip(("key", "entity", "count", "via"), zip(*NAMES, strict=True), strict=True))
    pq.write_table(pa.table(names | {"rank": [0, 1, 0, 1, 0, 0, 0, 0]}), tmp_path / "refers_to.parquet")
    profiles = np.zeros(8, profile_type(2))
    profiles["inlinks"], profiles["topic"], profiles["has_page"] = inlinks, topics, list(map(bool, leads))
    canonical = canonical_entities(tmp_path, profiles, tmp_path / "spill", "en")
    assert [titles[to] if to != at else None for at, to in enumerate(canonical)] == list(expected)
