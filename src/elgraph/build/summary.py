"""What a build holds, in words."""

import json

from elgraph.home import Build

NOT_TUNED, GIVEN_TYPES = "Not tuned on your labels", "Your types"
_COUNTS = {
    "articles": "Articles",
    "entities": "Entities",
    "redirects": "Redirects",
    "disambiguations": "Disambiguation pages",
    "names": "Names",
    "links": "Page links",
    "facts": "Infobox facts",
    "qids": "Wikidata ids",
}
_LEFT_OUT = {
    "skipped": "unusable pages",
    "duplicate_pages": "pages with a repeated title",
    "redirect_loops": "redirects that loop",
    "long_names": "names that are too long",
}


def describe(build: Build) -> list[tuple[str, str]]:
    """Labels and values to print after a build, and for `elgraph info`."""
    summary = build.summary
    first, *others = summary["sources"]
    share = f"{summary['share_of_links_to_pages']:.1%} of links lead to a page"
    if summary["red_links"]:
        red_links = f"are entities, as in an excerpt ({share}); --no-red-links drops them"
    else:
        red_links = f"are dropped, as in a whole wiki ({share}); --red-links keeps them"
    left_out = [f"{what}: {summary[name]:,}" for name, what in _LEFT_OUT.items() if summary[name]]
    return [
        ("Wiki", f"{build.wiki} (language {build.language})"),
        ("Dump", first + (f" and {len(others)} more" if others else "")),
        ("Build", build.id + (f", unpacked from {build.origin}" if build.origin else "")),
        *((label, f"{summary[name]:,}") for name, label in _COUNTS.items()),
        ("Titles without a page", red_links),
        ("Left out", "; ".join(left_out) or "nothing"),
        *_describe_models(build),
    ]


def _describe_models(build: Build) -> list[tuple[str, str]]:
    if build.models is None:
        return [("Models", "none yet; run `elgraph train`")]
    try:
        record = json.loads((build.models / "models.json").read_bytes())
        report = record["report"]
        if tuned := record.get("tuned"):
            report.pop(NOT_TUNED, None)  # The training found the labels too few, and more have come since.
            report |= tuned["report"]
    except (OSError, ValueError, KeyError):
        return [("Models", "damaged; run `elgraph train`")]
    return [("Models", str(build.models)), *((label, str(value)) for label, value in report.items())]
