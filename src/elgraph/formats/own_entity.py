"""A row of the user's catalogue: an entity of their own, or additions to a page."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from elgraph.errors import InputError, LimitError
from elgraph.references import NO_PAGE, PAGE, own_reference
from elgraph.wiki.names import MAX_NAME_CHARACTERS

MAX_DESCRIPTION_CHARACTERS = 10_000
MAX_REFERENCE_CHARACTERS = MAX_NAME_CHARACTERS + len(PAGE)
# A row is written in one transaction, which must fit in the server's memory.
MAX_ALIASES_AND_LINKS = 200_000
MAX_META_CHARACTERS = 1_000_000
# The rows of one `add` are checked against each other in this process's memory.
LIMITS_AT_ONCE = {"entities": 2_000_000, "aliases and links": 20_000_000, "characters": 1_000_000_000}


@dataclass(frozen=True, slots=True)
class OwnEntity:
    """`links` are the titles or ids of related entities. `same_as` is a page's title or Wikidata id."""

    title: str
    description: str = ""
    aliases: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    url: str | None = None
    id: str | None = None
    type: str | None = None
    same_as: str | None = None
    meta: Mapping[str, Any] = field(default_factory=dict, hash=False)  # its other columns
    # A backup may name what has gone since.
    from_backup: bool = field(default=False, compare=False, repr=False, kw_only=True)
    page_qid: str | None = field(default=None, compare=False, repr=False, kw_only=True)  # of its `same_as`

    def __post_init__(self) -> None:
        if not self.title.strip():
            raise InputError("An entity needs a title.")
        for name in ("aliases", "links"):
            if isinstance(getattr(self, name), str):
                raise InputError(f"The {name} of {self.title!r} must be a list, not one string.")
            object.__setattr__(self, name, tuple(getattr(self, name)))
        for name in ("id", "type", "same_as"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value).strip() or None)
        self._check_sizes()
        if self.url is not None and not _is_address(self.url):
            raise InputError(
                f"The url of {self.title!r} must be an address such as https://example.org/page, "
                f"not {self.url[:80]!r}."
            )

    @property
    def key(self) -> str:
        """The reference to it. A later row with the same one replaces it."""
        return own_reference(self.id, self.title)

    @property
    def label(self) -> str:
        """What names it in messages."""
        return self.id or self.title

    @property
    def has_details(self) -> bool:
        """Whether it says what the entity is, which would be wrong on a namesake's page."""
        return bool(self.description or self.url or self.type)

    def says_all_of(self, other: "OwnEntity") -> bool:
        """Whether nothing is lost if it takes the other's place."""
        return (
            all(
                getattr(other, name) in (None, "", getattr(self, name))
                for name in ("description", "url", "type")
            )
            and other.same_as in (None, NO_PAGE, self.same_as)
            and {*other.aliases} <= {*self.aliases}
            and {*other.links} <= {*self.links}
            and other.meta.items() <= self.meta.items()
        )

    def meta_json(self) -> str | None:
        try:
            return json.dumps(dict(self.meta), ensure_ascii=False, allow_nan=False) if self.meta else None
        except (TypeError, ValueError) as error:
            raise InputError(f"The other fields of {self.label!r} are not JSON: {error}.") from None

    def sizes(self) -> tuple[int, int, int]:
        """What it counts towards each of `LIMITS_AT_ONCE`."""
        texts = (self.title, self.description, self.url or "", *self.aliases, *self.links)
        meta = len(repr(self.meta)) if self.meta else 0
        return 1, len(self.aliases) + len(self.links), sum(map(len, texts)) + meta

    def _check_sizes(self) -> None:
        for names, limit in (
            ((self.title, self.id or "", self.type or "", *self.aliases), MAX_NAME_CHARACTERS),
            (self.links, MAX_REFERENCE_CHARACTERS),
        ):
            if names and len(longest := max(names, key=len)) > limit:
                raise LimitError(f"The name {longest[:40]!r}... has over {MAX_NAME_CHARACTERS} characters.")
        for count, limit, things in (
            (len(self.description), MAX_DESCRIPTION_CHARACTERS, "characters of description"),
            (len(self.aliases) + len(self.links), MAX_ALIASES_AND_LINKS, "aliases and links"),
            (len(self.meta_json() or ""), MAX_META_CHARACTERS, "characters in its other fields"),
        ):
            if count > limit:
                raise LimitError(f"{self.title!r} has over {limit:,} {things}.")


def within_limits(entities: Iterable[OwnEntity]) -> Iterator[OwnEntity]:
    """The same entities, read no further than one `add` may go."""
    left = list(LIMITS_AT_ONCE.values())
    for entity in entities:
        left = [room - size for room, size in zip(left, entity.sizes(), strict=True)]
        if min(left) < 0:
            things, limit = list(LIMITS_AT_ONCE.items())[left.index(min(left))]
            raise LimitError(f"Add at most {limit:,} {things} at once. Nothing was added.")
        yield entity


def _is_address(url: str) -> bool:
    """Whether it is an absolute URI that runs no code when it is clicked."""
    try:
        return urlsplit(url.strip()).scheme not in ("", "javascript", "vbscript", "data")
    except ValueError:
        return False
