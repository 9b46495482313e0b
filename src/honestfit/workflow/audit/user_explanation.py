"""Explaining the user's own estimator, which takes their table and not our arrays.

An explanation only ever sets a column to a value that some row has. So each altered row is put
together from cells of the user's own table, and the estimator sees the types that it expects.
"""

import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, cast

import narwhals
import numpy as np
import polars as pl

from honestfit.arrays import Bools, Floats, Ints
from honestfit.data.chunk import Chunk, Inputs
from honestfit.data.metric import Metric
from honestfit.errors import InputError
from honestfit.evaluate.crossfit import CrossFits
from honestfit.explain.explanation import Explanation, explain
from honestfit.features.layout import Layout
from honestfit.models.background import synthetic_background
from honestfit.models.base import Fit
from honestfit.models.shapley import explanation_frame, shapley_values
from honestfit.results.audit import Predicts
from honestfit.results.explanation import Curves, Effect, PairEffect
from honestfit.workflow.job import Job

Predict = Callable[[Any], Floats]  # from rows of the user's table

_ONE_AT_A_TIME = threading.Lock()  # the estimator may not be safe on threads


class UserModel(Predicts, Protocol):
    """The estimator as an audit returns it."""

    @property
    def hidden(self) -> frozenset[int]:
        """The positions of the table's columns that it does not see."""


class _FittedOnTable(Protocol):
    """The estimator as it is fitted on a fold."""

    table: Any
    predictor: Predict


@dataclass(frozen=True, eq=False)
class _Cells:
    """The user's table, and some of its rows as we read them."""

    table: Any
    layout: Layout
    positions: dict[int, int]  # each predictor's column, if the estimator sees it
    known: Chunk  # in the order of the table

    @classmethod
    def of(cls, job: Job, table: Any, hidden: Collection[int], known: Chunk) -> "_Cells":
        layout = job.rows.encoding.layout
        seen = _seen_names(job, hidden)
        positions = {j: seen.index(name) for j, name in enumerate(layout.names) if name in seen}
        return cls(table, layout, positions, known.take(np.argsort(known.row)))

    @cached_property
    def _orders(self) -> dict[int, Ints]:
        return {j: np.argsort(self.layout.values_of(self.known, j)) for j in self.positions}

    def rebuilt(self, rows: Ints, wanted: Inputs) -> Any:
        """Return these rows of the table, with cells of other rows where `wanted` differs."""
        own = self.known.take(np.searchsorted(self.known.row, rows))
        sources = {}
        for j, position in self.positions.items():
            values = self.layout.values_of(wanted, j)
            if (changed := values != self.layout.values_of(own, j)).any():
                sources[position] = np.where(changed, self._nearest_rows(j, values), rows)
        return _mixed(self.table, rows, sources)

    def _nearest_rows(self, j: int, values: Floats | Ints) -> Ints:
        """Return, for each value, a row whose predictor j is nearest to it. Gaps sort last."""
        order = self._orders[j]
        ordered = self.layout.values_of(self.known, j)[order]
        above = np.minimum(np.searchsorted(ordered, values), len(order) - 1)
        below = np.maximum(above - 1, 0)
        nearest = np.where(values - ordered[below] < ordered[above] - values, below, above)
        return np.asarray(self.known.row[order[nearest]])


@dataclass(frozen=True, eq=False)
class _AlterableModel:
    """The estimator as a `Model` of rows whose predictors have been altered."""

    predictor: Predict
    cells: _Cells

    def predict(self, inputs: Inputs) -> Floats:
        assert isinstance(inputs, Chunk)
        table = self.cells.rebuilt(inputs.row, inputs)
        with _ONE_AT_A_TIME:
            try:
                return self.predictor(table)
            except Exception as error:  # an estimator can fail in any way
                raise InputError(
                    f"Your estimator fails on rows that mix the values of others: {error}"
                ) from error


