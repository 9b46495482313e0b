"""The interaction prior in kernel form: an additive Gaussian process, for small tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.data.chunk import Inputs
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows
from honestfit.linalg.gaussian_process import solve
from honestfit.models.base import Fit, Tuning
from honestfit.models.prior.kernel.additive import Features, cross_kernel, own_kernel
from honestfit.models.prior.kernel.basis import MAX_OWN_LINES, Drift, KernelBasis, column_count
from honestfit.models.prior.kernel.groups import between_units, in_stretches
from honestfit.models.prior.kernel.model import KernelPriorModel
from honestfit.models.prior.kernel.noise import skew_shift
from honestfit.models.prior.kernel.row_free import support_count, without_rows
from honestfit.models.prior.kernel.search import (
    BLOCK_ROWS,
    HyperparameterFit,
    HyperparameterSearch,
    partition_rows,
)
from honestfit.models.prior.kernel.weights import LARGEST_RATIO, VarianceComponents
from honestfit.models.prior.policy import distinct_training_rows, line_limits
from honestfit.runtime.threads import map_list, serial_blas, thread_count

_MAX_MULTIPLIED = 14  # predictors inside products
_SHRINKAGES = (1.0, 0.1, 0.01, 1e-3, 0.0)


def bytes_needed(rows: Rows) -> int:
    """Return an upper estimate of the memory that fitting one fold takes."""
    support = support_count(rows.n)
    kernels = (4.5 if rows.splits.scheme == "time" else 1.3) * rows.n**2
    kernels = max(kernels, support * (rows.n + 2 * support))
    weights = min(len(rows.encoding.layout.names), MAX_OWN_LINES)
    entries = kernels + 6 * rows.n * column_count(rows.encoding) + 8 * weights**2
    return int(8 * (entries + 10 * min(rows.n, BLOCK_ROWS) ** 2))


@dataclass(frozen=True)
class KernelPrior:
    """Fits tables that are held whole.

    A `penalty` fixes the ratio of the noise variance to the signal variance.
    """

    order: int = 4
    penalty: float | None = None

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        roomy = thread_count() * bytes_needed(rows) <= rows.memory
        with serial_blas():
            return map_list(
                partial(self._fit_to_keep, rows),
                folds[::-1],  # the largest come last, and would leave a thread idle there
                "Fitting the prior",
                parallel=roomy,
            )[::-1]

    def _fit_to_keep(self, rows: Rows, fold: Fold) -> Fit:
        """Fit one fold. Only the fit to every row can reach a user, so only it sheds its rows."""
        fit = self._fit(rows, fold)
        if fold.test or rows.is_earlier_part:
            return fit
        assert isinstance(fit.model, KernelPriorModel)
        return replace(fit, model=without_rows(fit.model))

    def _fit(self, rows: Rows, fold: Fold) -> Fit:
        """Tune the kernel's weights on one fold, and solve for the posterior mean."""
        index, merged_weights = distinct_training_rows(rows, fold.train)
        train = replace(rows.sample.take(index), w=merged_weights)
        if rows.splits.serial:
            train = in_stretches(train)
        elif rows.splits.scheme == "groups":
            train = between_units(train)
        inputs = train.inputs()
        basis = KernelBasis.learn(rows.encoding, inputs)
        w = np.maximum(train.w / train.w.mean(), 1e-12)
        centre = float(np.average(train.y, weights=w))
        if len(train) < 3 or not np.ptp(train.y) or not basis.varying:
            nothing = np.zeros(len(basis.features(inputs)[1]))
            return Fit(KernelPriorModel(basis, nothing, inputs, np.zeros(len(train)), centre))
        spread = float(np.sqrt(np.average((train.y - centre) ** 2, weights=w)))
        y = (train.y - centre) / spread
        timed = rows.splits.scheme == "time"
        shares_units = not rows.splits.independent and len(np.unique(train.unit)) < len(train)
        units = train.unit if timed or shares_units or rows.splits.serial else None

        def set_up(basis: KernelBasis) -> tuple[Features, VarianceComponents, HyperparameterSearch]:
            features, parts = basis.features(inputs, units, drift=_drift(rows))
            components = VarianceComponents(features, parts, len(basis.varying))
            blocks = partition_rows(features, y, units, timed=timed)
            return features, components, HyperparameterSearch(features, components, y, blocks)

        multiplied = basis.varying if len(rows.encoding.layout.names) <= MAX_OWN_LINES else []
        if self.order > 1 and len(multiplied) > _MAX_MULTIPLIED:
            _, components, search = set_up(basis)
            multiplied = _most_promising(basis, inputs, components, search.run_briefly(w))
        basis = basis.with_products(multiplied, self.order)
        features, components, search = set_up(basis)
        found = search.run(w)

        weights, noise = found.weights, found.noise.for_prediction
        if self.penalty is not None:
            signal = components.order_variances(weights).sum() or 1.0
            weights = components.scaled(
                weights, 1 / (signal * max(self.penalty, 1 / LARGEST_RATIO))
            )
        elif timed:
            inner = [
                (np.flatnonzero(train.in_cells(f.train)), np.flatnonzero(train.in_cells(f.test)))
                for f in rows.splits.inner(fold)
            ]
            weights = components.scaled(weights, _shrinkage(features, components, found, y, inner))
        mean, dual = solve(own_kernel(features, weights), noise, y)
        mean += skew_shift(noise * dual, w)
        if self.penalty is None:
            plain = float(np.average(y, weights=w / found.noise.inflation))
            plain += skew_shift(y - plain, w)
            mean, dual = (
                plain + found.posterior_probability * (mean - plain),
                found.posterior_probability * dual,
            )
        intercept = centre + spread * mean
        unexplained = max(float(np.average(found.residuals**2, weights=w)), 1e-9)
        signal_to_noise = max(0.0, 1 / unexplained - 1)
        basis = basis.with_limits(line_limits(inputs.numbers, signal_to_noise, rows.target))
        model = KernelPriorModel(
            basis, weights[~components.nuisance], inputs, spread * dual, intercept
        )
        return Fit(model, _tuning(rows.encoding.layout.names, components, weights, found))


