"""From dump files to Parquet shards of pages, in parallel and resumably."""

import json
import zlib
from array import array
from collections import Counter
from collections.abc import Callable, Generator
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from elgraph.errors import InputError
from elgraph.executor import ordered_map
from elgraph.progress import Progress
from elgraph.whole_files import publish
from elgraph.wiki.dump import CHUNK_BYTES, Chunk, Dump
from elgraph.wiki.language import Site
from elgraph.wiki.page_props import convert_page_props, disambiguation_ids
from elgraph.wiki.pages import scan_chunk
from elgraph.wiki.sources import Sources


@dataclass(frozen=True)
class DumpSummary:
    wiki: str
    language: str
    base_url: str
    articles: int = 0
    redirects: int = 0
    disambiguations: int = 0
    links: int = 0
    skipped: int = 0
    case_sensitive: bool = False


@dataclass(frozen=True)
class _Job:
    shard: str
    chunk: Chunk
    site: Site
    disambiguation_ids: "array[int] | None"
    stamp: str


def write_shards(
    sources: Sources, folder: Path, executor: Executor, progress: Progress, *, chunk_bytes: int = CHUNK_BYTES
) -> DumpSummary:
    """Write `pages-NNNNN.parquet` for each chunk of the dumps, except those that an earlier run finished."""
    dumps = _open_dumps(sources.dumps)
    site = dumps[0].site
    folder.mkdir(parents=True, exist_ok=True)
    marked = _read_page_props(sources.page_props, folder, site, progress)
    marks_stamp = "guessed" if marked is None else f"{zlib.crc32(marked):08x}"
    shards: dict[Path, Path] = {}

    def jobs(advance: Callable[[float], None]) -> Generator[_Job]:
        for dump in dumps:
            for chunk in dump.chunks(chunk_bytes):
                shard = folder / f"pages-{len(shards):05}.parquet"
                shards[shard] = dump.path
                stamp = f"{zlib.crc32(chunk.data):08x}-{len(chunk.data)}-{marks_stamp}"
                if _metadata(shard).get(b"stamp") == stamp.encode():
                    advance(chunk.file_bytes)
                else:
                    yield _Job(shard.name, chunk, site, marked, stamp)

    total = sum(dump.size for dump in dumps)
    # Closing stops the threads of a decompressor, which would abort the interpreter at its exit.
    with progress.task("Reading the dump", total) as advance, closing(jobs(advance)) as unfinished:
        for name, parquet, file_bytes in ordered_map(executor, _run, unfinished):
            partial = folder / "shard.partial"
            partial.write_bytes(parquet)
            publish(partial, folder / name)
            advance(file_bytes)
    for stale in set(folder.glob("pages-*.parquet")) - set(shards):
        stale.unlink()
    _refuse_overlap(shards)
    counts: Counter[str] = Counter()
    for shard in shards:
        counts.update(json.loads(_metadata(shard)[b"counts"]))
    if not counts["articles"]:
        raise InputError(f"There is no article in {', '.join(map(str, sources.dumps))}.")
    return DumpSummary(site.wiki, site.language, site.base_url, case_sensitive=site.case_sensitive, **counts)


def _run(job: _Job) -> tuple[str, bytes, int]:
    marked = None if job.disambiguation_ids is None else frozenset(job.disambiguation_ids)
    parquet = scan_chunk(job.chunk, job.site, marked, job.stamp)
    return job.shard, parquet, job.chunk.file_bytes


def _open_dumps(paths: list[Path]) -> list[Dump]:
    dumps = [Dump(path) for path in paths]
    by_first_page: dict[bytes, Dump] = {}
    for dump in dumps:
        if dump.site.wiki != dumps[0].site.wiki:
            raise InputError(
                f"{dumps[0].path} is from {dumps[0].site.wiki}, but {dump.path} is from {dump.site.wiki}. "
                "A knowledge base holds one wiki."
            )
        if dump.first_page and (other := by_first_page.setdefault(dump.first_page, dump)) is not dump:
            raise _overlap(other.path, dump.path)
    return dumps


def _overlap(first: Path, second: Path) -> InputError:
    return InputError(f"{first} and {second} hold the same pages. Give each page once.")


def _refuse_overlap(shards: dict[Path, Path]) -> None:
    """Parts of a dump have separate ranges of page ids, so few shards need a closer look."""
    ranges = []
    for shard in shards:
        if ids := pq.ParquetFile(shard).read(["page_id"])[0].to_pylist():
            ranges.append((min(ids), max(ids), shard))
    open_ranges: list[tuple[int, Path]] = []
    for low, high, shard in sorted(ranges):
        open_ranges = [(end, other) for end, other in open_ranges if end >= low]
        for _, other in open_ranges:
            if shards[other] != shards[shard] and _pages(other) & _pages(shard):
                raise _overlap(shards[other], shards[shard])
        open_ranges.append((high, shard))


def _pages(shard: Path) -> set[tuple[int, str]]:
    return set(zip(*pq.ParquetFile(shard).read(["page_id", "title"]).to_pydict().values(), strict=True))


def _read_page_props(
    source: Path | None, folder: Path, site: Site, progress: Progress
) -> "array[int] | None":
    """Write `page_props.parquet`, and return the ids of the pages that it marks as disambiguation pages."""
    table = folder / "page_props.parquet"
    if source is None:
        table.unlink(missing_ok=True)
        return None
    wiki = source.name.partition("-")[0]
    if wiki.endswith("wiki") and wiki != site.wiki:
        raise InputError(f"{source} is from {wiki}, but the dump is from {site.wiki}.")
    stamp = f"{source.stat().st_size}-{source.stat().st_mtime_ns}"
    if _metadata(table).get(b"stamp") != stamp.encode():
        with progress.task("Reading Wikidata ids", None):
            partial = folder / "page_props.partial"
            convert_page_props(source, partial, stamp)
            publish(partial, table)
    return array("q", disambiguation_ids(table))


def _metadata(parquet: Path) -> dict[bytes, bytes]:
    try:
        return pq.read_schema(parquet).metadata or {}
    except (FileNotFoundError, pa.ArrowInvalid):
        return {}
