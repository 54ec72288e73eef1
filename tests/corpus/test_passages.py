import random
from itertools import pairwise

import pytest

from elgraph.corpus.indexing.passages import LONGEST_PASSAGE, passage_spans


def passages(text):
    return [text[start:end] for start, end in passage_spans(text)]


def test_every_visible_character_is_in_one_passage_of_bounded_length():
    pick = random.Random(0)
    pieces = [
        "word",
        "Name",
        "x" * 900,
        " ",
        " ",
        " " * 900,
        ". ",
        "\n",
        "\r\n\r\n",
        "。",
        "字",
        "😀",
        "\u00a0\x1f",
    ]
    for _ in range(200):
        text = "".join(pick.choices(pieces, [pick.random() ** 4 for _ in pieces], k=pick.randrange(300)))
        spans = list(passage_spans(text))
        assert all(first[1] <= second[0] for first, second in pairwise(spans))
        assert all(0 < len(each) <= LONGEST_PASSAGE and each == each.strip() for each in passages(text))
        assert "".join("".join(passages(text)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "unit",
    [
        "One sentence ends. " * 20 + "So does the paragraph.\n\n",
        "One sentence ends. " * 20 + "So does the paragraph.\r\n\r\n",
        'In St. Louis, Mr. J. R. Smith of the U.S. Navy\nsaid "it rained." ',
        "Он сказал, что А. С. Пушкин жил в г. Москве долго. ",
        "他说：“今天在北京下雨了。”",
        "Leeds 2 Real Madrid 1\n",
    ],
)
def test_a_passage_ends_at_the_strongest_break(unit):
    found = passages(unit * (3000 // len(unit)))
    assert len(found) > 3
    assert all(each == (unit * each.count(unit.strip())).strip() for each in found)
