"""References: ways to write an entity that can mean no other, whatever is added or ingested later."""

ID, OWN, PAGE = "id:", "own:", "wiki:"
# As a row's `same_as`, it says that the row is no page.
NO_PAGE = "NIL"


def own_reference(id_: str | None, title: str) -> str:
    return OWN + title if id_ is None else ID + id_


def is_reference(text: str) -> bool:
    return text.startswith((ID, OWN, PAGE))


def bare(reference: str) -> str:
    """The id or title in it."""
    return reference.partition(":")[2] if is_reference(reference) else reference
