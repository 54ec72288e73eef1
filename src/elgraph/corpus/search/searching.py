"""Searches the indexed corpus."""

from functools import cache
from typing import TYPE_CHECKING

from elgraph.corpus.indexing.records import storable
from elgraph.corpus.search.name import Name
from elgraph.corpus.search.question import read_question
from elgraph.corpus.search.ranking import best_passages
from elgraph.documents import check_limit
from elgraph.errors import ElgraphError, InputError
from elgraph.formats.passages import (
    MAX_PASSAGES,
    MAX_QUESTION_CHARACTERS,
    Meaning,
    SearchResult,
    SoughtEntity,
)
from elgraph.graph.corpus.lookups import (
    Key,
    StoredPassage,
    corpus_entities,
    filled_size,
    mentioned_keys,
    stored_passages,
)
from elgraph.wiki.names import name_key

if TYPE_CHECKING:
    from elgraph.linker.linker import Linker


def search(linker: "Linker", question: str, *, top: int = 10) -> SearchResult:
    """The `top` passages of the indexed corpus for a question, a name or an entity's id."""
    if not isinstance(question, str) or not question.strip():
        raise InputError("Give some words to search for.")
    if top < 1:
        raise InputError(f"A search gives at least 1 passage, not {top}.")
    check_limit("The question has", len(question), "characters", MAX_QUESTION_CHARACTERS)
    check_limit("The search asks for", top, "passages", MAX_PASSAGES)
    while True:
        build = linker.build
        try:
            found = _search(linker, storable(question.strip()), top)
        except ElgraphError:
            if linker.build == build:
                raise
        else:
            # A replaced graph is deleted at once, so it may have answered only in part.
            if linker.build == build:
                return found


def _search(linker: "Linker", question: str, top: int) -> SearchResult:
    graph = linker.graph
    size, language = filled_size(graph), graph.build.language
    reading = read_question(linker, question)
    names, words = reading.names, reading.words
    scores = best_passages(graph, size, reading, top)
    stored = stored_passages(graph, scores)
    entities = corpus_entities(graph, mentioned_keys(stored.values()))
    unlinked = {
        name_key(text, language) for text in (*words, *(n.spelling for n in names if not n.entity.known))
    }

    @cache
    def has_word(mention: str) -> bool:
        """As a word or an unknown name, "Hicks" also marks "David Hicks"."""
        return bool(unlinked) and any(
            name_key(part, language) in unlinked for part in (mention, *mention.split())
        )

    def matched(passage: StoredPassage) -> set[Key]:
        by_words = {key for start, end, key, _ in passage.mentions if has_word(passage.text[start:end])}
        return by_words.union(name.key for name in names + reading.lesser_names)

    passages = (
        stored[id_].shown(entities, matched(stored[id_]), scores[id_]) for id_ in scores if id_ in stored
    )
    sought = (_sought(name, question) for name in (*names, reading.absent) if name)
    return SearchResult(question, tuple(sought), tuple(words), tuple(passages))


def _sought(name: Name, question: str) -> SoughtEntity:
    entity = name.entity
    others = tuple(Meaning(each.title, each.entity_id, each.mentions) for each in name.others)
    return SoughtEntity(entity.title, entity.entity_id, entity.mentions, question[slice(*name.span)], others)
