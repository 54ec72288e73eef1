"""The format of each thing that a home stores. `elgraph upgrade` brings an older one to these."""

HOME_FORMAT = 2  # the pointer, and each build's record and tables
GRAPH_FORMAT = 2  # what a graph holds of its dump
MODELS_FORMAT = 2
USER_DATA_FORMAT = 2  # own entities, saved documents and labels
CORPUS_FORMAT = 1  # indexed documents
REVIEW_FORMAT = 1  # choices made in review
PACK_FORMAT = 1  # a pack's bytes, and the formats above of all that it holds


def mismatch(subject: str, found: object, wanted: int) -> str:
    """The message for something that has another format than this version reads."""
    is_older = isinstance(found, int) and found < wanted
    cure = "Run `elgraph upgrade`; your own data comes along." if is_older else "Install a newer elgraph."
    return f"{subject} has format {found}, and this version of elgraph reads format {wanted}. {cure}"
