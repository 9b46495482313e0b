"""What pandas writes into a Parquet or Feather file about its frame, and polars does not apply."""

import json
from dataclasses import dataclass

import numpy as np
import polars as pl

from honestfit.tables.formats.file_bytes import FileBytes

_DASK_INDEX = "__null_dask_index__"
_MOST_FOOTER_BYTES = 2**27
# The numpy unit that a period's frequency counts in from 1970, and how many of them it lasts.
_PERIOD_UNITS = {
    "Y": ("Y", 1),
    "A": ("Y", 1),
    "Q": ("M", 3),
    "M": ("M", 1),
    "W": ("D", 7),
    "D": ("D", 1),
    "h": ("h", 1),
    "H": ("h", 1),
    "min": ("m", 1),
    "T": ("m", 1),
    "s": ("s", 1),
    "S": ("s", 1),
}
_FIRST_WEEK = -10  # days from 1970 to the Monday on which week 0 starts


@dataclass(frozen=True)
class PandasMetadata:
    """The names of the stored columns that pandas gave a meaning of its own."""

    row_labels: frozenset[str] = frozenset()  # the stored index, where it has no name
    categories: frozenset[str] = frozenset()

    @classmethod
    def of(cls, file: FileBytes, magic_bytes: int) -> "PandasMetadata":
        """Read the JSON in the footer, whose length stands before the closing magic bytes."""
        end = max(0, file.size - magic_bytes - 4)
        length = min(int.from_bytes(file.read(end, 4), "little"), end, _MOST_FOOTER_BYTES)
        footer = file.read(end - length, length)
        for opening in (b'{"index_columns"', b'{"column_indexes"'):  # of pyarrow, and fastparquet
            if (start := footer.find(opening)) >= 0:
                return cls._parsed(footer[start:].decode(errors="replace"))
        return cls()

    @classmethod
    def _parsed(cls, text: str) -> "PandasMetadata":
        try:
            found, _ = json.JSONDecoder().raw_decode(text)
            columns = {column["field_name"]: column for column in found["columns"]}
            unnamed = [key for key in columns if columns[key]["name"] in (None, _DASK_INDEX)]
            return cls(
                frozenset(key for key in unnamed if key in found["index_columns"]),
                frozenset(key for key in columns if columns[key]["pandas_type"] == "categorical"),
            )
        except (ValueError, KeyError, TypeError):
            return cls()


def from_extension_type(cells: pl.Series) -> pl.Series:
    """Return a column of pandas' periods as their starts, and one of its intervals as labels."""
    dtype = cells.dtype
    if not isinstance(dtype, pl.Extension):
        return cells
    stored = cells.ext.storage()
    if dtype.ext_name() == "pandas.interval":
        left, right = (stored.struct.field(side).cast(pl.String) for side in ("left", "right"))
        return (left + " to " + right).cast(pl.Categorical)
    if dtype.ext_name() != "pandas.period":
        return stored
    frequency = json.loads(dtype.ext_metadata() or "{}").get("freq", "").partition("-")[0]
    if frequency not in _PERIOD_UNITS:
        return cells
    unit, length = _PERIOD_UNITS[frequency]
    counts = stored.fill_null(0).to_numpy() * length + (_FIRST_WEEK if frequency == "W" else 0)
    starts = pl.Series(np.asarray(counts).astype(f"datetime64[{unit}]").astype("datetime64[us]"))
    return starts.set(stored.is_null(), None)
