"""numpy and pandas columns that are not plain numbers, as polars columns, without pyarrow."""

import datetime
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from honestfit.tables.values.levels import number_label

_CONTAINERS = (list, tuple, dict, set, np.ndarray, complex)


def from_array(array: NDArray[Any]) -> NDArray[Any] | pl.Series:
    if array.dtype.kind in "mM":
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))
    values = array.tolist()
    types = set(map(type, values)) - {type(None)}
    if types <= {str}:
        return pl.Series(values, dtype=pl.String)
    if types <= {float, np.float64}:
        return np.array(values, dtype=float)
    if any(issubclass(kind, _CONTAINERS) for kind in types):
        return pl.Series([[]] * len(values), dtype=pl.List(pl.Null))
    # Mixed values are read as a file's cells would be.
    return pl.Series([_text(value) for value in values], dtype=pl.String)


def from_extension(values: Any) -> pl.Series:
    """A pandas column with a categorical, nullable, zoned or Arrow type."""
    array, dtype = getattr(values, "array", values), values.dtype
    if dtype.name == "category":
        labels = pl.Series([_text(level) for level in array.categories], dtype=pl.String)
        codes = pl.Series(array.codes)
        levels = labels.cast(pl.Enum(labels.unique(maintain_order=True)))
        return levels.gather(codes.set(codes < 0, None))
    if getattr(dtype, "storage", None) == "pyarrow":
        return pl.Series(array.__arrow_array__())
    if getattr(dtype, "tz", None) is not None:
        return pl.Series(from_array(array.tz_convert(None).to_numpy()))
    if dtype.name.startswith("period"):
        return pl.Series(from_array(array.to_timestamp().to_numpy()))
    if hasattr(dtype, "numpy_dtype") and dtype.kind in "fiub":
        filled = array.to_numpy(dtype=dtype.numpy_dtype, na_value=0)
        return pl.Series(filled).set(pl.Series(array.isna()), None)
    return pl.Series(from_array(np.asarray(array, dtype=object)))


def _text(value: object) -> str | None:
    if isinstance(value, str):
        return str(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else number_label(float(str(value)))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime.timedelta):
        return repr(value / datetime.timedelta(days=1))
    return str(value)
