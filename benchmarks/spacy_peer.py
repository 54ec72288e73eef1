"""Build the peer: spaCy's NER and EntityLinker, on the dump that an elgraph home was built from.

python benchmarks/spacy_peer.py --home HOME PEER_FOLDER [--ner en_core_web_sm]

Its aliases are our counted names that are read from the dump (titles, anchors, redirects, disambiguation
pages and bold or infobox names), looked up without case or punctuation as we do. Entity vectors are LSA
vectors of title and description, since en_core_web_sm has no word vectors. The context encoder is trained
on the dump's ambiguous links. The tagger and parser are left out, as linking does not need them.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import spacy
from spacy.kb import InMemoryLookupKB
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import filter_spans, fix_random_seed, minibatch

from elgraph.documents import Document, Link
from elgraph.formats.linked_document import LinkedDocument
from elgraph.home import Build, Home
from elgraph.linker.mentions.ner import NUMERIC_LABELS
from elgraph.spacy_component import NIL
from elgraph.wiki.names import name_key

CANDIDATES = 10  # as in spaCy's Wikipedia recipe
DIMENSIONS = 64
VOCABULARY = 30_000
LSA_TEXTS = 40_000
WORD = re.compile(r"\w\w+")


@spacy.registry.misc("peer.folded_candidates.v1")
def folded_candidates():
    return lambda kb, span: kb.get_alias_candidates(name_key(span.text, "en"))


# EntityLinker's `labels_discard` gives the mentions after a discarded one the wrong candidates.
@Language.component("peer_names_only")
def names_only(doc: Doc) -> Doc:
    doc.ents = [entity for entity in doc.ents if entity.label_ not in NUMERIC_LABELS]
    return doc


class Peer:
    """A saved peer, with the batch call of `elgraph.Linker`, so that one piece of code measures both."""

    def __init__(self, folder: Path) -> None:
        fix_random_seed(0)  # EntityLinker breaks ties at random
        self.nlp = spacy.load(folder)

    def link_many(self, documents: Iterable[Document]) -> Iterator[LinkedDocument]:
        for batch in minibatch(documents, 64):
            given = batch[0].mentions is not None
            docs = (self._prepare(document) for document in batch)
            linked = self.nlp.pipe(docs, disable=["ner"] if given else [])
            for document, doc in zip(batch, linked, strict=True):
                links = [
                    Link(
                        e.start_char,
                        e.end_char,
                        e.text,
                        None if e.kb_id_ == NIL else e.kb_id_,
                        None,
                        None,
                        1.0,
                    )
                    for e in doc.ents
                ]
                yield LinkedDocument(document.id, document.text, tuple(links))

    def _prepare(self, document: Document) -> Doc:
        doc = self.nlp.make_doc(document.text)
        if document.mentions is not None:
            spans = (doc.char_span(*span, "NAME", alignment_mode="expand") for span in document.mentions)
            doc.ents = filter_spans([span for span in spans if span])
        return doc


def entity_vectors(texts: list[str]) -> np.ndarray:
    """TF-IDF, projected on the leading singular vectors of the longest texts, and centred."""
    from scipy.sparse import csr_array, diags_array
    from scipy.sparse.linalg import svds

    longest = np.argsort([-len(text) for text in texts], kind="stable")[:LSA_TEXTS]
    frequency = Counter(word for row in longest for word in sorted(set(WORD.findall(texts[row].lower()))))
    words, counts = zip(*frequency.most_common(VOCABULARY), strict=True)
    column = {word: number for number, word in enumerate(words)}
    rows = [[column[word] for word in set(WORD.findall(text.lower())) if word in column] for text in texts]
    columns = np.fromiter((number for row in rows for number in row), np.int32)
    weights = np.log((1 + len(longest)) / np.array(counts, np.float32))[columns]
    matrix = csr_array((weights, columns, np.cumsum([0, *map(len, rows)])), (len(texts), len(words)))
    matrix = diags_array(1 / np.sqrt((matrix * matrix).sum(axis=1) + 1e-6)) @ matrix
    _, _, axes = svds(matrix[longest], DIMENSIONS, random_state=0)
    vectors = matrix @ axes.T
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    vectors -= vectors[longest].mean(axis=0)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def build_kb(build: Build, nlp: Language) -> InMemoryLookupKB:
    import duckdb

    tables = duckdb.connect(config={"threads": 1})
    for name in ("entities", "refers_to"):
        tables.read_parquet(str(build.tables / f"{name}.parquet")).create_view(name)
    entities = tables.sql("SELECT title, description, inlink_count FROM entities ORDER BY id").fetchall()
    vectors = entity_vectors([f"{title} {description}" for title, description, _ in entities])
    kb = InMemoryLookupKB(nlp.vocab, DIMENSIONS)
    for (title, _, frequency), vector in zip(entities, vectors, strict=True):
        kb.add_entity(title, frequency, vector.tolist())
    aliases = tables.sql(f"""
        SELECT key, list(entity ORDER BY rank)[:{CANDIDATES}],
               list(weight / total ORDER BY rank)[:{CANDIDATES}]
        FROM (SELECT *, count + if(regexp_matches(via, 'title|redirect'), 1, 0.1)::DOUBLE AS weight,
                     sum(weight) OVER (PARTITION BY key) AS total
              FROM refers_to WHERE regexp_matches(via, 'title|anchor|redirect|disambiguation|alias'))
        GROUP BY key ORDER BY key""")
    for key, ids, priors in aliases.fetchall():
        kb.add_alias(key, [entities[number][0] for number in ids], priors)
    return kb


def training_sentences(build: Build, nlp: Language, kb: InMemoryLookupKB) -> Iterator[Example]:
    """Sentences with a link whose name has several candidates, from paragraphs in random order."""
    import duckdb

    tables = duckdb.connect(config={"threads": 1})
    for name in ("entities", "titles"):
        tables.read_parquet(str(build.tables / f"{name}.parquet")).create_view(name)
    tables.read_parquet(str(build.shards / "pages-*.parquet")).create_view("pages")
    title_of = dict(
        tables.sql("SELECT t.title, e.title FROM titles t JOIN entities e ON entity = id").fetchall()
    )
    pages = tables.sql(
        "SELECT text, targets, anchors, starts FROM pages WHERE kind = 'article' AND len(targets) > 0 "
        "ORDER BY hash(title) LIMIT 10000"
    ).fetchall()
    paragraphs: dict[tuple[int, int], list[tuple[int, int, str]]] = {}
    for number, (text, *links) in enumerate(pages):
        for target, anchor, start in zip(*links, strict=True):
            if start >= 0 and target in title_of and anchor[:1].isupper():
                first = text.rfind("\n", 0, start) + 1
                link = (start - first, start - first + len(anchor), title_of[target])
                paragraphs.setdefault((number, first), []).append(link)

    sentencizer = nlp.get_pipe("sentencizer")
    for (number, first), links in random.sample(list(paragraphs.items()), len(paragraphs)):
        text = pages[number][0][first:].partition("\n")[0]
        links = [
            link
            for link in links
            if len(kb.get_alias_candidates(name_key(text[link[0] : link[1]], "en"))) > 1
        ]
        if not links:
            continue
        doc = sentencizer(nlp.make_doc(text))
        spans = (doc.char_span(start, end, "NAME", kb_id=title) for start, end, title in links)
        doc.ents = filter_spans([span for span in spans if span and span.end <= span[0].sent.end])
        for sentence in doc.sents:
            if sentence.ents:
                yield Example(sentence.as_doc(), sentence.as_doc())


def build_peer(build: Build, ner: str, sentences: int) -> Language:
    fix_random_seed(0)
    nlp = spacy.load(ner, exclude=["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"])
    nlp.add_pipe("sentencizer", first=True)
    nlp.add_pipe("peer_names_only")
    config = {
        "entity_vector_length": DIMENSIONS,
        "get_candidates": {"@misc": "peer.folded_candidates.v1"},
        "use_gold_ents": False,  # the examples carry their mentions already
    }
    linker = nlp.add_pipe("entity_linker", config=config)
    kb = build_kb(build, nlp)
    print(f"{kb.get_size_entities():,} entities, {kb.get_size_aliases():,} aliases", flush=True)

    examples = islice(training_sentences(build, nlp, kb), sentences)
    first = list(islice(examples, 10))
    linker.initialize(lambda: first, kb_loader=lambda vocab: kb)
    optimizer = nlp.create_optimizer()
    for number, batches in enumerate(minibatch(minibatch(examples, 32), 200), 1):
        losses = [linker.update(batch, drop=0.1, sgd=optimizer)["entity_linker"] for batch in batches]
        print(f"round {number}: loss {np.mean(losses):.3f}", flush=True)
    return nlp


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="where to save the pipeline")
    parser.add_argument("--home", help="an elgraph home with an English dump ingested")
    parser.add_argument("--ner", default="en_core_web_sm", help="the name or folder of a spaCy pipeline")
    parser.add_argument("--sentences", type=int, default=60_000, help="how many to train on")
    options = parser.parse_args()
    build_peer(Home.at(options.home).live(), options.ner, options.sentences).to_disk(options.folder)


if __name__ == "__main__":
    main()
