"""Taking the user's own entities and saved documents from one build to the next."""

from elgraph.graph import own_entities, saved
from elgraph.graph.queries import Graph


def carry_over(old: Graph, new: Graph) -> None:
    """Make the user's data in `new` the same as in `old`, whatever an interrupted try has left there."""
    for document in saved.list_documents(new):
        saved.delete_documents(new, [document.id])
    for batch in _own_entities(new):
        own_entities.remove_entities(new, [stored.entity.title for stored in batch])
    for batch in _own_entities(old):
        own_entities.restore(new, batch)
    for record in saved.read_records(old):
        saved.store_record(new, record)


def _own_entities(graph: Graph) -> list[list[own_entities.StoredEntity]]:
    """In batches that fit in a transaction."""
    stored, size = own_entities.list_own(graph), own_entities.MAX_ENTITIES_AT_ONCE
    return [stored[start : start + size] for start in range(0, len(stored), size)]
