from pathlib import Path

import pytest

from elgraph.build.disk import explain_failure
from elgraph.errors import KnowledgeBaseError


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
def test_a_full_disk_is_named(tmp_path):
    with pytest.raises(KnowledgeBaseError, match=r"is full\. .*same command"), explain_failure(tmp_path):
        Path("/dev/full").write_text("more")


def test_a_bug_is_not_disguised(tmp_path):
    with pytest.raises(KeyError), explain_failure(tmp_path):
        {}["absent"]
