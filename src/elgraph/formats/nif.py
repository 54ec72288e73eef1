"""NIF 2.0 in Turtle: gold sets, the requests that GERBIL posts, and results."""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any
from urllib.parse import quote

from elgraph.documents import Document, Link, LinkedText
from elgraph.entity_types import TYPES
from elgraph.errors import InputError, LimitError
from elgraph.formats.escaping import json_text
from elgraph.formats.labels import (
    OWN_ENTITY_PREFIX,
    WIKIDATA_PREFIX,
    GoldDocument,
    GoldMention,
    place,
    title_of,
)
from elgraph.references import ID
from elgraph.turns import give_way, giving_way

NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
ITS = "http://www.w3.org/2005/11/its/rdf#"
PREFIXES = f"""@prefix nif: <{NIF}> .
@prefix itsrdf: <{ITS}> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
# How many times its length a text's addresses may fill once their prefixes are spelled out.
MAX_PREFIX_EXPANSION = 20

_DOCUMENT_PREFIX = "urn:elgraph:document:"
_NIL_PREFIX = "http://aksw.org/notInWiki/"  # GERBIL's convention for NIL
_CLASSES = {
    "person": "http://dbpedia.org/ontology/Person",
    "organisation": "http://dbpedia.org/ontology/Organisation",
    "place": "http://dbpedia.org/ontology/Place",
    "work": "http://dbpedia.org/ontology/Work",
    "event": "http://dbpedia.org/ontology/Event",
    "product": "http://schema.org/Product",  # DBpedia has no such class
}
_TYPE_PREFIX = "urn:elgraph:type:"
_ABSOLUTE = re.compile(r"(?:[a-z][a-z0-9+.-]*://|urn:)", re.IGNORECASE)
_NOT_IN_ADDRESSES = re.compile(r'[\x00-\x20\x7f-\x9f\ud800-\udfff<>"{}|^`\\]')
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_STRUCTURE_TYPES = {
    NIF + name
    for name in ("Context", "Structure", "Section", "Title", "Paragraph", "Sentence", "Word", "Token")
}
_MENTION_TYPES = {NIF + "Phrase", NIF + "EntityOccurrence"}
_ENTITY_ANNOTATIONS = (ITS + "taIdentRef", ITS + "taClassRef", NIF + "taMsClassRef")

# subject -> predicate -> objects -> objects
Triples = dict[str, dict[str, list[str]]]


def read_nif(turtle: str) -> list[GoldDocument]:
    """Each context that has a text, under its address, with its phrases in the order of the text."""
    triples = _parse(turtle)
    texts = {node: about[NIF + "isString"][0] for node, about in triples.items() if NIF + "isString" in about}
    if not texts:
        raise InputError("the NIF has no context with a nif:isString.")
    mentions: dict[str, list[GoldMention]] = {context: [] for context in texts}
    for node, about in giving_way(triples.items()):
        if node not in texts and NIF + "referenceContext" in about and _is_mention(node, triples):
            # Where the reference leads nowhere, the phrase's address may still extend its context's.
            named = [*about[NIF + "referenceContext"], node.rpartition(",char=")[0]]
            if (context := next((name for name in named if name in texts), None)) is None:
                raise InputError(f"<{node}> refers to <{named[0]}>, which has no nif:isString.")
            mentions[context].append(_mention(node, triples, texts[context]))
    return [
        GoldDocument(
            context, text, sorted(mentions[context], key=lambda mention: (mention.start, mention.end))
        )
        for context, text in texts.items()
    ]


def read_request(turtle: str) -> list[Document]:
    """The documents that GERBIL posts. Phrases, where one has any, are its given mentions."""
    return [
        document.with_mentions() if document.mentions else Document(document.id, document.text)
        for document in read_nif(turtle)
    ]


def to_nif(documents: Iterable[LinkedText]) -> str:
    """Results as Turtle. For documents from `read_request`, this is the answer that GERBIL expects."""
    return "".join(nif_chunks(documents))


def nif_chunks(documents: Iterable[LinkedText]) -> Iterator[str]:
    yield PREFIXES
    for document in documents:
        name = str(document.id)
        address = _address(name) if _ABSOLUTE.match(name) else _DOCUMENT_PREFIX + _escaped(name)
        base = address.removesuffix(f"#char=0,{len(document.text)}").removesuffix("#char=0,")
        context = address if "#" in address else f"{base}#char=0,{len(document.text)}"
        yield (
            f"\n<{context}> a nif:Context, nif:String, nif:RFC5147String ;\n"
            f"{_offsets(0, len(document.text))}    nif:isString {_literal(document.text)} .\n"
        )
        for link in document.links:
            anchor = document.text[link.start : link.end] if document.markup else link.text
            # A phrase that fills its text would otherwise share the address of its context.
            phrase = f"{base}{',' if '#' in base else '#'}char={link.start},{link.end}"
            yield _phrase(f"{phrase};phrase" if phrase == context else phrase, context, link, anchor)


def _phrase(address: str, context: str, link: Link, anchor: str) -> str:
    if link.title is None:
        entity = _NIL_PREFIX + _escaped(link.text.replace(" ", "_"))
    else:
        own_name = link.entity_id if (link.reference or "").startswith(ID) else link.title
        entity = _address(link.url) if link.url else OWN_ENTITY_PREFIX + _escaped(own_name)
    # GERBIL knows the addresses of only 18 Wikipedias, and takes any other for NIL.
    wikidata = f", <{WIKIDATA_PREFIX}{_escaped(link.qid)}>" if link.qid else ""
    class_ = f"    itsrdf:taClassRef <{_class_of(link.type)}> ;\n" if link.type else ""
    corrected = "    itsrdf:taAnnotatorsRef <urn:elgraph:correction> ;\n" * link.corrected
    return (
        f"\n<{address}> a nif:Phrase, nif:String, nif:RFC5147String ;\n"
        f"    nif:referenceContext <{context}> ;\n"
        f"    nif:anchorOf {_literal(anchor)} ;\n{_offsets(link.start, link.end)}"
        f'    itsrdf:taConfidence "{link.confidence:.4f}"^^xsd:double ;\n{class_}{corrected}'
        f'    itsrdf:taSource "elgraph" ;\n    itsrdf:taIdent {_literal(link.entity_id)} ;\n'
        f"    itsrdf:taIdentRef <{entity}>{wikidata} .\n"
    )


def _class_of(type_: str) -> str:
    return _CLASSES.get(type_) or _TYPE_PREFIX + _escaped(type_)


def _offsets(start: int, end: int) -> str:
    return (
        f'    nif:beginIndex "{start}"^^xsd:nonNegativeInteger ;\n'
        f'    nif:endIndex "{end}"^^xsd:nonNegativeInteger ;\n'
    )


def _literal(text: str) -> str:
    # Every JSON string is a Turtle string.
    return json_text(text) + "^^xsd:string"


def _address(address: str) -> str:
    return _NOT_IN_ADDRESSES.sub(lambda match: _escaped(match[0]), address)


def _escaped(text: str) -> str:
    return quote(text, errors="surrogatepass")  # A cut-off emoji leaves half a surrogate pair.


def _is_mention(node: str, triples: Triples) -> bool:
    """Sentences, words and the like have offsets too, but are mentions only if they are marked as such."""
    about = triples[node]
    types = set(about.get(_TYPE, ()))
    if any(_annotations(node, predicate, triples) for predicate in _ENTITY_ANNOTATIONS):
        return True
    is_structure = types & _STRUCTURE_TYPES and not types & _MENTION_TYPES
    return not is_structure and (NIF + "anchorOf" in about or NIF + "beginIndex" in about)


def _annotations(node: str, predicate: str, triples: Triples) -> list[str]:
    """NIF 2.1 may put them on a node's annotation units."""
    holders = [node, *triples[node].get(NIF + "annotationUnit", ())]
    return [value for holder in holders for value in triples.get(holder, {}).get(predicate, ())]


