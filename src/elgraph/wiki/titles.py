"""Page titles, spelled as MediaWiki stores them."""

import html
import re
import unicodedata
from dataclasses import dataclass
from urllib.parse import quote, unquote

MAX_TITLE_BYTES = 255

ENTITY = re.compile(r"&#?\w{1,8};")
_BIDI_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")
# As in MediaWiki. Gagauz, Kirmanjki and Laz take the rules of Turkish, their fallback language.
_SPECIAL_CAPITALS = {
    **{(language, "i"): "İ" for language in ("tr", "az", "gag", "kiu", "lzz")},
    ("kaa", "ı"): "Í",
}


@dataclass(frozen=True)
class TitleCase:
    """What a wiki does to the first letter of a title."""

    language: str = ""
    is_sensitive: bool = False

    def apply(self, title: str) -> str:
        if self.is_sensitive:
            return title
        # Title case leaves Georgian alone, as MediaWiki does; "ß" has no capital of one letter.
        first = _SPECIAL_CAPITALS.get((self.language, title[:1])) or title[:1].title()
        return first + title[1:] if len(first) == 1 else title


USUAL_CASE = TitleCase()


def normalize_title(raw: str, case: TitleCase = USUAL_CASE) -> str:
    """The stored form of a title as a link or URL spells it: "new_York#History" is "New York"."""
    return case.apply(clean_title(raw))


def clean_title(raw: str) -> str:
    """A title without escapes, a section or odd spaces, in the case that it was given in."""
    if "%" in raw:
        raw = unquote(raw)
    if "&" in raw:
        raw = ENTITY.sub(lambda entity: html.unescape(entity[0]), raw)
    if not raw.isascii():
        raw = _BIDI_MARKS.sub("", raw)
    title = " ".join(raw.partition("#")[0].replace("_", " ").split()).removeprefix(":").lstrip()
    # NFC takes quadratic time on a run of accents, and joins at most four characters into one.
    if len(title) <= 4 * MAX_TITLE_BYTES:
        title = unicodedata.normalize("NFC", title)
    return title


def page_url(base_url: str, title: str) -> str:
    return base_url + quote(title.replace(" ", "_"), safe=";@$!*(),/~:")
