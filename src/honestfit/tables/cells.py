"""One column's values as a format stores them: a numpy array of numbers, or a polars series."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Cells = NDArray[Any] | pl.Series


def holds_numbers(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray) or cells.dtype.is_numeric()


def holds_fractions(cells: Cells) -> bool:
    floats = cells.dtype.kind == "f" if isinstance(cells, np.ndarray) else cells.dtype.is_float()
    if not floats:
        return False
    values = np.asarray(cells)
    return bool((values > np.floor(values)).any())


def holds_truths(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind == "b"


def as_series(cells: Cells) -> pl.Series:
    if isinstance(cells, np.ndarray):
        return pl.Series(cells.astype(cells.dtype.newbyteorder("=")), nan_to_null=True)
    return cells
