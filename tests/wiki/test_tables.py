"""The counted tables, against a plain-Python count of the same pages."""

import hashlib
import math
import random
import struct
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.progress import Progress
from elgraph.wiki import tables, tables_database
from elgraph.wiki.names import ABSENT, SOURCES, name_key, short_names, without_qualifier

STRINGS = pa.list_(pa.string())
SCHEMA = pa.schema(
    {"page_id": pa.int64()}
    | dict.fromkeys(["title", "kind", "redirect", "description"], pa.string())
    | dict.fromkeys(["aliases", "targets", "anchors", "fact_relations", "fact_targets"], STRINGS)
)


def page(title, *links, kind="article", redirect=None, aliases=(), facts=()):
    """A shard's row. A link is a title or (title, anchor); a fact is (relation, title)."""
    links = [(link, link) if isinstance(link, str) else link for link in links]
    links += [(target, target) for _, target in facts]
    return {
        "title": title,
        "kind": "redirect" if redirect else kind,
        "redirect": redirect,
        "description": f"About {title} and {len(links)} links.",
        "aliases": list(aliases),
        "targets": [target for target, _ in links],
        "anchors": [anchor for _, anchor in links],
        "fact_relations": [relation for relation, _ in facts],
        "fact_targets": [target for _, target in facts],
    }


def count(folder, pages, *, language="en", props=None, per_shard=4, **options):
    shards = folder / "shards"
    shards.mkdir(parents=True)
    rows = [row | {"page_id": number} for number, row in enumerate(pages)]
    for first in range(0, len(rows), per_shard):
        shard = pa.Table.from_pylist(rows[first : first + per_shard], SCHEMA)
        pq.write_table(shard, shards / f"pages-{first:05}.parquet")
    if props:
        pq.write_table(pa.table(props), shards / "page_props.parquet")
    with ThreadPoolExecutor(1) as executor:
        summary = tables.write_tables(shards, folder / "out", language, executor, Progress(False), **options)
    read = {file.stem: pq.ParquetFile(file).read().to_pylist() for file in (folder / "out").iterdir()}
    return summary, {name: [tuple(row.values()) for row in rows] for name, rows in read.items()}


def leads_to(counted):
    return {title: counted["entities"][entity][1] for title, entity in counted["titles"]}


def packed(sources):
    hashes = sorted(source * 2654435761 % 2**32 for source in sources)[:8192]
    return struct.pack(f"<{len(hashes)}I", *hashes)


