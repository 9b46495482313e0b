"""The interaction prior in kernel form: an additive Gaussian process, for small tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.linalg.gaussian_process import solve
from honestfit.models.base import Fit, Tuning
from honestfit.models.inner_folds import whole_parts
from honestfit.models.prior.kernel.additive import cross_kernel, own_kernel
from honestfit.models.prior.kernel.basis import MAX_OWN_LINES, column_count
from honestfit.models.prior.kernel.model import KernelPriorModel
from honestfit.models.prior.kernel.noise import skew_shift
from honestfit.models.prior.kernel.row_free import support_count, without_rows
from honestfit.models.prior.kernel.search import BLOCK_ROWS
from honestfit.models.prior.kernel.training import TrainingRows
from honestfit.models.prior.kernel.tuning import TunedKernel, tune
from honestfit.models.prior.kernel.weights import LARGEST_RATIO
from honestfit.models.prior.policy import line_limits
from honestfit.runtime.threads import map_list, serial_blas, thread_count

_SHRINKAGES = (1.0, 0.1, 0.01, 1e-3, 0.0)


def bytes_needed(rows: Rows) -> int:
    """Return an upper estimate of the memory that fitting one fold takes."""
    support = support_count(rows.n)
    kernels = (4.5 if rows.splits.scheme == "time" else 1.3) * rows.n**2
    kernels = max(kernels, support * (rows.n + 2 * support))
    weights = min(len(rows.encoding.layout.names), MAX_OWN_LINES)
    entries = kernels + 8 * rows.n * column_count(rows.encoding) + 8 * weights**2
    return int(8 * (entries + 10 * min(rows.n, BLOCK_ROWS) ** 2))


@dataclass(frozen=True)
class KernelPrior:
    """Fits tables that are held whole.

    A `penalty` fixes the ratio of the noise variance to the signal variance.
    """

    order: int = 4
    penalty: float | None = None

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        # Folds that hold the same whole parts of the table share a search on those parts.
        sharing: dict[Fold, list[Fold]] = {}
        for fold in sorted(folds, key=lambda fold: -len(fold.train)):  # the slowest start first
            sharing.setdefault(whole_parts(rows, fold), []).append(fold)

        def fit_together(common: Fold) -> list[Fit]:
            start = self._tune(TrainingRows.of(rows, common), None)
            return [self._fit_from(rows, fold, common, start) for fold in sharing[common]]

        roomy = thread_count() * bytes_needed(rows) <= rows.memory
        with serial_blas():
            found = map_list(fit_together, list(sharing), "Fitting the prior", parallel=roomy)
        fits = dict(zip(chain(*sharing.values()), chain(*found), strict=True))
        return [fits[fold] for fold in folds]

    def _tune(self, train: TrainingRows, start: TunedKernel | None) -> TunedKernel | None:
        return tune(train, self.order, start) if train.can_be_fitted else None

    def _fit_from(self, rows: Rows, fold: Fold, common: Fold, start: TunedKernel | None) -> Fit:
        """Fit one fold, given the kernel that was tuned on the `common` part of its cells."""
        if start is not None and fold.train == common.train:
            train = start.train
            tuned: TunedKernel | None = start
        else:
            train = TrainingRows.of(rows, fold)
            tuned = self._tune(train, start)
        if tuned is None:
            model, tuning = _constant_model(train), Tuning()
        else:
            weights = self._weights(rows, fold, tuned)
            model, tuning = self._posterior_mean(rows, tuned, weights), _describe(tuned, weights)
        # Only the fit to every row can reach a user, so only it sheds its rows.
        return Fit(model if fold.test or rows.is_earlier_part else without_rows(model), tuning)

    def _weights(self, rows: Rows, fold: Fold, tuned: TunedKernel) -> Floats:
        """Return the tuned weights, scaled to a given penalty or to what later rows bear out."""
        components, weights = tuned.components, tuned.found.weights
        if self.penalty is not None:
            signal = components.order_variances(weights).sum() or 1.0
            return components.scaled(weights, 1 / (signal * max(self.penalty, 1 / LARGEST_RATIO)))
        if tuned.train.timed:
            return components.scaled(weights, _shrinkage(tuned, rows.splits.inner(fold)))
        return weights

    def _posterior_mean(self, rows: Rows, tuned: TunedKernel, weights: Floats) -> KernelPriorModel:
        """Solve for the posterior mean, averaged over whether the predictors matter at all."""
        train, found, noise = tuned.train, tuned.found, tuned.found.noise.for_prediction
        y, w, inputs = train.y, train.w, train.chunk.inputs()
        mean, dual = solve(own_kernel(tuned.features, weights), noise, y)
        mean += skew_shift(noise * dual, w)
        if self.penalty is None:
            plain = float(np.average(y, weights=w / found.noise.inflation))
            plain += skew_shift(y - plain, w)
            mean = plain + found.posterior_probability * (mean - plain)
            dual = found.posterior_probability * dual
        unexplained = max(float(np.average(found.residuals**2, weights=w)), 1e-9)
        signal_to_noise = max(0.0, 1 / unexplained - 1)
        basis = tuned.basis.with_limits(line_limits(inputs.numbers, signal_to_noise, rows.target))
        signal_weights = weights[~tuned.components.nuisance]
        intercept = train.centre + train.spread * mean
        return KernelPriorModel(basis, signal_weights, inputs, train.spread * dual, intercept)


def _constant_model(train: TrainingRows) -> KernelPriorModel:
    inputs = train.chunk.inputs()
    no_weights = np.zeros(len(train.basis.features(inputs)[1]))
    return KernelPriorModel(train.basis, no_weights, inputs, np.zeros(len(inputs)), train.centre)


def _shrinkage(tuned: TunedKernel, inner: Sequence[Fold]) -> float:
    """Return the share of the signal's variance to keep, judged on later rows.

    Random effects per run of rows miss how neighbours within a run depend on each other.
    """
    features, components, found = tuned.features, tuned.components, tuned.found
    y, chunk = tuned.train.y, tuned.train.chunk
    signal = cross_kernel(features, features, found.weights * ~components.nuisance)
    nuisance = cross_kernel(features, features, found.weights * components.nuisance)
    noise, trust = found.noise.for_prediction, found.noise.w / found.noise.inflation

    def error(share: float, train: Ints, test: Ints) -> float:
        own, cross = np.ix_(train, train), np.ix_(test, train)
        mean, dual = solve(share * signal[own] + nuisance[own], noise[train], y[train])
        predictions = mean + (share * signal[cross] + nuisance[cross]) @ dual
        return float(trust[test] @ (y[test] - predictions) ** 2)

    splits = [
        (np.flatnonzero(chunk.in_cells(fold.train)), np.flatnonzero(chunk.in_cells(fold.test)))
        for fold in inner
    ]
    kept, least = 1.0, np.inf
    for share in _SHRINKAGES:
        total = sum(error(share, train, test) for train, test in splits if len(train))
        if total >= least:
            break
        kept, least = share, total
    return kept


def _describe(tuned: TunedKernel, weights: Floats) -> Tuning:
    """Report how the orders divide what the noise leaves of the target's variance."""
    components, found, names = tuned.components, tuned.found, tuned.basis.encoding.layout.names
    orders = components.order_variances(weights)
    predictors = components.predictor_variances(weights, len(names))
    signal = float(orders.sum())
    # A stray row's error counts in full against the few degrees of freedom that a close fit to
    # the others leaves. Noise cannot be more than what the rows' predictions miss.
    noise = min(found.noise_variance, float(np.average(found.residuals**2, weights=found.noise.w)))
    noise += found.scale * components.nuisance_variance(weights)
    noise = min(noise, 1.0) if signal else 1.0
    shares = zip(names, (predictors / (predictors.sum() or 1.0)).tolist(), strict=True)
    return Tuning(
        penalty=1 / signal if signal else None,
        order_variances=tuple((orders * (1 - noise) / (signal or 1.0)).tolist()),
        noise_variance=noise,
        predictor_weights=dict(
            sorted(shares, key=lambda item: -item[1]) if predictors.any() else ()
        ),
    )
