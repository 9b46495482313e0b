from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from dateutil.easter import easter

from honestfit.data.chunk import Inputs
from honestfit.features import holidays
from honestfit.features.calendar import Calendar, Instants, supported_parts
from honestfit.features.layout import Layout

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def days(start, stop, unit, step=1):
    instants = np.arange(start, stop, step, dtype=f"datetime64[{unit}]")
    return instants.astype("datetime64[s]").astype(float) / 86_400


def test_parts_agree_with_the_standard_library_before_and_after_1970():
    minutes = np.random.default_rng(0).integers(-2 * 10**8, 2 * 10**8, size=2000)
    instants = Instants.of(minutes / 1440)
    known = [EPOCH + timedelta(minutes=int(each)) for each in minutes]
    assert instants.weekday().tolist() == [each.weekday() for each in known]
    assert instants.month().tolist() == [each.month - 1 for each in known]
    assert instants.year().tolist() == [each.year for each in known]
    assert instants.day_of("M").tolist() == [each.day for each in known]
    assert instants.day_of("Y").tolist() == [each.timetuple().tm_yday for each in known]
    assert instants.hours == pytest.approx([each.hour + each.minute / 60 for each in known])


def test_easter_agrees_with_dateutil():
    years = np.arange(1583, 4000)
    assert holidays.easter(years).tolist() == [(easter(y) - EPOCH.date()).days for y in years]


@pytest.mark.parametrize(
    ("day", "name"),
    [
        (date(2023, 11, 23), "fourth Thursday of November"),
        (date(2023, 11, 30), "none"),
        (date(2021, 5, 31), "last Monday of May"),
        (date(2024, 3, 29), "Good Friday"),
        (date(1969, 12, 25), "25 December"),
    ],
)
def test_holidays(day, name):
    instants = Instants.of(np.array([float((day - EPOCH.date()).days)]))
    assert holidays.NAMES[instants.holiday()[0]] == name


@pytest.mark.parametrize(
    ("values", "parts"),
    [
        (days("2000", "2020", "Y"), ()),
        (days("2000-01", "2004-01", "M", 3), ("month",)),
        (days("2000-01", "2004-01", "M") - 1, ("month",)),
        (days("2020-01-01", "2020-03-01", "D"), ("weekday", "weekend")),
        (days("2020-01-01T00", "2020-01-04T00", "h"), ("time of day",)),
        (days("2020-01-01T00", "2020-01-01T20", "h"), ()),
        (np.array([np.nan, np.nan]), ()),
    ],
)
def test_only_parts_whose_cycle_the_dates_go_round_are_used(values, parts):
    assert supported_parts(values, with_year=False) == parts


def test_a_gap_stays_a_gap_and_a_later_year_counts_as_the_last():
    layout = Layout(("day",), ("date",), (), frozenset({"day"}))

    def inputs(values):
        return Inputs(values[None], np.empty((0, len(values)), dtype=np.int64))

    calendar = Calendar.learn(layout, inputs(days("2000-01", "2004-01", "M")))
    assert calendar.layout(layout).names == ("day (month)", "day (year)")
    derived = calendar(inputs(np.append(days("2030-03", "2030-04", "M"), np.nan)))
    assert derived.codes.tolist() == [[2, -1]]
    np.testing.assert_equal(derived.numbers, [[2003, np.nan]])
