"""How established an entry each candidate is, whatever the mention."""

from elgraph.embeddings.vectors import NUMBERED, PLACED, QUALIFIED
from elgraph.linker.signals.signal import Group, NamedColumns, Signal, SignalInputs


def compute(inputs: SignalInputs) -> NamedColumns:
    profiles, rows = inputs.profiles
    traits = {
        "has_page": profiles["has_page"],
        "has_id_vector": profiles["id_row"] > 0,
        "title_is_qualified": profiles["title_kind"] == QUALIFIED,
        "title_is_placed": profiles["title_kind"] == PLACED,
        "title_is_numbered": profiles["title_kind"] == NUMBERED,
    }
    return {name: trait[rows] for name, trait in traits.items()}


SIGNAL = Signal("entity_kind", Group.POPULARITY, compute, with_gaps=True)
