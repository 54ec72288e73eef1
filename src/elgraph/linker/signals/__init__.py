"""All evidence about candidates. The rankers and their training read this one list."""

from elgraph.linker.signals import (
    entity_kind,
    keywords,
    mention_shape,
    name_match,
    name_use,
    popularity,
    related_entities,
    sa_esf,
    topic,
)

SIGNALS = (
    name_match.SIGNAL,
    name_use.SIGNAL,
    mention_shape.SIGNAL,
    popularity.SIGNAL,
    topic.SIGNAL,
    keywords.SIGNAL,
    entity_kind.SIGNAL,
    sa_esf.SIGNAL,
    related_entities.SIGNAL,
)
