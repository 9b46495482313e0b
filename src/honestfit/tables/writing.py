"""CSV output that a spreadsheet cannot mistake for formulas."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from honestfit.runtime.files import atomic_output

if TYPE_CHECKING:
    import polars as pl

# Spreadsheets skip leading spaces, and some accept the full-width signs.
_FORMULA = r"^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])"
_SIGNED_NUMBER = r"^ *[+-](?:[0-9][0-9.,]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?%? *$"


def safe_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Numbers stay as they are."""
    risky = re.match(_FORMULA, text) and not re.fullmatch(_SIGNED_NUMBER, text)
    return "'" + text if risky else text


def write_csv(frames: Iterable[pl.DataFrame], path: str | os.PathLike[str] | None) -> None:
    """Write frames with the same columns as one file, or to standard output if `path` is None."""
    if path is None:
        for text in _csv_texts(frames):
            sys.stdout.write(text)
        sys.stdout.flush()
        return
    with atomic_output(path) as stream:
        for text in _csv_texts(frames):
            stream.write(text.encode())


def _csv_texts(frames: Iterable[pl.DataFrame]) -> Iterator[str]:
    import polars as pl

    for index, frame in enumerate(frames):
        if index == 0:
            names = [safe_cell(name) for name in frame.columns]
            yield pl.DataFrame([names], orient="row").write_csv(include_header=False)
        safe = pl.DataFrame([_safe_column(column) for column in frame])
        yield safe.write_csv(include_header=False)


def _safe_column(column: pl.Series) -> pl.Series:
    import polars as pl

    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    text = column.cast(pl.String)
    risky = text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED_NUMBER)
    return ("'" + text).zip_with(risky, text).alias(column.name)
