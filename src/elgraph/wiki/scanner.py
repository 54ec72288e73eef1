"""From a page's wikitext to its running text, links, names and infobox facts."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, compress

from elgraph.wiki import disambiguation, infobox, markup
from elgraph.wiki.language import LinkRules, Site
from elgraph.wiki.templates import TEMPLATE, template_name, visible_text

MAX_DESCRIPTION_CHARACTERS = 1000
_MAX_ALIAS_CHARACTERS = 100

# A link with a colon in its target. A file's caption may hold links of its own.
_PREFIXED_LINK = re.compile(
    r"\[\[([^\[\]|:\n]++:[^\[\]|\n]*+)((?:[^\[\]]++|\[\[[^\[\]]*+\]\]|\[(?!\[)[^\[\]]*+\]|\](?!\]))*+)\]\]"
)
_TARGET = re.compile(r"\[\[([^\[\]|\n]++)[|\]]")
_BOLD = re.compile(r"'''(?!')([^\n]{1,200}?)'''")
_NAME_SEPARATOR = re.compile(r"<br[^<>]*+>|[\n;•·、]|, ", re.I)
_BRACKETED = re.compile(r"[(（][^()（）]*+[)）]")
_LIST_ITEM = re.compile(r"\n[*#][^\n]*+")


@dataclass
class Content:
    """`starts` holds each anchor's offset in `text`, or -1 for a link outside the running text."""

    is_disambiguation: bool = False
    text: str = ""
    description: str = ""
    aliases: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    fact_relations: list[str] = field(default_factory=list)
    fact_targets: list[str] = field(default_factory=list)
    infobox: str = ""  # the name of the first
    categories: list[str] = field(default_factory=list)


@dataclass
class _Found:
    """What the passes set aside on their way through a page."""

    aside: list[str] = field(default_factory=list)
    infoboxes: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    template_names: set[str] = field(default_factory=set)


class Scanner:
    def __init__(self, site: Site) -> None:
        self._rules = LinkRules(site)
        self.article = lru_cache(maxsize=1 << 18)(self._rules.article)
        self._link = re.compile(
            rf"\[\[([^\[\]|\n]++)(?:\|([^\[\]\n]*+))?\]\]({self._rules.trail}){markup.TRAIL_STOP}?"
        )

    def scan(self, title: str, wikitext: str, *, is_disambiguation: bool | None = None) -> Content:
        """`is_disambiguation` is what the wiki itself says of the page. None guesses."""
        found = _Found()
        source = markup.strip_elements("\n" + wikitext, found.aside)
        source = markup.strip_tables(_expand_templates(source, found), found.aside)
        source = self._strip_hidden_links(source, found)
        lead, heading, body = source.partition("\n==")
        lead = markup.strip_other_lines(lead, found.aside)
        body = markup.strip_other_lines(heading + body, found.aside)

        content = Content()
        self._add_text(content, lead)
        lead_text = content.text
        self._add_text(content, body)
        content.description = _shorten(lead_text or content.text)
        if is_disambiguation is None:
            is_marked = disambiguation.is_marked(title, wikitext, found.template_names)
            is_disambiguation = is_marked or self._lists_namesakes(title, content, source, found)
        content.is_disambiguation = is_disambiguation
        if is_disambiguation:
            self._keep_meanings(content, source)
        else:
            self._add_aside_links(content, found.aside)
            self._add_names_and_facts(content, lead, found.infoboxes)
            content.infobox = template_name(found.infoboxes[0]) if found.infoboxes else ""
            content.categories = found.categories
        return content

    def _strip_hidden_links(self, text: str, found: _Found) -> str:
        def replace(link: re.Match[str]) -> str:
            if not self._rules.is_hidden(link[1]):
                return link[0]
            found.aside.append(link[2])
            if category := self._rules.category(link[1]):
                found.categories.append(category)
            return ""

        return _PREFIXED_LINK.sub(replace, text)

    def _split_links(self, text: str) -> tuple[list[str], list[str]]:
        """Plain text and anchors in turn, and each link's target as written."""
        parts = self._link.split(text)
        targets = parts[1::4]
        pieces = parts[::2]
        pieces[1::2] = [
            (label or target.lstrip(":")) + trail
            for target, label, trail in zip(targets, parts[2::4], parts[3::4], strict=True)
        ]
        return pieces, targets

    def _add_text(self, content: Content, source: str) -> None:
        if not source:
            return
        pieces, targets = self._split_links(markup.tidy(markup.strip_inline(source)))
        text = "".join(pieces)
        if "[" in text or "]" in text:
            pieces[::2] = [piece.replace("[[", "").replace("]]", "") for piece in pieces[::2]]
            text = "".join(pieces)
        if text and content.text:
            content.text += "\n"
        starts = list(accumulate(map(len, pieces), initial=len(content.text)))[1:-1:2]
        content.text += markup.restore_literals(text)
        self._add_links(content, targets, pieces[1::2], starts)

    def _add_aside_links(self, content: Content, aside: list[str]) -> None:
        links = self._link.findall("\n".join(aside))
        if links:
            labels = "\0".join([(label or target.lstrip(":")) + trail for target, label, trail in links])
            anchors = [" ".join(anchor.split()) for anchor in _plain_labels(labels)]
            self._add_links(content, [link[0] for link in links], anchors, [-1] * len(links))

    def _add_links(self, content: Content, targets: list[str], anchors: list[str], starts: list[int]) -> None:
        """Keep the links that lead to an article and show something."""
        if not targets:
            return
        titles = list(map(self.article, targets))
        shown = markup.restore_literals("\0".join(anchors)).split("\0")
        anchors = list(map(str.strip, shown))
        if anchors != shown:
            starts = [
                start if start < 0 else start + padded.find(anchor)
                for start, padded, anchor in zip(starts, shown, anchors, strict=True)
            ]
        keep = titles if all(anchors) else [a and t for a, t in zip(anchors, titles, strict=True)]
        content.targets += compress(titles, keep)
        content.anchors += compress(anchors, keep)
        content.starts += compress(starts, keep)

    def _plain(self, source: str) -> str:
        pieces, _ = self._split_links(markup.strip_inline(source))
        return " ".join(markup.restore_literals("".join(pieces)).split())

    def _add_names_and_facts(self, content: Content, lead: str, infoboxes: list[str]) -> None:
        names = _BOLD.findall(lead)
        facts: dict[tuple[str, str], None] = {}
        for template in infoboxes:
            for key, value in infobox.fields(template):
                if "[[" in value and infobox.holds_facts(key):
                    facts.update({(key, t): None for t in map(self.article, _TARGET.findall(value)) if t})
                # Later infoboxes are about other things, such as a film's soundtrack.
                if template is infoboxes[0] and infobox.holds_names(key):
                    value = self._strip_hidden_links(_expand_templates(value, _Found()), _Found())
                    names += _split_names(key, _BRACKETED.sub("", value))
        plain = (self._plain(name).strip(' *,:;"“”') for name in names)
        content.aliases = list(dict.fromkeys(name for name in plain if _is_name(name)))
        content.fact_relations = [relation for relation, _ in facts]
        content.fact_targets = [target for _, target in facts]

    def _meanings(self, source: str) -> list[str]:
        """The first link to an article in each list item."""
        items = (
            filter(None, map(self.article, _TARGET.findall(item))) for item in _LIST_ITEM.findall(source)
        )
        return list(filter(None, (next(titles, "") for titles in items)))

    def _lists_namesakes(self, title: str, content: Content, source: str, found: _Found) -> bool:
        """The shape of a disambiguation page in any language: "X may be:", then a list of things named X."""
        # An infobox is about one subject.
        if found.infoboxes or not (opening := disambiguation.list_opening(content.text)):
            return False
        meanings = self._meanings(source)
        is_mostly_list = 2 * len(meanings) >= content.text.count("\n")
        has_links = any(start < len(opening) for start in content.starts)
        for name in _BOLD.findall(source):
            opening = opening.replace(name.strip("'"), "")
        return is_mostly_list and disambiguation.lists_namesakes(title, opening, has_links, meanings)

    def _keep_meanings(self, content: Content, source: str) -> None:
        links = zip(content.targets[::-1], content.anchors[::-1], content.starts[::-1], strict=True)
        first = {target: (anchor, start) for target, anchor, start in links}
        content.targets = [title for title in dict.fromkeys(self._meanings(source)) if title in first]
        content.anchors = [first[title][0] for title in content.targets]
        content.starts = [first[title][1] for title in content.targets]


