"""Which id a document is saved under when the user gave it none: one source, one document."""

import hashlib
import json

from elgraph.documents import LinkedText
from elgraph.graph.bolt import Run
from elgraph.graph.schema import OURS

_OF_SOURCE = f"MATCH (d:ElgraphDocument {{source: $source, {OURS}}}) RETURN d.id"
_HOLDER = f"""
MATCH (d:ElgraphDocument {{id: $id, {OURS}}})-[:STORED_AS]->(record:ElgraphRecord)
RETURN CASE WHEN d.source IS NULL THEN record.json END
"""
_DIGEST_CHARACTERS = 6


def source_of(document: LinkedText) -> str | None:
    """Its file and line or, for a text that is in no file, a digest. None if the user gave its id."""
    if document.origin is None or document.origin.default_id != document.id:
        return None
    return document.origin.file or f"text {_digest(json.dumps([document.id, document.text]))[:32]}"


def free_id(run: Run, default_id: str, source: str, text: str) -> str:
    """The id that this source already has, else one that no other source has."""
    if known := run(_OF_SOURCE, source=source):
        return known[0][0]
    chosen = default_id
    while holder := run(_HOLDER, id=chosen):
        # A record without a source can only be known by its text.
        if (record := holder[0][0]) and json.loads(record)["text"] == text:
            break
        # A digest, since counting up would cost a query for each text that was ever piped in.
        chosen = f"{default_id}~{_digest(chosen + source)[:_DIGEST_CHARACTERS]}"
    return chosen


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
