"""From the labels of a gold set to entities, for evaluating and for tuning."""

from collections.abc import Iterable

from elgraph.errors import InputError
from elgraph.formats.labels import WIKIDATA_PREFIX, GoldDocument, qid_of
from elgraph.graph.queries import Found, Graph
from elgraph.graph.schema import OURS

_TITLES_PER_QUERY = 1_000
# Nothing else looks entities up by `qid`, so it has no index, and one pass finds them all.
_BY_QID = f"""
MATCH (e:ElgraphEntity {{{OURS}}}) WHERE e.qid IN $qids
RETURN e.qid, e.id, e.title ORDER BY e.inlink_count, e.title
"""
_ANY_QID = f"MATCH (e:ElgraphEntity {{{OURS}}}) WHERE e.qid IS NOT NULL RETURN true LIMIT 1"


def gold_entities(graph: Graph, gold: Iterable[GoldDocument]) -> dict[str, Found]:
    """The entity of each `GoldMention.title` that the graph knows, as a title, a redirect or a Wikidata id.

    It refuses labels of which it knows none, and Wikidata ids if the graph has none.
    """
    labels = sorted({mention.title for document in gold for mention in document.mentions if mention.title})
    titles = [label for label in labels if not label.startswith(WIKIDATA_PREFIX)]
    known: dict[str, Found] = {}
    for start in range(0, len(titles), _TITLES_PER_QUERY):
        known |= graph.find(titles[start : start + _TITLES_PER_QUERY])
    if qids := {label: qid for label in labels if label not in known and (qid := qid_of(label))}:
        rows = graph.connection.run(_BY_QID, qids=list(qids.values()))
        found = {qid: Found(id_, title, False) for qid, id_, title in rows}
        if not found and len(titles) < len(labels) and not graph.connection.run(_ANY_QID):
            raise InputError(
                "The labels are Wikidata ids, and this knowledge base has none. Label with titles, "
                "or run `elgraph ingest` with the wiki's page_props SQL dump among the sources."
            )
        known |= {label: found[qid] for label, qid in qids.items() if qid in found}
    if not known:
        seen = f"The first is {labels[0]!r:.100}" if labels else "All are NIL, or addresses of another kind"
        raise InputError(
            f"No label names an entity of this knowledge base. {seen}. "
            "A label must be a title, a Wikipedia or DBpedia address, or a Wikidata id."
        )
    return known
