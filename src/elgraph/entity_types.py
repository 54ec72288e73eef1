"""The types that entities and links have."""

TYPES = ("person", "organisation", "place", "work", "event", "product", "other")
PERSON, ORGANISATION, PLACE, WORK, EVENT, PRODUCT, OTHER = range(len(TYPES))
UNTYPED = -1

# As American English and the common name taggers spell them.
_SPELLINGS = {
    "per": "person",
    "org": "organisation",
    "organization": "organisation",
    "loc": "place",
    "gpe": "place",
    "location": "place",
    "misc": "other",
} | {name: name for name in TYPES}


def type_named(name: object) -> str | None:
    """The type that a user's file means by this word, if any."""
    return _SPELLINGS.get(name.strip().lower()) if isinstance(name, str) else None


def type_key(name: str) -> str:
    """The same for all spellings of one type, ours or the user's."""
    return type_named(name) or " ".join(name.casefold().split())


def unknown_type(name: object) -> str:
    return f"{name!r:.60} is not a type. Use one of {', '.join(TYPES)}."
