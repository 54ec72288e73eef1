"""Which encoding a file is in, by one call to chardet."""

import codecs
import heapq
import re

# On little text these win by chance: rare parts of ISO 8859, and wide encodings with no byte order mark.
_UNLIKELY = (
    *(f"iso8859-{part}" for part in (3, 4, 10, 13, 14, 15, 16)),
    *(f"utf-{bits}-{order}" for bits in (16, 32) for order in ("le", "be")),
)
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ASCII = bytes(range(128))
_SAMPLE_LINES = 100
_SHIFT_TO_KANJI = b"\x1b$B"  # ISO-2022-JP, in which Japanese mail is sent, has no byte beyond ASCII
_DECLARATION = re.compile(rb"<meta\s[^<>]{0,200}charset\s*=\s*[\"']?([\w-]{1,30})", re.IGNORECASE)
# Browsers read a page that declares one of these in its superset.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}


def declared_in(html: bytes) -> str | None:
    """For a page that is not Unicode: the encoding that it names, if its bytes fit that."""
    try:
        name = (
            codecs.lookup(found[1].decode()).name
            if (found := _DECLARATION.search(html, 0, 1 << 14))
            else "utf"
        )
        if name.startswith("utf"):
            return None
        name = _SUPERSETS.get(name, name)
        html[: html.rfind(b">")].decode(name)
    except (LookupError, ValueError):
        return None
    return name


def encoding_of(block: bytes) -> str | None:
    """The name of a codec, or None for bytes that are not text."""
    import chardet

    sample = next(filter(block.startswith, _MARKS), None) or _telling_lines(block)
    return chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        exclude_encodings=_UNLIKELY,
        max_bytes=len(sample) + 1,
        prefer_superset=True,
        compat_names=False,
        no_match_encoding=None,
        empty_input_encoding="utf-8",
    )["encoding"]


def _telling_lines(block: bytes) -> bytes:
    """The half with the most bytes beyond ASCII, since English around a few names would drown them."""
    lines = [
        line for line in block.splitlines(keepends=True) if not line.isascii() or _SHIFT_TO_KANJI in line
    ]
    sound = [line for line in lines if line.decode(errors="ignore").encode() == line]
    if 2 * len(sound) >= len(lines):
        lines = sound  # For one bad line, chardet would rule UTF-8 out.
    count = min(_SAMPLE_LINES, (len(lines) + 1) // 2)
    chosen = heapq.nlargest(count, range(len(lines)), key=lambda at: len(lines[at].translate(None, _ASCII)))
    # Without a line end before it, a line that opens with "OTTO" would pass for the start of a font file.
    return b"".join(b"\n" + lines[at] for at in sorted(chosen))
