"""Which entity a title, an id or a reference means, and what to say if it means none or several."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from elgraph.errors import InputError
from elgraph.formats.labels import WIKIDATA_PREFIX, qid_of, title_of
from elgraph.graph.bolt import Run
from elgraph.graph.own.rows import ENTITY_OF_ROW, IS_LIVE, parts
from elgraph.graph.queries import Found, Graph, find_qids, find_titles, spellings
from elgraph.graph.schema import OURS, STAMP
from elgraph.references import ID, OWN, PAGE, bare, is_reference
from elgraph.wiki.names import ABSENT, MAX_NAME_CHARACTERS, name_key
from elgraph.wiki.titles import USUAL_CASE, TitleCase

_LISTED = 10
_NEAREST = 5
_LEAST_LIKENESS = 0.5
_PREFIX_LENGTHS = (2, 4, 7, 12)

_NAMED = f"WHERE {IS_LIVE} RETURN [text, coalesce(o.own_key, 'own:' + o.title), o.title, {ENTITY_OF_ROW}]"
_ROWS = f"""
{STAMP}
RETURN COLLECT {{ UNWIND $former AS text MATCH (o:ElgraphOwn {{former_key: text, {OURS}}}) {_NAMED} }}
  + COLLECT {{ UNWIND $keys AS text MATCH (o:ElgraphOwn {{own_key: text, {OURS}}}) {_NAMED} }},
  COLLECT {{ UNWIND $titles AS text MATCH (o:ElgraphOwn {{title: text, {OURS}}}) {_NAMED} }}
