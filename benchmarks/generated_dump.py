"""Generate a dump with the graph of the English Wikipedia, and short pages.

python benchmarks/generated_dump.py SAMPLE OUT_FOLDER [--share 0.1]

The most linked articles are the sample's link targets, in their order and with their anchors, so real text
finds its hubs. Other titles join the halves of two real ones, or add a qualifier to one. The number of links
to an article falls with its rank, from about a million to five. A page is a real article's opening, infobox
name and first category, and then its links, each after the two words that came before a real one.
"""

import argparse
import gzip
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elgraph.executor import open_executor, ordered_map, usable_cores
from elgraph.progress import Progress
from elgraph.wiki.files import open_compressed
from elgraph.wiki.shards import write_shards
from elgraph.wiki.sources import find_sources

ARTICLES, REDIRECTS, DISAMBIGUATIONS, RED_TITLES = 7_000_000, 11_000_000, 370_000, 8_000_000
LINKS_PER_PAGE, FACTS_PER_PAGE, MEANINGS_PER_PAGE = 30.6, 2.5, 6  # before red and repeated links are dropped
REAL_SHARE, NAMESAKE_SHARE = 0.12, 0.08  # of the articles, at most; and of the other titles
RED_SHARE, REDIRECTED_SHARE, SHORTENED_SHARE = 0.06, 0.12, 0.1  # of the links
RANK_EXPONENT, RANK_OFFSET = 0.85, 4
LEAD_CHARACTERS = 110
PAGES_AT_ONCE = 20_000

_UNSAFE = r"[\[\]{}|<>&\"#\n]"  # in XML or wikitext
_TEXT = pa.large_string()


def head_of(path: Path) -> bytes:
    with open_compressed(path) as (content, _):
        return b"".join(content.read(1 << 16).partition(b"</siteinfo>")[:2])


def joined(*parts: pa.Array | str) -> pa.Array:
    typed = [pa.scalar(part, _TEXT) if isinstance(part, str) else part.cast(_TEXT) for part in parts]
    return pc.binary_join_element_wise(*typed, pa.scalar("", _TEXT))


def grouped(items: pa.Array, sizes: np.ndarray) -> pa.Array:
    """Each run of so many items, end to end."""
    lists = pa.LargeListArray.from_arrays(np.append(0, np.cumsum(sizes)), items)
    return pc.binary_join(lists, pa.scalar("", _TEXT))


def some(values: pa.Array, count: int, rng: np.random.Generator) -> pa.Array:
    return values.take(rng.integers(len(values), size=count))


class Sample:
    """What is taken from the real pages."""

    def __init__(self, shards: Path) -> None:
        self._database = duckdb.connect()
        self._database.read_parquet(str(shards / "pages-*.parquet")).filter("kind = 'article'").create(
            "pages"
        )
        self.titles, self.anchors, self.words_before = self._columns(f"""
            SELECT title, anchor, before FROM (
                SELECT unnest(targets) AS title, unnest(anchors) AS anchor, unnest(list_transform(
                    starts, lambda start: regexp_extract(
                        substring(text, greatest(start - 23, 1), least(greatest(start, 0), 24)),
                        '( [^ ]+)? [^ ]+ $'))) AS before
                FROM (SELECT * REPLACE (left(text, 6000) AS text) FROM pages))
            WHERE NOT regexp_matches(title || anchor || before, '{_UNSAFE}|:|''''')
            ORDER BY count(*) OVER (PARTITION BY title) DESC, title, anchor, before""")
        self.subjects, self.leads, self.infoboxes, self.categories = self._columns(f"""
            SELECT * FROM (
                SELECT title, regexp_extract(
                    left(regexp_extract(description, ' (is|was) .*'), {LEAD_CHARACTERS}), '.* ') AS lead,
                    if(starts_with(infobox, 'infobox'), infobox, 'infobox') AS infobox,
                    coalesce(categories[1], 'Pages') AS category
                FROM pages)
            WHERE lead <> '' AND NOT regexp_matches(lead || infobox || category, '{_UNSAFE}') ORDER BY ALL""")
        (self.fields,) = self._columns(
            "FROM (SELECT unnest(fact_relations) AS field FROM pages) "
            "WHERE regexp_full_match(field, '[a-z_]+') ORDER BY ALL"
        )

    def _columns(self, query: str) -> list[pa.Array]:
        return [
            each.combine_chunks().cast(_TEXT) for each in self._database.sql(query).to_arrow_table().columns
        ]


