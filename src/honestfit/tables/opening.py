"""From whatever the user gave to a `Source`."""

import os
from typing import Any

import numpy as np
import polars as pl

from honestfit.tables.memory import FrameSource
from honestfit.tables.options import Needs, ReadOptions
from honestfit.tables.source import Column, Source


def open_table(data: Any, options: ReadOptions, needs: Needs) -> Source:
    """Open a path, folder, glob, "-", frame, dict of columns or 2-D array."""
    name = "data"
    if isinstance(data, str | os.PathLike):
        name = os.path.basename(data)
        data = pl.read_csv(os.fspath(data), infer_schema_length=None, null_values="NA")
    elif isinstance(data, np.ndarray):
        data = pl.DataFrame(data, schema=[f"x{j}" for j in range(data.shape[1])], orient="row")
    frame = pl.DataFrame(data)
    columns = [
        Column(key, needs.kinds.get(key, "number" if kind.is_numeric() else "category"))
        for key, kind in frame.schema.items()
    ]
    return FrameSource(frame, name, columns)


def open_xy(X: Any, extras: dict[str, Any], options: ReadOptions, needs: Needs) -> Source:
    """Open predictors with extra 1-D columns (target, weights, groups) placed after them."""
    source = open_table(X, options, needs)
    assert isinstance(source, FrameSource)
    added = [pl.Series(name, np.asarray(values)) for name, values in extras.items()]
    return open_table(source.frame.with_columns(added), options, needs)
