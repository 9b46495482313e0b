"""Periods, two-digit years and durations."""

import datetime

import pytest
from tables.support import kinds, read, said, values


def days(*dates):
    return [(datetime.date.fromisoformat(d) - datetime.date(1970, 1, 1)).days for d in dates]


@pytest.mark.parametrize(
    ("first_day", "labels"),
    [
        ("2010-04-01", "2010Q2|2010-Q2|2010 q2|Q2 2010|Q2-2010|Q22010|2Q2010|2Q10|Q2'10|FY10 Q2"),
        ("2010-04-01", "2010M04|2010m4|Apr-10|Apr 2010|April, 2010|Apr2010|2010-Apr|04/2010"),
        ("2010-04-01", "4-2010|2010/4|2010-04|01apr2010|Apr.10|2010 T2"),
        ("2010-07-01", "2010H2|H2 2010|2010-S2|2H10"),
        ("2024-01-29", "2024-W05|2024W5|W05 2024|Week 5, 2024|KW05/2024"),
        ("2019-12-30", "2020-W01"),
        ("2020-01-01", "FY2020|FY 20|2020/2021|2020-21"),
    ],
)
def test_a_period_is_read_as_its_first_day(first_day, labels):
    found = values(read({label: [label] for label in labels.split("|")}))
    assert found == dict.fromkeys(labels.split("|"), days(first_day))


def test_seasons_are_not_months():
    found = values(read({"s": ["2009-10", "2010-11", "2011-12"]}))
    assert found["s"] == days("2009-01-01", "2010-01-01", "2011-01-01")


@pytest.mark.parametrize(
    "labels",
    [
        ["Q1", "Q2", "Q3"],
        ["Jan-01", "Jan-15", "Mar-30"],
        ["Jan 5", "Jan 15", "Mar 20"],
        [f"{case}/2020" for case in range(1, 17)],
        ["50:50", "60:40", "70:30", "80:20", "30:70", "20:80", "10:90"],
        ["S10", "M12", "W44"],
    ],
)
def test_codes_that_resemble_periods_stay_labels(labels):
    assert kinds(read({"code": labels})) == {"code": "category"}


@pytest.mark.parametrize(
    "years", [range(1945, 1995), range(1925, 2021), range(1995, 2051), range(2020, 2036), [1931]]
)
def test_two_digit_years_stay_together(years):
    options = {"century_from": 1900} if len(years) == 1 else {}
    source = read({"born": [f"15-Mar-{year % 100:02}" for year in years]}, **options)
    assert values(source)["born"] == days(*(f"{year}-03-15" for year in years))
    assert f"{years[0]} to {years[-1]}" in said(source)


@pytest.mark.parametrize(
    ("cells", "hours"),
    [
        (["9:30:00", "36:15:00", "120:00:00", "-0:30:00"], [9.5, 36.25, 120, -0.5]),
        (["1 days 12:00:00", "-1 days +23:00:00", "2 days, 0:30:00"], [36, -1, 48.5]),
        (["1 days", "12 days"], [24, 288]),
        (["PT36H", "P1DT30M"], [36, 24.5]),
        (["45:00", "1:30:00"], [0.75, 1.5]),
        (["45:00", "1:30"], [45, 1.5]),
        (["1:30.00", "0:59.76"], [0.025, 0.0166]),
    ],
)
def test_durations_are_hours(cells, hours):
    assert values(read({"took": cells}))["took"] == pytest.approx(hours)
