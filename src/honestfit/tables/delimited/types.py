"""A first guess at each column's type, so that polars can parse numbers as it reads them."""

import re
from collections.abc import Sequence

import polars as pl

from honestfit.options.reading import ReadOptions
from honestfit.tables.inference.text_rows import Row
from honestfit.tables.values.words import MARKERS

_WHOLE = re.compile(r"-?[0-9]{1,18}")
_DECIMAL = re.compile(r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_MAYBE_THOUSANDS = re.compile(r"-?[0-9]+|-?[1-9][0-9]{0,2}\.[0-9]{3}")


def guess_types(
    names: Sequence[str], rows: Sequence[Row], options: ReadOptions
) -> dict[str, type[pl.DataType]]:
    """Return the type that each column has in these first rows. A wrong guess costs only time."""
    columns = zip(*(row for row in rows if len(row) >= len(names)), strict=False)
    found = (_type_of(column, options) for column in columns)
    return dict.fromkeys(names, pl.String) | dict(zip(names, found, strict=False))


def _type_of(column: Sequence[str], options: ReadOptions) -> type[pl.DataType]:
    values = {value for value in column if value and value.lower() not in MARKERS}
    if values and all(map(_WHOLE.fullmatch, values)):
        return pl.Int64
    decimals = values and options.decimal != "," and all(map(_DECIMAL.fullmatch, values))
    # A point that is never proved to be a decimal mark is left to the evidence.
    if decimals and (options.decimal or not all(map(_MAYBE_THOUSANDS.fullmatch, values))):
        return pl.Float64
    return pl.String
