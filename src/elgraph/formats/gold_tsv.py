"""The two tab-separated gold formats: AIDA's token per line, and Microposts' tweet per line."""

import csv
import re
from collections.abc import Iterator

from elgraph.documents import Span
from elgraph.errors import InputError
from elgraph.formats.labels import GoldDocument, GoldMention, qid_of, title_of

_DOCUMENT_START = "-DOCSTART-"
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_HEADER = re.compile(r"(?:tweet[ _]?)?id", re.IGNORECASE)
_LABEL = re.compile(r"<?https?://\S+|NIL\d*")


def read_tsv(content: str) -> list[GoldDocument]:
    rows = _rows(content)
    if starts := [at for at, row in enumerate(rows) if row and row[0].upper().startswith(_DOCUMENT_START)]:
        if any(row[1:2] == ["B"] for row in rows[: starts[0]]):
            raise InputError(f"has mentions before its first {_DOCUMENT_START}.")
        ends = [*starts[1:], len(rows)]
        return [_aida_document(rows[start:end]) for start, end in zip(starts, ends, strict=True)]
    numbered = [(number, row) for number, row in enumerate(rows, 1) if row]
    has_header = bool(numbered) and _HEADER.fullmatch(numbered[0][1][0]) is not None
    return [_tweet(row, number) for number, row in numbered[has_header:]]


def _rows(content: str) -> list[list[str]]:
    """As published, cells lie between tabs and quotes are text. A spreadsheet saves them as CSV instead."""
    marker = re.search(r'([\t;,]) *"?(?:B"? *\1|<?https?://|(?:\w+:)?Q\d+"? *(?:\1|[\r\n]|\Z))', content)
    delimiter = "\t" if marker is None or "\t" in content else marker[1]
    is_csv = delimiter != "\t" or re.search(r'\A\s*"|^""""', content, re.MULTILINE)
    rows = []
    for number, line in enumerate(re.split(r"\r\n|\r|\n", content), 1):
        try:
            cells = next(csv.reader([line], delimiter=delimiter)) if is_csv else line.split("\t")
        except csv.Error as error:
            raise InputError(f"line {number} is not valid CSV ({error}).") from None
        rows.append([cell.strip(" ") for cell in cells])
        while rows[-1] and not rows[-1][-1]:
            rows[-1].pop()
    return rows


def _aida_document(rows: list[list[str]]) -> GoldDocument:
    """Tokens joined by spaces, a sentence to a line."""
    pieces: list[str] = []
    mentions: list[GoldMention] = []
    length, gap = 0, ""
    for row in rows[1:]:
        if not row:
            gap = "\n" if pieces else ""
            continue
        token, tag, _, label, *_ = [*row, "", "", ""]
        start = length + len(gap)
        pieces += [gap, token]
        length, gap = start + len(token), " "
        if tag == "I" and mentions:
            mentions[-1] = GoldMention(mentions[-1].start, length, mentions[-1].title)
        elif tag in ("B", "I"):
            title = title_of(_ESCAPE.sub(lambda match: chr(int(match[1], 16)), label))
            mentions.append(GoldMention(start, length, title))
        elif tag not in ("", "O"):
            raise InputError(f"the token {token!r:.80} has {tag!r:.80} in its second column, not B or I.")
    name = rows[0][0][len(_DOCUMENT_START) :].strip().removeprefix("(").removesuffix(")")
    return GoldDocument(name, "".join(pieces), mentions)


def _tweet(row: list[str], number: int) -> GoldDocument:
    identifier, *fields = row
    # The pairs are read from the right, since a tweet may hold a tab.
    pairs: list[tuple[str, str]] = []
    while len(fields) > 2 and (_LABEL.fullmatch(fields[-1]) or qid_of(fields[-1])):
        pairs.insert(0, (fields[-2], fields[-1]))
        del fields[-2:]
    text = "\t".join(fields)
    is_quoted = len(text) > 1 and text[0] == text[-1] == '"'
    if not fields or (len(fields) > 1 and (not is_quoted or fields[0].endswith('"'))):
        raise InputError(
            f"line {number} is neither AIDA's {_DOCUMENT_START} nor Microposts' "
            "id, text, and pairs of a mention and an address, with tabs between them."
        )
    text = text[1:-1] if is_quoted else text
    mentions: list[GoldMention] = []
    for words, label in pairs:
        if (span := next(_places(text, words, mentions), None)) is None:
            raise InputError(f"line {number}: the mention {words!r} is not in the text.")
        mentions.append(GoldMention(*span, title_of(label)))
    return GoldDocument(identifier, text, mentions)


def _places(text: str, words: str, earlier: list[GoldMention]) -> Iterator[Span]:
    """Where a mention without offsets may be, likeliest first: after the last one, and as whole words."""
    # "Amy Winehouse" stands for "#Amy #Winehouse".
    pattern = r"[\s#@]+".join(map(re.escape, words.split()))
    taken = {(mention.start, mention.end) for mention in earlier}
    for start in (earlier[-1].end if earlier else 0, 0):
        for form in (rf"(?<!\w){pattern}(?!\w)", pattern):
            yield from (m.span() for m in re.compile(form).finditer(text, start) if m.span() not in taken)
