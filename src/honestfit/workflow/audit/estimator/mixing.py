"""Rows of the user's table in which some cells come from other rows.

An explanation only ever sets a column to a value that some row has. So each altered row is put
together from cells of the user's own table, and the estimator sees the types that it expects.
"""

import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals
import numpy as np
import polars as pl

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk, Inputs
from honestfit.features.layout import Layout
from honestfit.workflow.job import Job

ESTIMATOR_LOCK = threading.Lock()  # the estimator may not be safe on threads


@dataclass(frozen=True, eq=False)
class RowMixer:
    """Builds rows of the user's table whose predictors have given values."""

    table: Any
    layout: Layout
    positions: dict[int, int]  # each predictor's column, if the estimator sees it
    known: Chunk  # the rows that can lend cells, as arrays and in the table's order

    @classmethod
    def of(cls, job: Job, table: Any, hidden: Collection[int], known: Chunk) -> "RowMixer":
        layout = job.rows.encoding.layout
        seen = visible_names(job, hidden)
        positions = {j: seen.index(name) for j, name in enumerate(layout.names) if name in seen}
        return cls(table, layout, positions, known.take(np.argsort(known.row)))

    @cached_property
    def _orders(self) -> dict[int, Ints]:
        """For each predictor, the order that sorts the known rows by it."""
        return {j: np.argsort(self.layout.values_of(self.known, j)) for j in self.positions}

    def rows_like(self, rows: Ints, wanted: Inputs) -> Any:
        """Return these rows of the table, with cells of other rows where `wanted` differs."""
        own = self.known.take(np.searchsorted(self.known.row, rows))
        sources = {}
        for j, position in self.positions.items():
            values = self.layout.values_of(wanted, j)
            if (changed := values != self.layout.values_of(own, j)).any():
                sources[position] = np.where(changed, self._nearest_rows(j, values), rows)
        return mix_rows(self.table, rows, sources)

    def _nearest_rows(self, j: int, values: Floats | Ints) -> Ints:
        """Return, for each value, a row whose predictor j is nearest to it. Gaps sort last."""
        order = self._orders[j]
        ordered = self.layout.values_of(self.known, j)[order]
        above = np.minimum(np.searchsorted(ordered, values), len(order) - 1)
        below = np.maximum(above - 1, 0)
        nearest = np.where(values - ordered[below] < ordered[above] - values, below, above)
        return np.asarray(self.known.row[order[nearest]])


def visible_names(job: Job, hidden: Collection[int]) -> list[str]:
    """Return the names of the columns that the estimator sees."""
    return [column.name for j, column in enumerate(job.source.columns) if j not in hidden]


def mix_rows(table: Any, rows: Ints, sources: Mapping[int, Ints]) -> Any:
    """Return these rows of a table, with some columns taken from other rows instead."""
    if isinstance(table, np.ndarray):
        mixed = table[rows]
        for position, source in sources.items():
            mixed[:, position] = table[source, position]
        return mixed
    frame = narwhals.from_native(table, eager_only=True)
    columns = [frame[:, position][source] for position, source in sources.items()]
    return narwhals.maybe_reset_index(frame[rows].with_columns(columns)).to_native()


def stack_rows(table: Any, background: Any) -> Any:
    """Return the rows of `table` above those of `background`, in the type of the latter."""
    if isinstance(background, np.ndarray):
        return np.vstack([np.asarray(table), background])
    lower = narwhals.from_native(background, eager_only=True)
    if type(table) is not type(background):
        is_array = isinstance(table, np.ndarray)
        columns = (
            table.T if is_array else map(np.asarray, narwhals.from_native(table).iter_columns())
        )
        named = dict(zip(lower.columns, columns, strict=True))
        table = narwhals.from_dict(named, backend=lower.implementation).to_native()
    if isinstance(background, pl.DataFrame):
        return pl.concat([table, background], how="vertical_relaxed")
    return narwhals.concat([narwhals.from_native(table), lower]).to_native()
