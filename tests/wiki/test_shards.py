import bz2
import gzip
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest

from elgraph.errors import InputError
from elgraph.wiki.dump import MAX_PAGE_BYTES, Dump
from elgraph.wiki.shards import DumpSummary

FORMS = ["xml", "bz2", "multistream", "pbzip2", "gz", "xz"]


@pytest.mark.parametrize("schema", ["0.10", "0.11"])
def test_each_kind_of_page_gets_its_row(dumps, schema):
    pages = [
        dumps.page(1, "A & B", "'''AB''' is in [[paris]].[[Datei:x|y]]"),
        dumps.page(2, "AB", "#WEITERLEITUNG [[A & B]]", redirect="A & B"),
        dumps.page(3, "C", "* [[A & B]] in [[Paris]]\n{{Begriffsklärung}}"),
        dumps.page(4, "Talk:C", "[[D]]", namespace=1),
        dumps.page(5, "Pictures", redirect="Datei:X"),
    ]
    summary = dumps.read(dumps.write(dumps.encode(pages, language="de", schema=schema)))
    assert summary == DumpSummary("dewiki", "de", "https://de.wikipedia.org/wiki/", 1, 1, 1, 2, 0)
    assert [(row["page_id"], row["kind"], row["redirect"], row["targets"]) for row in dumps.rows()] == [
        (1, "article", None, ["Paris"]),
        (2, "redirect", "A & B", []),
        (3, "disambiguation", None, ["A & B"]),
    ]
    assert dumps.rows()[0]["text"] == "AB is in paris."


EXPORTED_PAGES = b"""
<page><title>New_York</title><ns>0</ns><id>1</id>
  <revision><id>7</id><parentid>0</parentid><contributor deleted="deleted" /><origin>7</origin>
    <model>error-no-model</model><text bytes="4" sha1="a" xml:space="preserve">Main</text>
    <content><role>extra</role><model>json</model><text bytes="2">{}</text></content><sha1>a</sha1>
  </revision></page>
<page><title>NYC</title><ns>0</ns><id>2</id><redirect title="New_York" />
  <revision><model>wikitext</model><text bytes="0" /></revision></page>
<page><title>Hidden</title><ns>0</ns><id>3</id>
  <revision><model>wikitext</model><text bytes="-1" deleted="deleted" /><sha1 /></revision></page>
<page><title>Module:A</title><ns>828</ns><id>4</id>
  <revision><model>Scribunto</model><text bytes="1">x</text></revision></page>
"""


def test_the_forms_that_a_monthly_export_writes(dumps):
    dumps.write(dumps.encode([EXPORTED_PAGES], "bz2", schema="0.11"), "enwiki-2026-02-01-p1p4.xml.bz2")
    dumps.write(b"", "_SUCCESS")
    assert dumps.read(*dumps.folder.iterdir()).skipped == 0
    assert [(row["title"], row["redirect"], row["text"]) for row in dumps.rows()] == [
        ("New York", None, "Main"),
        ("NYC", "New York", ""),
        ("Hidden", None, ""),
    ]


@pytest.mark.parametrize("form", FORMS)
def test_one_file_of_any_form_is_cut_into_chunks_without_loss(dumps, form):
    path = dumps.write(dumps.encode(dumps.articles(95), form))
    dumps.read(path, chunk_bytes=3000)
    assert [row["title"] for row in dumps.rows()] == [f"Town {number}" for number in range(1, 96)]
    chunks = list(Dump(path).chunks(3000))
    assert len(chunks) > 2
    assert sum(chunk.file_bytes for chunk in chunks) == path.stat().st_size
    assert all(chunk.is_compressed == (form == "multistream") for chunk in chunks)


@pytest.mark.parametrize("form", ["bz2", "pbzip2"])
def test_on_many_cores_bzip2_is_decompressed_by_threads(dumps, monkeypatch, form):
    monkeypatch.setattr("elgraph.wiki.files.usable_cores", lambda: 16)
    data = dumps.encode(dumps.articles(95), form)
    assert dumps.read(dumps.write(data), chunk_bytes=3000).articles == 95
    with pytest.raises(InputError, match="cut off"):
        dumps.read(dumps.write(data[:-50]))


