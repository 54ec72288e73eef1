import pytest
from neo4j_fixtures import remove_all

from elgraph.graph.corrections import Correction, add_corrections
from elgraph.graph.own_entities import OwnEntity, add_entities, remove_entities

FAR = " and so on" * 12


@pytest.fixture(scope="module", autouse=True)
def _corrections(linker):
    add_entities(linker.graph, [OwnEntity("Zorblat", id="1")])
    add_corrections(
        linker.graph,
        [
            Correction("Georgia", "Georgia (country)"),
            Correction("Georgia", "Georgia (U.S. state)", near=["peaches", "Deep South"]),
            Correction("Lincoln", "Angola", near=["embassy"]),
            Correction("Gary Mellor", "Ayn Rand"),
            Correction("Quux", "Achilles"),
            Correction("Will", "Ayn Rand"),
            Correction("May", "Achilles"),
            Correction("Alaska", nil=True),
            Correction("Aristotle", not_a_name=True),
            Correction("Zed", "1"),
        ],
    )
    yield
    remove_all(linker.graph)


def corrected(linker, text, *mentions, **options):
    links = linker.link(text, mentions or None, **options).links
    return [(link.text, link.title) for link in links if link.corrected]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("May I ask May about it, if I may?", [("May", "Achilles")]),
        ("Atlanta is the capital of Georgia.", [("Georgia", "Georgia (country)")]),
        ("in the deep south, georgia's heat is bad", [("georgia", "Georgia (U.S. state)")]),
        (
            f"Peaches grow in Georgia{FAR}, and wine in Georgia.",
            [("Georgia", "Georgia (U.S. state)"), ("Georgia", "Georgia (country)")],
        ),
        ("Abraham Lincoln spoke. Then Lincoln left the embassy.", [("Lincoln", "Angola")]),
        ("Abraham Lincoln spoke. Then Lincoln left.", []),
        ("Will you see? He will ask Will.", [("Will", "Ayn Rand")]),
        ("We bought from Georgia Inc. today.", []),
        ("The state of Alaska is cold.", [("Alaska", None)]),
    ],
)
def test_where_a_correction_holds(linker, text, found):
    assert corrected(linker, text) == found


def test_it_holds_for_given_mentions_and_any_threshold(linker):
    (link,) = linker.link("In Georgia's hills", [(3, 12)], threshold=1, top=5).links
    assert (link.title, link.confidence, len(link.candidates)) == ("Georgia (country)", 1, 1)
    assert corrected(linker, "Alaska", (0, 6), threshold=0) == [("Alaska", None)]


def test_a_surname_follows_its_corrected_name(linker):
    links = linker.link("The writer Gary Mellor was born there. Later, Mellor wrote a book.").links
    assert [link.title for link in links] == ["Ayn Rand"] * 2


def test_what_is_no_name_gets_no_link_unless_it_is_given(linker):
    assert [link.text for link in linker.link("Plato taught Aristotle in Athens.").links] == [
        "Plato",
        "Athens",
    ]
    assert corrected(linker, "Aristotle", (0, 9)) == [("Aristotle", None)]


def test_the_corrected_entity_helps_its_neighbours(linker):
    def score(name):
        link = linker.link(f"{name} met Paris.", [(0, 4), (9, 14)], top=5).links[1]
        return next(each.score for each in link.candidates if each.title == "Paris (mythology)")

    assert score("Quux") > score("Quuz") + 0.05


def test_a_name_whose_entity_is_gone_is_nil_until_it_is_back(linker):
    remove_entities(linker.graph, ["1"])
    assert corrected(linker, "Ask Zed.") == [("Zed", None)]
    add_entities(linker.graph, [OwnEntity("Zorblat II", id="1")])
    assert corrected(linker, "Ask Zed.") == [("Zed", "Zorblat II")]
