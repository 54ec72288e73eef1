"""Talking to Wikimedia's dump server or a mirror: which dumps it has, and outlasting its failures."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from urllib.parse import quote

import httpx

from elgraph.errors import InputError
from elgraph.wiki.remote_dump import RemoteDump, RemoteFile

WIKIMEDIA = "https://dumps.wikimedia.org"
CONTACT_VARIABLE = "ELGRAPH_CONTACT"
FIRST_RETRY_SECONDS = 1.0

_ATTEMPTS = 6
_LONGEST_WAIT_SECONDS = 300
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_ABSENT_STATUSES = (404, 410)
_DATE_LINK = re.compile(r'href="(?:[^"]*/)?(\d{4}-?\d\d-?\d\d)/?"')
_CHECKSUM_LINE = re.compile(r"^([0-9a-f]{64}) [ *](?:\S*/)?(\S+\.xml\.bz2)\s*$", re.M)


@contextmanager
def open_mirror(mirror: str | None, wiki: str) -> Iterator[httpx.Client]:
    """A client whose failures become errors that say what to do."""
    address, shown = mirror or WIKIMEDIA, shown_address(mirror)
    headers = {"User-Agent": _user_agent(), "Accept-Encoding": "identity"}
    try:
        with httpx.Client(base_url=address, headers=headers, timeout=60, follow_redirects=True) as client:
            yield client
    except httpx.HTTPStatusError as error:
        answer = f"{error.response.status_code} for {error.request.url.path}."
        if error.response.status_code in (403, 429):
            answer += f" Set {CONTACT_VARIABLE} to your email or web address, or use another --mirror."
        raise InputError(f"Cannot download {wiki}: {shown} answered {answer}") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"Cannot download {wiki} from {shown} ({error}). A new try resumes.") from None


def shown_address(mirror: str | None) -> str:
    """Messages show the address without its login."""
    return re.sub(r"[^/]*@", "", mirror or WIKIMEDIA)


def _user_agent() -> str:
    """The form that Wikimedia's User-Agent policy asks for."""
    contact = quote(os.environ.get(CONTACT_VARIABLE) or "entity linker", safe=" @:/;+?=&%#")
    return f"elgraph/{version('elgraph')} ({contact}) httpx/{httpx.__version__}"


def find_dump(client: httpx.Client, wiki: str, date: str | None) -> RemoteDump | None:
    """The finished dump of `date` (YYYYMMDD), or the newest one."""
    day, pages = next(_classic_dumps(client, wiki, date, "articlesmultistreamdump"), ("", []))
    # Within a month the classic dump is better: it is smaller, and is made to be read in parallel.
    export_day, export = next(_monthly_exports(client, wiki, date), ("", []))
    if is_export := export_day[:6] > day[:6]:
        day, pages = export_day, export
    if not pages:
        return None
    page_props = (
        files for made, files in _classic_dumps(client, wiki, None, "pagepropstable") if made <= day
    )
    sized = [file if file.size else replace(file, size=_size(client, file)) for file in pages]
    return RemoteDump(wiki, day, sized, next(page_props, []), has_all_namespaces=is_export)


def has_files(client: httpx.Client, files: list[RemoteFile]) -> bool:
    """Whether the server still offers these files, and with the same content."""
    listings = {listing: _get(client, listing).text for listing in {file.listing for file in files}}
    return all(
        file.checksum in listings[file.listing] and _head(client, file).status_code not in _ABSENT_STATUSES
        for file in files
    )


def _size(client: httpx.Client, file: RemoteFile) -> int:
    response = _head(client, file)
    return int(response.headers.get("Content-Length", 0)) if response.is_success else 0


def _classic_dumps(
    client: httpx.Client, wiki: str, date: str | None, job_name: str
) -> Iterator[tuple[str, list[RemoteFile]]]:
    """Each date on which a job has finished, with its files, newest first."""
    for day in _dates(client, f"{wiki}/", date):
        listing = f"{wiki}/{day}/dumpstatus.json"
        if (status := _get(client, listing)).is_error:
            continue
        try:
            job = status.json()["jobs"].get(job_name, {})
            listed = job.get("files", {}).items() if job.get("status") == "done" else ()
            files = [
                RemoteFile(listing, name, "sha1", about.get("sha1"), int(about.get("size") or 0))
                for name, about in listed
            ]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"The server's {listing} cannot be read.") from error
        # A job can be marked done before its files and their checksums are filled in.
        if files and all(file.checksum for file in files):
            yield day, [file for file in files if "-index" not in file.name]


def _monthly_exports(
    client: httpx.Client, wiki: str, date: str | None
) -> Iterator[tuple[str, list[RemoteFile]]]:
    root = f"other/mediawiki_content_current/{wiki}/"
    for day in _dates(client, root, date):
        listing = f"{root}{day}/xml/bzip2/SHA256SUMS"
        if lines := _CHECKSUM_LINE.findall(_get(client, listing).text):
            yield (
                day.replace("-", ""),
                [RemoteFile(listing, name, "sha256", digest) for digest, name in lines],
            )


def _dates(client: httpx.Client, folder: str, date: str | None) -> list[str]:
    days = sorted(set(_DATE_LINK.findall(_get(client, folder).text)), reverse=True)
    return [day for day in days if date in (None, day.replace("-", ""))]


def _get(client: httpx.Client, path: str) -> httpx.Response:
    """A missing page is an answer too: mirrors carry only some wikis, dates and layouts."""

    def get() -> httpx.Response:
        response = client.get(path)
        return response if response.status_code in _ABSENT_STATUSES else response.raise_for_status()

    return with_retries(get)


def _head(client: httpx.Client, file: RemoteFile) -> httpx.Response:
    """A refusal is an answer too: not every mirror takes this method."""

    def head() -> httpx.Response:
        response = client.head(file.path)
        return response.raise_for_status() if response.status_code in _PASSING_STATUSES else response

    return with_retries(head)


def with_retries[Result](attempt: Callable[[], Result], received: Callable[[], int] = lambda: 0) -> Result:
    """Retry lost connections and busy servers. An attempt that got further than any before is free."""
    failures, furthest = 0, received()
    while True:
        try:
            return attempt()
        except (httpx.TransportError, httpx.HTTPStatusError) as error:
            failures = 1 if received() > furthest else failures + 1
            furthest = max(furthest, received())
            wait = FIRST_RETRY_SECONDS * 2 ** (failures - 1)
            if isinstance(error, httpx.HTTPStatusError):
                may_pass = error.response.status_code in _PASSING_STATUSES
                if (asked := error.response.headers.get("Retry-After", "")).isdecimal():
                    wait = min(int(asked), _LONGEST_WAIT_SECONDS)
            elif isinstance(error, httpx.ConnectError):
                # With no network at all, say so soon.
                may_pass = furthest > 0 or failures < 3
            else:
                may_pass = not isinstance(error, httpx.UnsupportedProtocol)
            if not may_pass or failures == _ATTEMPTS:
                raise
        time.sleep(wait)