@dataclass(frozen=True, eq=False)
class _CurvesIfPossible:
    """Leaves curves out of the report and the JSON if the estimator refuses the rows they need."""

    curves: Curves

    @property
    def effects(self) -> tuple[Effect, ...]:
        with suppress(InputError):
            return self.curves.effects
        return ()

    @property
    def brief_effects(self) -> tuple[Effect, ...]:
        with suppress(InputError):
            return self.curves.brief_effects
        return ()

    @property
    def pair_effects(self) -> tuple[PairEffect, ...]:
        with suppress(InputError):
            return self.curves.pair_effects
        return ()

    def frame(self, column: str, by: str | None) -> pl.DataFrame:
        return self.curves.frame(column, by)


def explain_user_estimator(
    job: Job, fits: CrossFits, name: str, held_out: Chunk, hidden: Collection[int], metric: Metric
) -> tuple[Explanation, list[str]]:
    """Return the estimator's explanation, or else a line on why it has none."""
    table = cast(_FittedOnTable, fits.final[name].model).table
    if len(table.shape) == 1:
        return Explanation(), []
    cells = _Cells.of(job, table, hidden, Chunk.join([job.rows.sample, held_out]))

    def alterable(fit: Fit) -> Fit:
        return Fit(_AlterableModel(cast(_FittedOnTable, fit.model).predictor, cells))

    refits, final = list(map(alterable, fits.fits[name])), alterable(fits.final[name])
    fits = replace(fits, fits={name: refits}, final={name: final})
    try:
        found = explain(job.rows, fits, name, held_out, metric)
    except InputError as error:
        return Explanation(), [f"Importance and curves. {error}"]
    return replace(found, curves=found.curves and _CurvesIfPossible(found.curves)), []


class Background(NamedTuple):
    """Made-up rows in the type of the user's table, and the names of their columns."""

    table: Any
    names: list[str]


def _seen_names(job: Job, hidden: Collection[int]) -> list[str]:
    return [column.name for j, column in enumerate(job.source.columns) if j not in hidden]


def background_table(job: Job, table: Any, hidden: Collection[int]) -> Background | None:
    """Return rows of the user's own type to explain against, or None for a lone series."""
    if len(table.shape) == 1:
        return None
    sample, seed = job.rows.sample, job.rows.splits.seed
    wanted = synthetic_background(sample, seed)
    rows = np.random.default_rng(seed).choice(sample.row, len(wanted))
    made_up = _Cells.of(job, table, hidden, sample).rebuilt(rows, wanted)
    return Background(made_up, _seen_names(job, hidden))


def explain_table(predict: Predict, table: Any, background: Background | None) -> pl.DataFrame:
    """Return the base, each column's Shapley value and the prediction, for each row of `table`."""
    if background is None:
        raise InputError("Your estimator takes a single column, so there is nothing to share out.")
    count, width = table.shape
    both = _stacked(table, background.table)

    def predict_mixed(moved: Bools, rows: Ints, starts: Ints) -> Floats:
        mixed = _mixed(both, rows, dict(enumerate(np.where(moved, rows, count + starts))))
        with _ONE_AT_A_TIME:
            return predict(mixed)

    predictions, at_background = predict(table), predict(background.table)
    values = shapley_values(predict_mixed, predictions, at_background, width)
    explained = np.vstack([np.full(count, at_background.mean()), values, predictions])
    return explanation_frame(background.names, explained)


def _mixed(table: Any, rows: Ints, sources: Mapping[int, Ints]) -> Any:
    """Return these rows of a table, with some columns taken from other rows instead."""
    if isinstance(table, np.ndarray):
        mixed = table[rows]
        for position, source in sources.items():
            mixed[:, position] = table[source, position]
        return mixed
    frame = narwhals.from_native(table, eager_only=True)
    columns = [frame[:, position][source] for position, source in sources.items()]
    return narwhals.maybe_reset_index(frame[rows].with_columns(columns)).to_native()


def _stacked(table: Any, background: Any) -> Any:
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
