import csv
import io
import json

import pytest

from elgraph.errors import InputError, LimitError
from elgraph.formats.gold import read_gold, read_gold_sets
from elgraph.formats.labels import WIKIDATA_PREFIX, title_of

TEXT = "Pelé met Bob in São Paulo"
EXPECTED = [(0, 4, "Pelé (player)"), (9, 12, None), (16, 25, "São Paulo")]


def annotations(extra=""):
    labels = [("São Paulo", 16, 9), ("Pelé (player)", 0, 4), ("NIL", 9, 3)]
    return "\n".join(
        f"<annotation>{extra}<wikiName>{title}</wikiName><offset>{at}</offset><length>{n}</length></annotation>"
        for title, at, n in labels
    )


def phrase(start, end, entity):
    return (
        f"<http://x/1#char={start},{end}> nif:referenceContext <http://x/1> ; nif:beginIndex {start} ;\n"
        f'  nif:endIndex "{end}" ; nif:anchorOf "{TEXT[start:end]}" ; its:taIdentRef <{entity}> .\n'
    )


FILES = {
    "nested.xml": '<?xml version="1.0" encoding="UTF-8"?>\n'
    f'<a><document docName="one">{annotations()}</document></a>',
    "flat.xml": f"<a>{annotations('<docName>one</docName>') * 2}</a>",
    "nif.ttl": "@prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .\n"
    "@prefix its: <http://www.w3.org/2005/11/its/rdf#> .\n"
    + phrase(16, 25, "http://dbpedia.org/resource/S%C3%A3o_Paulo")
    + f'<http://x/1> nif:isString "{TEXT}"@en .\n'
    + phrase(9, 12, "http://aksw.org/notInWiki/Bob")
    + phrase(0, 4, "https://en.wikipedia.org/wiki/Pelé_(player)"),
    "aida.tsv": "\n-DOCSTART- (one)\n"
    "Pelé\tB\tPelé\tPelé_\\u0028player\\u0029\nmet\nBob\tB\tBob\t--NME--\nin\t\t\n"
    "São\tB\tSão Paulo\tSão_Paulo\nPaulo\tI\tSão Paulo\tSão_Paulo\n\n",
    "tweets.tsv": f'\n1\t"{TEXT}"\tPelé\thttp://dbpedia.org/resource/Pelé_(player)\tBob\tNIL3'
    "\tSão Paulo\thttp://dbpedia.org/resource/São_Paulo\t\t\n\n",
    "lines.jsonl": f'\n{{"id": 1, "text": "{TEXT}", "mentions": ['
    '{"start": 0, "end": 4, "title": "Pelé (player)"}, '
    '{"start": 9, "end": 12, "title": null}, {"start": 16, "end": 25, "Title": "São_Paulo"}]}\n',
}


def write(folder, name, content, encoding="utf-8"):
    (folder / "RawText").mkdir(parents=True, exist_ok=True)
    (folder / "RawText" / "one").write_bytes(TEXT.encode(encoding))
    (folder / name).write_bytes(content.encode(encoding))
    return folder / name


def labels(document):
    return [(mention.start, mention.end, mention.title) for mention in document.mentions]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_every_format_and_encoding_gives_the_same_labels(tmp_path, name, encoding, end):
    [document] = read_gold(write(tmp_path, name, FILES[name].replace("\n", end), encoding))
    assert (document.text, labels(document)) == (TEXT, EXPECTED)


@pytest.mark.parametrize("name", ["aida.tsv", "tweets.tsv"])
@pytest.mark.parametrize("delimiter", "\t;,")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_tables_as_a_spreadsheet_saves_them(tmp_path, name, delimiter, quoting):
    saved = io.StringIO()
    rows = [["Tweet ID", "Text"], *csv.reader(FILES[name].splitlines(), delimiter="\t")]
    csv.writer(saved, delimiter=delimiter, quoting=quoting).writerows([*row, "", ""] for row in rows)
    [document] = read_gold(write(tmp_path, "saved.csv", saved.getvalue()))
    assert (document.text, labels(document)) == (TEXT, EXPECTED)


def test_a_folder_of_sets(tmp_path):
    write(tmp_path / "news", "nested.xml", FILES["nested.xml"])
    (tmp_path / "news" / "RawText" / "stray.tsv").write_text("not a set")
    write(tmp_path, "nif.ttl", FILES["nif.ttl"])
    (tmp_path / "README.md").write_text("About these sets")
    assert list(read_gold_sets(tmp_path)) == ["news", "nif"]
    assert list(read_gold_sets(tmp_path / "news")) == ["news"]
    assert [labels(document) for document in read_gold(tmp_path)] == [EXPECTED] * 2


