"""Batches: consecutive rows of a table, whose columns are given as numbers or as labels."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from honestfit.arrays import Floats
from honestfit.errors import InputError
from honestfit.tables.cells import Cells, as_series
from honestfit.tables.columns import Labels
from honestfit.tables.parts import LoadedPart, locate_row
from honestfit.tables.values.convert import is_text, number_labels, to_labels, to_numbers
from honestfit.tables.values.reading import Reading

_MOST_CACHED_LEVELS = 2048  # the names of more would take as much memory as the column itself


@dataclass(frozen=True, eq=False)
class Batcher:
    """All that a worker needs to turn a loaded part into batches."""

    table: str
    readings: Mapping[str, Reading]
    batch_rows: int

    def batches(self, loaded: LoadedPart, start: int) -> Iterator["Batch"]:
        """Cut a part, which has `start` rows before it, into batches of nearly equal size."""
        count = math.ceil(loaded.size / self.batch_rows)
        for index in range(count):
            rows = slice(loaded.size * index // count, loaded.size * (index + 1) // count)
            yield Batch(self, loaded, start, rows)


class Batch:
    """`size` consecutive rows, after `start` others. Every pass has the same batches."""

    def __init__(self, batcher: Batcher, loaded: LoadedPart, part_start: int, rows: slice) -> None:
        self.start, self.size = part_start + rows.start, rows.stop - rows.start
        self._batcher, self._loaded, self._rows = batcher, loaded, rows
        # A held table keeps its batches, so its text is parsed once and not on every pass.
        self._parsed: dict[str, Floats] = {}
        self._labels: dict[str, Labels] = {}

    def numbers(self, names: Sequence[str]) -> Floats:
        """Return these columns as numbers, of shape (len(names), size).

        Gaps are NaN and dates are days since 1970. Infinity is an error that names the cell.
        """
        values = np.empty((len(names), self.size))
        for row, name in zip(values, names, strict=True):
            row[:] = self._numbers(name)
        if np.isinf(values).any():
            position, index = np.argwhere(np.isinf(values.T))[0]
            raise InputError(
                f"Column {names[index]!r} is infinite in {self._locate(int(position))}. "
                f"Correct it, or add --na={values[index, position]} to read it as missing."
            )
        return values

    def labels(self, name: str) -> Labels:
        """Return any column as labels.

        Equal numbers get one label whatever their type: 1.0 is "1".
        """
        if name in self._labels:
            return self._labels[name]
        reading, cells = self._batcher.readings[name], self._cells(name)
        if isinstance(cells, np.ndarray) and reading.form != "text":
            return number_labels(cells, reading.missing).renamed(reading.merges)

        cells = self.original(name) if reading.form == "text" else as_series(cells)
        labels = to_labels(cells, reading).renamed(reading.merges)
        if len(labels.names) <= _MOST_CACHED_LEVELS:
            labels.codes.flags.writeable = False
            self._labels[name] = labels
        return labels

    def original(self, name: str) -> pl.Series:
        """Return the column as the user wrote it, for ids that are copied to an output."""
        cells = as_series(self._cells(name))
        if cells.dtype.is_numeric() and (text := self._loaded.part.written(name)) is not None:
            cells = text[self._rows]
        return cells.alias(name)

    def _cells(self, name: str) -> Cells:
        cells = self._loaded.cells[name]
        return cells if self.size == self._loaded.size else cells[self._rows]

    def _numbers(self, name: str) -> Floats:
        if name in self._parsed:
            return self._parsed[name]
        reading, cells = self._batcher.readings[name], self._cells(name)
        if isinstance(cells, np.ndarray) and reading.form in (".", ",", "truth"):
            if reading.missing.numbers:
                return np.where(reading.missing.among(cells), np.nan, cells)
            return cells

        cells = as_series(cells)
        if not is_text(cells):
            values = to_numbers(cells, reading)
            return values if reading.factor == 1 else values * reading.factor
        if reading.form == "text":
            raise InputError(
                f"Column {name!r} of {self._batcher.table} holds text, and numbers are needed. "
                "Choose another column."
            )
        self._parsed[name] = to_numbers(cells, reading) * reading.factor
        return self._parsed[name]

    def _locate(self, position: int) -> str:
        part_start, row = self.start - self._rows.start, self._rows.start + position
        return locate_row(self._loaded.part, part_start, row, self._batcher.table)
