"""Telling an edit of a text from another text, so that no document replaces an unrelated one."""

import re
from itertools import pairwise

# Chinese and Japanese have no spaces, so there each character counts as a word.
_WORD = re.compile(r"[^\W\u3040-\u9fff]+|\w")


def is_edit(old: str, new: str) -> bool:
    """Whether half of the shorter one's word pairs are in the other. Anything may replace an empty text."""
    before, after = _word_pairs(old), _word_pairs(new)
    return not old.strip() or 2 * len(before & after) >= min(len(before), len(after))


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(["", *_WORD.findall(text.casefold()), ""]))
