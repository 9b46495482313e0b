"""Matching patterns in a polars column of text, with the results as numpy arrays."""

import polars as pl

from honestfit.arrays import Bools, Floats


def named_groups(text: pl.Series, pattern: str) -> pl.DataFrame:
    """Return one column for each named group of the pattern."""
    return text.str.extract_groups(pattern).struct.unnest()


def as_mask(series: pl.Series) -> Bools:
    """Return a column of true and false as an array, with null as false."""
    return series.fill_null(False).to_numpy()


def as_floats(text: pl.Series, otherwise: float) -> Floats:
    """Return the digits that a group matched as floats, and `otherwise` where it matched none."""
    return text.cast(pl.Float64, strict=False).fill_null(otherwise).to_numpy()


def matches(text: pl.Series, pattern: str) -> Bools:
    """Mark the cells in which the pattern occurs."""
    return as_mask(text.str.contains(pattern))
