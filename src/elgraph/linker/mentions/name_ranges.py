"""From the tagger's answer for each word to the ranges of words that are names."""

import numpy as np

from elgraph.arrays import Flags, Floats, Ints, following, previous
from elgraph.languages import Language, rules_of
from elgraph.linker.mentions.lexicon import MAX_NAME_WORDS
from elgraph.linker.settings import TrainingSettings
from elgraph.wiki.names import not_name_keys
from elgraph.wiki.words import CAPITAL, COMMA, JOIN, LOWER, PARAGRAPH, SPACE, UPPER, Words

_SURELY_INSIDE = 0.7
_PROPER = 0.1
_EVERYDAY = 0.9  # a word that is this often in lower case owes its capital to opening a sentence


def name_ranges(
    words: Words,
    inside: Floats,
    continues: Floats,
    lower_shares: Floats,
    language: str,
    settings: TrainingSettings,
) -> Ints:
    """[names, 2]: the runs of words that hold together, and that are likely enough to be a name."""
    rules = rules_of(language)
    # Whether two words are in one name, given that either is in any.
    joined = continues > settings.joining_threshold * np.maximum(inside, previous(inside))
    joined |= _closes_a_name(words, rules) & (words.gaps <= COMMA) & (previous(inside) > 0.5)
    # "The WHO" is not "The Who".
    is_article = words.among([rules.definite_article]) & (words.shapes != UPPER)
    joined &= ~(previous(is_article & words.opens_sentence) & (words.shapes == UPPER))
    starts = np.flatnonzero(~joined | words.follows_sentence | (words.gaps == PARAGRAPH))
    is_lower = (words.shapes == LOWER) | (words.opens_sentence & (lower_shares > _EVERYDAY) & (inside < 0.5))
    starts, ends, has_capital = _trimmed(words, is_lower, inside > _SURELY_INSIDE, starts)
    # A mean of the log odds, so that one sure word carries a doubtful one.
    sums = np.append(0, np.cumsum(_log_odds(inside), dtype=float))
    is_alone, is_listed = ends - starts == 1, words.among(not_name_keys(language))
    has_capital &= ~(is_alone & is_listed[starts])  # that of "Friday" says nothing
    # After a word in lower case, the capital of a word that hardly ever lacks it is no accident.
    is_proper = (words.shapes == CAPITAL) & (lower_shares < _PROPER) & (words.gaps == SPACE)
    is_proper &= previous(words.shapes == LOWER) & ~is_listed
    usual = np.where(has_capital, settings.name_threshold, settings.lower_name_threshold)
    least = _log_odds(np.where(is_proper[starts], settings.proper_name_threshold, usual))
    is_name = (sums[ends] - sums[starts] > least * (ends - starts)) & (ends - starts <= 2 * MAX_NAME_WORDS)
    is_title = is_alone & words.among(rules.openers)[starts] & (words.shapes[starts] != UPPER)
    return np.column_stack([starts, ends])[is_name & ~is_title]


def _log_odds(probabilities: Floats) -> Floats:
    kept = np.minimum(np.maximum(probabilities, 0.01), 0.99)
    return np.log(kept / (1 - kept))


def closes_with_full_stop(text: str, words: Words, names: Ints, rules: Language) -> Flags:
    """Whether the character after each name is part of it, as in "U.S." and "Acme Inc."."""
    first, end = names.T
    starts, stops = words.starts[end - 1], words.ends[end - 1]
    closes = (end - first > 1) & (
        _closes_a_name(words, rules)[end - 1] | ((stops - starts == 1) & (words.gaps[end - 1] == JOIN))
    )
    for at in np.flatnonzero(closes).tolist():
        is_initial = stops[at] - starts[at] == 1
        closes[at] = text.startswith(".", stops[at]) and (not is_initial or text[starts[at] - 1] == ".")
    return closes


def _closes_a_name(words: Words, rules: Language) -> Flags:
    return words.among(rules.closing_abbreviations) & words.capitalised


def _trimmed(words: Words, is_lower: Flags, is_sure: Flags, starts: Ints) -> tuple[Ints, Ints, Flags]:
    """A run with any capital loses the doubtful lower-case words at its ends."""
    ends, is_attached = np.append(starts[1:], len(words)), words.gaps == JOIN
    has_capital = ~np.logical_and.reduceat(is_lower, starts)
    places = np.arange(len(words))
    firsts = np.minimum.reduceat(
        np.where(~is_lower | following(is_attached) | is_sure, places, len(words)), starts
    )
    lasts = np.maximum.reduceat(np.where(~is_lower | is_attached | is_sure, places, -1), starts)
    return np.where(has_capital, firsts, starts), np.where(has_capital, lasts + 1, ends), has_capital
