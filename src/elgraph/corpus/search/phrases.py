"""Where a question may name something that the detector, which learnt from whole sentences, does not see."""

from collections.abc import Iterator, Sequence

from elgraph.corpus.search.terms import Word
from elgraph.documents import Span
from elgraph.embeddings.hashing import find, hash_strings
from elgraph.graph.corpus.lookups import corpus_entities
from elgraph.graph.queries import Graph
from elgraph.languages import rules_of
from elgraph.linker.mentions.lexicon import Lexicon
from elgraph.linker.results.links import nil_id
from elgraph.wiki.names import MAX_NAME_CHARACTERS, name_key

LONGEST_NAME_WORDS = 8
_MOST_LOWER_SHARE = 0.5  # of a name's uses in the wiki


def possible_names(graph: Graph, question: str, words: Sequence[Word]) -> list[Span]:
    """The phrases, in any case, that the wiki mostly capitalises or that the corpus has as unknown."""
    language = graph.build.language
    spans = list(_phrases(question, words, language))
    if not spans or graph.build.models is None:
        return []
    texts = [question[start:end] for start, end in spans]
    lexicon = Lexicon.load(graph.build.models)
    rows = find(lexicon.hashes, hash_strings([name_key(text, language) for text in texts])[0]).tolist()
    unknown = corpus_entities(graph, (nil_id(text, language) for text in texts))

    def is_name(span: Span, text: str, row: int) -> bool:
        # The capital of "Prices of gold" is only that of a sentence.
        is_lower = text.islower() or (span == words[0].span and len(words) > 1 and text[1:].islower())
        if row >= 0 and lexicon.entries["lower_share"][row] > _MOST_LOWER_SHARE and is_lower:
            return False
        is_alone = len(spans) == 1 or " " in text
        return (row >= 0 and bool(lexicon.has_entity[row])) or (
            is_alone and nil_id(text, language) in unknown
        )

    return [span for span, text, row in zip(spans, texts, rows, strict=True) if is_name(span, text, row)]


def _phrases(question: str, words: Sequence[Word], language: str) -> Iterator[Span]:
    rules = rules_of(language)
    not_names = {word.lower() for word in rules.not_names}
    for at, first in enumerate(words):
        for last in words[at : at + LONGEST_NAME_WORDS]:
            text = rules.possessive_pattern.sub("", question[first.start : last.end])
            is_whole = first is words[0] and last is words[-1]
            is_plain = text.lower() in not_names or text.isdigit() or len(text) < 2
            may_be_name = is_whole or (first.is_telling and last.is_telling and not is_plain)
            if may_be_name and 0 < len(text) <= MAX_NAME_CHARACTERS:
                yield first.start, first.start + len(text)
