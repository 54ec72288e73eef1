"""Telling the user what `--save` stored, and under which ids."""

from collections.abc import Generator, Iterable
from typing import Self

from elgraph.cli.output import print_note
from elgraph.documents import LinkedText

_MOST_LISTED = 5


class SavedNotes:
    """Prints when its block ends, however it ends, so as not to break into the results."""

    def __init__(self) -> None:
        self._ids: dict[str, str] = {}  # from the id in the graph to that in the results

    def noting(self, saved: Iterable[tuple[LinkedText, str | None]]) -> Generator[LinkedText]:
        for document, saved_id in saved:
            if saved_id is not None:
                self._ids.setdefault(saved_id, str(document.id))
            yield document

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if len(self._ids) <= _MOST_LISTED:
            for saved_id, shown in self._ids.items():
                print_note(f"Saved {'' if shown == saved_id else f'{shown} '}with the id {saved_id}")
            return
        first, *_others, last = self._ids
        print_note(f"Saved {len(self._ids):,} documents, with the ids {first} to {last}")
        if changed := sum(saved_id != shown for saved_id, shown in self._ids.items()):
            print_note(
                f"For {changed:,} of them, that is not the id in the results: see `elgraph saved list`."
            )
