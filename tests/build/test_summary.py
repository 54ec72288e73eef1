import json
from collections import defaultdict

import pytest

from elgraph.build.summary import NOT_TUNED, describe
from elgraph.home import Build


@pytest.mark.parametrize(("tuned", "told"), [(None, NOT_TUNED), ({"report": {"Tuned on": 9}}, "Tuned on")])
def test_models_are_called_either_tuned_or_not(tmp_path, tuned, told):
    (tmp_path / "models.json").write_text(json.dumps({"report": {NOT_TUNED: "Too few."}, "tuned": tuned}))
    build = Build("a", tmp_path, models=tmp_path, summary=defaultdict(int, sources=["dump.xml"]))
    assert dict(describe(build)).keys() & {NOT_TUNED, "Tuned on"} == {told}
