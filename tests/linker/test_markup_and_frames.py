from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from elgraph import Document, InputError, LimitError
from elgraph.formats.html import view_data
from elgraph.formats.nif import read_nif, to_nif

PLAIN = "Abraham Lincoln was the president during the American Civil War.\n\nAristotle taught in Athens."
SOURCES = {
    "html": "<!DOCTYPE html><style>p {font: Georgia}</style><p><b>Abraham</b> Lincoln was the\n  president "
    'during the <a href="/Alabama">American Civil W&#97;r</a>.<p>Aristotle taught in Athens.<!-- Alaska -->',
    "markdown": "---\nfont: Georgia\n---\n**Abraham** Lincoln was the\npresident during the "
    "[American Civil W&#97;r](/Alabama).\n\nAristotle taught in Athens.\n\n```\nAlaska\n```\n",
}
TEXTS = ["Aristotle taught in Athens.", None, "Abraham Lincoln was the president."]


@pytest.mark.parametrize("markup", SOURCES)
def test_markup_gets_the_links_of_its_plain_text_at_its_own_offsets(linker, markup):
    source, plain = SOURCES[markup], linker.link(PLAIN, explain=True)
    linked = linker.link(source, markup=markup, meta={"day": date(2024, 1, 2)}, explain=True)
    assert (linked.text, linked.meta) == (source, {"day": "2024-01-02"})
    assert view_data(linked) == view_data(plain)
    assert [link.text for link in linked.links] == [link.text for link in plain.links]
    lincoln, war = linked.links[:2]
    assert (lincoln.start, lincoln.end) == (source.index("Abraham"), source.index(" was"))
    assert (war.text, source[war.start : war.end]) == ("American Civil War", "American Civil W&#97;r")
    attended = {source[start:end] for start, end, _ in lincoln.candidates[0].attention}
    assert "president" in attended
    [gold] = read_nif(to_nif([linked]))
    assert [(each.start, each.end) for each in gold.mentions] == [
        (each.start, each.end) for each in linked.links
    ]


@pytest.mark.parametrize("between", ["<br>", "</td><td>", "<li>", " <code>x</code> ", "</a><a>"])
def test_what_a_reader_sees_apart_is_not_one_name(linker, between):
    links = linker.link(f"They had all gone to see <td><a>Abraham{between}Lincoln", markup="html").links
    assert links and {link.text for link in links} <= {"Abraham", "Lincoln"}


def test_given_mentions_keep_their_offsets_and_order_also_if_nobody_sees_them(linker):
    source = SOURCES["html"]
    names = ("Athens", "Alaska", "<b>Abraham</b> Lincoln", "<p>")
    spans = [(source.index(name), source.index(name) + len(name)) for name in names]
    links = linker.link(source, spans, markup="html", explain=True).links
    assert [(link.start, link.end) for link in links] == spans
    assert [link.text for link in links] == ["Athens", "Alaska", "Abraham Lincoln", "<p>"]
    assert links[2].title == "Abraham Lincoln"


def test_too_many_unseen_mentions_cost_only_their_document(linker):
    errors, document = [], Document(1, f"<!--{'a' * 999}-->", [(4, 1003)] * 10_001, markup="html")
    assert [each.id for each in linker.link_many([document, "Athens"], on_error=errors.append)] == [1]
    assert [type(error) for error in errors] == [LimitError]


def expected_rows(linker):
    documents = [Document(place, text or "") for place, text in enumerate(TEXTS)]
    return [
        (each.id, link.start, link.entity_id) for each in linker.link_many(documents) for link in each.links
    ]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_of_texts_gives_a_frame_of_links(linker, library):
    frame = library.DataFrame({"title": list("abc"), "Body": TEXTS, "day": [date(2024, 1, 2)] * 3})
    links, expected = linker.link_frame(frame, top=1), expected_rows(linker)
    assert type(links) is type(frame)
    assert list(zip(links["id"], links["start"], links["entity_id"], strict=True)) == expected != []
    assert list(links["meta_title"]) == ["abc"[place] for place, *_ in expected]
    assert links["meta_day"].dtype == frame["day"].dtype
    assert list(linker.link_frame(frame, "body", "title")["id"]) == list(links["meta_title"])
    for few in (frame[:0], frame[1:2]):
        assert linker.link_frame(few, top=1).shape == (0, links.shape[1])
    assert list(linker.link_frame(frame["Body"])["start"]) == list(links["start"])


def test_the_index_of_pandas_gives_the_ids_and_a_column_may_give_mentions(linker):
    frame = pd.DataFrame({0: TEXTS, 1: [1.5, None, 2]}, index=["x", "y", "x"])
    assert set(linker.link_frame(frame, 0)["id"]) == {"x"}
    frame["mentions"] = [[{"start": 10, "end": 16}], None, []]
    assert linker.link_frame(frame, 0)[["text", "meta_1"]].to_numpy().tolist() == [["taught", 1.5]]


def test_missing_values_and_arrays_do_not_hinder_a_frame(linker):
    columns = {"text": pd.array(TEXTS, "string"), "vector": list(np.eye(3)), "at": pd.to_datetime([None] * 3)}
    frame = pd.DataFrame(columns, index=pd.MultiIndex.from_tuples([("a", place) for place in range(3)]))
    assert list(linker.link_frame(frame)["id"]) == [("a", place) for place, *_ in expected_rows(linker)]


def test_what_is_no_frame_of_texts_is_refused(linker):
    frame = pd.DataFrame({"lead": ["Athens"], "headline": ["Rome"]})
    with pytest.raises(InputError, match=r"text_column=.*'lead', 'headline'"):
        linker.link_frame(frame)
    with pytest.raises(InputError, match="link_frame"):
        linker.link_many(frame)
    with pytest.raises(InputError, match="not list"):
        linker.link_frame(["Athens"])
