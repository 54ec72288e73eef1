"""JSON Lines, read a line at a time, so that one bad line costs only itself."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any, TypeVar

from elgraph.documents import MAX_DOCUMENT_CHARACTERS, MAX_MENTIONS, OnError, Span, fail
from elgraph.errors import InputError, LimitError
from elgraph.formats.text_files import TextFile, is_decoded

SUFFIXES = (".jsonl", ".ndjson", ".json")
# Room for the longest document with its escapes and mentions.
MAX_LINE_CHARACTERS = 3 * MAX_DOCUMENT_CHARACTERS

Record = dict[str, Any]
T = TypeVar("T")


def read_records(
    file: TextFile, convert: Callable[[Record, int], T], on_error: OnError = fail
) -> Iterator[T]:
    """`convert(record, line number)` for each line that is not blank. Errors gain the file and line."""
    if re.match(r"\s*(\[|\{\s*[\r\n])", file.head):
        raise InputError(
            f"{file.name}: is not JSON Lines, which has one whole object on each line and no [ ]."
        )
    for number, line in enumerate(iter(lambda: file.read_line(MAX_LINE_CHARACTERS + 1), ""), 1):
        place = f"{file.name}, line {number}"
        if len(line) > MAX_LINE_CHARACTERS:
            on_error(LimitError(f"{place}: is longer than the limit of {MAX_LINE_CHARACTERS:,} characters."))
            while line and not line.endswith(("\n", "\r")):
                line = file.read_line(1 << 20)
        elif not is_decoded(line):
            on_error(file.misfit(place))
        elif not line.isspace():
            try:
                item = _converted(line, number, place, convert)
            except InputError as error:
                on_error(error)
            else:
                yield item


def _converted(line: str, number: int, place: str, convert: Callable[[Record, int], T]) -> T:
    objects = count()

    def counted(record: Record) -> Record:
        """Parsing takes twenty times the line's memory, so it stops at the limit."""
        if next(objects) > MAX_MENTIONS:
            raise LimitError(f"{place}: has more mentions than the limit of {MAX_MENTIONS:,}.")
        return record

    try:
        # Files that were joined end to end keep their byte order marks.
        value = json.loads(line.removeprefix("\ufeff"), strict=False, object_hook=counted)
    except (ValueError, RecursionError) as error:
        reason = f" ({error.msg} at column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{place}: is not JSON{reason}. Each line must hold one whole object.") from None
    try:
        return convert(as_record(value, "each line"), number)
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def is_json_lines(file: TextFile) -> bool:
    """By its suffix, or by a first line that opens an object."""
    return file.name.lower().endswith(SUFFIXES) or bool(re.match(r'\s*\{ *"[^"\n]*" *:', file.head))


def as_record(value: object, what: str) -> Record:
    """A JSON object with its keys in lower case."""
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a JSON object, {{...}}.")
    return {key.strip().lower(): field for key, field in value.items()}


def text_of(record: Record) -> str:
    if not isinstance(text := record.get("text"), str):
        keys = ", ".join(map(json.dumps, islice(record, 10))) or "none"
        raise InputError(f'needs a string under the key "text". Its keys are {keys:.200}.')
    return text


def id_of(record: Record, default: str) -> str | int:
    if (identifier := record.get("id")) is None:
        return default
    if type(identifier) not in (str, int):
        raise InputError('"id" must be a string or a whole number.')
    return identifier


def mentions_of(record: Record) -> list[Record] | None:
    if (mentions := record.get("mentions")) is None:
        return None
    if not isinstance(mentions, list):
        raise InputError('"mentions" must be a list of {"start": ..., "end": ...}.')
    return [as_record(mention, "each mention") for mention in mentions]


def span_of(mention: Record) -> Span:
    start, end = mention.get("start"), mention.get("end")
    # Data frames write whole numbers as 12.0.
    if not all(type(at) is int or (type(at) is float and at.is_integer()) for at in (start, end)):
        raise InputError('each mention needs whole numbers "start" and "end".')
    return int(mention["start"]), int(mention["end"])
