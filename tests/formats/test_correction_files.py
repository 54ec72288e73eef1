import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.errors import InputError
from elgraph.formats.correction import Correction
from elgraph.formats.correction_files import csv_chunks, json_chunks, read_corrections

TEXTS = st.text(' ,;|"=+-@[]é中', max_size=3).flatmap(
    lambda start: st.sampled_from([f"{start}a", f"b{start}c"])
)
CORRECTIONS = st.builds(
    lambda name, outcome, near: Correction(name, **outcome, near=near),
    TEXTS,
    st.sampled_from([{"to": "=A, b"}, {"nil": True}, {"not_a_name": True}]),
    st.lists(TEXTS, max_size=3),
)


def read(folder, text, encoding="utf-8"):
    (folder / "fixes").write_bytes(text.encode(encoding))
    return read_corrections(folder / "fixes", encoding)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(CORRECTIONS, max_size=3), st.sampled_from([csv_chunks, json_chunks]))
def test_what_is_written_is_read_again(tmp_path_factory, corrections, chunks):
    assert read(tmp_path_factory.getbasetemp(), "".join(chunks(corrections))) == corrections


def test_a_table_as_people_type_it(tmp_path):
    text = (
        "Our fixes\r\nName;To;NIL;Not a name;Near\r\nJordan;7;;;NBA Bulls\r\nFoo;;x;no;New York, Zürich\r\n"
    )
    assert read(tmp_path, text, "cp1252") == [
        Correction("Jordan", "7", near=["NBA", "Bulls"]),
        Correction("Foo", nil=True, near=["New York", "Zürich"]),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,to,nil\nA,B,yes\n", "line 2: .*exactly one"),
        ("name,nil\nA,maybe\n", "yes, no or empty"),
        ("name,to,nearby\nA,B,C\n", "'nearby'"),
        ("name,to\n?,B\n", "letter or a digit"),
    ],
)
def test_errors_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
