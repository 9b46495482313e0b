"""Labels of weeks, months, quarters, half years and fiscal years, such as 2010Q1 or Jan-20."""

import datetime
import re
from collections.abc import Collection

import polars as pl

from honestfit.tables.values.words import MONTHS

_FULL_YEAR = r"(?:1[89]|2[01])[0-9]{2}"
_LONG_YEAR = rf"(?:fy ?)?(?P<year>{_FULL_YEAR})"
_ANY_YEAR = rf"(?:fy ?|['’])?(?P<year>{_FULL_YEAR}|[0-9]{{2}})"
_UNIT = r"(?P<unit>quarter|qtr|q|t|h|s|month|m|week|wk|[ck]?w)\.? ?"
_COUNT = r"(?P<count>[0-9]{1,2})"
_MONTH = "(?P<month>" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + r"|sept)\.?"
_SEPARATOR = r"(?:[-/_.:,] ?| | - )"

# Each spelling, in lower case. Both Python and polars can read these patterns.
_SPELLINGS = [
    rf"{_LONG_YEAR}{_SEPARATOR}?{_UNIT}{_COUNT}",  # 2010Q1, 2024-W05, 2010m3
    rf"{_UNIT}{_COUNT}{_SEPARATOR}?{_LONG_YEAR}",  # Q1 2010, week 5, 2024
    rf"(?P<unit>q)(?P<count>[1-4])[-/ ]?{_ANY_YEAR}",  # Q1'10
    rf"(?P<count>[1-4])(?P<unit>[qh]){_SEPARATOR}?{_ANY_YEAR}",  # 1Q10
    rf"{_ANY_YEAR}[- ]?(?P<unit>q)(?P<count>[1-4])",  # FY10 Q1
    rf"{_MONTH}{_SEPARATOR}?{_ANY_YEAR}",  # Jan-20
    rf"{_LONG_YEAR}{_SEPARATOR}?{_MONTH}",  # 2020 Jan
    rf"{_COUNT}[-/]{_LONG_YEAR}",  # 01/2020
    rf"{_LONG_YEAR}[-/_:]{_COUNT}",  # 2020/1
    rf"fy ?{_ANY_YEAR}",  # FY2020
]
_PATTERNS = [re.compile(spelling) for spelling in _SPELLINGS]
ANY_SPELLING = "^(?:" + re.sub(r"\?P<\w+>", "?:", "|".join(_SPELLINGS)) + ")$"

# T is for trimestre and S for semester. A period with no unit is a month.
_MONTHS_IN = {"q": 3, "t": 3, "h": 6, "s": 6, "m": 1}
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
_MONTH_AND_DAY = re.compile(rf"{_MONTH}{_SEPARATOR}?{_COUNT}")


def as_first_days(text: pl.Series) -> pl.Series:
    """Write each period's label, in lower-case text, as the date of the period's first day."""
    labels = text.filter(text.str.contains(ANY_SPELLING)).unique().to_list()
    return text.replace({label: _first_day(label) for label in labels}) if labels else text


def _first_day(label: str) -> str:
    """Return the date on which the period starts, or the label if there is no such period."""
    found = next(filter(None, (pattern.fullmatch(label) for pattern in _PATTERNS))).groupdict()
    year, unit = found["year"], found.get("unit", "m")[0]
    count = _MONTH_NUMBERS[found["month"][:3]] if "month" in found else int(found.get("count", 1))
    if unit not in _MONTHS_IN:
        # These are ISO weeks, but other calendars have a week 0, and a week 53 in any year.
        first_monday = datetime.date.fromisocalendar(int(year), 1, 1)
        return str(first_monday + datetime.timedelta(weeks=count - 1)) if count <= 53 else label
    month = (count - 1) * _MONTHS_IN[unit]
    # This spelling has only one order, and leaves a two-digit year's century open.
    return f"{MONTHS[month]} 1, {year}" if 0 <= month < 12 else label


def are_days_without_years(labels: Collection[str]) -> bool:
    """Say whether the numbers in labels such as Jan-20 are days of the month, and not years.

    They are if none is over 31, and they either run through the month or have a single digit.
    """
    found = [_MONTH_AND_DAY.fullmatch(label.lower()) for label in labels]
    digits = [match["count"] for match in found if match]
    if not digits or len(digits) < len(found):
        return False
    first, last = min(map(int, digits)), max(map(int, digits))
    return last <= 31 and (min(map(len, digits)) == 1 or (1 <= first <= 7 and last >= 28))
