"""The calendar parts of dates: which of them the training rows can support, and their values.

A date is read as days since 1970, which says nothing of weekends or seasons. Which parts it has
depends on the dates alone, and the model's prior decides how much each matters.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import AnyInputs, Inputs
from honestfit.features import holidays
from honestfit.features.layout import Layout
from honestfit.state import State, StateDict, require

_SECONDS_PER_DAY = 86_400
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_MONTH_ENDS = 4  # the 28th to the 31st: monthly dates fall on no more days of the month than this


@dataclass(frozen=True, eq=False)
class Instants:
    """Points in time, as whole days since 1970 and the hours since each day began."""

    day: Ints
    hours: Floats

    @classmethod
    def of(cls, days: Floats) -> "Instants":
        """Split fractional days, rounding to the second so that one hour always has one value."""
        day, seconds = np.divmod(np.rint(days * _SECONDS_PER_DAY), _SECONDS_PER_DAY)
        return cls(day.astype(np.int64), seconds / 3600)

    def weekday(self) -> Ints:
        """Return 0 for Monday to 6 for Sunday. 1 January 1970 was a Thursday."""
        return (self.day + 3) % 7

    def month(self) -> Ints:
        """Return 0 for January to 11 for December."""
        return self._start_of("M").astype(np.int64) % 12

    def year(self) -> Ints:
        return self._start_of("Y").astype(np.int64) + 1970

    def day_of(self, unit: str) -> Ints:
        """Return the day of the month ("M") or of the year ("Y"), counting from 1."""
        return self.day - self._start_of(unit).astype("datetime64[D]").astype(np.int64) + 1

    def holiday(self) -> Ints:
        """Return each day's position in `holidays.NAMES`."""
        return holidays.codes(self.day, self.year(), self.month(), self.day_of("M"), self.weekday())

    def _start_of(self, unit: str) -> np.ndarray:
        return self.day.astype("datetime64[D]").astype(f"datetime64[{unit}]")


@dataclass(frozen=True)
class _Part:
    """How to compute one part. It is a category if it has `levels`, and otherwise a number."""

    values: Callable[[Instants], Floats | Ints]
    levels: tuple[str, ...] = ()


# A saved model names its parts, so what a name means must never change.
_PARTS = {
    "time of day": _Part(lambda instants: instants.hours),
    "weekday": _Part(Instants.weekday, _WEEKDAYS),
    "weekend": _Part(lambda instants: (instants.weekday() >= 5).astype(np.int64)),
    "day of month": _Part(lambda instants: instants.day_of("M")),
    "day of year": _Part(lambda instants: instants.day_of("Y")),
    "month": _Part(Instants.month, _MONTHS),
    "holiday": _Part(Instants.holiday, holidays.NAMES),
    "year": _Part(Instants.year),
}


def supported_parts(days: Floats, *, with_year: bool) -> tuple[str, ...]:
    """Return the parts that vary among these dates, and whose cycle the dates go round.

    Within a single cycle a part is only the date again, and would wrap around on later rows.
    """
    days = np.unique(days[~np.isnan(days)])
    if len(days) < 2:
        return ()
    instants, span = Instants.of(days), days[-1] - days[0]
    monthly = len(np.unique(instants.day_of("M"))) <= _MONTH_ENDS
    allowed = {
        "time of day": span >= 1,
        "weekday": span >= 7 and not monthly,
        "weekend": span >= 7 and not monthly,
        "day of month": span >= 90 and not monthly,
        "day of year": span >= 364 and not monthly,
        "month": span >= 364,
        "holiday": span >= 364 and not monthly,
        "year": span >= 364 and with_year,
    }
    return tuple(
        name for name, part in _PARTS.items() if allowed[name] and np.ptp(part.values(instants))
    )


@dataclass(frozen=True)
class DateParts:
    """The parts of the date in one row of `Inputs.numbers`."""

    row: int
    parts: tuple[str, ...]
    last_year: int  # a later year is predicted as this one

    def values(self, inputs: Inputs) -> tuple[list[Floats], list[Ints]]:
        """Return the numeric parts, which are NaN at a gap, and the others, which are -1 there."""
        gaps = np.isnan(inputs.numbers[self.row])
        instants = Instants.of(np.where(gaps, 0.0, inputs.numbers[self.row]))
        numbers, codes = [], []
        for name in self.parts:
            values = _PARTS[name].values(instants)
            if name == "year":
                values = np.minimum(values, self.last_year)
            if _PARTS[name].levels:
                codes.append(np.where(gaps, -1, values))
            else:
                numbers.append(np.where(gaps, np.nan, values))
        return numbers, codes


@dataclass(frozen=True, eq=False)
class Calendar:
    """The fitted step that appends each date's parts to the predictors."""

    kept: Ints  # the rows of `Inputs.numbers` that remain predictors
    dates: tuple[DateParts, ...]

    @classmethod
    def learn(cls, layout: Layout, sample: Inputs) -> "Calendar":
        """Choose the parts. A date that is not itself a predictor also gives its year."""
        kept, dates = [], []
        for row, j in enumerate(layout.numeric):
            is_predictor = layout.names[j] not in layout.indirect
            if is_predictor:
                kept.append(row)
            if layout.kinds[j] != "date":
                continue
            days = sample.numbers[row]
            if parts := supported_parts(days, with_year=not is_predictor):
                last_year = Instants.of(np.nanmax(days, keepdims=True)).year()[0]
                dates.append(DateParts(row, parts, int(last_year)))
        return cls(np.array(kept, dtype=np.int64), tuple(dates))

    def __call__(self, inputs: AnyInputs) -> AnyInputs:
        numbers, codes = [inputs.numbers[self.kept]], [inputs.codes]
        for date in self.dates:
            own_numbers, own_codes = date.values(inputs)
            numbers += own_numbers
            codes += own_codes
        return replace(inputs, numbers=np.vstack(numbers), codes=np.vstack(codes))

    def layout(self, before: Layout) -> Layout:
        """Return the layout of what this step returns, given that of what it takes."""
        after = before.without(before.indirect.intersection(before.number_names))
        for date in self.dates:
            column = before.number_names[date.row]
            for name in date.parts:
                after = after.with_predictor(f"{column} ({name})", _PARTS[name].levels)
        return after

    def state(self) -> StateDict:
        dates = [vars(date) for date in self.dates]
        return {"kind": "calendar", "kept": self.kept, "dates": dates}

    @classmethod
    def from_state(cls, state: State) -> "Calendar":
        dates = [
            DateParts(date.integer("row"), date.texts("parts"), date.integer("last_year", -(2**31)))
            for date in state.parts("dates")
        ]
        require(all(set(date.parts) <= set(_PARTS) for date in dates), "calendar part")
        return cls(state.ints("kept", None), tuple(dates))
