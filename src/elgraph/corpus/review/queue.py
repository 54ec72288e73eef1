"""What to review next in the indexed corpus."""

from itertools import islice
from typing import TYPE_CHECKING

from elgraph.build.review_choices import Choices
from elgraph.documents import Document, LinkedText, Span
from elgraph.errors import InputError
from elgraph.graph.corpus.doubtful import Excerpt, least_sure
from elgraph.graph.corpus.size import corpus_size
from elgraph.graph.corrections import list_corrections

if TYPE_CHECKING:
    from elgraph import Linker

MENTIONS_AT_ONCE = 40


def next_to_review(linker: "Linker", choices: Choices) -> list[tuple[LinkedText, set[Span]]]:
    """The least sure mentions that have no choice yet, in their excerpts, which are explained afresh."""
    graph = linker.graph
    if not corpus_size(graph).documents:
        raise InputError("There is no corpus to review. Store one with `elgraph index FILE`.")
    # The corpus shows a correction only once it is indexed again.
    settled = [each.name for each in list_corrections(graph) if not each.near]
    count = choices.count() + MENTIONS_AT_ONCE
    while True:
        doubtful = least_sure(graph, count, settled)
        chosen = choices.of(excerpt.text for excerpt, _ in doubtful)
        # Copies of one text share their choices.
        waiting = {(each.text, span): each for each, span in doubtful if span not in chosen[each.text]}
        if len(waiting) >= MENTIONS_AT_ONCE or len(doubtful) < count:
            break
        count *= 4
    queued: dict[str, tuple[Excerpt, set[Span]]] = {}
    for (text, span), excerpt in islice(waiting.items(), MENTIONS_AT_ONCE):
        queued.setdefault(text, (excerpt, set()))[1].add(span)
    linked = linker.link_many((_document(excerpt) for excerpt, _ in queued.values()), explain=True)
    return [(document, queued[document.text][1]) for document in linked]


def _document(excerpt: Excerpt) -> Document:
    name = excerpt.document + f", part {excerpt.part + 1}" * bool(excerpt.part)
    return Document(name, excerpt.text, tuple(excerpt.mentions))
