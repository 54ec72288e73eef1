"""From labels to entities, for evaluating, for tuning and for the user's types."""

from collections.abc import Iterable, Mapping, Sequence

from elgraph.errors import InputError
from elgraph.formats.labels import WIKIDATA_PREFIX, GoldDocument, qid_of
from elgraph.graph.queries import Found, Graph
from elgraph.graph.schema import OURS

_TITLES_PER_QUERY = 1_000
_QIDS_PER_QUERY = 200_000
# Nothing else looks entities up by `qid`, so it has no index, and one pass finds them all.
_BY_QID = f"""
MATCH (e:ElgraphEntity {{{OURS}}}) WHERE e.qid IN $qids
RETURN e.qid, e.id, e.title ORDER BY e.inlink_count, e.title
"""
_ANY_QID = f"MATCH (e:ElgraphEntity {{{OURS}}}) WHERE e.qid IS NOT NULL RETURN true LIMIT 1"


def gold_entities(graph: Graph, gold: Iterable[GoldDocument]) -> dict[str, Found]:
    """The entity of each `GoldMention.title` that the graph knows."""
    labels = sorted({mention.title for document in gold for mention in document.mentions if mention.title})
    known = find_labels(graph, labels)
    check_labels(graph, labels, known)
    return known


def find_labels(graph: Graph, labels: Sequence[str]) -> dict[str, Found]:
    """The entity of each label that the graph knows, as a title, a redirect or a Wikidata id."""
    titles = [label for label in labels if not label.startswith(WIKIDATA_PREFIX)]
    known: dict[str, Found] = {}
    for start in range(0, len(titles), _TITLES_PER_QUERY):
        known |= graph.find(titles[start : start + _TITLES_PER_QUERY])
    qids = {label: qid for label in labels if label not in known and (qid := qid_of(label))}
    wanted, found = list(qids.values()), {}
    for start in range(0, len(wanted), _QIDS_PER_QUERY):
        rows = graph.connection.run(_BY_QID, qids=wanted[start : start + _QIDS_PER_QUERY])
        found.update({qid: Found(id_, title, False) for qid, id_, title in rows})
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
