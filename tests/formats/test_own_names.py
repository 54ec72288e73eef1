import pytest

from elgraph.formats.own_entity import OwnEntity
from elgraph.formats.own_names import name_forms


@pytest.mark.parametrize(
    ("title", "cut"),
    [
        ("Brinora Systems, Inc.", {"Brinora Systems"}),
        ("BRINORA HOLDINGS PTY LTD", {"BRINORA HOLDINGS", "BRINORA"}),
        ("Müller GmbH & Co. KG", {"Müller"}),
        ("The Open Door B.V.", {"The Open Door", "Open Door", "Open Door B.V."}),
        ("ООО «Ромашка»", {"Ромашка"}),
        ("星河科技有限公司", {"星河科技"}),
        ("Müller, Hans", {"Hans Müller"}),
        ("Costa Rica", set()),
        ("Ltd", set()),
    ],
)
def test_what_is_cut_from_a_title(title, cut):
    assert {form.text for form in name_forms(OwnEntity(title), "en") if not form.is_given} == cut
