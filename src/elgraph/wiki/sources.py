"""From what the user names (files, folders, a wiki) to the files of one dump."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from elgraph.errors import InputError
from elgraph.progress import Progress
from elgraph.wiki.files import READABLE_FORMS
from elgraph.wiki.parts import note_gaps, refuse_missing_parts
from elgraph.wiki.remote_dump import DownloadLog

_WIKI_NAME = re.compile(r"([a-z][a-z_]*wiki)(?:-(\d{4}-?\d\d-?\d\d))?")
_DUMP_FILE = re.compile(r"(?!\.).*\.xml(?:-p\d+p\d+)?(?:\.(?:bz2|gz|xz))?", re.I)
_PAGE_PROPS_FILE = re.compile(r"(?!\.).*page_props\.sql(?:\.(?:bz2|gz|xz))?")
# What lies beside the articles in a dump's folder, and what a shell's `*` therefore names too.
_COMPANION_FILE = re.compile(
    r"index\d*\.txt|\.sql(?:\.\w+)?$|-(?:stub-|abstract\d*\.xml|pages-logging)|-rss\.xml$|sums(?:\.txt)?$"
    r"|^(?:dumpstatus\.json|_SUCCESS)$",
    re.I,
)
_ARCHIVE = re.compile(r"[^.].*?\.(7z|zip|rar|zstd?|lz4|tar|tgz|tbz2?|txz)(?:\.(?:bz2|gz|xz|zst|\d+))?", re.I)
_UNFINISHED = (".partial", ".part", ".crdownload")


@dataclass(frozen=True)
class Sources:
    dumps: list[Path]
    page_props: Path | None = None


def find_sources(
    sources: Sequence[str],
    download_dir: Path,
    *,
    mirror: str | None = None,
    log: DownloadLog | None = None,
    progress: Progress,
) -> Sources:
    """Sort files into dumps and `page_props`. A wiki's name, such as "simplewiki", is downloaded."""
    files: list[Path] = []
    for source in sources:
        path = Path(source).expanduser()
        if path.is_dir():
            files += _files_in(path)
        elif path.is_file():
            _refuse_archive(path)
            files.append(path)
        elif path.exists():
            raise InputError(f"{source} is not a regular file. Save the dump to a file first.")
        elif name := _WIKI_NAME.fullmatch(source):
            from elgraph.wiki.download import download_wiki

            date = name[2] and name[2].replace("-", "")
            files += _in_order(download_wiki(name[1], date, download_dir, mirror, log, progress))
        else:
            raise InputError(f"{source} does not exist, and is not a wiki's name such as simplewiki.")
    dumps = [file for file in files if not _COMPANION_FILE.search(file.name)]
    page_props = list({file.resolve(): file for file in files if _is_page_props(file)}.values())
    if not dumps:
        raise InputError(f"There is no Wikipedia dump (pages-articles XML) in {', '.join(sources)}.")
    if len(page_props) > 1:
        raise InputError(f"Give one page_props dump, not both {page_props[0]} and {page_props[1]}.")
    refuse_missing_parts(dumps, [file for file in files if file not in dumps])
    note_gaps(dumps, progress)
    return Sources(dumps, page_props[0] if page_props else None)


def _is_page_props(file: Path) -> bool:
    return _PAGE_PROPS_FILE.fullmatch(file.name) is not None


def _files_in(folder: Path) -> list[Path]:
    files, archives = [], []
    for file in folder.iterdir():
        if file.suffix in _UNFINISHED and _is_needed(file.with_suffix("")):
            raise InputError(f"{file} is an unfinished download. Finish or delete it.")
        if _ARCHIVE.fullmatch(file.name) and file.is_file():
            archives.append(file)
        elif _is_needed(file) or (_COMPANION_FILE.search(file.name) and file.is_file()):
            files.append(file)
    # An archive beside what was unpacked from it is no mistake.
    has_dump = any(not _COMPANION_FILE.search(file.name) for file in files)
    has_page_props = any(map(_is_page_props, files))
    for archive in _in_order(archives):
        if not (has_page_props if "page_props" in archive.name else has_dump):
            _refuse_archive(archive)
    return _in_order(files)


def _refuse_archive(file: Path) -> None:
    is_wanted = "page_props" in file.name or not _COMPANION_FILE.search(file.name)
    if is_wanted and (archive := _ARCHIVE.fullmatch(file.name)):
        raise InputError(
            f"{file} is a .{archive[1]} archive, which elgraph does not read. Unpack it first: "
            f"a dump's XML and SQL files must be {READABLE_FORMS}."
        )


def _is_needed(file: Path) -> bool:
    return _DUMP_FILE.fullmatch(file.name) is not None or _is_page_props(file)


def _in_order(files: list[Path]) -> list[Path]:
    """Part 2 comes before part 10."""
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(12), file.name))
