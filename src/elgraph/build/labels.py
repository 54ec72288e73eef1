"""The labels that the user has tuned on, kept so that every later training is tuned again."""

from dataclasses import asdict
from typing import Any

from elgraph.build.kept_files import keep, read_kept
from elgraph.errors import InputError
from elgraph.formats.labels import GoldDocument, GoldMention, has_answers
from elgraph.home import Home


def kept_labels(home: Home) -> list[GoldDocument]:
    return read_kept(home, "labels", lambda record: [*map(labelled_document, record["documents"])]) or []


def labelled_document(fields: dict[str, Any]) -> GoldDocument:
    return GoldDocument(fields["id"], fields["text"], [GoldMention(**each) for each in fields["mentions"]])


def with_kept_labels(home: Home, new: list[GoldDocument]) -> list[GoldDocument]:
    if not has_answers(new):
        raise InputError('Tuning needs a "title" or a "qid" on each mention, and some have only a "type".')
    return overlaid(kept_labels(home), new)


def overlaid(old: list[GoldDocument], new: list[GoldDocument]) -> list[GoldDocument]:
    """New labels for a text replace its old ones."""
    texts = {document.text for document in new}
    return [document for document in old if document.text not in texts] + new


def keep_labels(home: Home, labels: list[GoldDocument]) -> None:
    keep(home, "labels", {"documents": [*map(asdict, labels)]} if labels else None)
