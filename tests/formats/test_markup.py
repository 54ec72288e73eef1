import html
import re

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from elgraph import LimitError, read_documents
from elgraph.formats.markup.visible_text import visible_text

quick = settings(derandomize=True, deadline=None, max_examples=50, database=None)


@pytest.mark.parametrize(
    ("source", "seen"),
    [
        ("<!DOCTYPE html><head><title>A</title><style>p {font: Georgia}</style><body>B", "B"),
        (
            "<b>John</b>\r\n   How<wbr>ard of AT&amp;T, R&D, caf&#233; &lt;b&gt; &amp",
            "John Howard of AT&T, R&D, café <b> &",
        ),
        (
            "<table><tr><td>Paris<td>Hilton</table>A<br>B<br>b<li>C</li>D",
            "Paris\n\nHilton\n\nA\n\nB\nb\n\nC\n\nD",
        ),
        ('<a href="/Rome" title="Rome">A</a><img alt="Rome"><!-- Rome --><script>"<p>Rome"</script>', "A"),
        ("John <code>Rome</code> Howard<pre>Rome</pre>", "John …\n\nHoward"),
        ('<p hidden>Rome<p>A<div style="DISPLAY: none"><div>Rome</div>Rome</div>', "A"),
        ("<div><span hidden>Rome</div>A<template><p>Rome</template><select><option>Rome</select>", "A"),
        ('<body style="visibility:hidden">Howard<sup>1</sup> a < b', "Howard 1 a < b"),
        ("<![if !vml]>A<![endif]><![x[ y ]]><?php Rome ?><svg><title>Rome</title></svg><script/>B", "AB"),
        ("<a>Home</a><a>Paris</a> <a>Hilton</a><p hidden=until-found>A", "Home\n\nParis Hilton\n\nA"),
        (
            "<tr><td style=display:none><font>Rome<td>A<p hidden><b>Rome<p>B<li hidden><a>Rome<li>C",
            "A\n\nB\n\nC",
        ),
        ("<ul><li hidden><ul><li>Rome</ul>Rome<li>A", "A"),
        ("A<!-->B<!-- Rome --!>C<a title='>Rome' =\"x>D<SCRIPT>a</b>Rome</Script >E", "ABCDE"),
        ("Ken&shy;tucky Lin\xadcoln\xad A", "Kentucky Lincoln A"),
        ("<title>Rome</title><body><pre wrap>Dear A,\nB</pre>", "Dear A, B"),
        ("<pre><code>Rome</code></pre><script>Rome", "…"),
        ("A<a" + " b" * 50_000 + " hidden>Rome</a>B", "AB"),
        ("A<a href='never closed>Rome", "A"),
        ("A &#" + "9" * 5000, "A &#" + "9" * 5000),
    ],
    ids=lambda value: value[:30],
)
def test_html_is_what_a_reader_sees(source, seen):
    assert visible_text(source, "html").text == seen


@pytest.mark.parametrize(
    ("source", "seen"),
    [
        (
            "---\r\nplace: Rome\r\n---\r\n# A {#rome}\r\n**John**\r\n_Howard_ of AT&amp;T\\!",
            "A\n\nJohn Howard of AT&T!",
        ),
        ('+++\nplace = "Rome"\n+++\nA `Rome` B\n\n```\nRome\n```\n\n    Rome', "A …\n\nB"),
        ('[A](/Rome "Rome") ![Rome](a.png) [B][r] <http://rome.it> [[Rome|C]]\n\n[r]: /Rome', "A B …\n\nC"),
        (
            "| Paris | Hilton |\n|-|-|\n\n- [x] A\n- B\n\n> C  \n> D[^1]\n\n[^1]: E",
            "Paris\n\nHilton\n\nA\n\nB\n\nC\n\nD\n\nE",
        ),
        (
            "<!-- Rome -->\n\n<div hidden>\n\nRome\n\n</div>\n\né <b>A</b>B <code>Rome</code>\n\n<p>C</p>",
            "é AB …\n\nC",
        ),
        ("A\n\n---\n# B\nC\n\n---\n", "A\n\nB\n\nC"),
        ("A List<Object> of B\n\n<title>\n\nC <code> D", "A List of B\n\nC D"),
        ("---\nA left B.\n\n---\nC", "A left B.\n\nC"),
        ("A \ud83d B", "A ? B"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_markdown_is_what_a_reader_sees(source, seen):
    for end in ("\n", "\r\n", "\r"):
        assert visible_text(re.sub("\r?\n", end, source), "markdown").text == seen


def test_markdown_past_its_limit_is_refused():
    with pytest.raises(LimitError, match="marks"):
        visible_text("[" * 500_001, "markdown")


WORDS = st.sampled_from(["Paris", "é😀x", "AT&amp;T", "caf&#233;"])


def nested(spaces, *wrappers):
    def wrap(inner):
        joined = st.builds(str.join, st.sampled_from(spaces), st.lists(inner, min_size=1, max_size=3))
        return st.builds(str.format, st.sampled_from(wrappers), joined)

    return st.recursive(WORDS, wrap, max_leaves=8)


def check_words(source, markup, rendered):
    seen = visible_text(source, markup)
    assert seen.text.split() == lxml.html.fromstring(f"<div>{rendered}</div>").text_content().split()
    for word in re.finditer(r"\S+", seen.text):
        start, end = seen.to_source(word.span())
        assert html.unescape(re.sub("<.*?>", "", source[start:end])) == word[0]
        assert seen.from_source((start, end)) == word.span()


@quick
@given(
    nested(
        ["", " ", "\r\n  "], "{}", "<b>{}</b>", "<span class=a>{}</span>", " <div>{}</div>\n", "<!-- a -->{}"
    )
)
def test_html_has_the_words_that_lxml_finds_each_in_its_place(source):
    check_words(source, "html", source)


@quick
@given(
    st.lists(
        st.tuples(st.sampled_from(["{}", "# {}", "> {}", "- **{}**", "[{}](a)"]), nested([" ", "  "], "{}"))
    )
)
def test_markdown_has_the_words_that_another_parser_finds_each_in_its_place(blocks):
    source = "\r\n\r\n".join(block.format(text) for block, text in blocks)
    check_words(source, "markdown", MarkdownIt().render(source))


@quick
@given(
    st.lists(
        st.sampled_from(
            [*"<>&#;![]()-*`\"'/|\\ \n\r\t\0é", "a", "<p", "<!--", "</b>", "&amp", "<pre>", "[[", "]]"]
        )
    ).map("".join),
    st.sampled_from(["html", "markdown"]),
)
def test_any_source_maps_in_order(source, markup):
    seen = visible_text(source, markup)
    spans = [seen.to_source(letter.span()) for letter in re.finditer(r"\S", seen.text)]
    assert spans == sorted(spans)
    assert all(0 <= start < end <= len(source) for start, end in spans)


def test_a_page_is_known_by_name_or_opening_and_read_in_the_encoding_that_it_declares(tmp_path, caplog):
    page = "<!DOCTYPE html><meta charset=iso-8859-2><p>Erdős"
    (tmp_path / "a.HTM").write_bytes(page.encode("iso-8859-2"))
    (tmp_path / "b").write_bytes(page.encode())
    (tmp_path / "c.md").write_text("# A")
    found = [(each.text, each.markup) for each in read_documents(tmp_path)]
    assert (found, caplog.text) == ([(page, "html"), (page, "html"), ("# A", "markdown")], "")
