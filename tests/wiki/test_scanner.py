import bz2
import re
from collections import Counter
from xml.etree import ElementTree

import mwparserfromhell
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.wiki.language import Site
from elgraph.wiki.scanner import Scanner

LOCAL_NAMESPACES = frozenset({"datei", "kategorie"})


def scan(wikitext, title="Title", language="en"):
    site = Site(f"{language}wiki", language, "", LOCAL_NAMESPACES | {"hilfe"}, LOCAL_NAMESPACES)
    content = Scanner(site).scan(title, wikitext)
    for anchor, start in zip(content.anchors, content.starts, strict=True):
        assert start == -1 or content.text[start : start + len(anchor)] == anchor
    return content


def links(content):
    return list(zip(content.targets, content.anchors, content.starts, strict=True))


@pytest.mark.parametrize(
    ("wikitext", "text"),
    [
        ("'''''A''''' is ''b''.\n\n\n== H ==\n* c\n#: d", "A is b.\nc\nd"),
        ("a<ref name=x>b {{c}}</ref> d<ref name=x/> e<REF>f</REF>", "a d e"),
        ("a<!-- [[b]] -->c<!-- never closed", "ac"),
        ("a {{b|{{c|{{d}}}}|e={f} }} g", "a g"),
        ("a\n{|\n|b\n{|\n|c\n|}\n|d\n|}\ne", "a\ne"),
        ("a\n{|\n|b\nc\n{{end}}\n==H==\nd", "a\nd"),
        ("{{Infobox\n| a = b\n| c = d\nText.", "Text."),
        ("A ({{IPA|x}}; born 1) b ({{IPA|y}}), c", "A (born 1) b, c"),
        ("{{convert|5|to|7|km|abbr=on}} of {{lang|fr|''eau''}}{{snd}}x", "5 to 7 km of eau – x"),
        ("{{nowrap|1=E = {{small|m}}}} {{lang-de|Haus}}", "E = m Haus"),
        ("[https://example.org a site] [//example.org] b<br/>c <b>d</b>", "a site b c d"),
        ("A&nbsp;&amp;&#x42; R&D <math>{{x}</math>__NOTOC__", "A &B R&D"),
        ("<nowiki>[[a]] {{b}} ''c''</nowiki> &#91;&#91;d]]", "[[a]] {{b}} ''c'' [[d"),
        ("'''.NET''' is\nwrapped.\n\n'''*NSYNC''' 1 < 2", ".NET is wrapped.\n*NSYNC 1 < 2"),
        (":''For other uses, see [[X]].''\nText", "Text"),
        ("a [[File:B.jpg|thumb|c [[d]] [http://e.org f]]] g [[Category:H]][[fr:I]]", "a g"),
    ],
)
def test_running_text(wikitext, text):
    assert scan(wikitext).text == text


def test_links_have_code_point_offsets():
    content = scan("😀 [[bus]]es, [[new_York#x|the ''city'']]\n==H==\nto[[a| b ]][[car]]<nowiki/>s")
    assert content.text == "😀 buses, the city\nto b cars"
    assert links(content) == [
        ("Bus", "buses", 2),
        ("New York", "the city", 9),
        ("A", "b", 21),
        ("Car", "car", 23),
    ]


def test_ship_templates_are_links():
    assert links(scan("{{USS|Iowa|BB-61}}, {{ship|Italian ship|Leo}}")) == [
        ("USS Iowa (BB-61)", "USS Iowa", 0),
        ("Italian ship Leo", "Italian ship Leo", 10),
    ]


def test_nested_ship_templates_do_not_multiply_their_text():
    assert scan("{{USS|" * 11 + "Iowa" + "|1}}" * 11).text.count("Iowa") == 1


def test_links_outside_the_running_text_have_no_offset():
    content = scan("{{t|[[A|''a'']]}}x<ref>[[B]]</ref>[[Datei:f.png|[[C]]]]\n{|\n|[[D]]\n|}\n==[[E]]==")
    assert content.text == "x"
    assert sorted(links(content)) == [("A", "a", -1), *[(letter, letter, -1) for letter in "BCDE"]]


@pytest.mark.parametrize(
    ("target", "titles"),
    [
        ("Star Wars: Episode I", ["Star Wars: Episode I"]),
        ("Re:Zero", ["Re:Zero"]),
        (":en:Paris", ["Paris"]),
        *[(target, []) for target in ["Hilfe:X", "hilfe :X", "Image:X", "Bild:X.JPG", "Kategorija:X"]],
        *[(target, []) for target in [":Category:X", "wikt:x", ":fr:X", "zh-min-nan:X", "#Top", "é" * 128]],
    ],
)
def test_a_prefix_counts_only_if_it_is_known(target, titles):
    assert scan(f"[[{target}|label]]").targets == titles


