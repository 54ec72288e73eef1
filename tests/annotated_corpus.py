"""A corpus whose links are written into its texts, so that no model decides what the tests expect.

"[US|United States]" is a mention of that page, "[Venus]" one by its title, "[Acme|id:C-1]" one of an own
entity, and "[Hicks|nil:david-hicks]" an unknown one. A blank line starts a passage.
"""

import re
from contextlib import contextmanager
from functools import partial

from elgraph.corpus.indexing.records import content_of, meta_properties
from elgraph.documents import Document
from elgraph.graph.corpus.records import Mention, Passage, Record, Target
from elgraph.graph.corpus.size import edit_corpus
from elgraph.graph.corpus.stored import delete_documents
from elgraph.graph.corpus.storing import CorpusWriter

MENTION = re.compile(r"\[([^|\]]+)(?:\|([^\]]+))?\]")


def plain(annotated):
    return MENTION.sub(r"\1", annotated)


def targets(annotated):
    return [target or text for text, target in MENTION.findall(annotated)]


def _passage(annotated, start):
    mentions = []
    for found in MENTION.finditer(annotated):
        at, text, target = len(plain(annotated[: found.start()])), found[1], found[2] or found[1]
        key = target if target.startswith(("nil:", "id:")) else f"wiki:{target}"
        type_ = "person" if key.startswith("nil:") else "place"
        mentions.append(Mention(at, at + len(text), text, 0.9, type_, None, Target(key, text)))
    return Passage(plain(annotated), start, start + len(plain(annotated)), mentions)


@contextmanager
def stored(graph, texts, metas=None):
    """`texts` and `metas` are by id."""
    records = []
    for id_, annotated in texts.items():
        content = content_of(Document(id_, plain(annotated), meta=(metas or {}).get(id_, {})))
        passages = []
        for part in annotated.split("\n\n"):
            passages.append(_passage(part, passages[-1].end + 2 if passages else 0))
        records.append(Record(id_, content | meta_properties(content["meta"]), {}, passages))
    edit_corpus(graph, partial(CorpusWriter(graph).store, records=records))
    try:
        yield graph
    finally:
        delete_documents(graph, list(texts))
