"""The types that entities and links have."""

TYPES = ("person", "organisation", "place", "work", "event", "product", "other")
PERSON, ORGANISATION, PLACE, WORK, EVENT, PRODUCT, OTHER = range(len(TYPES))
UNTYPED = -1