def oracle(rows, red_links):
    pages = {}
    for row in sorted(rows, key=lambda row: row["kind"] == "redirect"):
        pages.setdefault(row["title"], row)
    articles = {title: row for title, row in pages.items() if row["kind"] == "article"}
    spellings = set(pages) | {target for row in pages.values() for target in row["targets"]}
    spellings |= {row["redirect"] for row in pages.values() if row["redirect"]}
    missing = spellings - set(pages) if red_links else set()
    ids = {title: number for number, title in enumerate(sorted(articles) + sorted(missing))}

    def end_of(title):
        for _ in range(20):
            title = pages.get(title, {}).get("redirect") or title
        return title

    def follow(title):
        return ids.get(end_of(title))

    other_titles = {title for title in pages if end_of(title) in pages and follow(title) is None}
    red_uses = defaultdict(list)

    entity_of = {title: follow(title) for title in spellings if follow(title) is not None}
    redirects = {title: entity_of[title] for title in entity_of if pages.get(title, {}).get("redirect")}
    links, facts, uses, via = set(), set(), defaultdict(list), defaultdict(set)

    def name(text, entity, source):
        if entity is not None and len(text) <= 255 and (key := name_key(text, "en")):
            via[key, entity].add(source)
            uses[key, entity] += [text] * (source == "anchor")

    for title, row in articles.items():
        for target, anchor in zip(row["targets"], row["anchors"], strict=True):
            name(anchor, entity_of.get(target), "anchor")
            is_red = target not in entity_of and target not in other_titles
            if is_red and len(anchor) <= 255 and name_key(anchor, "en"):
                red_uses[name_key(anchor, "en")].append(anchor)
            if entity_of.get(target) not in (None, ids[title]):
                links.add((ids[title], entity_of[target]))
        for relation, target in zip(row["fact_relations"], row["fact_targets"], strict=True):
            if entity_of.get(target) not in (None, ids[title]):
                facts.add((ids[title], relation, entity_of[target]))
        for alias in row["aliases"]:
            name(alias, ids[title], "alias")
    for title, entity in ids.items():
        name(title, entity, "title")
        for key, source in short_names(title, "en").items():
            via[key, entity].add(source)
    for title, entity in redirects.items():
        name(title, entity, "redirect")
        name(without_qualifier(title), entity, "redirect")
    for title, row in pages.items():
        for target in row["targets"] * (row["kind"] == "disambiguation"):
            name(without_qualifier(title), entity_of.get(target), "disambiguation")
    inlinks = defaultdict(set)
    for source, target in links:
        inlinks[target].add(source)

    def cases(anchors):
        lower = sum(not any(map(str.isupper, anchor)) for anchor in anchors)
        return len(anchors), lower, sum(map(str.isupper, anchors))

    def hashed(key):
        return int(hashlib.md5(key.encode()).hexdigest()[:16], 16)

    def order(pair):
        weight = 0.1 if via[pair] & {"title", "redirect", "base", "alias", "disambiguation"} else 0.02
        bonus = 0.5 * bool(via[pair] & {"title", "redirect"})
        fame = math.log(2 + len(inlinks[pair[1]]))
        return pair[0], -(len(uses[pair]) + bonus + weight * fame**2), pair[1]

    refers_to, ranks, totals = [], Counter(), Counter()
    for pair in sorted(via, key=order):
        key, anchors = pair[0], uses[pair]
        if ranks[key] < 30 or via[pair] - {"head", "tail", "acronym"}:
            sources = ",".join(source for source in SOURCES if source in via[pair])
            refers_to.append((*pair, *cases(anchors), sources, ranks[key]))
        ranks[key] += 1
        totals[key] += len(anchors)
    best = defaultdict(list)
    for key, *counts, sources, _ in refers_to:
        bits = sum(1 << SOURCES.index(source) for source in sources.split(","))
        best[hashed(key)] = [*best[hashed(key)], (hashed(key), *counts, bits)][:40]
    for key, anchors in red_uses.items():
        best[hashed(key)].insert(0, (hashed(key), ABSENT, *cases(anchors), 1 << SOURCES.index("anchor")))
    leads = {title: row["description"] for title, row in articles.items()}
    return {
        "entities": [
            (id, title, leads.get(title, ""), None, title in leads, len(inlinks[id]), packed(inlinks[id]))
            for title, id in ids.items()
        ],
        "titles": sorted(entity_of.items()),
        "redirects": sorted(redirects.items()),
        "links": sorted(links, key=lambda link: link[::-1]),
        "facts": sorted(facts),
        "names": sorted(totals.items()),
        "refers_to": refers_to,
        "candidates": [row for name_hash in sorted(best) for row in best[name_hash]],
        "other_titles": [(title,) for title in sorted(other_titles)],
        "red_names": sorted((key, len(anchors)) for key, anchors in red_uses.items()),
    }


TITLES = st.sampled_from(
    ["Mercury", "Mercury (planet)", "Mercury (band)", "John Q. Smith", "Smith", "Apple Inc.", "São Paulo",
     "O'Hara \"x\"", "!!!", "United Nations Organisation", "Paris, Texas", "😀 Day"]
)  # fmt: skip
NAMES = TITLES | st.sampled_from(["mercury", "MERCURY", "sao paulo", "UNO", "", "1984", "x" * 256])
LINKS = st.lists(st.tuples(TITLES, NAMES), max_size=6)
PAGES = st.one_of(
    st.builds(
        lambda title, links, aliases, facts: page(title, *links, aliases=aliases, facts=facts),
        TITLES,
        LINKS,
        st.lists(NAMES, max_size=2),
        st.lists(st.tuples(st.sampled_from(["capital", "spouse"]), TITLES), max_size=3),
    ),
    st.builds(lambda title, links: page(title, *links, kind="disambiguation"), TITLES, LINKS),
    st.builds(lambda title, target: page(title, redirect=target), TITLES, TITLES),
)


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.lists(PAGES, min_size=5, max_size=14), LINKS, st.booleans())
def test_tables_equal_a_plain_count(tmp_path_factory, pages, links, red_links):
    pages = [page("Start", *links), *pages]
    _, counted = count(tmp_path_factory.mktemp("wiki"), pages, red_links=red_links)
    assert counted == oracle(pages, red_links)


