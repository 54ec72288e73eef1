"""Reading a dump file: its head, and its pages in chunks that any worker can take."""

import bz2
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import SEEK_CUR, BufferedIOBase, BytesIO
from pathlib import Path

import indexed_bzip2
from lxml import etree

from elgraph.errors import InputError
from elgraph.wiki.files import READABLE_FORMS, open_compressed, reading, refuse_hole
from elgraph.wiki.language import Site, fold_prefix

# MediaWiki allows 2 MB of wikitext, which escaping can make several times longer.
MAX_PAGE_BYTES = 8_000_000
CHUNK_BYTES = 12 << 20

_BLOCK_BYTES = 1 << 20
_BZIP2_RATIO = 4
_STREAM_START = re.compile(rb"BZh[1-9]1AY&SY")
_HEAD_BYTES = 1 << 16
_USUAL_STREAM_BYTES = 4 << 20
# A stream holds 100 pages of at most 2 MB.
_LONGEST_STREAM_BYTES = 200 << 20
_END = b"</mediawiki>"
_FILE_AND_CATEGORY_KEYS = ("6", "14")


@dataclass(frozen=True)
class Chunk:
    """Whole pages of a dump, as XML or as bzip2 streams. It holds its bytes, so workers need no files."""

    file: str
    data: bytes
    is_compressed: bool
    file_bytes: int
    oversize_pages: int = 0

    def pages(self) -> Iterator[bytes | None]:
        """Each page's XML, or None for a page past the size limit."""
        yield from [None] * self.oversize_pages
        with reading(self.file), _open_chunk(self) as content:
            for page in _split_pages(content):
                _refuse_entities(page or b"", self.file)
                yield page


