"""CSV output that a spreadsheet cannot mistake for formulas."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext

import polars as pl

from honestfit.runtime.files import atomic_output
from honestfit.runtime.forking import require_polars

# Spreadsheets skip leading spaces, and some accept the full-width signs.
_FORMULA = r"^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])"
_SIGNED_NUMBER = r"^ *[+-](?:[0-9][0-9.,]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?%? *$"


def safe_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Numbers stay as they are."""
    risky = re.match(_FORMULA, text) and not re.fullmatch(_SIGNED_NUMBER, text)
    return "'" + text if risky else text


def unescaped(text: pl.Series) -> pl.Series:
    """Undo `safe_cell`."""
    if not text.str.starts_with("'").any():
        return text
    bare = text.str.strip_prefix("'")
    return bare.zip_with(_is_formula(bare), text)


def write_csv(frames: Iterable[pl.DataFrame], path: str | os.PathLike[str] | None) -> int:
    """Write frames with the same columns as one file, or to standard output if `path` is None.

    Returns how many cells were given an apostrophe.
    """
    require_polars()
    escaped = 0
    with nullcontext() if path is None else atomic_output(path) as stream:
        for text, count in _csv_texts(frames):
            escaped += count
            if stream is None:
                print(text, end="", flush=True)
            else:
                stream.write(text.encode())
    return escaped


def _csv_texts(frames: Iterable[pl.DataFrame]) -> Iterator[tuple[str, int]]:
    """Yield the header and then each frame as CSV, with the count of cells that were escaped."""
    for index, frame in enumerate(frames):
        if index == 0:
            names = [safe_cell(name) for name in frame.columns]
            yield pl.DataFrame([names], orient="row").write_csv(include_header=False), 0
        columns, escaped = frame.get_columns(), 0
        for place, column in enumerate(columns):
            if column.dtype in (pl.String, pl.Categorical, pl.Enum):
                text = column.cast(pl.String)
                escaped += int((risky := _is_formula(text)).sum())
                columns[place] = ("'" + text).zip_with(risky, text).alias(column.name)
        yield pl.DataFrame(columns).write_csv(include_header=False), escaped


def _is_formula(text: pl.Series) -> pl.Series:
    return text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED_NUMBER)
