"""The labels that the user has tuned on, kept so that every later training is tuned again."""

import json
from dataclasses import asdict
from pathlib import Path

from elgraph.errors import InputError, KnowledgeBaseError
from elgraph.formats.labels import GoldDocument, GoldMention
from elgraph.home import Home, write_atomically
from elgraph.versions import USER_DATA_FORMAT, mismatch


def kept_labels(home: Home) -> list[GoldDocument]:
    try:
        record = json.loads(_file(home).read_bytes())
        if record["format"] != USER_DATA_FORMAT:
            raise KnowledgeBaseError(mismatch(str(_file(home)), record["format"], USER_DATA_FORMAT))
        return [
            GoldDocument(each["id"], each["text"], [GoldMention(**mention) for mention in each["mentions"]])
            for each in record["documents"]
        ]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, KeyError, TypeError, InputError) as error:
        raise KnowledgeBaseError(
            f"Your labels in {_file(home)} cannot be read ({error}). Restore the file, or delete it."
        ) from None


def with_kept_labels(home: Home, new: list[GoldDocument]) -> list[GoldDocument]:
    """New labels for a text replace its old ones."""
    texts = {document.text for document in new}
    return [document for document in kept_labels(home) if document.text not in texts] + new


def keep_labels(home: Home, labels: list[GoldDocument]) -> None:
    if labels:
        write_atomically(
            _file(home), json.dumps({"format": USER_DATA_FORMAT, "documents": [*map(asdict, labels)]})
        )
    else:
        _file(home).unlink(missing_ok=True)


def _file(home: Home) -> Path:
    return home.path / "elgraph-labels.json"