def test_a_real_dump_has_the_pages_that_a_plain_xml_parser_finds(dumps, real_excerpt):
    assert dumps.read(real_excerpt).skipped == 0
    with bz2.open(real_excerpt) as file:
        pages = ElementTree.parse(file).findall("{*}page")
    assert [(row["page_id"], row["title"], row["kind"] == "redirect") for row in dumps.rows()] == [
        (int(page.findtext("{*}id")), page.findtext("{*}title"), page.find("{*}redirect") is not None)
        for page in pages
        if page.findtext("{*}ns") == "0"
    ]


def test_a_folder_gives_its_parts_in_order_and_nothing_else(dumps):
    for part in (10, 2):
        data = dumps.encode(dumps.articles(1, first=part), "multistream")
        dumps.write(data, f"enwiki-1-pages-articles-multistream{part}.xml-p1p9.bz2")
        dumps.write(bz2.compress(b"1:1:A"), f"enwiki-1-pages-articles-multistream-index{part}.txt-p1p9.bz2")
    for name in (
        "enwiki-1-redirect.sql.gz",
        "enwiki-1-stub-articles.xml.gz",
        "enwiki-1-md5sums.txt",
        "a.sql.7z",
    ):
        dumps.write(b"other", name)
    for sources in (sorted(dumps.folder.iterdir(), reverse=True), [dumps.folder]):
        dumps.read(*sources)
        assert [row["page_id"] for row in dumps.rows()] == [2, 10]


@pytest.mark.parametrize("form", FORMS)
def test_a_file_cut_anywhere_is_refused(dumps, form):
    data = dumps.encode(dumps.articles(40), form)
    for size in [len(data) - 2, *random.Random(0).sample(range(20, len(data) - 2), 15)]:
        with pytest.raises(InputError, match=r"dump\.xml .*cut off"):
            dumps.read(dumps.write(data[:size]))


def test_a_file_cut_between_streams_or_pages_is_refused(dumps):
    streams = dumps.streams(dumps.articles(40))
    cuts = [b"".join(streams[:count]) for count in range(1, len(streams))]
    for data in [*cuts, dumps.head() + b"".join(dumps.articles(3))]:
        with pytest.raises(InputError, match="cut off"):
            dumps.read(dumps.write(data))


@pytest.mark.parametrize("form", ["bz2", "multistream", "gz", "xz"])
def test_a_damaged_file_never_gives_fewer_pages(dumps, form):
    data = dumps.encode(dumps.articles(60), form)
    stream_heads = [place for place in range(len(data)) if data.startswith(b"BZh", place)]
    refused = 0
    for place in stream_heads + random.Random(0).sample(range(len(data)), 25):
        damaged = data[:place] + bytes([data[place] ^ 0x10]) + data[place + 1 :]
        try:
            assert dumps.read(dumps.write(damaged), chunk_bytes=3000).articles == 60
        except InputError:
            refused += 1
    assert refused > 20


