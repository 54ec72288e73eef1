"""The two tab-separated gold formats: AIDA's token per line, and Microposts' tweet per line."""

import re
from collections.abc import Iterator

from elgraph.documents import Span
from elgraph.errors import InputError
from elgraph.formats.labels import GoldDocument, GoldMention, title_of

_DOCUMENT_START = "-DOCSTART-"
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_LABEL = re.compile(r"https?://\S+|NIL\d*")


def read_tsv(content: str) -> list[GoldDocument]:
    lines = [line.rstrip("\t ") for line in re.split(r"\r\n|\r|\n", content)]
    if content.lstrip().startswith(_DOCUMENT_START):
        starts = [number for number, line in enumerate(lines) if line.startswith(_DOCUMENT_START)]
        return [
            _aida_document(lines[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)
        ]
    return [_tweet(line, number) for number, line in enumerate(lines, 1) if line]


def _aida_document(lines: list[str]) -> GoldDocument:
    """Tokens joined by spaces, a sentence to a line."""
    pieces: list[str] = []
    mentions: list[GoldMention] = []
    length, gap = 0, ""
    for line in lines[1:]:
        if not line:
            gap = "\n" if pieces else ""
            continue
        token, tag, _, label, *_ = [*line.split("\t"), "", "", ""]
        start = length + len(gap)
        pieces += [gap, token]
        length, gap = start + len(token), " "
        if tag == "I" and mentions:
            mentions[-1] = GoldMention(mentions[-1].start, length, mentions[-1].title)
        elif tag in ("B", "I"):
            title = title_of(_ESCAPE.sub(lambda match: chr(int(match[1], 16)), label))
            mentions.append(GoldMention(start, length, title))
    name = lines[0].removeprefix(_DOCUMENT_START).strip().removeprefix("(").removesuffix(")")
    return GoldDocument(name, "".join(pieces), mentions)


def _tweet(line: str, number: int) -> GoldDocument:
    identifier, *fields = line.split("\t")
    # The pairs are read from the right, since a tweet may hold a tab.
    pairs: list[tuple[str, str]] = []
    while len(fields) > 2 and _LABEL.fullmatch(fields[-1]):
        pairs.insert(0, (fields[-2], fields[-1]))
        del fields[-2:]
    text = "\t".join(fields)
    is_quoted = len(text) > 1 and text[0] == text[-1] == '"'
    if not fields or (len(fields) > 1 and not is_quoted):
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
