"""Days that are holidays in many places. The model learns which of them matter to a table.

A saved model depends on these definitions and on their order, so neither may change.
"""

import numpy as np

from honestfit.arrays import Ints

_MONDAY, _THURSDAY, _FRIDAY = 0, 3, 4

# The month and the day.
_FIXED = {
    "1 January": (1, 1),
    "2 January": (1, 2),
    "14 February": (2, 14),
    "1 May": (5, 1),
    "4 July": (7, 4),
    "31 October": (10, 31),
    "1 November": (11, 1),
    "11 November": (11, 11),
    "23 December": (12, 23),
    "24 December": (12, 24),
    "25 December": (12, 25),
    "26 December": (12, 26),
    "31 December": (12, 31),
}
# The month, the weekday, and the earliest day of the month on which it can fall.
_ON_A_WEEKDAY = {
    "third Monday of January": (1, _MONDAY, 15),
    "third Monday of February": (2, _MONDAY, 15),
    "first Monday of May": (5, _MONDAY, 1),
    "last Monday of May": (5, _MONDAY, 25),
    "last Monday of August": (8, _MONDAY, 25),
    "first Monday of September": (9, _MONDAY, 1),
    "second Monday of October": (10, _MONDAY, 8),
    "fourth Thursday of November": (11, _THURSDAY, 22),
    "the Friday after it": (11, _FRIDAY, 23),
}
# Days after Easter Sunday.
_WITH_EASTER = {
    "Good Friday": -2,
    "Easter Sunday": 0,
    "Easter Monday": 1,
    "Ascension Day": 39,
    "Whit Monday": 50,
}

NAMES = ("none", *_WITH_EASTER, *_ON_A_WEEKDAY, *_FIXED)


def codes(day: Ints, year: Ints, month: Ints, day_of_month: Ints, weekday: Ints) -> Ints:
    """Return each day's position in `NAMES`. Months and weekdays count from 0."""
    after_easter = day - easter(year)
    matches = [after_easter == days for days in _WITH_EASTER.values()]
    for own_month, own_weekday, earliest in _ON_A_WEEKDAY.values():
        in_week = (earliest <= day_of_month) & (day_of_month < earliest + 7)
        matches.append((month + 1 == own_month) & (weekday == own_weekday) & in_week)
    for own_month, own_day in _FIXED.values():
        matches.append((month + 1 == own_month) & (day_of_month == own_day))
    return np.select(matches, list(range(1, len(NAMES))), default=0)


def easter(year: Ints) -> Ints:
    """Return Easter Sunday of each Gregorian year, as days since 1970.

    It is the first Sunday after the paschal full moon, which follows from the year's place in the
    moon's 19-year cycle and from two corrections by century.
    """
    cycle, century = year % 19, year // 100
    correction = century - century // 4 - (8 * century + 13) // 25
    after_equinox = (19 * cycle + 15 + correction) % 30
    after_equinox -= (after_equinox == 29) | ((after_equinox == 28) & (cycle > 10))
    march = ((year - 1970) * 12 + 2).astype("datetime64[M]")
    full_moon = march.astype("datetime64[D]").astype(np.int64) + 20 + after_equinox
    days_since_sunday = (full_moon + 4) % 7  # day 0 was a Thursday
    return np.asarray(full_moon + 7 - days_since_sunday)
