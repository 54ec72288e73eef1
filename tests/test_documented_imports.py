"""Each import and dotted name that a manual shows, today's or that of 0.1.0, still works."""

import pkgutil
import re
from pathlib import Path

import pytest

# Files, whose names look like attributes.
NOT_PYTHON = {"elgraph.json", "elgraph.owner", "elgraph.grass"}


def documented_names(root):
    text = "\n".join(page.read_text("utf-8") for page in [root / "README.md", *root.glob("docs/*.md")])
    names = set(re.findall(r"\belgraph(?:\.\w+)+", text)) - NOT_PYTHON
    for module, imported in re.findall(r"from (elgraph[\w.]*) import (\w+(?:, \w+)*)", text):
        names |= {f"{module}:{name}" for name in imported.split(", ")}
    return names


@pytest.mark.parametrize("version", ["today", "0.1.0"])
def test_every_documented_name_can_be_imported(request, version):
    root = Path(__file__).parents[1] if version == "today" else request.getfixturevalue("release").folder
    names = documented_names(root)
    assert {"elgraph.Linker.open", "elgraph.graph.own_entities:OwnEntity"} <= names
    assert all(map(pkgutil.resolve_name, names))
