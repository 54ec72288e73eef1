from collections import Counter
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elgraph.corpus.report.buckets import bucketed
from elgraph.errors import InputError

DAYS = [date(2024, 9, 2), date(2024, 9, 3), date(2024, 9, 21)]


def labelled(values, per=None, field="date"):
    buckets = bucketed(field, Counter(values), per)
    return buckets.unit, [buckets.labels[buckets.places[v]] if v in buckets.places else None for v in values]


@pytest.mark.parametrize(
    "style",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT23:59:01.5-08:00",
        "%Y-%m-%d 00:00:00",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d.%m.%Y",
        "%d/%m/%y",
        "%m/%d/%Y 3:05 PM",
        "%a, %d %b %Y 10:00:00 +0100",
        "%B %d, %Y",
        "Sept. %dth, %Y",
        "%d-%b-%y",
        "%Y年%m月%d日",
    ],
)
def test_dates_are_read_as_people_write_them(style):
    values = [day.strftime(style) for day in DAYS]
    assert labelled([*values, "unknown"]) == ("day", [*map(str, DAYS), None])


def test_unix_times_are_dates_only_in_a_field_named_so():
    values = ["1725235200", "1725321600000"]
    assert labelled(values, field="created_at") == ("day", ["2024-09-02", "2024-09-03"])
    assert labelled(values, field="phone") == ("value", values)


def test_dates_that_can_be_read_in_two_ways_are_not_guessed():
    values = ["01/02/2024", "01/03/2024"]
    assert labelled(values) == ("value", values)
    with pytest.raises(InputError, match="whether the day or the month comes first"):
        labelled(values, "month")


@pytest.mark.parametrize(("days", "unit"), [(30, "day"), (200, "week"), (1000, "month"), (5000, "year")])
def test_the_span_chooses_the_period(days, unit):
    assert labelled([str(DAYS[0] + timedelta(day)) for day in range(0, days, 3)])[0] == unit


def test_empty_periods_are_listed_and_a_stray_date_changes_nothing():
    counts = Counter({"2024-09-02": 40, "2024-09-04": 40, "1970-01-01": 1})
    assert bucketed("date", counts).labels == ["1970-01-01", "2024-09-02", "2024-09-03", "2024-09-04"]
    assert bucketed("date", Counter(["2024-11", "2025-01"])).labels == ["2024-11", "2024-12", "2025-01"]
    assert labelled(["2024-09-08", "2024-09-09"], "week")[1] == ["2024-09-02", "2024-09-09"]


def test_other_values_come_by_number_or_by_frequency():
    assert bucketed("stars", Counter(["10", "9", "9", "1.5"])).labels == ["1.5", "9", "10"]
    assert bucketed("year", Counter(["2024", "1999"])).labels == ["1999", "2024"]
    assert bucketed("desk", Counter(["b", "a", "c", "c"])).labels == ["c", "a", "b"]
    many = Counter(f"v{number}" for number in range(100))
    assert [len(bucketed("tag", many, per).places) for per in (None, "value")] == [40, 100]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.sets(st.integers(-(10**6), 10**6), min_size=41, max_size=60), st.sampled_from([1, 1000]))
def test_each_number_lies_in_its_range(numbers, divisor):
    values = [str(number / divisor) for number in numbers]
    unit, labels = labelled(values, field="price")
    assert unit == "range"
    for value, label in zip(values, labels, strict=True):
        low, high = map(float, label.split(" to under "))
        assert low <= float(value) < high
