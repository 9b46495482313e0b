"""One column's values as a format stores them: a numpy array of numbers, or a polars series."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Cells = NDArray[Any] | pl.Series


def holds_numbers(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray) or cells.dtype.is_numeric()


def holds_fractions(cells: Cells) -> bool:
    """Say whether the column is stored as floats, and some are not whole numbers."""
    floats = cells.dtype.kind == "f" if isinstance(cells, np.ndarray) else cells.dtype.is_float()
    if not floats:
        return False
    values = np.asarray(cells)
    return bool((values > np.floor(values)).any())


def holds_booleans(cells: Cells) -> bool:
    """Say whether the column is a numpy array of true and false."""
    return isinstance(cells, np.ndarray) and cells.dtype.kind == "b"


def as_series(cells: Cells) -> pl.Series:
    """Return the column as a polars series, in which NaN has become null."""
    if isinstance(cells, np.ndarray):
        return pl.Series(cells.astype(cells.dtype.newbyteorder("=")), nan_to_null=True)
    return cells
