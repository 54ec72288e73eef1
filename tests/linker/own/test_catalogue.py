import pytest
import spacy
from neo4j_fixtures import remove_all

from elgraph import InputError
from elgraph.formats.html import view_data
from elgraph.formats.nif import nif_chunks
from elgraph.graph.own_entities import OwnEntity, add_entities

LONG = "Terms for the Supply of Pumps to All Schools in the North and in Its Many Islands, Part Two"
NAMES = ["Zorb", "Zorb#", "Zorb+", "Zorb Pro", "1Zorbword", "5000X", ".Quux", "Zorb 2.0", "Zorb 20", LONG]
CATALOGUE = [
    *(OwnEntity(name, id=name, type="product") for name in NAMES),
    OwnEntity("Brinora Systems Inc.", id="C1", type="Customer"),
    OwnEntity("Quexley & Vorn Ltd", id="C2", type="Customer"),
    OwnEntity("Contoso Ltd", id="C5"),
    OwnEntity("Dana Whitfield", id="S3"),
    OwnEntity("Spark", id="P1"),
    OwnEntity("Forest", id="P2"),
    OwnEntity("Target Corp", id="C3", type="Customer"),
    OwnEntity("John Smith", "Our account manager", links=["C1"], id="S1", type="staff"),
    OwnEntity("John Smith", "Runs the payroll", id="S2", type="staff"),
    OwnEntity("Help desk", aliases=["IT"], id="IT"),
    OwnEntity("William Orlanby", aliases=["Will"], id="Will"),
    OwnEntity(
        "Alaska (database)", "A database server: software that stores data and answers computer queries."
    ),
    OwnEntity("Space agency", id="C4", same_as="NASA"),
    OwnEntity("Georgia (country)", aliases=["Sakartvelo"], url="https://example.org/g"),
]
GEORGIA = "She flew to Georgia."


def priors(linker):
    return {each.title: each.prior for each in linker.link(GEORGIA, [(12, 19)], top=10).links[0].candidates}


@pytest.fixture(scope="module")
def priors_before(linker):
    return priors(linker)


@pytest.fixture(scope="module", autouse=True)
def _catalogue(linker, priors_before):
    add_entities(linker.graph, CATALOGUE, if_page_exists="extend")
    yield
    remove_all(linker.graph)


def own(linker, text, **options):
    links = linker.link(text, **options).links
    return [(link.text, link.entity_id) for link in links if link.title and link.reference[:3] == "id:"]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_found_with_its_digits_and_signs_in_any_case(linker, name):
    for written in (name, name.lower(), name.upper()):
        assert own(linker, f"We sent them {written} again.") == [(written, name)]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Contact Brinora Systems today.", [("Brinora Systems", "C1")]),
        ("is brinora systems' order late?", [("brinora systems", "C1")]),
        ("It went to Brinora Systems, Inc. by mail.", [("Brinora Systems, Inc.", "C1")]),
        ("We met Quexley and Vorn there.", [("Quexley and Vorn", "C2")]),
        ("It is late, and it will rain. Will you call? DO IT NOW.", []),
        ("Please ask IT, or else ask Will about it.", [("IT", "IT"), ("Will", "Will")]),
        ("They missed the target. Write to zorb@example.org.", []),
        ("They played in Queen's Park, near the Atlanta Forest.", []),
        ("We met Dana Whitfield there.", [("Dana Whitfield", "S3")]),
        ("We met Dana Whitfield-Jones and Mary Dana Whitfield at Dana Whitfield Elementary School.", []),
        ("We paid Contoso today.", [("Contoso", "C5")]),
        ("We went to the Contoso Bank today.", []),
        ("We sell Zorb. Pro users like it.", [("Zorb", "Zorb")]),
        ("Both Zorb Pro and Zorb are sold out.", [("Zorb Pro", "Zorb Pro"), ("Zorb", "Zorb")]),
    ],
)
def test_names_are_found_as_people_write_them_and_words_are_left_alone(linker, text, found):
    assert own(linker, text) == found


def test_namesakes_are_told_apart_by_their_words_or_not_at_all(linker):
    assert own(linker, "Ask John Smith about Brinora Systems.")[0][1] == "S1"
    assert own(linker, "Ask John Smith about the payroll.") == [("John Smith", "S2")]
    both = f"John Smith runs the payroll{' and so on' * 20}. Our account manager is John Smith."
    assert [id_ for _, id_ in own(linker, both)] == ["S2", "S1"]
    for text in ("John Smith called.", "We thanked John Smith.", "It was sent to John Smith on Monday."):
        assert own(linker, text) == []
    unclear = linker.link("Ask John Smith about it.", explain=True)
    assert unclear.links[0].title is None
    assert {each.entity_id for each in unclear.links[0].candidates} >= {"S1", "S2"}
    assert [each["title"] for each in view_data(unclear)["entities"]].count("John Smith") == 2
    assert {"entity/id:S1", "entity/id:S2"} <= set(unclear.to_networkx())
    assert "<urn:elgraph:entity:S2>" in "".join(nif_chunks([linker.link("John Smith runs the payroll.")]))


def test_an_entity_wins_or_loses_against_a_page_by_context(linker):
    software = "The Alaska software stores our data, and its server answers queries from any computer."
    state = "The state of Alaska lies between Canada and Russia, and its largest city is Anchorage."
    assert [linker.link(text).links[0].title for text in (software, state)] == ["Alaska (database)", "Alaska"]


def test_an_addition_leaves_the_prior_of_its_title(linker, priors_before):
    assert priors(linker) == priors_before and len(priors_before) > 1
    (link,) = linker.link("She flew to Sakartvelo.").links
    assert (link.title, link.url) == ("Georgia (country)", "https://example.org/g")


def test_only_own_and_only_types(linker):
    text = "Abraham Lincoln told NASA that Brinora Systems sells Zorb in Angola."

    def ids(**options):
        return [link.entity_id for link in linker.link(text, **options).links]

    assert ids(only_own=True) == ["C4", "C1", "Zorb"] and len(ids()) == 5
    assert ids(only_types=["customer", "PER"]) == ["Abraham Lincoln", "C1"]
    assert ids(mentions=[(0, 15), (53, 57)], only_own=True) == ["nil:abraham-lincoln", "Zorb"]
    with pytest.raises(InputError, match="No entity has the type 'custmer'"):
        ids(only_types=["custmer"])


def test_spacy_keeps_only_own_entities(trained_home):
    nlp = spacy.blank("en")
    component = nlp.add_pipe(
        "elgraph", config={"home": str(trained_home), "only_own": True, "kb_id": "entity_id"}
    )
    entities = nlp("Abraham Lincoln wrote to Brinora Systems.").ents
    component.close()
    assert [(each.label_, each.kb_id_, each._.kb_corrected) for each in entities] == [
        ("Customer", "C1", False)
    ]
