import pytest

from elgraph import InputError
from elgraph.linker.settings import TrainingSettings


@pytest.mark.parametrize(
    "change", ["colour=1", "dimensions=0", "dimensions=many", "dimensions=inf", "shortlist"]
)
def test_a_bad_setting_is_refused_by_name(change):
    with pytest.raises(InputError, match=change.partition("=")[0]):
        TrainingSettings().changed([change])
