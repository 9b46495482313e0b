"""Tables that the user holds in memory: frames, arrays, lists and dicts of columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from narwhals import dependencies as frames

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.runtime.forking import require_polars
from honestfit.tables import limits
from honestfit.tables.cells import Cells, holds_booleans, holds_numbers
from honestfit.tables.formats.objects import from_array, from_arrow, from_extension, label_of
from honestfit.tables.formats.pandas_metadata import from_extension_type
from honestfit.tables.names import usable_names
from honestfit.tables.parts import HeldPart, RawTable

NAME = "the data"
_ACCEPTED = "a path, a pandas, polars, Arrow or Dask frame, a dict of columns or a 2-D array"


def held_table(cells: Mapping[str, Cells], name: str = NAME, notes: Sequence[str] = ()) -> RawTable:
    """Return columns in memory as a table, and refuse them if their lengths differ."""
    sizes = {key: len(column) for key, column in cells.items()}
    first, size = next(iter(sizes.items()), ("", 0))
    for key, other in sizes.items():
        if other != size:
            raise InputError(
                f"{key!r} has {other:,} values, but column {first!r} has {size:,}. "
                "Give one value for each row."
            )
    numeric = frozenset(key for key, column in cells.items() if holds_numbers(column))
    logical = frozenset(key for key in numeric if holds_booleans(cells[key]))
    if len(numeric) < len(cells):
        require_polars()
    parts = HeldPart(size, cells).split()
    return RawTable(name, list(cells), parts, notes, numeric=numeric, logical=logical)


def columns_of(data: Any, options: ReadOptions) -> dict[str, Cells]:
    """Return the table's columns by name, as views wherever they hold plain numbers."""
    pairs = _named_columns(data)
    limits.check_width(len(pairs), NAME)
    names = usable_names([_name(key) for key, _ in pairs], NAME, options.rename_duplicates)
    return {name: cells_of(values, name) for name, (_, values) in zip(names, pairs, strict=True)}


def _named_columns(data: Any) -> list[tuple[Any, Any]]:
    """Return each column in its library's own type, with its name."""
    # narwhals refuses repeated names, which pandas and Arrow allow and --rename-duplicates mends.
    if isinstance(data, Mapping) or frames.is_pandas_dataframe(data):
        return list(data.items())
    if frames.is_pyarrow_table(data):
        return list(zip(data.column_names, data.columns, strict=True))
    table = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        require_polars()
        table = table.collect()
    if isinstance(table, nw.DataFrame):
        return [(column.name, column.to_native()) for column in table.iter_columns()]
    if isinstance(table, nw.Series):
        return [("x0" if table.name in (None, "") else table.name, data)]
    if hasattr(data, "__arrow_c_stream__"):
        return _named_columns(pl.DataFrame(data))
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        return [(key, [row.get(key) for row in data]) for key in keys]
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(name, data[name]) for name in data.dtype.names]
    return [(f"x{index}", column) for index, column in enumerate(_matrix(data).T)]


def cells_of(values: Any, name: str) -> Cells:
    """Return one column, from anything that is 1-D or has a single column."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "fiub":
        return values
    if isinstance(values, pl.Series):
        return _simplified(values)
    if frames.is_pyarrow_chunked_array(values) or hasattr(values, "__arrow_c_array__"):
        return _simplified(from_arrow(values))
    if frames.is_pandas_dataframe(values) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if hasattr(values, "isna"):
        if values.ndim == 1 and not isinstance(values.dtype, np.dtype):
            require_polars()
            return _simplified(from_extension(values))
        values = values.to_numpy()
    array = _array(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name!r} must be one column of values, but has shape {array.shape}.")
    array = unmasked(array)
    if array.dtype.kind in "fiub":
        return np.asarray(array)
    if array.dtype.kind == "c":
        raise InputError(f"{name!r} holds complex numbers. Give real ones.")

    return from_array(array)


def unmasked(values: Any) -> Any:
    """Return a masked array with NaN in its masked cells, and anything else as it is."""
    if not isinstance(values, np.ma.MaskedArray) or values.dtype.names:
        return values
    if values.dtype.kind in "mM":
        return np.where(np.ma.getmaskarray(values), np.array("NaT", values.dtype), values.data)
    return np.ma.filled(values.astype(float if values.dtype.kind in "fiub" else object), np.nan)


def _simplified(series: Any) -> Cells:
    """Convert decimals, bytes and objects to the types that the rest of the reader knows."""
    series = from_extension_type(series)
    if series.dtype == pl.Binary:
        return pl.Series([label_of(value) for value in series], dtype=pl.String)
    if series.dtype == pl.Object:
        return cells_of(np.fromiter(series, dtype=object), series.name)
    if series.dtype == pl.Decimal:
        series = series.cast(pl.Float64 if series.dtype.scale else pl.Int128)
    return series  # type: ignore[no-any-return]


def _name(key: object) -> str:
    """Return a column's key as text, joining the levels of a pandas MultiIndex."""
    if isinstance(key, tuple):
        return "_".join(str(level) for level in key if str(level))
    return "" if key is None else str(key)


def _array(values: Any) -> Any:
    """Return a numpy array, of objects wherever a common type would change some value."""
    if isinstance(values, np.ndarray):
        return np.asarray(values) if isinstance(values, np.matrix) else values
    if isinstance(values, list | tuple) and values and isinstance(values[0], np.ma.MaskedArray):
        values = [unmasked(row) for row in values]
    try:
        array = np.asarray(values)
    except ValueError:
        return np.asarray(values, dtype=object)
    # numpy turns numbers beside text into text, and long ids beside a gap into rounded floats.
    rounded = array.dtype.kind == "f" and bool((np.abs(array) >= limits.EXACT_FLOATS).any())
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" or rounded else array


def _matrix(data: Any) -> Any:
    """Return the data as an array of rows and columns, or refuse it."""
    if hasattr(data, "toarray"):
        raise InputError("Sparse matrices are not supported. Pass X.toarray().")
    array = _array(data)
    if array.ndim == 0:
        raise InputError(f"The data must be {_ACCEPTED}, not {type(data).__name__}.")
    if array.ndim == 1 and len(array) and isinstance(array[0], list | tuple | np.ndarray):
        raise InputError("The rows of the data differ in length. Give one value for each column.")
    if array.ndim > 2:
        raise InputError(f"The data must have rows and columns, but has shape {array.shape}.")
    matrix = array[:, None] if array.ndim == 1 else array
    limits.check_width(matrix.shape[1], NAME)
    return matrix
