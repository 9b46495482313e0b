"""Delimited text that holds only bare numbers and plain words.

Loading polars takes longer than a small job does, so a small file of this kind is split here.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from honestfit.frozen import frozen
from honestfit.tables import limits
from honestfit.tables.cells import Cells, Words
from honestfit.tables.edges import Row
from honestfit.tables.options import ReadOptions
from honestfit.tables.parts import Loaded, Part
from honestfit.tables.records import open_quote, split_rows
from honestfit.tables.words import MARKERS, is_plain_word

if TYPE_CHECKING:
    import polars as pl

_MOST_BYTES, _MOST_BYTES_BESIDE_POLARS = 2**20, 2**16
_WHOLE = re.compile(r"-?[0-9]{1,18}")
_DECIMAL = re.compile(r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_MAYBE_THOUSANDS = re.compile(r"-?[0-9]+|-?[1-9][0-9]{0,2}\.[0-9]{3}")

Markers = dict[str, list[str]]


@frozen
class PlainPart(Part):
    cells: dict[str, Cells]
    markers: Markers
    as_block: Callable[[], Part]  # the same rows, for their text and their line numbers

    def load(self, names: Sequence[str]) -> Loaded:
        return Loaded(len(next(iter(self.cells.values()))), self.cells, self, markers=self.markers)

    def written(self, name: str) -> pl.Series | None:
        return self.as_block().written(name)

    def locate(self, row: int) -> str | None:
        return self.as_block().locate(row)


def guess_types(names: Sequence[str], rows: Sequence[Row], options: ReadOptions) -> dict[str, type]:
    """Columns that can be parsed straight to numbers. A wrong guess costs only time."""
    columns = zip(*(row for row in rows if len(row) >= len(names)), strict=False)
    found = (_type(set(column) - _gaps(column), options) for column in columns)
    return dict.fromkeys(names, str) | dict(zip(names, found, strict=False))


def worth_trying(
    size: int, types: Mapping[str, type], head: Sequence[Row], options: ReadOptions
) -> bool:
    most = _MOST_BYTES_BESIDE_POLARS if "polars" in sys.modules else _MOST_BYTES
    if size > min(most, options.memory // 128) or options.scheduler or len(types) < 2:
        return False
    cells = (
        cell for row in head for cell, kind in zip(row, types.values(), strict=False) if kind is str
    )
    return all(map(is_plain_word, set(cells) - {""}))


def plain_cells(
    block: bytes, separator: str, names: Sequence[str], options: ReadOptions
) -> tuple[dict[str, Cells], Markers] | None:
    """None if any row or cell needs the full reader."""
    if not block.isascii() or open_quote(block, separator) is not None:
        return None
    rows = [cells for _, _, cells in split_rows(block.decode(), separator)]
    if set(map(len, rows)) != {len(names)} or not all(map(any, rows)):
        return None
    found, markers = {}, {}
    for name, column in zip(names, zip(*rows, strict=True), strict=True):
        gaps = _gaps(column)
        kind = _type(set(column) - gaps, options)
        if (cells := _parsed(column, kind, gaps)) is None:
            return None
        found[name], markers[name] = cells, sorted(gaps - {""})
    return found, markers


def _gaps(column: Sequence[str]) -> set[str]:
    return {cell for cell in set(column) if not cell or cell.lower() in MARKERS}


def _type(cells: Collection[str], options: ReadOptions) -> type:
    if cells and all(map(_WHOLE.fullmatch, cells)):
        return int
    if cells and options.decimal != "," and all(map(_DECIMAL.fullmatch, cells)):
        # A point that is never proved to be a decimal mark is left to the evidence.
        return float if options.decimal or not all(map(_MAYBE_THOUSANDS.fullmatch, cells)) else str
    return str


def _parsed(column: Sequence[str], kind: type, gaps: set[str]) -> Cells | None:
    if kind is str:
        return Words.of([cell or None for cell in column])
    if gaps:
        column, kind = ["nan" if cell in gaps else cell for cell in column], float
    values: NDArray[Any] = np.fromiter(map(kind, column), kind, len(column))
    return None if kind is float and (np.abs(values) >= limits.EXACT_FLOATS).any() else values
