"""From labels to entities, for evaluating, for tuning and for the user's types."""

from collections.abc import Iterable, Mapping, Sequence

from elgraph.errors import InputError
from elgraph.formats.labels import WIKIDATA_PREFIX, GoldDocument, qid_of
from elgraph.graph.own.meanings import meanings, shared_title
from elgraph.graph.own.rows import parts
from elgraph.graph.queries import Found, Graph, find_qids
from elgraph.graph.schema import OURS
from elgraph.references import ID, PAGE

_QIDS_PER_QUERY = 200_000
_ANY_QID = f"MATCH (e:ElgraphEntity {{{OURS}}}) WHERE e.qid IS NOT NULL RETURN true LIMIT 1"


def gold_entities(graph: Graph, gold: Iterable[GoldDocument]) -> dict[str, Found]:
    """The entity of each `GoldMention.title` that the graph knows."""
    labels = sorted({mention.title for document in gold for mention in document.mentions if mention.title})
    known = find_labels(graph, labels)
    # Published sets mean Wikipedia's page, whatever namesake the user has added. Only an id comes before it.
    for label, options in meanings(graph.connection.read, labels, graph.title_case, pages=False).items():
        options = [option for option in options if option.id is not None]
        if options and (label not in known or options[0].reference == ID + label):
            if len(options) > 1:
                raise shared_title(label, options)
            known[label] = Found(options[0].id or 0, options[0].title, False)
    check_labels(graph, labels, known)
    return known


def find_labels(graph: Graph, labels: Sequence[str]) -> dict[str, Found]:
    """The wiki's entity of each label that is a title, a redirect or a Wikidata id."""
    titles = {label: label.removeprefix(PAGE) for label in labels if not label.startswith(WIKIDATA_PREFIX)}
    pages: dict[str, Found] = {}
    for part in parts(titles.values()):
        pages |= graph.find(part)
    known = {label: pages[title] for label, title in titles.items() if title in pages}
    qids = {label: qid for label in labels if label not in known and (qid := qid_of(label))}
    found: dict[str, Found] = {}
    for part in parts(qids.values(), _QIDS_PER_QUERY):
        found |= find_qids(graph.connection.run, part)
    return known | {label: found[qid] for label, qid in qids.items() if qid in found}


def check_labels(graph: Graph, labels: Sequence[str], known: Mapping[str, Found]) -> None:
    """Refuse labels of which the graph knows none, and Wikidata ids if it has none."""
    if any(label.startswith(WIKIDATA_PREFIX) for label in labels) and not graph.connection.run(_ANY_QID):
        raise InputError(
            "The labels are Wikidata ids, and this knowledge base has none. Label with titles, "
            "or run `elgraph ingest` with the wiki's page_props SQL dump among the sources."
        )
    if not known:
        seen = f"The first is {labels[0]!r:.100}" if labels else "All are NIL, or addresses of another kind"
        raise InputError(
            f"No label names an entity of this knowledge base. {seen}. "
            "A label must be a title, a Wikipedia or DBpedia address, or a Wikidata id."
        )