@pytest.mark.parametrize(
    ("language", "wikitext", "anchor"),
    [
        ("en", "[[caf]]eé", "cafe"),
        ("ru", "[[Москв]]ой.", "Москвой"),
        ("hi", "[[भारत]]ीय है", "भारतीय"),
        ("zh", "[[北京]]是", "北京"),
        ("ja", "[[東京]]abc", "東京"),
    ],
)
def test_link_trails_follow_the_language(language, wikitext, anchor):
    assert scan(wikitext, language=language).anchors == [anchor]


def test_chinese_variant_markup():
    content = scan(
        "-{H|zh-cn:甲;zh-tw:乙}--{T|丙}--{干}-的[[電腦|-{zh-hant:電腦; zh-hans:计算机}-]]", language="zh"
    )
    assert (content.text, links(content)) == ("干的计算机", [("電腦", "计算机", 2)])


def test_an_infobox_gives_names_and_facts():
    content = scan(
        """{{Infobox person|name=Ann Lee<ref>[[Source]]</ref>|nickname=Annie, Nan<br>''Al'' (rare)
        |birth place=[[Paris]], [[France|FR]]|spouse2={{plainlist|\n*[[Bo]]\n*[[Cy]]}}
        |caption=In [[Rome]]|leader_name=Dee|flag=[[File:F.svg]]
        }}'''Ann [[May|M.]] Lee''' sings.\n==H==\n'''No'''"""
    )
    assert content.aliases == ["Ann M. Lee", "Ann Lee", "Annie", "Nan", "Al"]
    assert list(zip(content.fact_relations, content.fact_targets, strict=True)) == [
        ("birth_place", "Paris"),
        ("birth_place", "France"),
        ("spouse", "Bo"),
        ("spouse", "Cy"),
    ]


def test_categories_and_the_first_infobox_are_kept_for_types():
    content = scan(
        "{{Infobox river|name=A|mouth=[[B]]}}{{Infobox bridge|name=C}}A river.[[Datei:A.jpg|View]]"
        "[[Kategorie:Fluss_in Kenia|Sort key]] [[fr:Fleuve]] [[:Kategorie:Shown]]"
    )
    assert (content.infobox, content.categories) == ("infobox river", ["Fluss in Kenia"])


def test_an_infobox_in_any_language_is_known_by_its_shape():
    box = "{{Ficha\n|a=1\n|b=2\n|c=3\n|país=[[Perú]]\n}}"
    assert scan(box + "Texto", language="es").fact_relations == ["país"]
    assert scan("Texto\n==Notas==\n" + box, language="es").fact_relations == []


MEANINGS = "\n* [[Mars (god)]], son of [[Juno]]\n* [[wikt:mars]], [[Mars (planet)|the planet]]\n"


@pytest.mark.parametrize(
    "wikitext", ["In [[Latin]]." + MEANINGS + "{{Disambiguation|geo}}", "'''Mars''' var byut:" + MEANINGS]
)
def test_a_disambiguation_page_keeps_only_its_meanings(wikitext):
    content = scan(wikitext, "Mars")
    assert content.is_disambiguation
    assert content.targets == ["Mars (god)", "Mars (planet)"]


def test_a_list_or_a_hatnote_makes_no_disambiguation_page():
    assert not scan("These are gods:" + MEANINGS, "List of gods").is_disambiguation
    assert not scan(
        "{{Italic disambiguation}}{{Disambiguation needed}}{{dp|Eris}}A god." + MEANINGS
    ).is_disambiguation


def listing(opening, *titles):
    return opening + "".join(f"\n* [[{title}]]" for title in titles)


SPECIES = ("Agra aba", "Agra cadabra", "Agra dax")
TAXOBOX = "{{Таксон\n|a=1\n|b=2\n|c=3\n|d=4\n}}"


@pytest.mark.parametrize(
    ("title", "opening", "items"),
    [
        ("Agra", "'''Agra''' is a genus of beetles, containing the following species:", SPECIES),
        ("Agra (beetle)", "'''''Agra''''' includes:", SPECIES),
        ("Agra", "'''Agra''' — род жуков:", SPECIES),
        ("Agra", TAXOBOX + "'''Agra''':", ("Agra (Agra)", "Agra (Agridia)")),
        ("Agra", "'''Agra''' ist eine [[Gattung]]:", ("Agra (Agra)", "Agra (Agridia)", *SPECIES)),
        ("Medici", "The '''Medici''' were a family of bankers:", ("Cosimo de' Medici", "Piero de' Medici")),
        ("Fugger", "'''Fugger''', eine [[Familie]]:", ("Jakob Fugger", "Anton Fugger")),
        ("Rocky", "'''Rocky''' is a film series:", ("Rocky (film)", "Rocky II", "Rocky 3", "Rocky: The End")),
        ("Oz", "'''Oz''' is a series of novels:", ("Ozma of Oz", "The Road to Oz")),
        ("Lost", "'''Lost''' is a [[drama]]:", ("Lost (season 1)", "Lost (season 2)")),
        ("List of moths", "By letter:", ("List of moths (A–K)", "List of moths (L–Z)")),
        ("List of films", "By decade:", ("List of films (1990s)", "List of films: 2000s")),
        (
            "哈利·波特",
            "'''哈利·波特'''是英国作家创作的奇幻小说系列：",
            ("哈利·波特与密室", "哈利·波特与火焰杯"),
        ),
    ],
)
def test_a_subject_with_a_list_of_its_parts_is_an_article(title, opening, items):
    assert not scan(listing(opening, *items), title).is_disambiguation