def test_a_wiki_of_many_batches_with_a_hub_equals_a_plain_count(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "ENTITIES_PER_BLOCK", 2000)
    monkeypatch.setattr(tables_database, "ROWS_PER_TASK", 3000)
    pick = random.Random(0)
    titles = [f"John Number{number}" for number in range(8300)]
    pages = [
        page(title, "Hub", (pick.choice(titles), pick.choice(["John", title, "he"]))) for title in titles
    ]
    _, counted = count(tmp_path, pages, per_shard=3000, red_links=True)
    assert counted == oracle(pages, True)
    *_, inlink_count, inlinks = counted["entities"][-1]
    assert (inlink_count, len(inlinks)) == (8300, 4 * 8192)


def test_long_redirect_chains_are_followed_and_loops_are_counted(tmp_path):
    chain = [page(f"R{number}", redirect=f"R{number + 1}") for number in range(40)]
    loops = [page(title, redirect=target) for title, target in ["AB", "BC", "CA", "DA", "EE"]]
    summary, counted = count(tmp_path, [page("R40", "A", "D", "E"), *chain, *loops], red_links=True)
    assert leads_to(counted) == {f"R{number}": "R40" for number in range(41)}
    assert summary.redirect_loops == 5


def test_page_props_give_wikidata_ids(tmp_path):
    pages = [page("Mars", "Merkur", "Venus"), page("Merkur", "Mars", kind="disambiguation"), page("Venus")]
    props = {"page_id": [0, 1, 99], "qid": ["Q111", "Q48397", "Q1"], "disambiguation": [False, True, False]}
    summary, counted = count(tmp_path, pages, props=props, red_links=True)
    assert [(title, qid) for _, title, _, qid, *_ in counted["entities"]] == [
        ("Mars", "Q111"),
        ("Venus", None),
    ]
    assert [row for row in counted["refers_to"] if row[0] == "merkur"] == [
        ("merkur", 0, 0, 0, 0, "disambiguation", 0)
    ]
    assert (summary.qids, summary.disambiguations, summary.links) == (1, 1, 1)


def test_a_missing_disambiguation_page_is_no_entity(tmp_path):
    lists = [page(f"{name} (homonymie)", kind="disambiguation") for name in "AB"]
    _, counted = count(tmp_path, [page("Paris", "C (homonymie)", "C (langage)"), *lists], red_links=True)
    assert set(leads_to(counted)) == {"Paris", "C (langage)"}


def test_chinese_links_resolve_across_scripts(tmp_path):
    pages = [page("中國", "中国", "台湾", "廣東", "广东", "华夏"), page("臺灣", redirect="台湾")]
    _, counted = count(tmp_path, [*pages, page("華夏", redirect="中国")], language="zh", red_links=True)
    assert leads_to(counted) == (
        dict.fromkeys(["中國", "中国", "华夏", "華夏"], "中國")
        | dict.fromkeys(["台湾", "臺灣"], "台湾")
        | dict.fromkeys(["廣東", "广东"], "广东")
    )


@pytest.mark.parametrize(
    ("pages", "is_excerpt"),
    [
        ([page("A", "B", "B", "Red"), page("B", "A")], False),
        ([page("A", "B", "Red", "Green", "Blue"), page("B")], True),
        ([page("A", "B"), page("B"), *(page(f"R{n}", redirect=f"Gone {n}") for n in range(50))], True),
        (
            [page("A", "B", "Red", "Blue"), page("B"), *(page(f"R{n}", redirect="B") for n in range(50))],
            False,
        ),
        ([page("A")], False),
    ],
)
def test_targets_without_a_page_are_entities_only_in_an_excerpt(tmp_path, pages, is_excerpt):
    summary, _ = count(tmp_path, pages)
    assert summary.red_links == is_excerpt
    assert (summary.entities > summary.articles) == is_excerpt


def test_duplicates_and_names_too_long_for_an_index_are_counted(tmp_path):
    pages = [page("A", redirect="B"), page("A", ("B", "y" * 9000), ("B", "ﷺ" * 250)), page("A"), page("B")]
    summary, counted = count(tmp_path / "it's [odd] key=value", pages)
    assert (summary.duplicate_pages, summary.long_names, summary.links) == (2, 1, 1)
    assert [key for key, _ in counted["names"]] == ["a", "b"]