class Wiki:
    """Titles are numbered: articles by rank, then redirects, disambiguation pages and red links."""

    def __init__(self, sample: Sample, share: float) -> None:
        rng, self.sample = np.random.default_rng(0), sample
        sizes = [int(share * size) for size in (ARTICLES, REDIRECTS, DISAMBIGUATIONS, RED_TITLES)]
        self.articles, self.redirects_end, self.pages, total = np.cumsum(sizes).tolist()
        runs = pc.run_end_encode(sample.titles)
        self.real = min(len(runs.values), int(REAL_SHARE * self.articles))
        self.occurrences = np.insert(runs.run_ends.to_numpy(), 0, 0)  # where each real title's links begin
        self.titles = self._titles(runs.values, total, rng)
        own_leads = pc.index_in(runs.values[: self.real], sample.subjects).fill_null(-1).to_numpy()
        self.leads = rng.integers(len(sample.leads), size=self.articles)
        self.leads[: self.real] = np.where(own_leads < 0, self.leads[: self.real], own_leads)
        self.redirect_targets = np.sort((self.articles * rng.random(sizes[1]) ** 2).astype(np.int64))
        self.first_redirects = self.redirect_targets.searchsorted(np.arange(self.articles + 1))
        self.order = rng.permutation(self.pages)

    def _titles(self, real: pa.Array, total: int, rng: np.random.Generator) -> pa.Array:
        halves = pc.extract_regex(real, r"^(?P<head>[^ ]+) (?P<tail>[^(].*)$").drop_null()
        qualifiers = pc.extract_regex(real, r"(?P<qualifier> \([^()]+\))$").drop_null().field(0)
        plain = real.filter(pc.invert(pc.ends_with(real, ")")))
        count = int(1.4 * total)
        namesakes = int(NAMESAKE_SHARE * count)
        made = pa.concat_arrays(
            [
                joined(some(halves.field(0), count, rng), " ", some(halves.field(1), count, rng)),
                joined(some(plain, namesakes, rng), some(qualifiers, namesakes, rng)),
            ]
        )
        made = made.take(rng.permutation(len(made)))
        made = made.filter(pc.less(pc.binary_length(made), 200))
        return pc.unique(pa.concat_arrays([real[: self.real], made]))[:total]

    def _popular(self, count: int, rng: np.random.Generator) -> np.ndarray:
        low, high = np.array([RANK_OFFSET, self.articles + RANK_OFFSET]) ** (1 - RANK_EXPONENT)
        ranks = rng.uniform(low, high, count) ** (1 / (1 - RANK_EXPONENT)) - RANK_OFFSET
        return np.minimum(ranks.astype(np.int64), self.articles - 1)

    def _links(self, count: int, rng: np.random.Generator) -> pa.Array:
        targets, draws = self._popular(count, rng), rng.random(count)
        models = targets % self.real
        seen = rng.integers(self.occurrences[models], self.occurrences[models + 1])
        first, end = self.first_redirects[targets], self.first_redirects[targets + 1]
        redirects = self.articles + first + (rng.random(count) ** 3 * (end - first)).astype(np.int64)
        written = np.select(
            [draws < RED_SHARE, (draws < RED_SHARE + REDIRECTED_SHARE) & (end > first)],
            [rng.integers(self.pages, len(self.titles), count), redirects],
            targets,
        )
        titles, anchors = self.titles.take(written), self.sample.anchors.take(seen)
        is_real, is_shortened = targets < self.real, draws > 1 - SHORTENED_SHARE
        labels = pc.if_else(is_real & (draws >= RED_SHARE), anchors, titles)
        first_words = pc.list_element(pc.split_pattern(titles, " ", max_splits=1), 0)
        labels = pc.if_else(is_shortened & ~is_real, first_words, labels)
        links = pc.if_else(pc.equal(labels, titles), titles, joined(titles, "|", labels))
        before = self.sample.words_before.take(seen)
        before = pc.if_else(pc.equal(before, ""), pa.scalar(", ", _TEXT), before)
        return joined(before, "[[", links, pc.if_else(rng.random(count) < 0.25, "]].", "]]"))

    def _article_texts(self, numbers: np.ndarray, rng: np.random.Generator) -> pa.Array:
        sample, leads = self.sample, self.leads[numbers]
        link_counts = (LINKS_PER_PAGE - FACTS_PER_PAGE) * rng.lognormal(-0.5, 1, len(numbers))
        link_counts = link_counts.round().astype(np.int64)
        fact_counts = rng.poisson(FACTS_PER_PAGE, len(numbers))
        values = self.titles.take(self._popular(fact_counts.sum(), rng))
        facts = joined("\n|", some(sample.fields, len(values), rng), "=[[", values, "]]")
        names = pc.replace_substring_regex(self.titles.take(numbers), r" \(.*", "")
        return joined(
            *("{{", sample.infoboxes.take(leads), grouped(facts, fact_counts), "\n}}\n'''", names, "'''"),
            *(sample.leads.take(leads), "\n==Text==\n"),
            grouped(self._links(link_counts.sum(), rng), link_counts),
            *("\n[[Category:", sample.categories.take(leads), "]]"),
        )

    def xml(self, first: int) -> bytes:
        """A run of pages, of which the first has the id `first` + 1."""
        rng, numbers = np.random.default_rng(first), self.order[first : first + PAGES_AT_ONCE]
        kinds = np.searchsorted([self.articles, self.redirects_end], numbers, side="right")
        articles, redirects, lists = (numbers[kinds == kind] for kind in range(3))
        targets = self.titles.take(self.redirect_targets[redirects - self.articles])
        meanings = joined(
            "\n* [[", some(self.titles[: self.articles], MEANINGS_PER_PAGE * len(lists), rng), "]]"
        )
        meanings = grouped(meanings, np.full(len(lists), MEANINGS_PER_PAGE))
        text = "<revision><text>"
        bodies = [
            joined(text, self._article_texts(articles, rng)),
            joined('<redirect title="', targets, f'" />{text}#REDIRECT [[', targets, "]]"),
            joined(f"{text}It may refer to:", meanings, "\n{{disambiguation}}"),
        ]
        pages = joined(
            *("\n<page><title>", self.titles.take(numbers), "</title><ns>0</ns><id>"),
            *(pa.array(first + 1 + np.arange(len(numbers))), "</id>"),
            pa.concat_arrays(bodies).take(np.argsort(np.argsort(kinds, stable=True))),
            "</text></revision></page>",
        )
        return grouped(pages, np.array([len(pages)]))[0].as_buffer().to_pybytes()

    def page_props(self, first: int) -> bytes:
        rows = (
            f"({page_id},'wikibase_item','Q{number + 1}',NULL)"
            if number < self.articles
            else f"({page_id},'disambiguation','',NULL)"
            for page_id, number in enumerate(self.order[first : first + PAGES_AT_ONCE].tolist(), first + 1)
            if not self.articles <= number < self.redirects_end
        )
        return f"INSERT INTO `page_props` VALUES {','.join(rows)};\n".encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sample")
    parser.add_argument("out", type=Path)
    parser.add_argument("--share", type=float, default=1, help="of the English Wikipedia's pages")
    options = parser.parse_args()
    progress = Progress()
    options.out.mkdir(parents=True, exist_ok=True)
    sources = find_sources([options.sample], options.out, progress=progress)
    with tempfile.TemporaryDirectory() as shards, open_executor() as executor:
        write_shards(sources, Path(shards), executor, progress)
        wiki = Wiki(Sample(Path(shards)), options.share)
    firsts = range(0, wiki.pages, PAGES_AT_ONCE)
    for name, head, part, end in (
        ("generated-pages-articles.xml.gz", head_of(sources.dumps[0]), wiki.xml, b"\n</mediawiki>\n"),
        ("generated-page_props.sql.gz", b"", wiki.page_props, b""),
    ):
        with (
            (options.out / name).open("wb") as file,
            ThreadPoolExecutor(usable_cores()) as threads,
            progress.task(f"Writing {name}", len(firsts)) as advance,
        ):
            file.write(gzip.compress(head))
            for data in ordered_map(threads, lambda first, part=part: gzip.compress(part(first), 1), firsts):
                file.write(data)
                advance(1)
            file.write(gzip.compress(end))


if __name__ == "__main__":
    main()