class Dump:
    """One dump file. Opening it reads the head, and refuses what is not a MediaWiki export."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with open_compressed(path) as (content, _), path.open("rb") as raw:
            start = content.read(_HEAD_BYTES)
            head, found, rest = start.partition(b"</siteinfo>")
            # A tar file, or a zip without compression, shows its XML after a header with zeros.
            is_export = b"<mediawiki" in head.partition(b"\0")[0]
            if is_export and not found and len(start) < _HEAD_BYTES and _END not in start:
                raise EOFError
            if not (is_export and found):
                raise InputError(
                    f"{path} is not a Wikipedia dump: it does not start with <mediawiki> and <siteinfo>. "
                    f"Give a pages-articles XML file, {READABLE_FORMS}. Unpack any other archive first."
                )
            _refuse_entities(head, path)
            self.site = _read_site(etree.fromstring(head + found + _END), path)
            self.first_page = rest.partition(b"</id>")[0].strip() if b"</id>" in rest else None
            self._head_bytes = len(head + found)
            self.size = path.stat().st_size
            self._pages_offset = _multistream_offset(raw, self.size)

    def chunks(self, chunk_bytes: int = CHUNK_BYTES) -> Iterator[Chunk]:
        if self._pages_offset:
            return self._stream_chunks(chunk_bytes // _BZIP2_RATIO)
        return self._xml_chunks(chunk_bytes)

    def _stream_chunks(self, chunk_bytes: int) -> Iterator[Chunk]:
        """Cut a multistream file between streams, and leave decompression to the workers."""
        with reading(self.path), self.path.open("rb") as raw:
            raw.seek(self._pages_offset)
            done = 0
            while data := _read_streams(raw, chunk_bytes):
                yield Chunk(str(self.path), data, True, raw.tell() - done)
                done = raw.tell()

    def _xml_chunks(self, chunk_bytes: int) -> Iterator[Chunk]:
        with open_compressed(self.path) as (content, position):
            content.read(self._head_bytes)
            pages: list[bytes] = []
            size = oversize = done = 0
            for page in _split_pages(content):
                if page is None:
                    oversize += 1
                    continue
                pages.append(page)
                size += len(page)
                if size >= chunk_bytes:
                    yield Chunk(str(self.path), b"".join(pages), False, position() - done, oversize)
                    pages, size, oversize, done = [], 0, 0, position()
            yield Chunk(str(self.path), b"".join(pages), False, self.size - done, oversize)


def _refuse_entities(xml: bytes, file: str | Path) -> None:
    if b"<!DOCTYPE" in xml:
        raise InputError(f"{file} declares XML entities, which no Wikipedia dump does.")


def _read_site(root: etree._Element, path: Path) -> Site:
    wiki = root.findtext("{*}siteinfo/{*}dbname", "")
    base = root.findtext("{*}siteinfo/{*}base", "")
    language = root.get("{http://www.w3.org/XML/1998/namespace}lang") or wiki.removesuffix("wiki")
    if not language:
        raise InputError(f"{path} does not name its wiki or its language.")
    names = {space.get("key"): fold_prefix(space.text) for space in root.iter("{*}namespace") if space.text}
    # The articles' namespace may have a rule of its own.
    cases = {space.get("key"): space.get("case") for space in root.iter("{*}namespace")}
    case = cases.get("0") or root.findtext("{*}siteinfo/{*}case", "")
    server = re.match(r"https?://[^/]+/(?:wiki/|.*/)?", base)
    return Site(
        wiki=wiki or f"{language}wiki",
        language=language,
        base_url=server[0] if server else f"https://{language}.wikipedia.org/wiki/",
        namespaces=frozenset(names.values()),
        embedding_namespaces=frozenset(names[key] for key in _FILE_AND_CATEGORY_KEYS if key in names),
        case_sensitive=case.strip() == "case-sensitive",
    )


def _multistream_offset(raw: BufferedIOBase, size: int) -> int:
    """Where the pages begin, if the file is a bzip2 stream for the head and then short streams; else 0."""
    start = raw.read(_USUAL_STREAM_BYTES)
    if len(_STREAM_START.findall(start)) < 3 or not _STREAM_START.match(start):
        return 0
    stream = bz2.BZ2Decompressor()
    if not (stream.decompress(start, _HEAD_BYTES).rstrip().endswith(b"</siteinfo>") and stream.eof):
        return 0
    raw.seek(max(0, size - _USUAL_STREAM_BYTES))
    tail = raw.read()
    if not (starts := [found.start() for found in _STREAM_START.finditer(tail)]):
        return 0
    _check_last_stream(tail[starts[-1] :])
    return len(start) - len(stream.unused_data)


def _read_streams(raw: BufferedIOBase, size: int) -> bytes:
    """`size` bytes, and on to the start of the next stream."""
    data, searched = bytearray(raw.read(size)), size
    while more := raw.read(_BLOCK_BYTES):
        data += more
        if start := _STREAM_START.search(data, searched):
            raw.seek(start.start() - len(data), SEEK_CUR)
            return bytes(data[: start.start()])
        searched = max(size, len(data) - len(_STREAM_START.pattern))
        if len(data) > size + _LONGEST_STREAM_BYTES:
            raise ValueError("a bzip2 stream has no end")
    return bytes(data)


def _check_last_stream(data: bytes) -> None:
    """A multistream file that is cut between two streams is still valid bzip2."""
    stream = bz2.BZ2Decompressor()
    end = stream.decompress(data, _BLOCK_BYTES)
    while not (stream.eof or stream.needs_input):
        end = end[-_HEAD_BYTES:] + stream.decompress(b"", _BLOCK_BYTES)
    if not (stream.eof and end.rstrip().endswith(_END)):
        raise EOFError


def _open_chunk(chunk: Chunk) -> BufferedIOBase:
    """Decompressors take a damaged stream for the end of the data, so the true end is marked."""
    if chunk.is_compressed:
        return indexed_bzip2.open(BytesIO(chunk.data + bz2.compress(_END)), parallelization=1)
    return BytesIO(chunk.data + _END)


def _split_pages(content: BufferedIOBase) -> Iterator[bytes | None]:
    rest, is_oversize = b"", False
    while block := content.read(_BLOCK_BYTES):
        # No parser sees an oversize page, and a long hole would pass for one.
        refuse_hole(block)
        *pages, rest = (rest + block).split(b"</page>")
        for page in pages:
            yield None if is_oversize or len(page) > MAX_PAGE_BYTES else page + b"</page>"
            is_oversize = False
        if len(rest) > MAX_PAGE_BYTES:
            rest, is_oversize = rest[-len(b"</page>") :], True
    if is_oversize or _END not in rest or rest.replace(_END, b"").strip():
        raise EOFError
