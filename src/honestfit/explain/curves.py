"""The average prediction as a predictor varies, for figures, for the JSON and as a table."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from honestfit.arrays import Bools, Floats
from honestfit.errors import InputError
from honestfit.explain.dependence import PartialDependence
from honestfit.explain.grid import Setting, as_times, grid, labels
from honestfit.features.interactions.terms import distinct_names
from honestfit.features.layout import GAP_LEVEL, Layout
from honestfit.results.explanation import Effect, PairEffect
from honestfit.runtime.threads import map_list
from honestfit.tables.names import matching, some_of

_POINTS = 16  # the values of a number along a curve
_BRIEF_CURVES, _BRIEF_POINTS = 4, 8  # in the JSON
_DRAWN_LEVELS, _TABULATED_LEVELS = 10, 100
_LINES, _DRAWN_LINE_LEVELS = 3, 4  # the values of a second predictor
# Figures and the JSON hold many curves that nobody asked for by name, so they stop sooner.
# These are standard errors, in standard deviations of the target.
_DRAWN_TOLERANCE, _TABULATED_TOLERANCE = 0.0035, 0.002
_RUG_MARKS = 50


@dataclass(frozen=True, eq=False)
class LazyCurves:
    """A model's curves. They cost many predictions, so none is computed before it is needed."""

    dependence: PartialDependence
    leading: tuple[int, ...]
    pairs: tuple[tuple[int, int], ...]  # the predictor along the axis, and the one for the lines

    @property
    def _layout(self) -> Layout:
        return self.dependence.encoding.layout

    @cached_property
    def effects(self) -> tuple[Effect, ...]:
        return self._effects(self.leading, _POINTS)

    @cached_property
    def brief_effects(self) -> tuple[Effect, ...]:
        return self._effects(self.leading[:_BRIEF_CURVES], _BRIEF_POINTS)

    @cached_property
    def pair_effects(self) -> tuple[PairEffect, ...]:
        return tuple(self._pair_effect(j, by) for j, by in self.pairs)

    def frame(self, column: str, by: str | None) -> pl.DataFrame:
        """Return a row for each value of `column`, at each of a few values of `by`."""
        j = self._find(column)
        values = self._grid(j, _POINTS, _TABULATED_LEVELS)
        lines: list[Setting] = [{}]
        if by is not None:
            k = self._find(by)
            if k == j:
                raise InputError(f"by= must name a predictor other than {column!r}.")
            lines = [{k: value} for value in self._grid(k, _LINES, _DRAWN_LEVELS)]
        settings = [{j: value, **line} for line in lines for value in values]
        curves = np.hstack(
            [self.dependence.curve(j, values, line, _TABULATED_TOLERANCE) for line in lines]
        )
        columns = [self._series(k, np.array([each[k] for each in settings])) for k in settings[0]]
        prediction, low, high, *predictors = distinct_names(
            ["prediction", "low", "high", *(each.name for each in columns)]
        )
        names = [*predictors, prediction, low, high]
        return pl.DataFrame(dict(zip(names, [*columns, *curves], strict=True)))

    def _find(self, typed: str) -> int:
        """Return the position of the predictor that the user named."""
        names = self._layout.names
        found = matching(names, str(typed))
        if len(found) != 1:
            raise InputError(f"The model has no predictor {typed!r}. Choose from {some_of(names)}.")
        return names.index(found[0])

    def _grid(self, j: int, points: int, levels: int) -> Floats:
        return grid(self._layout, self.dependence.sample, j, points, levels)

    def _series(self, j: int, values: Floats) -> pl.Series:
        """Return values of a predictor as a column that the model can read back."""
        name, kind = self._layout.names[j], self._layout.kinds[j]
        if kind == "category":
            levels = self._layout.levels[self._layout.categorical.index(j)]
            return pl.Series(name, [levels[int(code)] for code in values]).replace(GAP_LEVEL, None)
        if kind == "date":
            times = pl.Series(name, as_times(values))
            return times if (values % 1).any() else times.dt.date()
        return pl.Series(name, values)

    def _effects(self, predictors: tuple[int, ...], points: int) -> tuple[Effect, ...]:
        effect = partial(self._effect, fixed={}, points=points)
        return tuple(map_list(effect, predictors, "Averaging predictions"))

    def _effect(self, j: int, fixed: Setting, points: int = _POINTS) -> Effect:
        """Return predictor j's curve for a figure, with any `fixed` predictors set too."""
        layout, sample = self._layout, self.dependence.sample
        values, own = self._grid(j, points, _DRAWN_LEVELS), layout.values_of(sample, j)
        prediction, low, high = self.dependence.curve(j, values, fixed, _DRAWN_TOLERANCE)
        if layout.kinds[j] == "category":
            shares = np.average(own == values[:, None], axis=1, weights=sample.w)
            return Effect(layout.names[j], labels(layout, j, values), prediction, low, high, shares)
        # The rug of a line shows the rows that lie nearest to it.
        for k, value in fixed.items():
            own = own[self._nearest(k, value)]
        own = own[~np.isnan(own)]
        shares = (np.arange(_RUG_MARKS) + 0.5) / _RUG_MARKS
        rug = np.quantile(own, shares, method="nearest") if len(own) else np.empty(0)
        is_date = layout.kinds[j] == "date"
        return Effect(layout.names[j], values, prediction, low, high, rug, is_date)

    def _nearest(self, k: int, value: float) -> Bools:
        """Mark the rows whose predictor k is nearer to `value` than to that of another line."""
        own = self._layout.values_of(self.dependence.sample, k)
        if self._layout.kinds[k] == "category":
            return np.asarray(own == value)
        lines = self._grid(k, _LINES, _DRAWN_LINE_LEVELS)
        return np.asarray(np.abs(own - value) <= np.abs(own - lines[:, None]).min(axis=0))

    def _pair_effect(self, j: int, by: int) -> PairEffect:
        """Return predictor j's curves at a few values of the predictor `by`."""
        values = self._grid(by, _LINES, _DRAWN_LINE_LEVELS)
        lines = zip(labels(self._layout, by, values), values, strict=True)
        effects = {label: self._effect(j, {by: value}) for label, value in lines}
        return PairEffect(self._layout.names[by], effects)
