"""A JSON array of objects or texts, or objects that span lines, read an item at a time."""

import json
import re
from collections.abc import Iterator
from itertools import count

from elgraph.errors import InputError, LimitError
from elgraph.formats.json_lines import MAX_LINE_CHARACTERS, Row, limited_decoder
from elgraph.formats.text_files import TextFile, is_decoded

_BLOCK_CHARACTERS = 1 << 16
_NEXT = re.compile(r"[^\s\ufeff]")


def json_rows(file: TextFile) -> Iterator[Row | InputError]:
    stream, numbers = _Stream(file), count(1)

    def row() -> Row | InputError:
        place = f"item {(number := next(numbers))}"
        value, source = stream.value(f"{file.name}, {place}")
        if not is_decoded(source):
            return file.misfit(f"{file.name}, {place}")
        if isinstance(value, dict | str | None):
            return Row(place, number, value if isinstance(value, dict) else {"text": value})
        return InputError(f"{file.name}, {place}: must be a JSON object, {{...}}, or a string.")

    while stream.peek():
        if not stream.take("["):
            yield row()
            continue
        while not stream.take("]"):
            if not stream.peek():
                raise InputError(f"{file.name}: is cut short, since its array has no closing ].")
            yield row()
            stream.take(",")


class _Stream:
    def __init__(self, file: TextFile) -> None:
        self._file, self._text, self._at = file, "", 0

    def peek(self) -> str:
        """The next character that is no space."""
        while not (found := _NEXT.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_on():
                return ""
        self._at = found.start()
        return found[0]

    def take(self, mark: str) -> bool:
        is_next = self.peek() == mark
        self._at += is_next
        return is_next

    def value(self, place: str) -> tuple[object, str]:
        """The next value, and its source."""
        while True:
            try:
                value, end = limited_decoder(place).raw_decode(self._text, self._at)
            except (ValueError, RecursionError) as error:
                reason = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else ""
                # Either the item goes on in the next block, or it is broken.
                is_cut = isinstance(error, json.JSONDecodeError) and (
                    error.pos > len(self._text) - 20 or reason.startswith("Unterminated")
                )
                if is_cut and len(self._text) - self._at > MAX_LINE_CHARACTERS:
                    raise LimitError(
                        f"{place}: is longer than the limit of {MAX_LINE_CHARACTERS:,} characters."
                    ) from None
                if not (is_cut and self._read_on()):
                    because = f" ({reason})" * bool(reason)
                    raise InputError(f"{place}: is not JSON{because}, so the rest is not read.") from None
            else:
                start, self._at = self._at, end
                return value, self._text[start:end]

    def _read_on(self) -> bool:
        """It doubles what is held, so a long item is parsed only a few times."""
        held = self._text[self._at :]
        block = self._file.read_part(max(_BLOCK_CHARACTERS, min(len(held), MAX_LINE_CHARACTERS - len(held))))
        self._text, self._at = held + block, 0
        return bool(block)
