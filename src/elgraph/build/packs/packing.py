"""Writing the live knowledge base to one file."""

import hashlib
import json
import os
import re
import tempfile
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import IO

from elgraph.build.packs.archive import check_destination, size_of, write_archive
from elgraph.build.packs.manifest import MANIFEST, MODEL_FILE, TABLES, Manifest
from elgraph.build.packs.user_files import Lines, catalogue_files, document_files, label_files
from elgraph.build.summary import GIVEN_TYPES, NOT_TUNED
from elgraph.errors import KnowledgeBaseError
from elgraph.graph.connection import ServerSettings, open_graph
from elgraph.graph.version import graph_edition, version_of
from elgraph.home import Build, Home, is_read_only
from elgraph.progress import Progress

_RECORD = "models/models.json"


def pack(
    home: Home,
    file: str | Path,
    *,
    server: ServerSettings | None,
    documents: bool = False,
    labels: bool = False,
    progress: Progress,
) -> str:
    """Write the graph, models, own entities and corrections. Returns the version of their answers.

    `documents` adds the saved and indexed documents. `labels` adds tuning labels, types and review choices.
    """
    path = Path(os.path.realpath(Path(file).expanduser()))
    check_destination(path)
    with ExitStack() as stack:

        def scratch() -> IO[bytes]:
            return stack.enter_context(tempfile.TemporaryFile(dir=path.parent))

        def spooled(files: dict[str, Lines]) -> dict[str, IO[bytes]]:
            spools = {f"user/{name}.jsonl": scratch() for name in files}
            for spool, lines in zip(spools.values(), files.values(), strict=True):
                spool.writelines(json.dumps(line).encode() + b"\n" for line in lines)
            return spools

        # Edits and a new build wait only until the files are open.
        with nullcontext(home.live()) if is_read_only(home.path) else home.editing() as build:
            members = {name: stack.enter_context(each.open("rb")) for name, each in _files(build).items()}
            with open_graph(home, build, server, progress) as graph, progress.task("Reading your own data"):
                edition = graph_edition(graph)
                users = spooled(catalogue_files(graph))
                if graph_edition(graph) != edition:
                    raise KnowledgeBaseError(
                        "Your entities or corrections were changed meanwhile. Try again."
                    )
                users |= spooled(document_files(graph) if documents else {})
                users |= spooled(label_files(home) if labels else {})
        contents = {**members, **users, _RECORD: scratch()}
        contents[_RECORD].write(_without_quotations(members[_RECORD].read()))
        size, manifest = sum(map(size_of, contents.values())), scratch()
        manifest.write(_manifest(home, build, edition, size).to_json())
        with progress.task(f"Writing {path.name}", size) as advance:
            write_archive(path, {MANIFEST: manifest, **contents}, advance)
    return version_of(build, edition)


def _files(build: Build) -> dict[str, Path]:
    # Imported late, as it loads torch.
    from elgraph.linker.models import Models

    Models.of(build)  # A fault should reach the one who can mend it.
    assert build.models is not None
    tables = {f"tables/{name}.parquet": build.tables / f"{name}.parquet" for name in TABLES}
    if missing := [file for file in tables.values() if not file.is_file()]:
        raise KnowledgeBaseError(f"{missing[0]} is missing. Run `elgraph ingest SOURCE`.")
    models = [file for file in sorted(build.models.iterdir()) if re.fullmatch(MODEL_FILE, file.name)]
    return tables | {f"models/{file.name}": file for file in models}


def _without_quotations(models_record: bytes) -> bytes:
    """These lines of the report may quote the user's labels."""
    record = json.loads(models_record)
    for line in (GIVEN_TYPES, NOT_TUNED):
        record["report"].pop(line, None)
    return json.dumps(record, indent=1).encode()


def _manifest(home: Home, build: Build, edition: str, size: int) -> Manifest:
    assert build.models is not None
    site = (build.wiki, build.language, build.base_url, build.case_sensitive)
    maker = hashlib.blake2b(home.owner.encode(), digest_size=8).hexdigest()
    return Manifest(build.first_id, build.models.name, edition, *site, build.summary, maker, size)
