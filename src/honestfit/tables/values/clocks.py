"""Times of day and durations as people write them. Both are read as hours."""

import numpy as np
import polars as pl

from honestfit.arrays import Floats
from honestfit.tables.values.patterns import as_floats, as_mask, matches, named_groups

CLOCK = (
    r"(?P<hour>[0-9]{1,2})[:.](?P<minute>[0-9]{2})(?:[:.](?P<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r"\s?(?P<half>[ap]m)?"
)
_SIXTY = r"[0-5][0-9]"
_AMOUNT = r"[0-9]+(?:\.[0-9]+)?"
_MINUTES = r"^(?P<minus>-)?(?P<minute>[0-9]{1,3}):"
_STOPWATCH = rf"{_MINUTES}(?P<second>{_SIXTY})$"
_DURATIONS = [
    # 36:15:00, and "1 days 12:15:00" as pandas and Python write it
    rf"^(?:(?P<day>-?[0-9]+) days?,? \+?|(?P<minus>-))?(?P<hour>[0-9]{{1,6}}):(?P<minute>{_SIXTY})"
    rf"(?::(?P<second>{_SIXTY}(?:\.[0-9]+)?))?$",
    # pandas leaves out the time if every value is a whole number of days
    r"^(?P<minus>-)?(?P<day>[0-9]+) days?$",
    # 1:23.45, a lap time
    rf"{_MINUTES}(?P<second>{_SIXTY}\.[0-9]+)$",
    # P1DT12H15M, from ISO 8601
    rf"^(?P<minus>-)?p(?:(?P<day>{_AMOUNT})d)?t(?:(?P<hour>{_AMOUNT})h)?"
    rf"(?:(?P<minute>{_AMOUNT})m)?(?:(?P<second>{_AMOUNT})s)?$",
]
_HOURS_IN = {"day": 24, "hour": 1, "minute": 1 / 60, "second": 1 / 3600}

# Race results write 59:30 beside 1:02:10, where two fields are minutes and seconds.
PAST_24_IN_TWO_FIELDS = r"^(?:2[5-9]|[3-5][0-9]):[0-9]{2}$"
FEW_HOURS_IN_THREE_FIELDS = r"^0?[0-9]:[0-9]{2}:[0-9]{2}"


def parse(text: pl.Series, stopwatch: bool = False) -> Floats:
    """Return hours, or NaN. 18.00 is a number, but 18.00.00 and 18:00 are times.

    With `stopwatch`, 18:00 is 18 minutes.
    """
    text = text.str.to_lowercase()
    hours = np.full(len(text), np.nan)
    timelike = matches(text, r":|\..*\.|m$| days?$|^-?p[0-9.d]*t[0-9]")
    if not timelike.any():
        return hours
    for pattern in [_STOPWATCH, *_DURATIONS] if stopwatch else _DURATIONS:
        if (rows := timelike & np.isnan(hours) & matches(text, pattern)).any():
            hours[rows] = _duration(named_groups(text.filter(rows), pattern))
    if (rows := timelike & np.isnan(hours) & matches(text, rf"^{CLOCK}$")).any():
        hours[rows] = since_midnight(named_groups(text.filter(rows), rf"^{CLOCK}$"))
    return hours


def since_midnight(found: pl.DataFrame) -> Floats:
    """Return the hours that the fields of `CLOCK` stand for, or NaN if no day has that time."""
    hour, minute, second = (as_floats(found[key], 0) for key in ("hour", "minute", "second"))
    valid = (hour <= 24) & (minute < 60) & (second < 61)
    afternoon = 12 * as_mask(found["half"] == "pm")
    hour = np.where(as_mask(found["half"].is_not_null()), hour % 12 + afternoon, hour)
    return np.where(valid, hour + minute / 60 + second / 3600, np.nan)


def _duration(found: pl.DataFrame) -> Floats:
    """Return the hours that the groups of a duration's pattern add up to."""
    hours = np.zeros(found.height)
    for unit, length in _HOURS_IN.items():
        if unit in found.columns:
            hours += length * as_floats(found[unit], 0)
    return np.where(as_mask(found["minus"].is_not_null()), -hours, hours)
