"""Partial dependence: the mean prediction over the training rows, with some predictors set.

Predicting every row at every value would be slow, so the mean is taken in two phases. The first
predicts many rows at three anchor values. The second predicts few rows at all the other values,
and regresses those predictions on the anchors'. That is exact for an additive model, or for one
with two products, and otherwise rows are added until the error is negligible.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Chunk
from honestfit.data.target import Target
from honestfit.evaluate.crossfit import CrossFits
from honestfit.evaluate.t_intervals import t_quantile
from honestfit.explain.grid import Setting, with_settings
from honestfit.explain.subsampling import calibrate, subsample
from honestfit.features.encoding import Encoding
from honestfit.features.rows import Rows
from honestfit.models.base import Model

_ANCHORS = 3
_FEWEST_ANCHORED, _FEWEST_AT_ALL_VALUES = 400, 32  # rows in the first phase, and in the second
_MOST_AUXILIARIES = 40
_BAND_ROWS, _BAND_POINTS = 24, 5  # the rows and the values at which the refits are compared
_ENTRIES_AT_ONCE = 2_000_000  # predictors × rows that are set at a time


@dataclass(frozen=True, eq=False)
class PartialDependence:
    """A model, its refits on the folds, and the rows over which their predictions are averaged."""

    encoding: Encoding
    target: Target
    model: Model
    refits: Sequence[Model]
    refit_shares: Floats  # of the training rows that each refit saw
    sample: Chunk
    y_mean: float  # of the whole table, on the scale that was fitted
    is_whole_table: bool
    seed: int

    @classmethod
    def of(cls, rows: Rows, fits: CrossFits, name: str) -> "PartialDependence":
        """Take the fits of the learner called `name`, and the sample of the training rows."""
        return cls(
            encoding=rows.encoding.standardised,
            target=rows.target,
            model=fits.final[name].model,
            refits=[fit.model for fit in fits.fits[name]],
            refit_shares=np.array([rows.size(fold.train) / rows.n for fold in fits.folds]),
            sample=rows.sample,
            y_mean=rows.y_mean,
            is_whole_table=rows.small,
            seed=rows.splits.seed,
        )

    def predict(self, model: Model, settings: Sequence[Setting], rows: Ints) -> Floats:
        """Predict some of the sample under each setting. The shape is (settings, rows)."""
        layout = self.encoding.layout
        size = max(1, _ENTRIES_AT_ONCE // (len(settings) * len(layout.names)))
        parts = [
            model.predict(with_settings(layout, piece, settings)).reshape(len(settings), -1)
            for piece in self.sample.take(rows).pieces(size)
        ]
        return self.target.to_units(np.hstack(parts))

    def systematic_sample(self, count: int) -> Ints:
        """Return the positions of rows drawn by weight, spread evenly over their targets."""
        order = np.argsort(self.sample.y, kind="stable")
        cumulative = np.cumsum(self.sample.w[order])
        steps = (np.arange(count) + 0.5) / count
        return np.asarray(order[np.searchsorted(cumulative, steps * cumulative[-1])])

    def curve(self, j: int, values: Floats, fixed: Setting, tolerance: float) -> Floats:
        """Return the mean prediction at each value of predictor j, and the ends of its 95% band.

        The shape is (3, values), and `fixed` sets any other predictors. Each phase adds rows until
        its standard error is `tolerance` standard deviations of the target, and that error is part
        of the band.
        """
        settings = [{**fixed, j: value} for value in values]
        means, sampling_errors = self._means(settings, self._auxiliaries(j, values), tolerance)
        # A number's standard error changes slowly, so it is measured at a few values.
        is_category = self.encoding.layout.kinds[j] == "category"
        measured = _evenly_spaced(len(values), len(values) if is_category else _BAND_POINTS)
        fitting_errors = self._jackknife([settings[place] for place in measured])
        fitting_errors = np.interp(np.arange(len(values)), measured, fitting_errors)
        margin = t_quantile(max(len(self.refits) - 1, 1)) * np.hypot(
            fitting_errors, sampling_errors
        )
        band = np.clip([means - margin, means + margin], self.target.low, self.target.high)
        return np.vstack([means, band])

    def _means(
        self, settings: Sequence[Setting], auxiliaries: Floats, tolerance: float
    ) -> tuple[Floats, Floats]:
        """Return the mean prediction under each setting, and its sampling error."""
        tolerance *= self._target_sd
        draw = partial(subsample, tolerance=tolerance, rng=np.random.default_rng(self.seed))
        anchors = [settings[place] for place in _evenly_spaced(len(settings), _ANCHORS)]
        first = draw(
            partial(self.predict, self.model, anchors),
            auxiliaries,
            self._weights,
            fewest=_FEWEST_ANCHORED,
        )
        if len(settings) <= _ANCHORS:
            return first.means, first.errors
        second = draw(
            lambda rows: self.predict(self.model, settings, first.rows[rows]),
            np.vstack([first.values, self._own_predictions[first.rows]]),
            first.weights,
            fewest=_FEWEST_AT_ALL_VALUES,
        )
        return second.means, np.hypot(second.errors, first.errors.max())

    def _jackknife(self, settings: list[Setting]) -> Floats:
        """Return the standard error of each mean, from how far the folds' refits move it.

        A refit on a share s of the rows differs from the fit on all of them with (1 − s)/s times
        that fit's variance. This is the delete-d jackknife (Shao and Wu 1989).
        """
        rows = self.systematic_sample(_BAND_ROWS)
        own, *refitted = (
            self.predict(model, settings, rows).mean(axis=1) for model in (self.model, *self.refits)
        )
        inflation = self.refit_shares / (1 - self.refit_shares)
        return np.asarray(np.sqrt(inflation @ (np.array(refitted) - own) ** 2 / len(refitted)))

    def _auxiliaries(self, j: int, values: Floats) -> Floats:
        """Return the auxiliary variables of the regression estimator, in shape (variables, rows).

        They are known for every row, and are meant to explain its prediction once predictor j is
        set. In an additive model that is the row's own prediction, less a function of predictor j.
        """
        own = self.encoding.layout.values_of(self.sample, j)
        if self.encoding.layout.kinds[j] == "category":
            functions = own == values[:_MOST_AUXILIARIES, None]
        else:
            edges = np.concatenate([[-np.inf], values, [np.inf]])[:, None]
            ramps = np.clip(np.nan_to_num(own), edges[:-1], edges[1:])
            functions = np.vstack([ramps, np.isnan(own)])
        return np.vstack([self._own_predictions, functions, self._codes])

    @cached_property
    def _own_predictions(self) -> Floats:
        return self.target.to_units(self.model.predict(self.sample))

    @cached_property
    def _codes(self) -> Floats:
        """The codes of some predictors, each of which has a mean of 0 in the whole table."""
        codes = [self.encoding.number_codes(self.sample)[:_MOST_AUXILIARIES]]
        widths = self.encoding.widths()
        for category, j in enumerate(self.encoding.layout.categorical):
            if 0 < widths[j] <= _MOST_AUXILIARIES - sum(map(len, codes)):
                codes.append(self.encoding.level_codes(category, self.sample.codes[category]))
        return np.vstack(codes)

    @cached_property
    def _weights(self) -> Floats:
        """Weights under which the sample has the whole table's means."""
        weights: Floats = self.sample.w / self.sample.w.sum()
        if self.is_whole_table:
            return weights
        y = (self.sample.y - self.y_mean) / (self.sample.y.std() or 1.0)
        known = np.vstack([np.ones(len(y)), y, self._codes])
        return calibrate(weights, known, np.eye(len(known))[0])

    @cached_property
    def _target_sd(self) -> float:
        variance = np.cov(self.target.to_units(self.sample.y), aweights=self.sample.w, ddof=0)
        return float(np.sqrt(variance))


def _evenly_spaced(count: int, most: int) -> Ints:
    """Return up to `most` evenly spaced positions, from the first to the last."""
    return np.unique(np.linspace(0, count - 1, most).round().astype(np.int64))
