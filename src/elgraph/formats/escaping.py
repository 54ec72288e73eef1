"""Users' text made harmless where it is shown: in a terminal, a spreadsheet or an XML file."""

import csv
import io
import json
import re
from collections.abc import Iterable

# Controls, line separators, overrides of the writing direction, and what XML and UTF-8 cannot hold.
_STEERING = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")


def printable(text: str) -> str:
    r"""One line of text, with characters that could steer a terminal spelled out as \x1b or \n."""
    return _STEERING.sub(lambda match: ascii(match[0])[1:-1], text)


def json_text(value: object) -> str:
    """JSON on one line that keeps every script readable, and loses nothing."""
    return _STEERING.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def spreadsheet_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = printable(text)
    return f"'{text}" if _FORMULA.match(text) else text


def unescaped_cell(cell: str) -> str:
    """Without the mark that `spreadsheet_cell` puts before a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    safe = ([spreadsheet_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    # Quoting all text also keeps "a;=1" in one cell where spreadsheets split at semicolons.
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(safe)
    return text.getvalue()
