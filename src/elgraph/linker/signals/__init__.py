"""All evidence about candidates. The rankers and their training read this one list."""

from elgraph.linker.signals import (
    entity_kind,
    exact_spelling,
    keywords,
    mention_shape,
    name_match,
    name_use,
    popularity,
    related_entities,
    sa_esf,
    topic,
    type_fit,
    wording,
)

SIGNALS = (
    name_match.SIGNAL,
    exact_spelling.SIGNAL,
    name_use.SIGNAL,
    mention_shape.SIGNAL,
    popularity.SIGNAL,
    topic.SIGNAL,
    keywords.SIGNAL,
    wording.SIGNAL,
    entity_kind.SIGNAL,
    type_fit.SIGNAL,
    sa_esf.SIGNAL,
    related_entities.SIGNAL,
)
