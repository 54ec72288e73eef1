"""Fetching a wiki's dump, with resume and checksums."""

import hashlib
from pathlib import Path

import httpx

from elgraph.errors import InputError
from elgraph.progress import Progress
from elgraph.whole_files import publish
from elgraph.wiki.mirror import find_dump, has_files, open_mirror, shown_address, with_retries
from elgraph.wiki.remote_dump import DownloadLog, RemoteDump, RemoteFile


def download_wiki(
    wiki: str,
    date: str | None,
    downloads: Path,
    mirror: str | None,
    log: DownloadLog | None,
    progress: Progress,
) -> list[Path]:
    """The files of the dump that was begun, else of `date` (YYYYMMDD), else of the newest one.

    Those already here are reused.
    """
    source = f"{wiki}-{date}" if date else wiki
    begun = log.begun(source) if log else None
    with open_mirror(mirror, wiki) as client:
        dump = (begun and _still_there(client, begun, downloads)) or find_dump(client, wiki, date)
        if dump is None:
            wanted = f"{wiki} from {date}" if date else wiki
            raise InputError(f"{shown_address(mirror)} has no finished dump of {wanted}.")
        if begun and begun.day != dump.day:
            progress.note(
                f"The server no longer has {begun.name}, so {dump.name} takes its place. "
                f"You can delete {downloads / begun.name}."
            )
        elif begun and not date:
            progress.note(f"Going on with {dump.name}. For another dump, name its date: {wiki}-YYYYMMDD.")
        if log:
            log.begin(source, dump)
        folder = downloads / dump.name
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # With this list, some of the parts cannot later pass for the whole dump.
            listing = "".join(f"{file.checksum}  {file.name}\n" for file in dump.files)
            (folder / "checksums.txt").write_text(listing, "utf-8")
            return [_download(client, file, folder, progress) for file in dump.files]
        except OSError as error:
            raise InputError(f"Cannot write to {folder}: {error.strerror}. A new try resumes.") from None


def _still_there(client: httpx.Client, begun: RemoteDump, downloads: Path) -> RemoteDump | None:
    """The begun dump, if what is not yet here can be fetched. With every file here, no server is asked."""
    if has_files(client, begun.missing(downloads)):
        return begun
    # The server may have written it anew, or have dropped only the older page_props that it borrowed.
    relisted = find_dump(client, begun.wiki, begun.day)
    return relisted if relisted and has_files(client, relisted.missing(downloads)) else None


def _download(client: httpx.Client, file: RemoteFile, folder: Path, progress: Progress) -> Path:
    path, partial = folder / file.name, file.partial(folder)
    if path.exists():
        return path
    partial.touch()
    with_retries(lambda: _append(client, file, partial, progress), lambda: partial.stat().st_size)
    with partial.open("rb") as content:
        checksum = hashlib.file_digest(content, file.algorithm).hexdigest()
    if checksum != file.checksum:
        # The empty file stays, to mark the folder as unfinished.
        partial.write_bytes(b"")
        raise InputError(f"{file.name} does not match its checksum and was dropped. Run the command again.")
    publish(partial, path)
    return path


def _append(client: httpx.Client, file: RemoteFile, partial: Path, progress: Progress) -> None:
    have = partial.stat().st_size
    headers = {"Range": f"bytes={have}-"} if have else {}
    with client.stream("GET", file.path, headers=headers) as response:
        if response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        resumes = response.raise_for_status().status_code == httpx.codes.PARTIAL_CONTENT
        size = int(response.headers.get("Content-Length", 0))
        with (
            partial.open("ab" if resumes else "wb") as content,
            progress.task(f"Downloading {file.name}", size or None) as advance,
        ):
            for block in response.iter_raw():
                advance(content.write(block))
