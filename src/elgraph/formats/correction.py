"""A correction: what a name means, everywhere or near given words."""

from dataclasses import dataclass, field

from elgraph.errors import InputError, LimitError
from elgraph.formats.own_entity import MAX_REFERENCE_CHARACTERS
from elgraph.wiki.names import MAX_NAME_CHARACTERS

MAX_NEAR_WORDS = 100
# They are written in one transaction, which must fit in the server's memory.
MAX_CORRECTIONS_AT_ONCE = 100_000


@dataclass(frozen=True, slots=True)
class Correction:
    """Give one of `to` (a title or an id), `nil` and `not_a_name`. `near` holds words or phrases."""

    name: str
    to: str | None = None
    nil: bool = False
    not_a_name: bool = False
    near: tuple[str, ...] = ()
    # A backup may name what has gone since.
    from_backup: bool = field(default=False, compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        if isinstance(self.near, str):
            raise InputError(f"The words near {self.name!r} must be a list, not one string.")
        object.__setattr__(self, "name", " ".join(self.name.split()))
        object.__setattr__(self, "near", tuple(" ".join(words.split()) for words in self.near))
        for text in (self.name, *self.near):
            if len(text) > MAX_NAME_CHARACTERS:
                raise LimitError(f"{text[:40]!r}... has over {MAX_NAME_CHARACTERS} characters.")
            if not any(map(str.isalnum, text)):
                raise InputError(f"A correction needs a letter or a digit in {text!r}.")
        if len(self.to or "") > MAX_REFERENCE_CHARACTERS:
            raise LimitError(f"{self.to!r:.40}... has over {MAX_NAME_CHARACTERS} characters.")
        if len(self.near) > MAX_NEAR_WORDS:
            raise LimitError(f"The correction of {self.name!r} has over {MAX_NEAR_WORDS} near words.")
        if bool(self.to) + self.nil + self.not_a_name != 1:
            raise InputError(f"The correction of {self.name!r} needs exactly one of to, nil and not_a_name.")

    @property
    def scope(self) -> tuple[str, frozenset[str]]:
        """Where it holds. A later correction with the same scope replaces it."""
        return self.name, frozenset(map(str.casefold, self.near))
