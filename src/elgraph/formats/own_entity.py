"""An entity, or further names for one, that the user adds to the knowledge base."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from elgraph.errors import InputError, LimitError
from elgraph.wiki.names import MAX_NAME_CHARACTERS, without_qualifier

MAX_DESCRIPTION_CHARACTERS = 10_000
# One `add` is one transaction, which must fit in the server's memory.
LIMITS_AT_ONCE = {"entities": 20_000, "aliases and links": 200_000, "characters": 50_000_000}


@dataclass(frozen=True, slots=True)
class OwnEntity:
    """`links` are the titles of related entities, from Wikipedia or the user's own."""

    title: str
    description: str = ""
    aliases: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    url: str | None = None

    def __post_init__(self) -> None:
        if not self.title.strip():
            raise InputError("An entity needs a title.")
        for field in ("aliases", "links"):
            if isinstance(getattr(self, field), str):
                raise InputError(f"The {field} of {self.title!r} must be a list, not one string.")
            object.__setattr__(self, field, tuple(getattr(self, field)))
        for name in (self.title, *self.aliases, *self.links):
            if len(name) > MAX_NAME_CHARACTERS:
                raise LimitError(f"The name {name[:40]!r}... has over {MAX_NAME_CHARACTERS} characters.")
        if len(self.description) > MAX_DESCRIPTION_CHARACTERS:
            raise LimitError(
                f"The description of {self.title!r} has over {MAX_DESCRIPTION_CHARACTERS:,} characters."
            )
        if self.url is not None and not _is_address(self.url):
            raise InputError(
                f"The url of {self.title!r} must be an address such as https://example.org/page, "
                f"not {self.url[:80]!r}."
            )

    @property
    def names(self) -> tuple[str, ...]:
        """All by which a text may name it."""
        return self.title, without_qualifier(self.title), *self.aliases

    def sizes(self) -> dict[str, int]:
        """What it counts towards each of `LIMITS_AT_ONCE`."""
        texts = (self.title, self.description, self.url or "", *self.aliases, *self.links)
        counts = 1, len(self.aliases) + len(self.links), sum(map(len, texts))
        return dict(zip(LIMITS_AT_ONCE, counts, strict=True))


def within_limits(entities: Iterable[OwnEntity]) -> Iterator[OwnEntity]:
    """The same entities, read no further than one `add` may go."""
    totals: Counter[str] = Counter()
    for entity in entities:
        totals.update(entity.sizes())
        for things, limit in LIMITS_AT_ONCE.items():
            if totals[things] > limit:
                raise LimitError(f"Add at most {limit:,} {things} at once. Nothing was added.")
        yield entity


def _is_address(url: str) -> bool:
    """Whether it is an absolute URI that runs no code when it is clicked."""
    try:
        return urlsplit(url.strip()).scheme not in ("", "javascript", "vbscript", "data")
    except ValueError:
        return False
