"""JSON Lines, read a line at a time, so that one bad line costs only itself."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from typing import Any, NamedTuple

from elgraph.documents import MAX_DOCUMENT_CHARACTERS, MAX_MENTIONS, Span, fail, without_errors
from elgraph.errors import InputError, LimitError
from elgraph.formats.input_kinds import KINDS, SPANS_LINES, suffix_of
from elgraph.formats.text_files import TextFile, is_decoded

SUFFIXES = (*KINDS["jsonl"], *KINDS["json"])
# Room for the longest document with its escapes and mentions.
MAX_LINE_CHARACTERS = 3 * MAX_DOCUMENT_CHARACTERS

Record = dict[str, Any]


class Row(NamedTuple):
    place: str  # as errors name it: "line 7"
    number: int  # what its default id is made from
    fields: Record


def read_records[T](file: TextFile, convert: Callable[[Record, int], T]) -> Iterator[T]:
    """`convert(record, line number)` for each line that is not blank, with its keys in lower case."""
    return converted(
        line_rows(file), file.name, lambda row: convert(as_record(row.fields, "each line"), row.number)
    )


def converted[T](rows: Iterable[Row | InputError], name: str, convert: Callable[[Row], T]) -> Iterator[T]:
    """The first bad row raises, with its file and place."""
    for row in without_errors(rows, fail):
        try:
            item = convert(row)
        except InputError as error:
            raise type(error)(f"{name}, {row.place}: {error}") from None
        yield item


def line_rows(file: TextFile) -> Iterator[Row | InputError]:
    if SPANS_LINES.match(file.head):
        raise InputError(
            f"{file.name}: is not JSON Lines, which has one whole object on each line and no [ ]."
        )
    for number, line in enumerate(iter(lambda: file.read_line(MAX_LINE_CHARACTERS + 1), ""), 1):
        place = f"{file.name}, line {number}"
        if len(line) > MAX_LINE_CHARACTERS:
            yield LimitError(f"{place}: is longer than the limit of {MAX_LINE_CHARACTERS:,} characters.")
            while line and not line.endswith(("\n", "\r")):
                line = file.read_line(1 << 20)
        elif not is_decoded(line):
            yield file.misfit(place)
        elif not line.isspace():
            found = _parsed(line, place)
            yield found if isinstance(found, InputError) else Row(f"line {number}", number, found)


def limited_decoder(place: str) -> json.JSONDecoder:
    """For one row. Parsing takes twenty times the row's memory, so it stops at the limit."""
    objects = count()

    def counted(record: Record) -> Record:
        if next(objects) > MAX_MENTIONS:
            raise LimitError(f"{place}: has more mentions than the limit of {MAX_MENTIONS:,}.")
        return record

    return json.JSONDecoder(strict=False, object_hook=counted)


def _parsed(line: str, place: str) -> Record | InputError:
    try:
        # Files that were joined end to end keep their byte order marks.
        value = limited_decoder(place).decode(line.removeprefix("\ufeff"))
    except LimitError as error:
        return error.with_traceback(None)
    except (ValueError, RecursionError) as error:
        reason = f" ({error.msg} at column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
        return InputError(f"{place}: is not JSON{reason}. Each line must hold one whole object.")
    if not isinstance(value, dict):
        return InputError(f"{place}: each line must be a JSON object, {{...}}.")
    return value


def is_json_lines(file: TextFile) -> bool:
    """By its suffix, or by a first line that opens an object."""
    return suffix_of(file.name) in SUFFIXES or bool(re.match(r'\s*\{ *"[^"\n]*" *:', file.head))


def as_record(value: object, what: str) -> Record:
    """A JSON object with its keys in lower case."""
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a JSON object, {{...}}.")
    return {key.strip().lower(): field for key, field in value.items()}


def text_of(record: Record) -> str:
    if not isinstance(text := record.get("text"), str):
        raise no_text(record, "text")
    return text


def no_text(record: Record, key: str) -> InputError:
    keys = ", ".join(map(json.dumps, islice(record, 10))) or "none"
    return InputError(f'needs a string under the key "{key}". Its keys are {keys:.200}.')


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
