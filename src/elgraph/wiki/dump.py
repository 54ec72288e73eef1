"""Reading a dump file: its head, and its pages in chunks that any worker can take."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

from lxml import etree

from elgraph.errors import InputError
from elgraph.wiki.language import Site

# MediaWiki allows 2 MB of wikitext, which escaping can make several times longer.
MAX_PAGE_BYTES = 10 << 20
CHUNK_BYTES = 12 << 20

_BLOCK_BYTES = 1 << 20
_BZIP2_RATIO = 4
_STREAM_START = re.compile(rb"BZh[1-9]1AY&SY")
_OPENERS = {b"BZ": bz2.open, b"\x1f\x8b": gzip.open, b"\xfd7": lzma.open}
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
        with reading(self.file):
            yield from _split_pages(_decompress(self.data) if self.is_compressed else [self.data], b"")


@contextmanager
def reading(file: str | Path) -> Iterator[None]:
    """Turn the errors of decompressors and parsers into one that names the file."""
    try:
        yield
    except EOFError as error:
        raise InputError(f"{file} is cut off. Download it again.") from error
    except (OSError, lzma.LZMAError, zlib.error, etree.XMLSyntaxError) as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from error
        raise InputError(f"{file} is corrupt ({error}). Download it again.") from error


@contextmanager
def open_compressed(path: Path) -> Iterator[tuple[BufferedIOBase, BufferedIOBase]]:
    """A file's content, and the file itself, whose position tells the progress."""
    with reading(path), path.open("rb") as raw:
        opener = _OPENERS.get(raw.peek(2)[:2])
        with opener(raw) if opener else raw as content:  # type: ignore[operator]
            yield content, raw


class Dump:
    """One dump file. Opening it reads the head, and refuses what is not a MediaWiki export."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with open_compressed(path) as (content, raw):
            start = content.read(1 << 16)
            head, found, rest = start.partition(b"</siteinfo>")
            if not found and b"<mediawiki" in start[:1000] and len(start) < 1 << 16 and _END not in start:
                raise EOFError
            if not found or b"<mediawiki" not in head:
                raise InputError(f"{path} is not a Wikipedia dump: it has no <mediawiki> and <siteinfo>.")
            if b"<!DOCTYPE" in head:
                raise InputError(f"{path} declares XML entities, which no Wikipedia dump does.")
            self.site = _read_site(etree.fromstring(head + found + _END), path)
            self.first_page = rest.partition(b"</id>")[0].strip() if b"</id>" in rest else None
            self._head_bytes = len(head + found)
            raw.seek(0)
            self._pages_offset = _multistream_offset(raw.read(1 << 16))
            self.size = path.stat().st_size
            if self._pages_offset:
                raw.seek(max(0, self.size - 4 * _BLOCK_BYTES))
                _check_last_stream(raw.read())

    def chunks(self, chunk_bytes: int = CHUNK_BYTES) -> Iterator[Chunk]:
        if self._pages_offset:
            return self._stream_chunks(chunk_bytes // _BZIP2_RATIO)
        return self._xml_chunks(chunk_bytes)

    def _stream_chunks(self, chunk_bytes: int) -> Iterator[Chunk]:
        """Cut a multistream file between streams, and leave decompression to the workers."""
        with reading(self.path), self.path.open("rb") as raw:
            done = 0
            data = raw.read(self._pages_offset)[:0]
            while data := data + raw.read(chunk_bytes):
                while not (cut := _STREAM_START.search(data, chunk_bytes)) and (more := raw.read(1 << 19)):
                    data += more
                end = cut.start() if cut else len(data)
                position = raw.tell() - len(data) + end
                yield Chunk(str(self.path), data[:end], True, position - done)
                data, done = data[end:], position

    def _xml_chunks(self, chunk_bytes: int) -> Iterator[Chunk]:
        with open_compressed(self.path) as (content, raw):
            content.read(self._head_bytes)
            pages: list[bytes] = []
            size = oversize = done = 0
            for page in _split_pages(iter(lambda: content.read(_BLOCK_BYTES), b""), _END):
                if page is None:
                    oversize += 1
                    continue
                pages.append(page)
                size += len(page)
                if size >= chunk_bytes:
                    yield Chunk(str(self.path), b"".join(pages), False, raw.tell() - done, oversize)
                    pages, size, oversize, done = [], 0, 0, raw.tell()
            yield Chunk(str(self.path), b"".join(pages), False, self.size - done, oversize)


def _read_site(root: etree._Element, path: Path) -> Site:
    wiki = root.findtext("{*}siteinfo/{*}dbname", "")
    base = root.findtext("{*}siteinfo/{*}base", "")
    language = root.get("{http://www.w3.org/XML/1998/namespace}lang") or wiki.removesuffix("wiki")
    if not language:
        raise InputError(f"{path} does not name its wiki or its language.")
    names = {space.get("key"): space.text.lower() for space in root.iter("{*}namespace") if space.text}
    server = re.match(r"https?://[^/]+/(?:wiki/|.*/)?", base)
    return Site(
        wiki=wiki or f"{language}wiki",
        language=language,
        base_url=server[0] if server else f"https://{language}.wikipedia.org/wiki/",
        namespaces=frozenset(names.values()),
        embedding_namespaces=frozenset(names[key] for key in _FILE_AND_CATEGORY_KEYS if key in names),
    )


def _multistream_offset(start: bytes) -> int:
    """Where the pages begin if the head is a bzip2 stream of its own, else 0."""
    if not _STREAM_START.match(start):
        return 0
    stream = bz2.BZ2Decompressor()
    head = stream.decompress(start, _BLOCK_BYTES)
    is_multistream = stream.eof and head.rstrip().endswith(b"</siteinfo>")
    return len(start) - len(stream.unused_data) if is_multistream else 0


def _check_last_stream(tail: bytes) -> None:
    """A multistream file that is cut between two streams is still valid bzip2."""
    starts = [stream.start() for stream in _STREAM_START.finditer(tail)]
    end = b""
    for block in _decompress(tail[starts[-1] :]) if starts else ():
        end = (end + block).rstrip()[-len(_END) :]
    if end != _END:
        raise EOFError


def _decompress(data: bytes) -> Iterator[bytes]:
    """Unlike `bz2.open`, this does not take a damaged stream for the end of the file."""
    while data:
        stream = bz2.BZ2Decompressor()
        yield stream.decompress(data, _BLOCK_BYTES)
        while not stream.eof:
            if stream.needs_input:
                raise EOFError
            yield stream.decompress(b"", _BLOCK_BYTES)
        data = stream.unused_data


def _split_pages(blocks: Iterable[bytes], required_end: bytes) -> Iterator[bytes | None]:
    rest, is_oversize = b"", False
    for block in blocks:
        *pages, rest = (rest + block).split(b"</page>")
        for page in pages:
            yield None if is_oversize or len(page) > MAX_PAGE_BYTES else page + b"</page>"
            is_oversize = False
        if len(rest) > MAX_PAGE_BYTES:
            rest, is_oversize = rest[-len(b"</page>") :], True
    if is_oversize or rest.strip() not in (required_end, _END):
        raise EOFError
