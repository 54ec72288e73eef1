import threading
from concurrent.futures import CancelledError

import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.documents import Document, Link
from elgraph.entity_types import TYPES
from elgraph.errors import InputError, LimitError
from elgraph.formats.linked_document import LinkedDocument
from elgraph.formats.nif import PREFIXES, read_nif, read_request, to_nif
from elgraph.turns import Turns

NIF = rdflib.Namespace("http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#")
ITS = rdflib.Namespace("http://www.w3.org/2005/11/its/rdf#")
CONTEXT = "http://example.org/request_0#char=0,11"
RAW = f"""{PREFIXES}<{CONTEXT}> a nif:RFC5147String , nif:String , nif:Context ;
    nif:beginIndex "0"^^xsd:nonNegativeInteger ; nif:endIndex "11"^^xsd:nonNegativeInteger ;
    nif:isString "😀 Oslo\\r\\nBob"^^xsd:string ."""
MARKED = f"""{RAW}
<http://example.org/request_0#char=2,6> a nif:Phrase ; nif:anchorOf "Oslo"^^xsd:string ;
    nif:beginIndex "2"^^xsd:nonNegativeInteger ; nif:endIndex "6"^^xsd:nonNegativeInteger ;
    nif:referenceContext <{CONTEXT}> ."""


def test_a_request_has_its_mentions_given_or_detected():
    assert read_request(RAW) == [Document(CONTEXT, "😀 Oslo\r\nBob")]
    assert read_request(MARKED) == [Document(CONTEXT, "😀 Oslo\r\nBob", ((2, 6),))]


def test_parsing_ends_when_its_client_has_left():
    (cancelled := threading.Event()).set()
    with pytest.raises(CancelledError), Turns().take(cancelled):
        read_request(f"{MARKED} never reached")


def test_the_answer_annotates_the_context_that_was_posted():
    [request] = read_request(RAW)
    links = (
        Link(2, 6, "Oslo", "Oslo", "https://en.wikipedia.org/wiki/Oslo", "Q585", 0.75, (), "place", "Q585"),
        Link(8, 11, "Bob", None, None, None, 0.5, (), None, "nil:bob"),
    )
    graph = rdflib.Graph().parse(data=to_nif([LinkedDocument(request.id, request.text, links)]))
    oslo, bob = sorted(graph.subjects(NIF.referenceContext, rdflib.URIRef(CONTEXT)))
    assert str(oslo) == "http://example.org/request_0#char=2,6"
    assert set(map(str, graph.objects(oslo, ITS.taIdentRef))) == {
        "https://en.wikipedia.org/wiki/Oslo",
        "http://www.wikidata.org/entity/Q585",
    }
    assert graph.value(oslo, ITS.taConfidence).toPython() == 0.75
    assert str(graph.value(bob, ITS.taIdentRef)) == "http://aksw.org/notInWiki/Bob"
    assert [str(graph.value(each, ITS.taIdent)) for each in (oslo, bob)] == ["Q585", "nil:bob"]
    assert str(graph.value(oslo, ITS.taClassRef)) == "http://dbpedia.org/ontology/Place"
    assert graph.value(bob, ITS.taClassRef) is None


def test_every_type_reads_back_as_gold():
    links = tuple(Link(at, at + 1, "x", None, None, None, 1.0, type=name) for at, name in enumerate(TYPES))
    [document] = read_nif(to_nif([LinkedDocument(1, "x" * len(TYPES), links)]))
    assert tuple(mention.type for mention in document.mentions) == TYPES


@pytest.mark.parametrize(
    ("url", "label"),
    [
        ("https://simple.wikipedia.org/wiki/Oslo", "Oslo"),
        ("https://example.org/oslo", "http://www.wikidata.org/entity/Q585"),
    ],
)
def test_results_with_two_addresses_read_back_as_gold(url, label):
    turtle = to_nif([LinkedDocument(1, "Oslo", (Link(0, 4, "Oslo", "Oslo", url, "Q585", 1.0),))])
    sorted_otherwise = rdflib.Graph().parse(data=turtle).serialize(format="turtle")
    for text in (turtle, sorted_otherwise):
        assert [mention.title for mention in read_nif(text)[0].mentions] == [label]


@pytest.mark.parametrize("kind", ["Sentence", "Word", "Paragraph", "Title", "Section"])
def test_structure_is_no_mention(kind):
    structure = MARKED.replace("nif:Phrase", f"nif:{kind}, nif:RFC5147String")
    assert read_nif(structure)[0].mentions == []
    assert read_request(structure) == read_request(RAW)


@pytest.mark.parametrize(
    ("annotation", "title"),
    [
        ("itsrdf:taIdentRef <http://dbpedia.org/resource/Oslo>", "Oslo"),
        ("nif:annotationUnit [ itsrdf:taIdentRef <http://dbpedia.org/resource/Oslo> ]", "Oslo"),
        ("itsrdf:taClassRef <http://dbpedia.org/ontology/City>", None),
        ("a nif:EntityOccurrence", None),
    ],
)
def test_a_word_with_an_entity_annotation_is_a_mention(annotation, title):
    [document] = read_nif(MARKED.replace("nif:Phrase", f"nif:Word ; {annotation}"))
    assert [(each.start, each.end, each.title) for each in document.mentions] == [(2, 6, title)]


TEXTS = st.text(
    st.sampled_from("<>\"'\\\r\n\t\x00\x1b\u2028 #%.;a😀é") | st.characters(codec="utf-8"), min_size=1
)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(TEXTS, TEXTS, st.sampled_from(["", "http://x/"]), st.sampled_from([None, "https://x/"]))
def test_any_text_stays_text(text, title, prefix, site):
    link = Link(0, len(text), text, title, site and site + title, None, 1.0, (), title, title)
    turtle = to_nif([LinkedDocument(prefix + title, text, (link,))])
    graph = rdflib.Graph().parse(data=turtle)
    assert len(graph) == 18
    assert [str(value) for value in graph.objects(None, NIF.isString)] == [text]
    [back] = read_nif(turtle)
    assert (back.text, [(each.start, each.end) for each in back.mentions]) == (text, [(0, len(text))])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, len(MARKED)), st.integers(0, 30), st.sampled_from(["", "[", "(" * 5000, '"', "<", "{"]))
def test_damaged_turtle_is_read_or_refused(start, length, insert):
    try:
        documents = read_request(MARKED[:start] + insert + MARKED[start + length :])
    except InputError as error:
        assert any(word in str(error) for word in ("Turtle", "nif:", "mention"))
    else:
        assert all(isinstance(document, Document) for document in documents)


def test_other_files_are_never_read(tmp_path):
    (tmp_path / "other.ttl").write_text(RAW, encoding="utf-8")
    address = (tmp_path / "other.ttl").as_uri()
    imports = f"<a> <http://www.w3.org/2002/07/owl#imports> <{address}> ."
    for body in (address, imports, f'{{"@context": "{address}"}}'):
        with pytest.raises(InputError):
            read_request(body)


def test_prefixes_cannot_blow_up():
    with pytest.raises(LimitError, match="prefixes"):
        read_request(f"@prefix p: <http://x/{'a' * 100_000}> . p:s p:p {', '.join(['p:o'] * 100_000)} .")
