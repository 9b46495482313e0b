"""One row to predict, given as a dict of scalars, a pandas Series or a frame of one row.

A service predicts one row at a time, and opening each as a table would cost far more than the
model does. A row whose values can mean only one thing is therefore read directly.
"""

import datetime
import re
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from narwhals import dependencies as frames
from numpy.typing import NDArray

from honestfit.data.chunk import Inputs
from honestfit.features.layout import Layout
from honestfit.tables.choices import Choices
from honestfit.tables.columns import Labels
from honestfit.tables.formats.frames import unmasked
from honestfit.tables.formats.objects import label_of
from honestfit.tables.values.reading import Missing

_NUMBERS = (int, float, np.integer, np.float64, np.bool_)
_EPOCH = datetime.datetime(1970, 1, 1)
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_YEAR_LAST = re.compile(r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([12][0-9]{3})( [0-9]{2}:[0-9:]+)?")
_ONLY_ROW, _GAP = np.array([0]), Labels(np.array([-1]), [])


def as_single_row(data: Any, layout: Layout) -> Mapping[Any, Any] | None:
    """Return the values by column name if `data` is one row, and otherwise None."""
    if isinstance(data, Mapping):
        scalars = all(isinstance(v, str | bytes) or not np.iterable(v) for v in data.values())
        return data if data and scalars else None
    if frames.is_pandas_series(data):
        # A Series is also how a model's only predictor is given, and then its name says so.
        is_column = len(layout.needs) == 1 and not any(name in data.index for name in layout.needs)
        return None if is_column else dict(zip(data.index.tolist(), data.tolist(), strict=True))
    return None


def as_column(value: Any) -> NDArray[Any]:
    """Return a scalar, or an array without dimensions, as a column of one row."""
    if isinstance(value, np.ndarray):
        return np.reshape(unmasked(value), 1)
    return np.array([value], dtype=object)


def frame_row(data: Any) -> Mapping[Any, Any] | None:
    """Return the values of a pandas or polars frame that has one row and distinct names."""
    if frames.is_pandas_dataframe(data) and len(data) == 1 and data.columns.is_unique:
        return dict(zip(data.columns.tolist(), data.to_numpy(dtype=object)[0], strict=True))
    if frames.is_polars_dataframe(data) and len(data) == 1:
        return data.row(0, named=True)
    return None


def read_plain_row(
    row: Mapping[Any, Any],
    layout: Layout,
    learned: Mapping[str, Choices],
    missing: Mapping[str, Missing],
) -> Inputs | None:
    """Return the row's predictors, or None if any value needs the full reader."""
    numbers, labels = [], []
    for name, kind in zip(layout.names, layout.kinds, strict=True):
        if name not in row:
            return None
        value, markers = row[name], missing[name]
        if isinstance(value, str) and value in markers.texts:
            return None
        if kind != "category":
            number = _days(value, learned[name].date_form) if kind == "date" else _number(value)
            if number is None or number in markers.numbers:
                return None
            numbers.append(number)
        elif value is None or (isinstance(value, float) and np.isnan(value)):
            labels.append(_GAP)
        elif isinstance(value, str | int | float | np.integer):
            labels.append(Labels(_ONLY_ROW, [label_of(value) or ""]))
        else:
            return None
    inputs = layout.code(np.array(numbers).reshape(-1, 1), labels)
    # A label that is unseen, or that matched only loosely, is left to the full reader.
    for code, seen, levels in zip(inputs.codes[:, 0], labels, layout.levels, strict=True):
        if code < 0 or (seen.names and levels[code] != seen.names[0]):
            return None
    return inputs


def _number(value: Any) -> float | None:
    """Return a finite number, or NaN for a gap, or None for anything else."""
    if value is None:
        return np.nan
    plain = isinstance(value, _NUMBERS) and not isinstance(value, np.timedelta64)
    return float(value) if plain and not abs(value) > sys.float_info.max else None


def _days(value: Any, order: str | None) -> float | None:
    """Return days since 1970 for a time without a zone, an ISO date, or a date in a known order."""
    if (
        isinstance(value, str)
        and order in ("dmy", "mdy")
        and (found := _YEAR_LAST.fullmatch(value))
    ):
        day, month = (found[1], found[2]) if order == "dmy" else (found[2], found[1])
        value = f"{found[3]}-{month:0>2}-{day:0>2}{found[4] or ''}"
    if type(value) is datetime.date or (isinstance(value, str) and _ISO_DATE.fullmatch(value)):
        try:
            value = datetime.datetime.fromisoformat(str(value))
        except ValueError:
            return None
    # pandas' NaT is a datetime, and is the one that does not equal itself.
    if isinstance(value, datetime.datetime) and value == value and value.tzinfo is None:
        return (value - _EPOCH) / datetime.timedelta(days=1)
    return None
