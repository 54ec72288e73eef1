"""The linker's result as users get it: the data, with ways to export and to show it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from elgraph.documents import LinkedText
from elgraph.formats.subgraph import to_networkx, to_py2neo

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True, slots=True)
class LinkedDocument(LinkedText):
    def to_networkx(self) -> "networkx.DiGraph":
        """The candidate subgraph. Link with `explain=True` to have all candidates and relatedness in it."""
        return to_networkx(self)

    def to_py2neo(self) -> Any:
        """The same as a `py2neo.Subgraph`. Needs the extra `elgraph[py2neo]`."""
        return to_py2neo(self)

    def _repr_html_(self) -> str:
        from elgraph.formats.html import notebook_html

        return notebook_html(self)
