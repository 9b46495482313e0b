"""Tables that the user holds in memory: frames, arrays, lists and dicts of columns."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from honestfit.errors import InputError
from honestfit.tables import limits
from honestfit.tables.cells import Cells, Words, holds_numbers, holds_truths
from honestfit.tables.names import usable_names
from honestfit.tables.options import ReadOptions
from honestfit.tables.parts import HeldPart, RawTable

NAME = "the data"
_FEW_ROWS, _FEW_COLUMNS = 5000, 8
_ACCEPTED = "a path, a pandas, polars, Arrow or Dask frame, a dict of columns or a 2-D array"


def is_from(value: object, library: str, *types: str) -> bool:
    """isinstance, without importing a library that the user has not."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in types))


def held_table(cells: Mapping[str, Cells], name: str = NAME, notes: Sequence[str] = ()) -> RawTable:
    sizes = {key: len(column) for key, column in cells.items()}
    first, size = next(iter(sizes.items()), ("", 0))
    for key, other in sizes.items():
        if other != size:
            raise InputError(
                f"{key!r} has {other:,} values, but column {first!r} has {size:,}. "
                "Give one value for each row."
            )
    numeric = frozenset(key for key, column in cells.items() if holds_numbers(column))
    logical = frozenset(key for key in numeric if holds_truths(cells[key]))
    parts = HeldPart(size, cells).split()
    return RawTable(name, list(cells), parts, notes, numeric=numeric, logical=logical)


def columns_of(data: Any, options: ReadOptions) -> dict[str, Cells]:
    """The table's columns by name, as views wherever they hold plain numbers."""
    if is_from(data, "pandas", "Series") or is_from(data, "polars", "Series"):
        data = {"x0" if data.name in (None, "") else data.name: data}
    elif is_from(data, "polars", "LazyFrame"):
        data = data.collect()
    elif isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        data = {key: [row.get(key) for row in data] for key in keys}
    if isinstance(data, Mapping):
        pairs = list(data.items())
    elif is_from(data, "pandas", "DataFrame"):
        pairs = _pandas_columns(data)
    elif is_from(data, "polars", "DataFrame"):
        pairs = [(column.name, column) for column in data]
    elif is_from(data, "pyarrow", "Table", "RecordBatch"):
        pairs = list(zip(data.column_names, data.columns, strict=True))
    elif hasattr(data, "__arrow_c_stream__"):
        import polars as pl

        return columns_of(pl.DataFrame(data), options)
    elif isinstance(data, np.ndarray) and data.dtype.names:
        pairs = [(name, data[name]) for name in data.dtype.names]
    else:
        pairs = [(f"x{index}", column) for index, column in enumerate(_matrix(data).T)]
    limits.check_width(len(pairs), NAME)
    names = usable_names([_name(key) for key, _ in pairs], NAME, options.rename_duplicates)
    return {name: cells_of(values, name) for name, (_, values) in zip(names, pairs, strict=True)}


def cells_of(values: Any, name: str) -> Cells:
    """One column, from anything 1-D or with a single column."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "fiub":
        return values
    if is_from(values, "polars", "Series"):
        return _simplified(values)
    if is_from(values, "pyarrow", "Array", "ChunkedArray"):
        import polars as pl

        return _simplified(pl.Series(values))
    if is_from(values, "pandas", "DataFrame") and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if is_from(values, "pandas", "Series", "Index", "Categorical") or hasattr(values, "isna"):
        if values.ndim == 1 and not isinstance(values.dtype, np.dtype):
            few = values.dtype.name in ("str", "string") and len(values) <= _FEW_ROWS
            if few and (words := Words.of(values.to_numpy(object, na_value=None).tolist())):
                return words
            from honestfit.tables.objects import from_extension

            return _simplified(from_extension(values))
        values = values.to_numpy()
    array = _array(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name!r} must be one column of values, but has shape {array.shape}.")
    if isinstance(array, np.ma.MaskedArray):
        numeric = array.dtype.kind in "fiub"
        array = np.ma.filled(array.astype(float if numeric else object), np.nan)
    if array.dtype.kind in "fiub":
        return np.asarray(array)
    if array.dtype.kind == "c":
        raise InputError(f"{name!r} holds complex numbers. Give real ones.")
    if array.dtype.kind in "OU" and len(array) <= _FEW_ROWS and (words := Words.of(array.tolist())):
        return words
    from honestfit.tables.objects import from_array

    return from_array(array)


def _pandas_columns(frame: Any) -> list[tuple[Any, Any]]:
    """A Series costs more to make than a short column does to copy, so floats come together."""
    if len(frame) <= _FEW_ROWS and frame.shape[1] > _FEW_COLUMNS:
        floats = [dtype == np.float64 for dtype in frame.dtypes.tolist()]
        if sum(floats) > _FEW_COLUMNS:
            block = frame if all(floats) else frame.take(np.flatnonzero(floats), axis=1)
            numbers = iter(block.to_numpy().T)
            return [
                (name, next(numbers) if floats[j] else frame.iloc[:, j])
                for j, name in enumerate(frame.columns.tolist())
            ]
    return list(frame.items())


def _simplified(series: Any) -> Cells:
    """Decimals as the whole or floating numbers that the rest of the reader knows."""
    import polars as pl

    if series.dtype == pl.Object:
        return cells_of(np.fromiter(series, dtype=object), series.name)
    if series.dtype == pl.Decimal:
        series = series.cast(pl.Float64 if series.dtype.scale else pl.Int128)
    return series  # type: ignore[no-any-return]


def _name(key: object) -> str:
    if isinstance(key, tuple):
        return "_".join(str(level) for level in key if str(level))
    return "" if key is None else str(key)


def _array(values: Any) -> Any:
    if isinstance(values, np.ndarray):
        return np.asarray(values) if isinstance(values, np.matrix) else values
    try:
        array = np.asarray(values)
    except ValueError:
        return np.asarray(values, dtype=object)
    # numpy turns numbers beside text into text, and long ids beside a gap into rounded floats.
    rounded = array.dtype.kind == "f" and bool((np.abs(array) >= limits.EXACT_FLOATS).any())
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" or rounded else array


def _matrix(data: Any) -> Any:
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
