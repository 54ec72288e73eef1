"""Sorts the values of a `meta` field into buckets: periods for dates, ranges for numbers, else values."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from elgraph.errors import InputError

PERIODS = ("day", "week", "month", "year")
VALUE, RANGE = "value", "range"
MOST_BUCKETS = 40
# Empty periods are listed, up to this many. It is also the most values that `per` VALUE lists.
_MOST_FILLED = 1_000
_STRAY_ONE_IN = 50
_LEAST_READ_SHARE = 0.8
_TRIED_VALUES = 200

_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", re.IGNORECASE)
_TIME = re.compile(r"(?:T|,? (?:at )?)\d{1,2}:\d\d.*")
_NOISE = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|(?<=\b[Ss]ep)t\b|日")
_SEPARATORS = re.compile(r"[\s,./年月-]+")
# Each is one way to write a whole column, in which separators have become single spaces.
_DATE_STYLES = (
    ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"),
    ("%d %m %Y", "%d %m %y"),
    ("%m %d %Y", "%m %d %y"),
    ("%Y %m", "%b %Y", "%B %Y"),
)
_TIME_FIELD = re.compile(r"date|time|created|published|_at$|^ts$", re.IGNORECASE)
_UNIX_TIME = re.compile(r"[1-3]\d{9}(?:\d{3}|\.\d+)?")  # seconds or milliseconds
_FIRST_YEAR, _LAST_YEAR = 1000, 2200


class Buckets(NamedTuple):
    unit: str  # one of PERIODS, VALUE or RANGE
    labels: list[str]  # in the order in which to show them
    places: dict[str, int]  # of each value that is in a bucket


def bucketed(field: str, counts: Counter[str], per: str | None = None) -> Buckets:
    """`counts` has the documents of each value. `per` is a period or VALUE; by default the values decide."""
    if per != VALUE and (dates := read_dates(field, counts)):
        return _periods(dates, counts, per)
    if per not in (None, VALUE):
        raise InputError(
            f"The field {field!r} cannot be counted per {per}: {next(iter(counts), '')!r:.60} and the others "
            "are no dates, or do not show whether the day or the month comes first. Write them as 2024-12-31."
        )
    most = _MOST_FILLED if per else MOST_BUCKETS
    numbers = {value: number for value in counts if (number := _number(value)) is not None}
    if len(numbers) < len(counts):
        labels = sorted(counts, key=lambda value: (-counts[value], value))[:most]
    elif len(set(numbers.values())) <= most:
        labels = sorted(counts, key=numbers.__getitem__)
    else:
        return _ranges(numbers)
    return Buckets(VALUE, labels, {label: place for place, label in enumerate(labels)})


def read_dates(field: str, values: Collection[str], *, surely: bool = True) -> dict[str, date]:
    """The day of each value that has one, as it is written, if the values are dates.

    Unless `surely` is off, there are none if the day and the month could be swapped in all.
    """
    if _TIME_FIELD.search(field) and all(map(_UNIX_TIME.fullmatch, values)):
        return {value: datetime.fromtimestamp(int(value[:10]), UTC).date() for value in values}
    # A column of dates may have a few words, such as "unknown", among them.
    tried = list(values)[:: len(values) // _TRIED_VALUES + 1]
    numbered = {_plain(value) for value in tried if any(map(str.isdigit, value))}
    least = max(1, _LEAST_READ_SHARE * len(numbered), len({*map(_plain, tried)}) / 2)
    styles = [style for style in _DATE_STYLES if len(_days(numbered, style)) >= least]
    plain = {value: _plain(value) for value in values} if styles else {}
    best, *others = sorted((_days(plain.values(), style) for style in styles), key=len, reverse=True) or [{}]
    if surely and any(len(other) == len(best) and other != best for other in others):
        return {}
    return {value: best[text] for value, text in plain.items() if text in best}


def _plain(value: str) -> str:
    if "." in value and _number(value) is not None:
        return ""
    return _SEPARATORS.sub(" ", _NOISE.sub("", _TIME.sub("", _WEEKDAY.sub("", value[:60])))).strip()


def _days(texts: Iterable[str], patterns: Sequence[str]) -> dict[str, date]:
    days = {}
    for text in set(texts):
        # strptime would read "199611" as the first of January.
        for pattern in patterns if len(text) == len("20241231") or " " in text else ():
            try:
                day = datetime.strptime(text, pattern).date()
            except ValueError:
                continue
            if _FIRST_YEAR <= day.year <= _LAST_YEAR:
                days[text] = day
            break
    return days


_STARTS: dict[str, Callable[[date], date]] = {
    "day": lambda day: day,
    "week": lambda day: day - timedelta(day.weekday()),
    "month": lambda day: day.replace(day=1),
    "year": lambda day: day.replace(month=1, day=1),
}
_LONGEST_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_LABEL_LENGTHS = {"day": 10, "week": 10, "month": 7, "year": 4}


def _periods(dates: dict[str, date], counts: Counter[str], period: str | None) -> Buckets:
    days = sorted(day for value, day in dates.items() for _ in range(counts[value]))
    # A few stray dates must not turn a month of news into one bar.
    strays = len(days) // _STRAY_ONE_IN
    first, last = days[strays], days[-1 - strays]
    if period is None:
        periods = PERIODS[2:] if first < last and all(day.day == 1 for day in days) else PERIODS
        fitting = (each for each in periods if (last - first).days < MOST_BUCKETS * _LONGEST_DAYS[each])
        period = next(fitting, "year")
    start_of, step = _STARTS[period], timedelta(_LONGEST_DAYS[period])
    if days[-1] - days[0] <= 2 * (last - first) + step:
        first, last = days[0], days[-1]
    filled = [start_of(first)]
    while filled[-1] < start_of(last) and last - first < _MOST_FILLED * step:
        filled.append(start_of(filled[-1] + step))
    starts = sorted({*filled, *map(start_of, set(days))})
    places = {start: place for place, start in enumerate(starts)}
    return Buckets(
        period,
        [start.isoformat()[: _LABEL_LENGTHS[period]] for start in starts],
        {value: places[start_of(day)] for value, day in dates.items()},
    )


def _number(value: str) -> float | None:
    try:
        number = float(value)
    except ValueError:
        return None
    return number if abs(number) < 1e15 and "_" not in value else None


def _ranges(numbers: dict[str, float]) -> Buckets:
    low, high = min(numbers.values()), max(numbers.values())
    least = max((high - low) / (MOST_BUCKETS / 2), 1e-9)
    power = 10.0 ** math.floor(math.log10(least))
    width = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)

    def step_of(number: float) -> int:
        return math.floor(round(number / width, 9))

    steps = range(step_of(low), step_of(high) + 1)
    return Buckets(
        RANGE,
        [f"{step * width:.15g} to under {(step + 1) * width:.15g}" for step in steps],
        {value: step_of(number) - steps[0] for value, number in numbers.items()},
    )
