"""Tables held in memory."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from honestfit.arrays import Floats
from honestfit.tables.source import Batch, Column, Labels, Source

BATCH_ROWS = 32_768


class FrameBatch(Batch):
    def __init__(self, frame: pl.DataFrame, start: int) -> None:
        self.frame, self.start, self.size = frame, start, frame.height

    def numbers(self, names: Sequence[str]) -> Floats:
        values = np.empty((len(names), self.size))
        for row, name in zip(values, names, strict=True):
            row[:] = self.frame[name].to_numpy()
        return values

    def labels(self, name: str) -> Labels:
        text = self.frame[name].cast(pl.String)
        names = text.drop_nulls().unique(maintain_order=True)
        codes = text.cast(pl.Enum(names)).to_physical().cast(pl.Int64).fill_null(-1)
        return Labels(codes.to_numpy(), names.to_list())

    def original(self, name: str) -> pl.Series:
        return self.frame[name]


class FrameSource(Source):
    def __init__(self, frame: pl.DataFrame, name: str, columns: Sequence[Column]) -> None:
        self.frame, self.name, self.rows = frame, name, frame.height
        self.columns, self.notes = tuple(columns), ()

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        for start in range(0, self.rows, BATCH_ROWS):
            yield FrameBatch(self.frame.slice(start, BATCH_ROWS), start)
