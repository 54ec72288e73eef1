import pytest

from elgraph.corpus.indexing.likeness import is_edit


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("The printer in room 4 is broken", "The printer in room 5 is broken.", True),
        ("The printer is broken", "The printer is broken. Update: Ana has ordered a new drum for it.", True),
        ("今天北京下了很大的雨。", "今天北京下了很大的雪。", True),
        ("", "Filled in later", True),
        ("The printer is broken", "The lift is out of order", False),
        ("The printer is broken", "", False),
    ],
)
def test_an_edit_keeps_much_of_the_text(old, new, expected):
    assert is_edit(old, new) == expected