@pytest.mark.parametrize("form", ["xml", "multistream"])
@pytest.mark.parametrize("size", [1000, MAX_PAGE_BYTES + 2_000_000])
def test_a_hole_of_zeros_does_not_pass_for_one_bad_page(dumps, form, size):
    data = dumps.encode(dumps.articles(60), form)
    with pytest.raises(InputError, match="cut off"):
        dumps.read(dumps.write(data[: len(data) // 2] + bytes(size) + data[-len(data) // 4 :]))


def test_a_stream_without_an_end_is_not_read_into_memory(dumps, monkeypatch):
    monkeypatch.setattr("elgraph.wiki.dump._LONGEST_STREAM_BYTES", 2_000_000)
    *streams, last = dumps.streams(dumps.articles(60))
    path = dumps.write(b"".join(streams) + bytes(5_000_000) + last)
    with pytest.raises(InputError, match="stream has no end"):
        list(Dump(path).chunks(3000))


def test_a_stream_that_starts_across_two_reads_is_found(dumps, monkeypatch):
    dump = Dump(dumps.write(dumps.encode(dumps.articles(95), "multistream")))
    chunks = list(dump.chunks(3000))
    monkeypatch.setattr("elgraph.wiki.dump._BLOCK_BYTES", 3)
    assert list(dump.chunks(3000)) == chunks


def test_xml_with_a_piece_missing_is_refused(dumps):
    first, second, third = dumps.articles(3)
    with pytest.raises(InputError, match="corrupt"):
        dumps.read(dumps.write(dumps.encode([first, second[:70], third])))


@pytest.mark.parametrize("data", [b"", b"%PDF-1.7 \xff", b"<html></html>", gzip.compress(b"text", mtime=0)])
def test_other_files_are_refused(dumps, data):
    with pytest.raises(InputError, match="not a Wikipedia dump"):
        dumps.read(dumps.write(data))


@pytest.mark.parametrize(
    "name",
    [
        "a.xml.7z",
        "a.xml-p1p9.7z",
        "a.7z.001",
        "a.ZIP",
        "a.xml.zst",
        "a.rar",
        "a.tar",
        "a.xml.tar.gz",
        "a.tgz",
    ],
)
def test_an_archive_is_refused_with_what_is_wanted(dumps, name):
    archive = dumps.write(b"packed", name)
    for source in (archive, dumps.folder):
        with pytest.raises(InputError, match=rf"{name} is a \.\w+ archive.*Unpack.*\.bz2, \.gz or \.xz"):
            dumps.read(source)
    dumps.write(dumps.encode(dumps.articles(3)), "a.xml")
    assert dumps.read(dumps.folder).articles == 3


@pytest.mark.parametrize("form", ["zip", "tar", "bztar"])
def test_an_archive_under_a_dumps_name_is_not_called_corrupt(dumps, form):
    dump = dumps.write(dumps.encode(dumps.articles(3)))
    shutil.move(shutil.make_archive(str(dumps.folder / "packed"), form, dumps.folder, dump.name), dump)
    with pytest.raises(InputError, match=r"not a Wikipedia dump.*Unpack"):
        dumps.read(dump)


def test_packed_page_props_are_not_passed_over(dumps):
    dumps.write(dumps.encode(dumps.articles(3)))
    dumps.write(b"packed", "enwiki-1-page_props.sql.zip")
    with pytest.raises(InputError, match=r"page_props.sql.zip is a \.zip archive"):
        dumps.read(dumps.folder)


def test_sources_without_articles_are_refused(dumps):
    with pytest.raises(InputError, match=r"missing\.xml does not exist"):
        dumps.read(dumps.folder / "missing.xml")
    with pytest.raises(InputError, match="no Wikipedia dump"):
        dumps.read(dumps.folder)
    with pytest.raises(InputError, match="no article"):
        dumps.read(dumps.write(dumps.encode([])))
    dumps.write(b"BZh", "part2.xml.bz2.partial")
    with pytest.raises(InputError, match="unfinished download"):
        dumps.read(dumps.folder)


def test_mixed_wikis_and_repeated_pages_are_refused(dumps):
    whole = dumps.write(dumps.encode(dumps.articles(30)))
    with pytest.raises(InputError, match=r"enwiki.*dewiki"):
        dumps.read(whole, dumps.write(dumps.encode(dumps.articles(1, 50), language="de"), "de.xml"))
    for other in (whole, dumps.write(dumps.encode(dumps.articles(20, first=25), "gz"), "part.xml.gz")):
        with pytest.raises(InputError, match="same pages"):
            dumps.read(whole, other, chunk_bytes=1000)


def test_xml_entities_are_never_expanded(dumps):
    declaration = b'<!DOCTYPE x [<!ENTITY a "expanded">]>'
    page = dumps.page(1, "A", "TEXT").replace(b"TEXT", b"x&a;")
    for data in (declaration + dumps.encode([page]), dumps.encode([declaration + page])):
        with pytest.raises(InputError, match="XML entities"):
            dumps.read(dumps.write(data))


@pytest.mark.parametrize("form", ["xml", "multistream"])
def test_bad_pages_are_skipped_and_counted(dumps, form):
    bad = [
        dumps.page(101, "Huge page", "x" * (MAX_PAGE_BYTES + 2_000_000)),
        dumps.page(102, "Huge anchor", f"[[A|{'x' * 5000}]]"),
        dumps.page(103, "Long title " * 30),
        dumps.page(104, ""),
        dumps.page("x", "No id"),
        dumps.page(106, "Not wikitext", '{"a": "[[B]]"}', model="json"),
    ]
    summary = dumps.read(dumps.write(dumps.encode([*dumps.articles(2), *bad, *dumps.articles(2, 3)], form)))
    assert (summary.articles, summary.skipped) == (4, 6)


class CountingExecutor(ThreadPoolExecutor):
    submitted = 0

    def submit(self, *arguments):
        self.submitted += 1
        return super().submit(*arguments)


@pytest.mark.parametrize("form", ["gz", "multistream"])
def test_a_second_run_redoes_only_missing_damaged_or_changed_shards(dumps, form):
    path = dumps.write(dumps.encode(dumps.articles(150), form))
    summary = dumps.read(path, chunk_bytes=3000)
    shards = {shard: shard.read_bytes() for shard in sorted(dumps.shards.iterdir())}
    missing, damaged, *_ = shards
    missing.unlink()
    damaged.write_bytes(shards[damaged][:100])
    with CountingExecutor() as executor:
        assert dumps.read(path, executor=executor, chunk_bytes=3000) == summary
    assert executor.submitted == 2
    assert {shard: shard.read_bytes() for shard in dumps.shards.iterdir()} == shards

    dumps.read(dumps.write(dumps.encode(dumps.articles(1, first=7), form)), chunk_bytes=3000)
    assert [row["title"] for row in dumps.rows()] == ["Town 7"]


PAGE_PROPS = rb"""-- Table structure for table `page_props`
INSERT INTO `page_props` VALUES (1,'note','(9,\'wikibase_item\',\'Q9\',',NULL),(1,'wikibase_item','Q42',NULL),
(2,'disambiguation','',NULL),
(2,'wikibase_item','Q7',NULL),(3,'disambiguation','',NULL);
-- Dump completed
"""


def test_page_props_give_wikidata_ids_and_mark_disambiguation_pages(dumps):
    dumps.write(dumps.encode([dumps.page(1, "A", "a"), dumps.page(2, "B", "[[X]]\n* [[Y]], [[Z]]")]))
    # The padding ends the first batch between the two rows of page 2.
    padding = b" " * ((1 << 16) - PAGE_PROPS.index(b"(2,'dis"))
    dumps.write(gzip.compress(padding + PAGE_PROPS), "enwiki-1-page_props.sql.gz")
    dumps.read(dumps.folder)
    assert pq.read_table(dumps.shards / "page_props.parquet").to_pydict() == {
        "page_id": [1, 2, 3],
        "qid": ["Q42", "Q7", None],
        "disambiguation": [False, True, True],
    }
    assert [(row["kind"], row["targets"]) for row in dumps.rows()] == [
        ("article", []),
        ("disambiguation", ["Y"]),
    ]


def test_beside_page_props_nothing_is_guessed(dumps):
    pages = [
        dumps.page(4, "Mars", "Mars may mean:\n* [[Mars (god)]]\n* [[Mars (planet)]]"),
        dumps.page(5, "Sense", "A task. {{Word-sense disambiguation}}"),
    ]
    dump = dumps.write(dumps.encode(pages))
    for props in (PAGE_PROPS, PAGE_PROPS.replace(b"'disambiguation'", b"'other'")):
        assert dumps.read(dump, dumps.write(props, "page_props.sql")).articles == 2
        with pytest.raises(InputError, match="no article"):
            dumps.read(dump)


@pytest.mark.parametrize(
    ("case", "articles_case", "titles"),
    [
        ("first-letter", "", ["Il", "École", "Il"]),
        ("case-sensitive", "", ["il", "école", "il"]),
        ("first-letter", 'case="case-sensitive"', ["il", "école", "il"]),
    ],
)
def test_the_dump_says_whether_titles_are_case_sensitive(dumps, case, articles_case, titles):
    xml = dumps.encode([dumps.page(1, "A", "[[il]] [[école]]"), dumps.page(2, "B", redirect="il")]).decode()
    xml = xml.replace("</base>", f"</base><case>{case}</case>").replace('key="0"', f'key="0" {articles_case}')
    assert dumps.read(dumps.write(xml.encode())).case_sensitive == titles[0].islower()
    article, redirect = dumps.rows()
    assert [*article["targets"], redirect["redirect"]] == titles


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("page_props.sql", PAGE_PROPS[:-30], "cut off"),
        ("page_props.sql", PAGE_PROPS.partition(b"\n")[2][:-30], "cut off"),
        ("page_props.sql.gz", gzip.compress(PAGE_PROPS, mtime=0)[:-9], "cut off"),
        ("page_props.sql", PAGE_PROPS.replace(b"(2,'wikibase_item'", bytes(18)), "zero bytes"),
        ("page_props.sql", b"text", "not an SQL dump"),
        ("dewiki-1-page_props.sql", PAGE_PROPS, "from dewiki"),
    ],
)
def test_unusable_page_props_are_refused(dumps, name, data, message):
    with pytest.raises(InputError, match=message):
        dumps.read(dumps.write(dumps.encode(dumps.articles(1))), dumps.write(data, name))
