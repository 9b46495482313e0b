"""Placing a separate target, weights or groups beside the predictors."""

from collections.abc import Mapping
from typing import Any

from narwhals import dependencies as frames

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.tables.cells import Cells
from honestfit.tables.formats.frames import cells_of, columns_of


def with_extras(X: Any, extras: Mapping[str, Any], options: ReadOptions) -> dict[str, Cells]:
    """Add columns by position, unless pandas indexes say that this would be wrong."""
    cells = columns_of(X, options)
    rows = len(next(iter(cells.values()), ()))
    for name, values in extras.items():
        if name in cells:
            raise InputError(
                f"X already has a column {name!r}. Remove it from X, or pass the whole table "
                "and the column's name."
            )
        column = cells_of(values, name)
        if cells and len(column) != rows:
            raise InputError(
                f"X has {rows:,} rows, but {name!r} has {len(column):,} values. "
                "Give one value for each row."
            )
        cells[name] = column
    _check_order({**(X if isinstance(X, Mapping) else {"X": X}), **extras})
    return cells


def _check_order(inputs: Mapping[Any, Any]) -> None:
    """Refuse equal indexes in different orders. Either pairing could be the one that is meant."""
    indexes = [
        (name, values.index)
        for name, values in inputs.items()
        if frames.is_pandas_series(values) or frames.is_pandas_dataframe(values)
    ]
    for name, index in indexes[1:]:
        first_name, first = indexes[0]
        if not index.equals(first) and index.isin(first).all() and first.isin(index).all():
            raise InputError(
                f"{first_name!r} and {name!r} have the same index labels in different orders. "
                "Pair them by label with y.loc[X.index], or by position with y.to_numpy()."
            )
