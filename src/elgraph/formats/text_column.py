"""Which of a table's columns holds the texts."""

import re
from collections.abc import Sequence

from elgraph.errors import InputError
from elgraph.formats.json_lines import Record

_KINDS_OF_TEXT = (
    *("abstract", "article", "comment", "description", "message", "paragraph", "passage", "review"),
    *("sentence", "story", "summary", "transcript", "tweet"),
)
_WHOLE_TEXT = ("text", "body", "content")
_OWNERS = (*_KINDS_OF_TEXT, "", "doc", "document", "email", "full", "news", "page", "plain", "post", "raw")
# The surest first. They are compared without spaces, hyphens and a plural's "s".
_OBVIOUS_NAMES = (
    {"text"},
    {owner + part for owner in _OWNERS for part in _WHOLE_TEXT}
    | {"tekst", "testo", "texte", "texto", "текст", "内容", "文本", "本文", "正文"},
    set(_KINDS_OF_TEXT),
)
_WORD = re.compile(r"[^\W\d_]{2}|^[^\W\d_]$")
_REPEATED = re.compile(r"\.\d+$")
_LISTED_COLUMNS = 40


def column_key(name: str) -> str:
    return " ".join(name.split()).lower()


def text_column(sample: Sequence[Record], id_column: str | None) -> str:
    """The obviously named column, or else the only one with words in these first rows."""
    names = columns_of(sample)
    others = [name for name in names if column_key(name) != column_key(id_column or "id")]
    filled = {name: [row[name] for row in sample if row.get(name) not in (None, "")] for name in others}
    worded = [name for name in others if any(map(_has_words, filled[name]))]
    empty = [name for name in others if not filled[name]]
    # A column "article" or "comments" may hold numbers, or be empty beside the texts.
    for obvious, possible in zip(_OBVIOUS_NAMES, (others, [*worded, *empty], worded or empty), strict=True):
        found = [name for name in possible if _bare(name) in obvious]
        if not any(map(_REPEATED.search, found)):
            found = [name for name in found if column_key(name) == "text"] or found  # beside "texts"
        if len(set(map(column_key, found))) == 1:
            return found[0]
        if found:
            break
    # Without a header, the first text would pass for a name.
    is_numbered = names == [str(place) for place in range(len(names))]  # as by pandas
    has_header = len(others) < len(names) or is_numbered or all(map(is_name, names))
    is_lone = len(names) == len(others) == 1 and not isinstance(sample[0].get(names[0]), list | dict)
    if is_lone or (len(worded) == 1 and has_header):
        return (worded or others)[0]
    raise InputError(f"has no one obvious column of texts. Name it with --text-column. {listed(names)}")


def is_obvious(name: str) -> bool:
    return any(_bare(name) in names for names in _OBVIOUS_NAMES)


def columns_of(sample: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(name for row in sample for name in row))


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(f"{name!r:.60}" for name in names[:_LISTED_COLUMNS]) or "none"
    return f"Its columns are {shown}{' and more' * (len(names) > _LISTED_COLUMNS)}."


def _bare(name: str) -> str:
    # Two columns of one name are equally obvious.
    return re.sub("[ _.-]+", "", _REPEATED.sub("", name[:100].lower())).removesuffix("s")


def _has_words(value: object) -> bool:
    return isinstance(value, str | bytes) and _WORD.search(str(value)) is not None


def is_name(cell: str) -> bool:
    name = cell.strip()
    return len(name) <= 30 and len(name.split()) <= 3 and _has_words(name) and not ends_sentence(name)


def ends_sentence(cell: str) -> bool:
    return cell.rstrip().endswith(tuple(".!?:。！？"))