def _mention(node: str, triples: Triples, text: str) -> GoldMention:
    about = triples[node]
    try:
        start, end = int(about[NIF + "beginIndex"][0]), int(about[NIF + "endIndex"][0])
    except (KeyError, ValueError):
        raise InputError(f"<{node}> needs whole numbers as nif:beginIndex and nif:endIndex.") from None
    labels = filter(None, map(title_of, _annotations(node, ITS + "taIdentRef", triples)))
    # Every knowledge base has titles, but not every one has Wikidata ids.
    title = min(labels, key=lambda label: label.startswith(WIKIDATA_PREFIX), default=None)
    words = about.get(NIF + "anchorOf", [""])[0]
    classes = _annotations(node, ITS + "taClassRef", triples)
    type_ = next((name for name in TYPES if _class_of(name) in classes), None)
    return GoldMention(*place(text, start, end, words), title, type_)


def _parse(turtle: str) -> Triples:
    """Turtle's triples in the order written. rdflib's bare Turtle parser has no way to fetch anything."""
    from rdflib import Graph
    from rdflib.plugins.parsers.notation3 import BadSyntax, RDFSink, SinkParser

    triples: Triples = {}
    if "\n" not in turtle:  # rdflib does not take a lone CR for the end of a line
        turtle = turtle.replace("\r", "\n")

    class Sink(RDFSink):
        budget = MAX_PREFIX_EXPANSION * len(turtle) + 10_000

        def newSymbol(self, *arguments: str) -> Any:
            self.budget -= len(arguments[0])
            if self.budget < 0:
                raise LimitError(f"the NIF's prefixes expand it more than {MAX_PREFIX_EXPANSION} times.")
            return arguments[0]

        def newLiteral(self, s: str, dt: object, lang: object) -> Any:
            return s

        def makeStatement(self, quadruple: Any, why: object = None) -> None:
            give_way()
            _, predicate, subject, value = quadruple
            if isinstance(predicate, tuple):  # how the parser hands over the keyword "a"
                predicate = predicate[1]
            triples.setdefault(str(subject), {}).setdefault(str(predicate), []).append(str(value))

    try:
        SinkParser(Sink(Graph()), baseURI="http://localhost/", turtle=True).loadBuf(turtle)
    except BadSyntax as error:
        raise InputError(f"line {error.lines + 1} is not valid Turtle.") from None
    except (LimitError, CancelledError):
        raise
    except Exception:  # On cut-off input the parser raises anything from IndexError to a bare Exception.
        raise InputError("the NIF is not valid Turtle.") from None
    return triples
