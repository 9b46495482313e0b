"""numpy and pandas columns that are not plain numbers, as polars columns, without pyarrow."""

import datetime
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from honestfit.runtime.forking import require_polars
from honestfit.tables.columns import Labels
from honestfit.tables.limits import EXACT_FLOATS
from honestfit.tables.values.convert import to_labels
from honestfit.tables.values.levels import number_label
from honestfit.tables.values.mixed import numbers_beside_text
from honestfit.tables.values.reading import Reading

_CONTAINERS = (list, tuple, dict, set, np.ndarray, complex)
_GAP_TYPES = ("NAType", "NaTType")


def from_array(array: NDArray[Any]) -> NDArray[Any] | pl.Series:
    """Convert an array of times, text or Python objects, by the types of value that it holds."""
    if array.dtype.kind in "mM":
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))
    values = array.tolist()
    types = set(map(type, values)) - {type(None)}
    if types <= {str}:
        return pl.Series(values, dtype=pl.String)
    if all(issubclass(kind, float | int) and kind is not bool for kind in types):
        return _plain_numbers(values, types)
    if all(issubclass(kind, datetime.timedelta) or kind.__name__ in _GAP_TYPES for kind in types):
        spans = [value if isinstance(value, datetime.timedelta) else None for value in values]
        return pl.Series(spans, dtype=pl.Duration("us"))
    if any(issubclass(kind, _CONTAINERS) for kind in types):
        # A column of lists is refused later, and only if the job uses it.
        return pl.Series([[]] * len(values), dtype=pl.List(pl.Null))
    require_polars()
    # Mixed values are read as a file's cells would be.
    text = pl.Series([label_of(value) for value in values], dtype=pl.String)
    is_number = pl.Series([isinstance(value, Real) for value in values])
    return numbers_beside_text(text, is_number, None)


def _plain_numbers(values: list[Any], types: set[type]) -> NDArray[Any] | pl.Series:
    """Return floats with NaN for a gap, or text if a float cannot hold some long id."""
    if int in types and any(isinstance(v, int) and abs(v) >= EXACT_FLOATS for v in values):
        return pl.Series([label_of(value) for value in values], dtype=pl.String)
    return np.array(values, dtype=float)


def from_extension(values: Any) -> pl.Series:
    """Convert a pandas column with a categorical, nullable, zoned or Arrow type."""
    array, dtype = getattr(values, "array", values), values.dtype
    if dtype.name == "category":
        labels = pl.Series([label_of(level) for level in array.categories], dtype=pl.String)
        codes = pl.Series(array.codes)
        levels = labels.cast(pl.Enum(labels.unique(maintain_order=True)))
        return levels.gather(codes.set(codes < 0, None))
    if getattr(dtype, "storage", None) == "pyarrow":
        return from_arrow(array.__arrow_array__())
    if getattr(dtype, "tz", None) is not None:
        return pl.Series(from_array(array.tz_convert(None).to_numpy()))
    if dtype.name.startswith("period"):
        return pl.Series(from_array(array.to_timestamp().to_numpy()))
    if hasattr(dtype, "numpy_dtype") and dtype.kind in "fiub":
        filled = array.to_numpy(dtype=dtype.numpy_dtype, na_value=0)
        return pl.Series(filled).set(pl.Series(array.isna()), None)
    return pl.Series(from_array(np.asarray(array, dtype=object)))


def from_arrow(array: Any) -> pl.Series:
    """Return an Arrow column. polars keeps a dictionary only if its values are text."""
    series = pl.Series(array)
    is_dictionary = hasattr(getattr(array, "type", None), "index_type")
    return as_category(series) if is_dictionary and series.dtype.is_numeric() else series


def as_category(numbers: pl.Series) -> pl.Series:
    """Return numbers that their table declares to be codes as a category, in ascending order."""
    return labels_as_category(to_labels(numbers, Reading()))


def labels_as_category(labels: Labels) -> pl.Series:
    levels = pl.Series(labels.names, dtype=pl.String).cast(pl.Enum(labels.names))
    return levels.gather(pl.Series(labels.codes).replace(-1, None))


def label_of(value: object) -> str | None:
    """Return a Python value as a file's cell would have it, or None for a gap."""
    if isinstance(value, str):
        return str(value)
    if value is None or type(value).__name__ in _GAP_TYPES:
        return None
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else number_label(float(str(value)))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime.timedelta):
        return repr(value / datetime.timedelta(days=1))
    return str(value)
