"""A dump server on this machine, with both of Wikimedia's layouts."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

DATA = bytes(range(256)) * 40


class Mirror(ThreadingHTTPServer):
    """`faults` are what goes wrong with the next requests for a dump file: a status, "drop" or "no range"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/mirror"
        self.files, self.faults, self.dump_requests = {}, [], []
        self.agent = self.retry_after = self.head_status = None

    def add_classic(
        self, date, status="done", names=("multistream1.xml-p1p5.bz2", "multistream2.xml-p6p9.bz2")
    ):
        pages = [
            f"xxwiki-{date}-pages-articles-{name}" for name in (*names, "multistream-index1.txt-p1p5.bz2")
        ]
        jobs = {}
        for job, files in {
            "articlesmultistreamdump": pages,
            "pagepropstable": [f"xxwiki-{date}-page_props.sql.gz"],
        }.items():
            about = {"size": len(DATA), "sha1": hashlib.sha1(DATA).hexdigest()}
            jobs[job] = {"status": status, "files": dict.fromkeys(files, about)}
            self.files |= {f"xxwiki/{date}/{name}": DATA for name in files}
        self.files[f"xxwiki/{date}/dumpstatus.json"] = json.dumps({"jobs": jobs}).encode()

    def add_export(self, date, finished=True, parts=("p1p9",), data=DATA):
        folder = f"other/mediawiki_content_current/xxwiki/{date}/xml/bzip2"
        names = [f"xxwiki-{date}-{part}.xml.bz2" for part in parts]
        self.files |= {f"{folder}/{name}": data for name in names}
        if finished:
            lines = (f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name in names)
            self.files[f"{folder}/SHA256SUMS"] = "".join(lines).encode()

    def remove(self, text):
        self.files = {path: data for path, data in self.files.items() if text not in path}


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        body = self.server.files.get(self.path.removeprefix("/mirror/"))
        self.send_response(self.server.head_status or (404 if body is None else 200))
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()

    def do_GET(self):
        path, files = self.path.removeprefix("/mirror/"), self.server.files
        inside = {name.removeprefix(path).split("/")[0] for name in files if name.startswith(path)}
        body = files.get(path, "".join(f'<a href="{name}/">{name}</a>' for name in inside).encode())
        status, fault = 200 if inside else 404, None
        self.server.agent = self.headers["User-Agent"]
        if path in files and path.endswith((".bz2", ".gz")):
            self.server.dump_requests.append(self.headers["Range"])
            fault = self.server.faults.pop(0) if self.server.faults else None
            if self.headers["Range"] and fault != "no range":
                body = body[int(self.headers["Range"][6:-1]) :]
                status = 206 if body else 416
        self.send_response(fault if isinstance(fault, int) else status)
        self.send_header("Content-Length", str(len(body)))
        if self.server.retry_after:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()
        self.wfile.write(body[:1000] if fault == "drop" else body)

    def log_message(self, *_):
        pass


@pytest.fixture(name="mirror")
def mirror_fixture(monkeypatch):
    monkeypatch.setattr("elgraph.wiki.mirror.FIRST_RETRY_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "*")
    with Mirror() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
