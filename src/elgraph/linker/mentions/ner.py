"""Mentions from a spaCy pipeline, in place of our detector."""

from collections.abc import Callable, Iterator

from elgraph.documents import MAX_MENTION_CHARACTERS, Span
from elgraph.errors import InputError
from elgraph.turns import give_way

NUMERIC_LABELS = frozenset({"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"})
# spaCy's parser needs about a gigabyte for 100,000 characters.
_CHARACTERS_AT_ONCE = 20_000


def load_recogniser(model: str) -> Callable[[str], list[Span]]:
    try:
        import spacy
    except ImportError as error:
        raise InputError("--ner needs spaCy: install elgraph[spacy].") from error
    try:
        pipeline = spacy.load(model)
    except (OSError, ValueError) as error:
        raise InputError(
            f"spaCy cannot load {model!r}. Give a pipeline's folder, or install one with "
            "`python -m spacy download NAME`."
        ) from error

    def recognise(text: str) -> list[Span]:
        return [
            (offset + entity.start_char, offset + entity.end_char)
            for doc, offset in pipeline.pipe(_pieces(text), as_tuples=True, batch_size=1)
            for entity in doc.ents
            if entity.label_ not in NUMERIC_LABELS and len(entity.text) <= MAX_MENTION_CHARACTERS
        ]

    return recognise


def _pieces(text: str) -> Iterator[tuple[str, int]]:
    start = 0
    while start < len(text):
        give_way()
        end = start + _CHARACTERS_AT_ONCE
        if end < len(text):
            breaks = (text.rfind(mark, start + _CHARACTERS_AT_ONCE // 2, end) for mark in ("\n", ". ", " "))
            end = next((at + 1 for at in breaks if at >= 0), end)
        yield text[start:end].encode(errors="replace").decode(), start
        start = end