"""
_SIMILAR = f"""
{STAMP}
CALL (stamp) {{
  UNWIND $prefixes AS prefix
  CALL (prefix) {{
    MATCH (e:ElgraphEntity {{{OURS}}}) WHERE e.title STARTS WITH prefix RETURN e.title AS title LIMIT 500
  }}
  RETURN title
  UNION
  UNWIND $keys AS key
  MATCH (:ElgraphName {{key: key, {OURS}}})-[:NAMES]->(o:ElgraphOwn) WHERE {IS_LIVE}
  RETURN o.title AS title LIMIT 500
}}
RETURN title
"""


class Meaning(NamedTuple):
    reference: str
    id: int | None  # None for a row whose page is gone
    title: str
    qid: str | None = None

    @classmethod
    def of_page(cls, page: Found) -> "Meaning":
        return cls(PAGE + page.title, page.id, page.title, page.qid)


def find_pages(run: Run, texts: Iterable[str], case: TitleCase = USUAL_CASE) -> dict[str, Found]:
    """The page of each title, redirect, `wiki:` reference, Wikipedia address or Wikidata id."""
    pages: dict[str, Found] = {}
    for part in parts(texts):
        titles = {text: _page_title(text) for text in part}
        found = find_titles(run, list(titles.values()), case)
        pages |= {text: found[title] for text, title in titles.items() if title in found}
        qids = {text: qid for text in part if text not in pages and (qid := qid_of(text))}
        found = find_qids(run, list(qids.values()))
        pages |= {text: found[qid] for text, qid in qids.items() if qid in found}
    return pages


def _page_title(text: str) -> str:
    if text.startswith(PAGE):
        return bare(text)
    return (text.startswith(("http://", "https://")) and title_of(text)) or text


def meanings(
    run: Run,
    texts: Iterable[str],
    case: TitleCase = USUAL_CASE,
    coming: Mapping[str, Meaning] | None = None,
    *,
    pages: bool = True,
) -> dict[str, list[Meaning]]:
    """What each text may mean. A reference or an id means one thing; a title, all that have it.

    `coming` are rows, by key, that count as if they were stored already.
    """
    coming = coming or {}
    coming_by_title = defaultdict(list)
    for meaning in coming.values():
        coming_by_title[meaning.title].append(meaning)
    found = {}
    for part in parts(dict.fromkeys(texts)):
        keys = {text: (text, ID + text) if is_reference(text) else (ID + text,) for text in part}
        titles = {text: () if is_reference(text) else spellings(text, case) for text in part}
        former = [text for text in part if text.startswith(OWN)]
        ((keyed, titled),) = run(_ROWS, former=former, keys=_joined(keys), titles=_joined(titles))
        by_key = {key: _row_meaning(*row) for key, *row in keyed}  # a present key wins over a former one
        by_title = defaultdict(list)
        for title, key, *row in titled:
            if key not in coming:
                by_title[title].append(_row_meaning(key, *row))
        exact = {
            text: row
            for text in part
            for key in keys[text][::-1]
            if (row := coming.get(key, by_key.get(key)))
        }
        paged = find_pages(run, [text for text in part if pages and text not in exact], case)
        for text in part:
            rows = (by_title[title] + coming_by_title.get(title, []) for title in titles[text])
            own: list[Meaning] = next(filter(None, rows), [])
            page = [Meaning.of_page(paged[text])] if text in paged else []
            found[text] = [exact[text]] if text in exact else [*page, *sorted(own)]
    return {text: _distinct(options) for text, options in found.items()} if pages else found


def _joined(groups: Mapping[str, Sequence[str]]) -> list[str]:
    return list(set().union(*groups.values()))


def _row_meaning(key: str, title: str, described: Sequence[Any] | None) -> Meaning:
    id_, page, _ = described or (None, title, None)
    return Meaning(key, id_, page if id_ is not None and id_ >= 0 else title)


def _distinct(options: list[Meaning]) -> list[Meaning]:
    """A page and the rows that add to it are one entity."""
    by_id: dict[int, Meaning] = {}
    for option in options:
        if option.id is not None:
            by_id.setdefault(option.id, option)
    return list(by_id.values())


def sole_meanings(run: Run, texts: Iterable[str], case: TitleCase = USUAL_CASE) -> dict[str, Meaning]:
    """Of those texts that mean exactly one entity."""
    return {text: options[0] for text, options in meanings(run, texts, case).items() if len(options) == 1}


def shared_title(text: str, options: Sequence[Meaning]) -> InputError:
    ids = [repr(option.reference.removeprefix(ID)) for option in options[:_LISTED]]
    more = f" and {len(options) - _LISTED:,} more" if len(options) > _LISTED else ""
    return InputError(
        f"{text!r} is the title of {len(options):,} entities. Give one of their ids: {', '.join(ids)}{more}."
    )


def nearest_titles(graph: Graph, text: str) -> str:
    """A sentence that names the titles most like this one, if any is."""
    nearest = ", ".join(map(repr, similar_titles(graph, text)))
    return f" The nearest titles are {nearest}." if nearest else ""


def similar_titles(graph: Graph, text: str) -> list[str]:
    text = bare(text)[:MAX_NAME_CHARACTERS]
    keys = [name_key(name, graph.build.language) for name in (text, *text.split()[:_LISTED])]
    rows, places = graph.candidates(keys)
    pages = graph.entities(rows["entity"][rows["entity"] != ABSENT])
    # The pages that have the whole text as a name are near, however they are spelt.
    named = {pages[id_].title for id_ in rows["entity"][places == 0][:_NEAREST].tolist() if id_ in pages}
    prefixes = {form[:length] for form in (text, text.title()) for length in _PREFIX_LENGTHS}
    titles = {title for (title,) in graph.connection.read(_SIMILAR, prefixes=list(prefixes), keys=keys)}
    likeness = {
        title: SequenceMatcher(None, text.lower(), title.lower()).ratio() + (title in named)
        for title in sorted(titles.union(page.title for page in pages.values()))
    }
    best = sorted(likeness, key=lambda title: -likeness[title])[:_NEAREST]
    return [title for title in best if likeness[title] >= _LEAST_LIKENESS]


def pages_now(
    graph: Graph, pages: Collection[tuple[str, str | None]]
) -> dict[tuple[str, str | None], Meaning]:
    """Where this build has the pages of another, each given by its title and Wikidata id."""
    texts = {text for title, qid in pages for text in (PAGE + title, qid and WIKIDATA_PREFIX + qid) if text}
    found = find_pages(graph.connection.read, texts, graph.title_case)

    def now(title: str, qid: str | None) -> Meaning:
        # A moved page's title may have gone to another subject.
        page = found.get(WIKIDATA_PREFIX + (qid or "")) or found.get(PAGE + title)
        return Meaning.of_page(page) if page else Meaning(PAGE + title, None, title, qid)

    return {page: now(*page) for page in pages}


def surest_spellings(graph: Graph, pairs: Collection[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """For what the user wrote and the reference that it stood for: the first, while it means the same."""
    found = sole_meanings(graph.connection.read, (text for pair in pairs for text in pair), graph.title_case)

    def surest(given: str, reference: str) -> str:
        is_same = given in found and reference in found and found[given].id == found[reference].id
        if is_same and not is_reference(given):
            return given
        return found[reference].reference if reference in found else reference

    return {pair: surest(*pair) for pair in pairs}