def _expand_templates(text: str, found: _Found) -> str:
    """Replace each template by the text it shows in a sentence, if any."""
    if "{" not in text:
        return text
    parts = TEMPLATE.split(text)
    in_lead = True
    for index in range(1, len(parts), 2):
        template = parts[index]
        name = template_name(template)
        found.template_names.add(name)
        in_lead = in_lead and "\n==" not in parts[index - 1]
        if shown := visible_text(name, template):
            parts[index] = _expand_templates(shown, found)
            continue
        parts[index] = ""
        if "[[" in template:
            found.aside.append(template)
        if infobox.is_infobox(name, template, in_lead):
            found.infoboxes.append(template)
    return "".join(parts)


def _plain_labels(labels: str) -> list[str]:
    """Clean NUL-separated labels all at once, or one by one if some markup spans two of them."""
    cleaned = markup.strip_inline(_expand_templates(labels, _Found()))
    if cleaned.count("\0") == labels.count("\0"):
        return cleaned.split("\0")
    return [markup.strip_inline(_expand_templates(label, _Found())) for label in labels.split("\0")]


def _split_names(key: str, value: str) -> list[str]:
    # A comma belongs to a main name ("Paris, Texas"), but separates nicknames.
    is_single = key.endswith("name") and not key.startswith(("nick", "other"))
    return _NAME_SEPARATOR.split(value.replace(", ", ",\t") if is_single else value)


def _is_name(text: str) -> bool:
    return 1 < len(text) <= _MAX_ALIAS_CHARACTERS and not re.search(r"[\[\]{}|=<>]", text)


def _shorten(text: str) -> str:
    text = text[: MAX_DESCRIPTION_CHARACTERS + 1].replace("\n", " ")
    if len(text) <= MAX_DESCRIPTION_CHARACTERS:
        return text
    # Scripts without spaces are cut anywhere.
    space = text.rfind(" ", MAX_DESCRIPTION_CHARACTERS - 50)
    return text[: space if space > 0 else MAX_DESCRIPTION_CHARACTERS]
