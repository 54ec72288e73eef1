import pyarrow as pa
import pyarrow.parquet as pq

from elgraph.training.word_labels import sentence_case_lengths


def test_titles_that_close_in_lower_case_are_told_by_their_length(tmp_path):
    lengths = {
        "Чёрное море": 2,
        "Norman conquest (book)": 2,
        "Нью-Йоркская бухта": 3,
        "Mars (god)": 0,
        "New York": 0,
    }
    pq.write_table(pa.table({"title": list(lengths)}), tmp_path / "entities.parquet")
    assert sentence_case_lengths(tmp_path).tolist() == list(lengths.values())
