"""Each kind of node that we write: what we put on it, and how to know it again in another build.

Whatever else is in a graph was made by the user. So a new label, property or type must be listed here.
Only format 1 wrote `Name.candidates`, `Name.own`, `Entity.inlinks`, `Entity.own_description`, `Entity.url`
and RELATED_TO; an upgrade must know them.
"""

from typing import NamedTuple


class Kind(NamedTuple):
    readable_label: str | None
    # What names such a node in any build. `document` is the id of the document that it is a part of.
    key: tuple[str, ...]
    # Where `key` leads to the node `n`, best first.
    patterns: tuple[str, ...]
    properties: tuple[str, ...]  # beside the key, `owner` and `build`
    types: tuple[str, ...] = ()  # of the relationships from it
    optional_labels: tuple[str, ...] = ()

    @property
    def labels(self) -> tuple[str, ...]:
        """All that it may have beside the private one."""
        return (*filter(None, [self.readable_label]), *self.optional_labels)


# An entity of the user's has an `own_key`, and is never taken for its namesakes.
_ENTITY = (
    "(n:ElgraphEntity {title: key.title} WHERE coalesce(n.own_key, '') = coalesce(key.own_key, ''))",
    "(:ElgraphOwn {own_key: key.own_key})-[:DESCRIBES]->(n:ElgraphEntity)",
    "(:ElgraphRedirect {title: key.title})-[:REDIRECTS_TO]->(n:ElgraphEntity WHERE key.own_key IS NULL)",
)
_DOCUMENT = "(:ElgraphDocument {id: key.document})"

# By private label, in the order in which a build is deleted.
KINDS = {
    "ElgraphBuild": Kind(
        None,
        (),
        ("(n:ElgraphBuild)",),
        (
            *("format", "user_data_format", "home", "id", "wiki", "articles", "entities", "block_bits"),
            *("revision", "last_own_id", "edited", "types_digest", "editor", "edition"),
            *("last_filter_block", "filtered_names", "gone_names"),
            *("corpus_format", "corpus_documents", "corpus_passages", "corpus_mentions"),
        ),
    ),
    "ElgraphCandidates": Kind(None, ("block",), ("(n:ElgraphCandidates {block: key.block})",), ("packed",)),
    "ElgraphInlinks": Kind(
        None, ("block",), ("(n:ElgraphInlinks {block: key.block})",), ("bounds", "packed")
    ),
    "ElgraphNameFilter": Kind(
        None, ("block",), ("(n:ElgraphNameFilter {block: key.block})",), ("packed", "bytes", "longest")
    ),
    "ElgraphCorrection": Kind(
        "Correction",
        ("key", "name", "near"),
        ("(n:ElgraphCorrection {key: key.key, name: key.name, near: key.near})",),
        ("to", "nil", "not_a_name", "target", "qid"),
    ),
    "ElgraphRecord": Kind(None, ("document",), (f"{_DOCUMENT}-[:STORED_AS]->(n:ElgraphRecord)",), ("json",)),
    "ElgraphMention": Kind(
        "Mention",
        ("document", "start", "end"),
        (f"{_DOCUMENT}-[:HAS_MENTION]->(n:ElgraphMention {{start: key.start, end: key.end}})",),
        ("text", "confidence", "type", "entity_id", "corrected", "cause", "reason"),
        ("CANDIDATE", "LINKED_TO"),
        ("NilMention",),
    ),
    "ElgraphDocument": Kind(
        "Document",
        ("id",),
        ("(n:ElgraphDocument {id: key.id})",),
        ("opening", "mentions", "linked", "saved_at", "source"),
        ("HAS_MENTION", "STORED_AS"),
    ),
    "ElgraphChunk": Kind(
        "Chunk",
        ("document", "index", "text"),
        (
            "(:ElgraphIndexed {id: key.document})<-[:FROM_DOCUMENT]-"
            "(n:ElgraphChunk {index: key.index, text: key.text})",
        ),
        ("start", "end", "scope"),
        ("FROM_DOCUMENT", "NEXT_CHUNK", "MENTIONS"),
    ),
    "ElgraphIndexed": Kind(
        "Document",
        ("id",),
        ("(n:ElgraphIndexed {id: key.id})",),
        (
            *("text", "markup", "spans", "meta", "path", "place", "source"),
            *("digest", "options", "version", "change"),
        ),
    ),
    "ElgraphUnknown": Kind(
        "UnknownEntity",
        ("entity_id",),
        ("(n:ElgraphUnknown {entity_id: key.entity_id})",),
        ("name", "type", "qid"),
    ),
    "ElgraphAbsent": Kind("Entity", ("title", "own_key"), _ENTITY, (), ("RELATED_TO",)),
    "ElgraphOwn": Kind(
        "OwnEntity",
        ("own_key", "title"),
        ("(n:ElgraphOwn {own_key: key.own_key})",),
        (
            *("description", "aliases", "links", "url", "id", "type", "same_as", "meta"),
            *("page", "qid", "targets", "former_key", "first_revision", "end_revision"),
        ),
        ("DESCRIBES", "LINKS_TO"),
    ),
    "ElgraphName": Kind(
        "Name",
        ("key",),
        ("(n:ElgraphName {key: key.key})",),
        ("count", "candidates", "own"),
        ("REFERS_TO", "NAMES"),
    ),
    "ElgraphRedirect": Kind(
        "Redirect", ("title",), ("(n:ElgraphRedirect {title: key.title})",), (), ("REDIRECTS_TO",)
    ),
    "ElgraphEntity": Kind(
        "Entity",
        ("title", "own_key"),
        _ENTITY,
        ("id", "description", "qid", "type", "has_page", "inlink_count", "inlinks", "own_description", "url"),
        ("LINKS_TO", "FACT", "RELATED_TO"),
    ),
}
CORPUS_KINDS = ("ElgraphChunk", "ElgraphIndexed", "ElgraphUnknown")
# An indexed document has a property for each plain field of its `meta`, named with this in front.
META_PREFIX = "meta_"
# There are too many relationships of these types to read them all.
DUMP_TYPES = ("REFERS_TO", "REDIRECTS_TO", "LINKS_TO", "FACT")
# The id of the saved document that node `n` is a part of.
DOCUMENT_OF_PART = "head([(d:ElgraphDocument)-[:HAS_MENTION|STORED_AS]->(n) | d.id])"
# On a stand-in, which outlives a node of ours for the user's sake: the private label that the node had.
STANDS_FOR = "elgraph_was"

_SHAPES = " OR ".join(
    f"n:{label} AND r:{'|'.join(kind.types)}" for label, kind in KINDS.items() if kind.types
)
# Whether we wrote `r`, which leads from `n` to another node of ours.
IS_OUR_RELATIONSHIP = (
    f"(({_SHAPES}) AND (NOT r:RELATED_TO OR (r.document IS NOT NULL AND n.build IS :: STRING)))"
)
