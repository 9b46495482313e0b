"""The table of out-of-fold predictions, which `--oof` writes and `result.oof` holds."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.features.selection import named_like_an_id
from honestfit.runtime import progress
from honestfit.tables.batch import Batch
from honestfit.tables.writing import write_csv
from honestfit.workflow.comparison import Comparison
from honestfit.workflow.job import Job
from honestfit.workflow.predict import named_frame


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """The returned model's predictions, then every candidate's, in the target's units."""

    job: Job
    comparison: Comparison
    chosen: str

    def write(self, path: str | os.PathLike[str]) -> None:
        write_csv(self._frames(), path)

    def frame(self) -> pl.DataFrame:
        """Return the whole table. Ids and folds that a file spells as integers become integers."""
        frame = pl.concat(self._frames(), how="vertical_relaxed")
        return frame.with_columns(_integers_or_text(column) for column in frame)

    def on_demand(self) -> Callable[[], pl.DataFrame]:
        """Return a function that gives `frame()`.

        A table that is held in memory is answered now, so that the result need not keep its fits. A
        streamed one may not fit in memory, and is read again only if the function is called.
        """
        return partial(pl.DataFrame.clone, self.frame()) if self.job.rows.small else self.frame

    def _frames(self) -> Iterator[pl.DataFrame]:
        job, fits, held_out = self.job, self.comparison.fits, self.comparison.held_out
        ids = _IdColumn.of(job)
        if job.rows.small:
            scored = np.array([held_out.predictions(j) for j in range(len(fits.names))])
            yield self._frame_of(held_out.rows(), scored, ids)
        else:
            total = sum(job.rows.size(fold.test) for fold in fits.folds)
            with progress.stage("Listing out-of-fold predictions", total) as advance:
                for chunk in fits.scored(job.rows).chunks():
                    yield self._frame_of(chunk, fits.predictions(chunk), ids)
                    advance(len(chunk))

    def _frame_of(self, chunk: Chunk, predictions: Floats, ids: "_IdColumn | None") -> pl.DataFrame:
        roles, names = self.job.roles, self.comparison.names
        predicted = dict(zip(names, roles.target.to_units(predictions), strict=True))
        truth = roles.target.to_units(chunk.y)
        if roles.target.is_transformed:  # undo the rounding of the way there and back
            truth = np.array([float(f"{value:.13g}") for value in truth])
        columns: list[tuple[str, Any]] = [("row", chunk.row + 1)]
        if ids is not None:
            columns.append((ids.name, ids.next_values(chunk.row)))
        columns += [("fold", self._fold_of_cell().gather(chunk.cell)), (roles.target.name, truth)]
        if roles.weights:
            columns.append((roles.weights, chunk.w))
        return named_frame([*columns, ("prediction", predicted[self.chosen]), *predicted.items()])

    def _fold_of_cell(self) -> pl.Series:
        """Return the fold that tests each cell: the user's own label, or else a number from 1."""
        rows = self.job.rows
        if (given := rows.splits.by_fold) is not None:
            return pl.Series([given.label_of(cell) for cell in range(given.cells)])
        numbers = np.zeros(len(rows.cell_sizes), dtype=np.int64)
        for number, fold in enumerate(self.comparison.fits.folds, 1):
            numbers[list(fold.test)] = number
        return pl.Series(numbers)


@dataclass(frozen=True, eq=False)
class _IdColumn:
    """The column that names the rows, read a batch at a time and as the user wrote it."""

    name: str
    batches: Iterator[Batch]

    @classmethod
    def of(cls, job: Job) -> "_IdColumn | None":
        """Prefer a column whose values are all distinct, and then one that is named like an id."""
        distinct, roles = job.prepared.identifiers, job.roles
        taken = (roles.target.name, roles.weights, roles.folds, *job.rows.encoding.layout.names)
        names = [column.name for column in job.source.columns if column.name not in taken]
        named = list(filter(named_like_an_id, names))
        ranked = [*(name for name in named if name in distinct), *distinct, *named]
        return cls(ranked[0], job.source.batches(ranked[:1])) if ranked else None

    def next_values(self, rows: Ints) -> pl.Series:
        """Return the ids of ascending rows that lie in later batches than any asked for before."""
        parts = []
        for batch in self.batches:
            first, stop = np.searchsorted(rows, [batch.start, batch.start + batch.size])
            parts.append(
                batch.original(self.name).gather(rows[first:stop] - batch.start).to_frame()
            )
            if stop == len(rows):
                break
        return pl.concat(parts, how="vertical_relaxed").to_series()


def _integers_or_text(column: pl.Series) -> pl.Series:
    """Return text as integers if nothing is lost by it, as the zeros of 007 would be."""
    if column.dtype != pl.String:
        return column
    integers = column.cast(pl.Int64, strict=False)
    return integers if integers.cast(pl.String).equals(column) else column