def _drift(rows: Rows) -> Drift | None:
    """Say at what level of a random walk over time the model predicts.

    Carrying the latest level forward is predicting from time, so it needs time as a predictor.
    """
    if rows.splits.serial:
        return "average"
    if (time := rows.stream.reader.roles.time) is None:
        return None
    return "latest" if time in rows.encoding.layout.names else "average"


def _most_promising(
    basis: KernelBasis, inputs: Inputs, components: VarianceComponents, found: HyperparameterFit
) -> list[int]:
    """Choose the predictors to multiply: pairs that stand out, then the strongest main effects."""
    layout = basis.encoding.layout
    promise = components.predictor_variances(found.weights, len(layout.names))
    standing_out = _pair_scores(basis, inputs, found.residuals / found.noise.variances())
    promise[layout.numeric] += standing_out * promise.max()
    return sorted(np.argsort(-promise)[:_MAX_MULTIPLIED].tolist())


def _pair_scores(basis: KernelBasis, inputs: Inputs, residuals: Floats) -> Floats:
    """Return each number's largest squared score in a pair, or 0 if chance could explain it.

    A pair is one number's line times another's line or cosine, tested against the residuals.
    """
    lines = basis.factor_lines(inputs)
    weighted, best = lines * residuals, np.zeros(len(lines))
    partners = [lines, *basis.factor_cosines(inputs).transpose(1, 0, 2)]
    for partner in partners:
        squares = (weighted @ partner.T) ** 2 / np.maximum(weighted**2 @ (partner**2).T, 1e-300)
        np.fill_diagonal(squares, 0)
        best = np.maximum(best, np.maximum(squares, squares.T).max(axis=1, initial=0))
    # The largest of m squared Gaussian scores seldom passes 2 log m.
    chance = 2 * np.log(max(len(partners) * len(lines) ** 2, 1))
    return np.where(best > chance, best, 0.0)


def _shrinkage(
    features: Features,
    components: VarianceComponents,
    found: HyperparameterFit,
    y: Floats,
    inner: list[tuple[Ints, Ints]],
) -> float:
    """Return the share of the signal's variance to keep, judged on later rows.

    Random effects per run of rows miss how neighbours within a run depend on each other.
    """
    signal = cross_kernel(features, features, found.weights * ~components.nuisance)
    nuisance = cross_kernel(features, features, found.weights * components.nuisance)
    noise, trust = found.noise.for_prediction, found.noise.w / found.noise.inflation

    def error(share: float, train: Ints, test: Ints) -> float:
        own, cross = np.ix_(train, train), np.ix_(test, train)
        mean, dual = solve(share * signal[own] + nuisance[own], noise[train], y[train])
        predictions = mean + (share * signal[cross] + nuisance[cross]) @ dual
        return float(trust[test] @ (y[test] - predictions) ** 2)

    kept, least = 1.0, np.inf
    for share in _SHRINKAGES:
        total = sum(error(share, train, test) for train, test in inner if len(train))
        if total >= least:
            break
        kept, least = share, total
    return kept


def _tuning(
    names: Sequence[str], components: VarianceComponents, weights: Floats, found: HyperparameterFit
) -> Tuning:
    """Report how the orders divide what the noise leaves of the target's variance."""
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
