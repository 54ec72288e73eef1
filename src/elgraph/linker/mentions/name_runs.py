"""Cuts runs of capitalised words into names."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from elgraph.arrays import Flags
from elgraph.linker.mentions.lexicon import MAX_NAME_WORDS
from elgraph.wiki.words import CASELESS, DOT, JOIN, SPACE, Words


class Piece(NamedTuple):
    """A known phrase or a single word, within a run of capitalised words."""

    first: int
    end: int
    is_name: bool  # even on its own
    stands_alone: bool  # seldom the start of a longer name, as "German"
    leads: bool  # nearly always the start of a longer name, as "Bill"
    is_foreign: bool  # seldom part of any name, as "Monday"


def join_pieces(
    pieces: Iterable[Piece], words: Words, trusted: Flags, particles: list[str]
) -> Iterator[tuple[int, int]]:
    """Cut runs such as "Russian President Boris Yeltsin" into names, keeping unknown names whole."""
    for run in _runs(pieces, words, particles):
        last_name = max((index for index, piece in enumerate(run) if piece.is_name), default=-1)
        cuts = [
            index for index in range(1, len(run)) if _parts(run[index - 1], run[index], index < last_name)
        ]
        for start, stop in pairwise([0, *cuts, len(run)]):
            group = run[start:stop]
            lettered = (
                len(group) > 1 and all(piece.leads for piece in group) and words.gaps[group[1].first] == JOIN
            )
            unknown = len(group) > 1 and last_name < 0 and trusted[group[0].first]
            if unknown or lettered or any(piece.is_name for piece in group):
                yield group[0].first, group[-1].end


def _runs(pieces: Iterable[Piece], words: Words, particles: list[str]) -> Iterator[list[Piece]]:
    run: list[Piece] = []
    for piece in pieces:
        if run and not (
            piece.end - run[0].first <= MAX_NAME_WORDS and _touches(run[-1], piece, words, particles)
        ):
            yield run
            run = []
        run.append(piece)
    if run:
        yield run


def _touches(left: Piece, right: Piece, words: Words, particles: list[str]) -> bool:
    gap = words.gaps[right.first]
    if words.shapes[right.first] == CASELESS or words.shapes[left.first] == CASELESS:
        return False
    if left.end == right.first:
        is_initial = left.leads and words.ends[left.first] - words.starts[left.first] == 1
        return bool(gap <= SPACE or (gap == DOT and is_initial))
    between = range(left.end, right.first)
    return (
        len(between) <= 2
        and gap <= SPACE
        and all(
            words.gaps[word] <= SPACE and words.keys[words.key_index[word]] in particles for word in between
        )
    )


def _parts(left: Piece, right: Piece, name_follows: bool) -> bool:
    """Whether two neighbouring pieces belong to different names."""
    if left.is_foreign or right.is_foreign:
        return True
    if left.leads and not left.stands_alone:
        return right.end - right.first > 1 and not left.is_name
    if not right.is_name:
        return name_follows and (left.stands_alone or not right.leads)
    return left.stands_alone or not left.is_name or right.end - right.first > 1