def test_aida_sentences_and_neighbouring_mentions_stay_apart(tmp_path):
    content = '-DOCSTART- (1 a)\nA\tB\tA\tX\nB\tB\tB\tY\n\n"\n-DOCSTART- (2 b)\nC\n'
    first, second = read_gold(write(tmp_path, "a.tsv", content))
    assert (first.id, first.text, labels(first)) == ("1 a", 'A B\n"', [(0, 1, "X"), (2, 3, "Y")])
    assert (second.text, second.mentions) == ("C", [])


@pytest.mark.parametrize(
    ("text", "names", "spans"),
    [
        ("Also Al and Al", ["Al", "Al"], [(5, 7), (12, 14)]),
        ("#Ada #King is here", ["Ada King"], [(1, 10)]),
        ("#GoRome", ["Rome"], [(3, 7)]),
        ("Rome\tor Oslo", ["Oslo", "Rome"], [(8, 12), (0, 4)]),
    ],
)
def test_tweet_mentions_are_placed(tmp_path, text, names, spans):
    pairs = "".join(f"\t{name}\thttp://dbpedia.org/resource/X" for name in names)
    [document] = read_gold(write(tmp_path, "a.tsv", f'1\t"{text}"{pairs}'))
    assert (document.text, [label[:2] for label in labels(document)]) == (text, spans)


def test_a_miscounted_span_moves_to_its_words(tmp_path):
    content = FILES["nested.xml"].replace("<offset>16", "<mention>São Paulo</mention><offset>17")
    assert labels(read_gold(write(tmp_path, "a.xml", content))[0]) == EXPECTED


@pytest.mark.parametrize(("counted", "saved"), [("\n", "\r\n"), ("\r\n", "\n")])
def test_changed_line_ends_do_not_move_a_label_to_another_repeat(tmp_path, counted, saved):
    text = "Title" + counted * 7 + "Paris, Paris"
    expected = [(len(text) - 12, len(text) - 7, "Paris Hilton"), (len(text) - 5, len(text), "Paris")]
    content = "".join(
        f"<annotation><mention>Paris</mention><wikiName>{title}</wikiName>"
        f"<offset>{start}</offset><length>5</length></annotation>"
        for start, _, title in expected
    )
    path = write(tmp_path, "a.xml", f'<a><document docName="one">{content}</document></a>')
    (tmp_path / "RawText" / "one").write_bytes(text.replace(counted, saved).encode())
    [document] = read_gold(path)
    assert (document.text, labels(document)) == (text, expected)


def test_a_title_beats_a_repeated_annotation_without_one(tmp_path):
    blank = "<annotation><docName>one</docName><wikiName/><offset>0</offset><length>4</length></annotation>"
    content = f"<a>{blank}{annotations('<docName>one</docName>')}{blank}</a>"
    assert labels(read_gold(write(tmp_path, "a.xml", content))[0]) == EXPECTED


@pytest.mark.parametrize(
    ("label", "title"),
    [
        ("New\xa0York", "New York"),
        ("http://dbpedia.org/resource/AC/DC", "AC/DC"),
        ("100%25", "100%25"),
        ("Nile", "Nile"),
        ("NIL12", None),
    ],
)
def test_titles(label, title):
    assert title_of(label) == title


@pytest.mark.parametrize("name", [*FILES, "tweets.csv"])
@pytest.mark.parametrize(
    "spelling",
    [
        "Q{}",
        "wd:Q{}",
        "http://www.wikidata.org/entity/Q{}",
        "https://www.wikidata.org/wiki/Q{}",
        "https://wikidata.org/wiki/Special:EntityData/Q{}.json",
        "http://wikidata.dbpedia.org/resource/Q{}",
    ],
)
def test_wikidata_labels_in_every_format_and_spelling(tmp_path, name, spelling):
    first, second = spelling.format(12897), spelling.format(174)
    marked = [("Pelé", 0, 4, first), ("São Paulo", 16, 25, second)]
    xml = "".join(
        f"<annotation><docName>one</docName><wikiName>{label}</wikiName>"
        f"<offset>{start}</offset><length>{end - start}</length></annotation>"
        for _, start, end, label in marked
    )
    content = {
        "nested.xml": f'<a><document docName="one">{xml}</document></a>',
        "flat.xml": f"<a>{xml}</a>",
        "nif.ttl": FILES["nif.ttl"].partition("<http://x/1#")[0]
        + f'<http://x/1> nif:isString "{TEXT}" .\n'
        + "".join(phrase(start, end, label) for _, start, end, label in marked)
        .replace("<Q12897>", '"Q12897"')
        .replace("<Q174>", '"Q174"'),
        "aida.tsv": f"-DOCSTART- (1)\nPelé\tB\tPelé\t{first}\nmet\nBob\nin\n"
        f"São\tB\tSão Paulo\t{second}\nPaulo\tI\tSão Paulo\t{second}\n",
        "tweets.tsv": f"1\t{TEXT}\tPelé\t{first}\tSão Paulo\t{second}",
        "tweets.csv": f"1;{TEXT};Pelé;{first};São Paulo;{second}",
        "lines.jsonl": f'{{"text": "{TEXT}", "mentions": [{{"start": 0, "end": 4, "title": "{first}"}}, '
        f'{{"start": 16, "end": 25, "qid": "{second}"}}]}}',
    }[name]
    [document] = read_gold(write(tmp_path, name, content))
    assert labels(document) == [(0, 4, f"{WIKIDATA_PREFIX}Q12897"), (16, 25, f"{WIKIDATA_PREFIX}Q174")]