@pytest.mark.parametrize(
    ("title", "opening", "items"),
    [
        ("Agra", "'''Agra''' may refer to:", ("Agra, Kansas", "Agra (beetle)", *SPECIES)),
        ("Agra", "'''Agra''' is [[Latin]] and may mean:", ("Agra, Kansas", "Agra (beetle)", "Agar")),
        ("Ivo Bo", "'''Ivo Bo''' ist der Name folgender Personen:", ("Ivo Bo (Maler)", "Ivo Bo (Arzt)")),
        ("Leo I", "'''Leo I''' or '''Leon I''' may refer to:", ("Pope Leo I", "Leo I of Armenia")),
        ("Марков", "'''Марков''':", ("Марков, Иван", "Марков, Пётр")),
        ("张伟", "'''张伟'''可以指：", ("张伟 (演员)", "张伟 (作家)")),
    ],
)
def test_a_list_of_namesakes_needs_no_known_template(title, opening, items):
    assert scan(listing(opening, *items), title).is_disambiguation


def test_the_description_is_the_lead_cut_at_a_word():
    assert scan("One.\n\nTwo.\n==H==\nThree.").description == "One. Two."
    assert scan("==H==\nNo lead.").description == "No lead."
    assert scan("abcdef " * 500).description == " ".join(["abcdef"] * 143)
    assert scan("字" * 1500).description == "字" * 1000


MARKS = """[[ ]] [ ] {{ }} { } {| |} | = == '' ''' <ref> </ref> <!-- --> <nowiki> </nowiki> <nowiki/> < > <br>
-{ }- : * # &#91; &#124; &#0; &#10; &#xD800; &amp; %00 File: w: http://x ( ) , a B é 😀 _"""
TOKENS = [
    *MARKS.split(),
    *["\n", " ", "[[a|", "[[a]]", "{{nowrap|", "{{convert|", "{{USS|", "{{infobox|name=", "{{dab}}", "\n*"],
]


@settings(derandomize=True, max_examples=1500, deadline=None)
@given(st.lists(st.sampled_from(TOKENS), max_size=40), st.sampled_from(["en", "zh", "de"]))
def test_any_markup_gives_a_sound_row(tokens, language):
    content = scan("".join(tokens), language=language)
    assert len(content.targets) == len(content.anchors)
    assert all(content.targets + content.anchors + content.fact_targets)
    shown = "".join([content.text, *content.anchors, *content.aliases, *content.targets])
    assert not re.search("[\0-\x08]", shown.encode().decode())


@pytest.mark.parametrize("opener", ["{{nowrap|", "[[a|", "[[File:a|", "\n{|", "<ref>", "-{", "[//a "])
def test_deep_or_unclosed_nesting_does_not_lose_the_text_before_it(opener):
    for closers in ("", "}}]]" * 5000):
        assert scan("Start [[here]]\n\n" + opener * 5000 + closers).text.startswith("Start here")


@pytest.fixture(scope="module")
def real_pages(real_excerpt):
    """Our reading of real articles, beside mwparserfromhell's."""
    with bz2.open(real_excerpt) as file:
        pages = [
            page for page in ElementTree.parse(file).iterfind("{*}page") if page.find("{*}redirect") is None
        ]
    texts = [page.findtext("{*}revision/{*}text") for page in pages[::3]]
    readings = [(scan(text), mwparserfromhell.parse(text, skip_style_tags=True)) for text in texts]
    return [(content, tree) for content, tree in readings if not content.is_disambiguation]


def test_links_agree_with_mwparserfromhell(real_pages):
    ours, theirs = Counter(), Counter()
    for number, (content, tree) in enumerate(real_pages):
        ours.update((number, target) for target in content.targets if ":" not in target)
        for link in tree.ifilter_wikilinks():
            title = " ".join(link.title.strip_code().partition("#")[0].replace("_", " ").split())
            if title and ":" not in title:
                theirs[number, title[0].upper() + title[1:]] += 1
    shared = (ours & theirs).total()
    assert shared > 5000
    assert shared / theirs.total() > 0.995
    assert shared / ours.total() > 0.99


def test_words_agree_with_mwparserfromhell(real_pages):
    ours, prose, everything = Counter(), Counter(), Counter()
    for content, tree in real_pages:
        ours.update(re.findall(r"\w+", content.text))
        everything.update(re.findall(r"\w+", tree.strip_code(keep_template_params=True)))
        for node in tree.ifilter_text(recursive=False):
            prose.update(re.findall(r"\w+", str(node)))
    assert (ours & prose).total() / prose.total() > 0.98
    assert (ours & everything).total() / ours.total() > 0.995
