"""The report as one offline page."""

from dataclasses import asdict
from itertools import pairwise
from typing import Any

from elgraph.formats.offline_page import assets, offline_page
from elgraph.formats.passages import Passage, meta_line
from elgraph.formats.report import EntityCount, Pair, Report

_BEFORE, _SHOWN = 120, 420  # characters of an example: before its first mention, and in all

_BODY = """<header><h1>elgraph</h1><span>Who is mentioned, and with whom</span></header>
<main><noscript>This page needs JavaScript. It loads nothing from the network.</noscript></main>
<aside id="panel" aria-label="Example passages" aria-live="polite"></aside>"""


def render_report(report: Report) -> str:
    return offline_page(
        "elgraph report",
        _BODY,
        _view_data(report),
        style=assets("base.css", "report.css"),
        script=assets("elements.js", "network.js", "charts.js", "report.js"),
    )


def _view_data(report: Report) -> dict[str, Any]:
    """Entities and pairs are listed once, and named by number."""
    shown = report.illustrations
    entities = {
        each: n for n, each in enumerate(key for key in shown.examples if isinstance(key, EntityCount))
    }
    pairs = {each: n for n, each in enumerate(key for key in shown.examples if isinstance(key, Pair))}

    def examples(subject: EntityCount | Pair) -> list[dict[str, Any]]:
        return [*map(_excerpt, shown.examples[subject])]

    return {
        **{name: value for name, value in vars(report).items() if isinstance(value, int)},
        "entities": [
            {**asdict(each), "series": shown.series[each], "examples": examples(each)} for each in entities
        ],
        "pairs": [
            {
                **asdict(pair),
                "first": entities[pair.first],
                "second": entities[pair.second],
                "examples": examples(pair),
            }
            for pair in pairs
        ],
        "types": [(type_, [entities[each] for each in listed]) for type_, listed in report.entities.items()],
        "unknown": [entities[each] for each in report.unknown],
        "together": [pairs[pair] for pair in report.pairs],
        "network": [pairs[pair] for pair in shown.network],
        "by": report.to_json()["by"],
    }


def _excerpt(passage: Passage) -> dict[str, Any]:
    """The shortest stretch that names all that the passage is an example of, with the words around it."""
    text, matched = passage.text, [mention for mention in passage.mentions if mention.matched]
    stretches = [(a.start, b.end) for a, b in pairwise(matched) if a.entity_id != b.entity_id]
    first, last = min(stretches or [(matched[0].start, matched[0].end)], key=lambda span: span[1] - span[0])
    start, end = max(0, first - _BEFORE), min(len(text), max(first - _BEFORE + _SHOWN, last + _BEFORE))
    start = (start and text.find(" ", start, first) + 1) or start
    end = max(text.rfind(" ", last, end), 0) or end if end < len(text) else end
    pieces: list[object] = ["… " * (start > 0)]
    for mention in passage.mentions:
        if start <= mention.start and mention.end <= end:
            pieces += [text[start : mention.start], (mention.text, mention.title, mention.matched)]
            start = mention.end
    pieces += [text[start:end], " …" * (end < len(text))]
    return {"document": passage.document, "meta": meta_line(passage.meta), "pieces": pieces}
