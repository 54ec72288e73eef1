"""The explanation page: one file that works offline.

Users' text reaches the page only as JSON, and its scripts only ever insert that as text nodes. The page's
content security policy allows nothing but those scripts and its style sheet.
"""

import base64
import hashlib
import json
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from typing import Any

from elgraph.documents import Candidate, Link, LinkedText, entity_key
from elgraph.turns import giving_way

ATTENTION_WORDS = 12

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>elgraph</title>
<style>{style}</style>
</head>
<body>
<header>
<h1>elgraph</h1>
<span id="summary"></span>
<select id="jump" aria-label="Go to a document" hidden></select>
<label><input type="checkbox" id="show-titles" checked> Titles</label>
</header>
<main>
<noscript>This page needs JavaScript. It loads nothing from the network.</noscript>
{form}
<div id="documents"></div>
</main>
<aside id="panel" aria-label="Why this link"></aside>
<script type="application/json" id="data">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def render_page(documents: Iterable[LinkedText], *, form: str = "", form_script: str = "") -> str:
    """A page for documents linked with `explain=True`.

    `form` is trusted markup to put above them, and `form_script` may call its server and `showDocuments`.
    """
    style = _asset("view.css")
    script = "".join(map(_asset, ("elements.js", "drawing.js", "panel.js", "text.js"))) + form_script
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if form_script else "")
    )
    data = json.dumps([view_data(document) for document in documents], separators=(",", ":"))
    return _PAGE.format(
        policy=policy, style=style, script=script, form=form, data=data.replace("<", r"\u003c")
    )


def notebook_html(document: LinkedText) -> str:
    """The page in a sandboxed frame, where it can neither restyle nor reach the notebook."""
    return (
        '<iframe title="elgraph" sandbox="allow-scripts allow-popups allow-popups-to-escape-sandbox" '
        'style="width: 100%; height: 640px; border: 1px solid #8884; border-radius: 8px" '
        f'srcdoc="{escape(render_page([document]))}"></iframe>'
    )


def view_data(document: LinkedText) -> dict[str, Any]:
    """What the page's scripts read. Entities are listed once and named by number, to keep a book small."""
    described: dict[str, Link | Candidate] = {
        entity_key(link): link for link in document.links if link.title is not None
    }
    described |= {
        entity_key(candidate): candidate for link in document.links for candidate in link.candidates
    }
    numbers = {key: number for number, key in enumerate(described)}
    return {
        "id": str(document.id),
        "text": document.text,
        "entities": [_entity(entity) for entity in described.values()],
        "links": [
            {
                "start": link.start,
                "end": link.end,
                "entity": None if link.title is None else numbers[entity_key(link)],
                "confidence": round(link.confidence, 3),
                "type": link.type,
                "entity_id": link.entity_id,
                "corrected": link.corrected,
                "candidates": [
                    _scores(candidate, numbers[entity_key(candidate)]) for candidate in link.candidates
                ],
            }
            for link in giving_way(sorted(document.links, key=lambda link: (link.start, -link.end)))
        ],
        "relations": [
            (*map(numbers.get, relation.keys), round(relation.relatedness, 3))
            for relation in document.relations
            if all(key in numbers for key in relation.keys)
        ],
    }


def _entity(entity: Link | Candidate) -> dict[str, str | None]:
    description = entity.description if isinstance(entity, Candidate) else ""
    return {"title": entity.title, "url": entity.url, "qid": entity.qid, "description": description}


def _scores(candidate: Candidate, number: int) -> tuple[object, ...]:
    scores = (candidate.score, candidate.prior, candidate.context, candidate.coherence)
    strongest = sorted(candidate.attention, key=lambda word: -word[2])[:ATTENTION_WORDS]
    return (
        number,
        [None if score is None else round(score, 3) for score in scores],
        [(start, end, round(weight, 3)) for start, end, weight in sorted(strongest)],
    )


def _asset(name: str) -> str:
    return (files("elgraph.formats") / "html_assets" / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
