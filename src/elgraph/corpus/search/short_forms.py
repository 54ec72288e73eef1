"""Documents often use only a part of a name, which the linker then takes for an unknown entity."""

from collections.abc import Iterator, Sequence

from elgraph.corpus.search.name import Name
from elgraph.corpus.search.phrases import LONGEST_NAME_WORDS
from elgraph.corpus.search.terms import words_of
from elgraph.documents import Span
from elgraph.graph.corpus.lookups import corpus_entities
from elgraph.graph.queries import Graph
from elgraph.linker.results.links import nil_id


def short_forms(graph: Graph, question: str, names: Sequence[Name], others: Sequence[Span]) -> list[Name]:
    """The unknown entities named by the first or last words of these names, or of those that found none."""
    language = graph.build.language
    full = [(name.span, name.spelling, name.entity.type == "person") for name in names]
    full += [(span, question[slice(*span)], False) for span in others]
    forms = {nil_id(part, language): (span, part) for span, *name in full for part in _parts(*name, language)}
    found = corpus_entities(graph, forms.keys() - {name.key for name in names})
    return [Name(span, key, found[key], part) for key, (span, part) in forms.items() if key in found]


def _parts(name: str, is_person: bool, language: str) -> Iterator[str]:
    """A person goes by the end of their name."""
    words = words_of(name, language)[:LONGEST_NAME_WORDS]
    for at in range(1, len(words)):
        if words[at].is_telling:
            yield name[words[at].start :]
        if words[at - 1].is_telling and not is_person:
            yield name[: words[at - 1].end]