def test_among_titles_a_bare_id_may_be_a_title(tmp_path):
    [document] = read_gold(write(tmp_path, "a.jsonl", FILES["lines.jsonl"].replace("São_Paulo", "Q10")))
    assert labels(document)[2] == (16, 25, "Q10")


def test_xml_entities_are_never_expanded(tmp_path):
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(LimitError, match="entities"):
        read_gold(write(tmp_path, "a.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha">{levels}]><a>&e9;</a>'))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", "<a><annotation>", "not valid XML"),
        ("a.xml", FILES["nested.xml"].replace('"one"', '"../one"'), r"'\.\./one' is not in"),
        ("a.xml", FILES["nested.xml"].replace(">16<", ">x<"), "offset"),
        ("a.xml", FILES["nested.xml"].replace(">16<", ">60<"), "document one"),
        ("a.ttl", FILES["nif.ttl"][:-30], "not valid Turtle"),
        ("a.ttl", FILES["nif.ttl"].replace('"Bob"', '"Eve"'), "'Eve' is not at"),
        ("a.tsv", "just some words", "line 1 is neither"),
        ("a.tsv", '1\t"Rome"\tOslo\thttp://dbpedia.org/resource/Oslo', "line 1: the mention 'Oslo'"),
        ("a.jsonl", '{"text": "Rome", "mentions": [{"start": 0, "end": 4}]}', 'line 1: .*"title"'),
        ("a.jsonl", '{"text": "Rome", "spans": [[0, 4]]}', 'no labelled mention.*"mentions": .*"start"'),
        ("a.jsonl", '{"input": "Rome", "output": []}', 'keys are "input", "output".*"mentions": .*"start"'),
        ("a.jsonl", '{"text": "Rome", "mentions": [[0, 4, "Rome"]]}', '"mentions": .*"start"'),
        ("a.pdf", "%PDF-", "no gold set"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_sets_are_refused_by_name(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_gold(write(tmp_path, name, content))


def test_an_aida_file_with_a_column_out_of_place_is_refused(tmp_path):
    (tmp_path / "a.tsv").write_text("-DOCSTART- (1)\nRome\tB\tRome\tRome\nTroy\tchecked\tB\tTroy\tTroy\n")
    with pytest.raises(InputError, match="'Troy' has 'checked' in its second column"):
        read_gold(tmp_path / "a.tsv")


def typed_set(tmp_path, *mentions):
    lines = ({"text": "Rome", "mentions": [{"start": 0, "end": 4, **mention}]} for mention in mentions)
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return [(m.title, m.type, m.has_answer) for d in read_gold(tmp_path / "a.jsonl") for m in d.mentions]


def test_a_mention_may_have_a_type_beside_its_title_or_in_its_place(tmp_path):
    assert typed_set(tmp_path, {"type": "place"}, {"Type": "ORG"}) == [
        (None, "place", False),
        (None, "organisation", False),
    ]
    beside = [
        {"title": None, "type": "Person"},
        {"title": "Rome", "type": "CITY"},
        {"title": "Rome", "type": 3},
    ]
    assert typed_set(tmp_path, *beside) == [(None, "person", True), *[("Rome", None, True)] * 2]


def test_a_set_of_names_needs_known_types_and_no_stray_title(tmp_path):
    with pytest.raises(InputError, match=r"line 2: 'city' is not a type\. Use one of person, "):
        typed_set(tmp_path, {"type": "place"}, {"type": "city"})
    with pytest.raises(InputError, match='document 2 has no "title"'):
        typed_set(tmp_path, {"title": "Rome"}, {"type": "place"})
