"""The explanation page: one file that works offline."""

from collections.abc import Iterable
from typing import Any

from elgraph.documents import Candidate, Link, LinkedText, entity_key
from elgraph.formats.markup.visible_text import as_seen
from elgraph.formats.offline_page import assets, framed, offline_page
from elgraph.turns import giving_way

ATTENTION_WORDS = 12

_BODY = """<header>
<h1>elgraph</h1>
<span id="summary"></span>
<select id="jump" aria-label="Go to a document" hidden></select>
<label><input type="checkbox" id="least-sure"> Least sure first <kbd>L</kbd></label>
<label><input type="checkbox" id="show-titles" checked> Titles</label>
</header>
<main>
<noscript>This page needs JavaScript. It loads nothing from the network.</noscript>
{form}
<p id="legend" hidden><span class="sure">80% sure or more</span> <span class="likely">50 to 80%</span>
<span class="unsure">under 50%</span> <span class="nil">NIL: a name that is linked to nothing</span>
<span>Click a name, or step with <kbd>←</kbd> <kbd>→</kbd></span></p>
<div id="documents"></div>
</main>
<aside id="panel" aria-label="Why this link"></aside>"""


def render_page(documents: Iterable[LinkedText], *, form: str = "", form_script: str = "") -> str:
    """A page for documents linked with `explain=True`.

    `form` is trusted markup to put above them, and `form_script` may call its server and `showDocuments`.
    """
    return offline_page(
        "elgraph",
        _BODY.format(form=form),
        [view_data(document) for document in documents],
        style=assets("base.css", "view.css"),
        script=assets("elements.js", "drawing.js", "panel.js", "text.js", "selection.js") + form_script,
        calls_server=bool(form_script),
    )


def notebook_html(document: LinkedText) -> str:
    return framed(render_page([document]))


def view_data(document: LinkedText) -> dict[str, Any]:
    """What the page's scripts read. Entities are listed once and named by number, to keep a book small."""
    document = as_seen(document)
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
        "groups": next(
            ([*c.contributions] for link in document.links for c in link.candidates if c.contributions), []
        ),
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
                "reason": link.reason.sentence if link.reason else None,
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
    fields = {"title": entity.title, "url": entity.url, "qid": entity.qid, "reference": entity.reference}
    return fields | {"description": description}


def _scores(candidate: Candidate, number: int) -> tuple[object, ...]:
    scores = (candidate.score, candidate.prior, candidate.context, candidate.coherence)
    strongest = sorted(candidate.attention, key=lambda word: -word[2])[:ATTENTION_WORDS]
    return (
        number,
        [None if score is None else round(score, 3) for score in scores],
        [(start, end, round(weight, 3)) for start, end, weight in sorted(strongest)],
        [*(candidate.contributions or {}).values()],
    )
