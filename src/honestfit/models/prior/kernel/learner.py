"""The interaction prior in kernel form: an additive Gaussian process, for small tables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.design.additive import Features, OwnKernel, cross_kernel, kernel_times
from honestfit.design.chunk import Chunk, Inputs
from honestfit.design.kernel_basis import MAX_OWN_LINES, Drift, KernelBasis, column_count
from honestfit.design.rows import Rows
from honestfit.frozen import frozen
from honestfit.models.base import Fit, Tuning
from honestfit.models.prior.kernel.noise import skew_shift
from honestfit.models.prior.kernel.search import BLOCK_ROWS, Found, Search, deal_blocks
from honestfit.models.prior.kernel.weights import LARGEST_RATIO, Weights
from honestfit.runtime.threads import map_list, serial_blas, thread_count
from honestfit.solvers.marginal import solve
from honestfit.splits.keys import row_keys
from honestfit.splits.splits import Fold

_MAX_MULTIPLIED = 20  # predictors inside products
_WORTH_THREADS = 250  # rows; below this the work holds the GIL
_PIECE_ENTRIES = 500_000
_SHRINKAGES = (1.0, 0.1, 0.01, 1e-3, 0.0)


@frozen
class KernelPriorModel:
    basis: KernelBasis
    weights: Floats
    rows: Inputs
    dual: Floats
    intercept: float

    @cached_property
    def _known(self) -> Features:
        return self.basis.features(self.rows)[0]

    def predict(self, inputs: Inputs) -> Floats:
        def part(piece: Inputs) -> Floats:
            return kernel_times(self.basis.features(piece)[0], known, self.weights, self.dual)

        known = self._known
        pieces = list(inputs.pieces(max(1, _PIECE_ENTRIES // max(known.columns.shape))))
        parts = map_list(part, pieces, "Predicting")
        return self.intercept + np.concatenate([np.empty(0), *parts])


def bytes_needed(rows: Rows) -> int:
    """An upper estimate of the memory that fitting one fold takes."""
    kernels = 4.5 if rows.splits.scheme == "time" else 1.3
    weights = min(len(rows.encoding.layout.names), MAX_OWN_LINES)
    entries = kernels * rows.n**2 + 6 * rows.n * column_count(rows.encoding) + 8 * weights**2
    return int(8 * (entries + 10 * min(rows.n, BLOCK_ROWS) ** 2))


@frozen
class KernelPrior:
    """For tables held whole. `penalty` fixes the ratio of noise variance to signal variance."""

    order: int = 4
    penalty: float | None = None

    def fit(self, rows: Rows, folds: Sequence[Fold]) -> list[Fit]:
        roomy = thread_count() * bytes_needed(rows) <= rows.memory
        with serial_blas():
            return map_list(
                lambda fold: self._fit(rows, fold),
                folds[::-1],  # the largest come last, and would leave a thread idle there
                "Fitting the prior",
                parallel=roomy and rows.n >= _WORTH_THREADS,
            )[::-1]

    def _fit(self, rows: Rows, fold: Fold) -> Fit:
        train = rows.sample.only(fold.train)
        if rows.splits.copies is not None:
            train = _without_copies(train)
        inputs = train.inputs()
        basis = KernelBasis.learn(rows.encoding, inputs)
        w = np.maximum(train.w / train.w.mean(), 1e-12)
        centre = float(np.average(train.y, weights=w))
        if len(train) < 3 or not np.ptp(train.y) or not basis.varying:
            nothing = np.zeros(len(basis.features(inputs)[1]))
            return Fit(KernelPriorModel(basis, nothing, inputs, np.zeros(len(train)), centre))
        spread = float(np.sqrt(np.average((train.y - centre) ** 2, weights=w)))
        y = (train.y - centre) / spread
        units, timed = train.unit if _has_units(rows) else None, rows.splits.scheme == "time"

        def set_up(basis: KernelBasis) -> tuple[Features, Weights, Search]:
            features, parts = basis.features(inputs, units, drift=_drift(rows))
            meaning = Weights(features, parts, len(basis.varying))
            blocks = deal_blocks(features, y, units, timed=timed)
            return features, meaning, Search(features, meaning, y, blocks)

        multiplied = basis.varying if len(rows.encoding.layout.names) <= MAX_OWN_LINES else []
        if self.order > 1 and len(multiplied) > _MAX_MULTIPLIED:
            _, meaning, search = set_up(basis)
            multiplied = _most_promising(basis, inputs, meaning, search.glance(w))
        basis = basis.with_products(multiplied, self.order)
        features, meaning, search = set_up(basis)
        found = search.run(w)

        weights, noise = found.weights, found.noise.for_prediction
        if self.penalty is not None:
            signal = meaning.order_variances(weights).sum() or 1.0
            weights = meaning.scaled(weights, 1 / (signal * max(self.penalty, 1 / LARGEST_RATIO)))
        elif timed:
            inner = [
                (np.flatnonzero(train.in_cells(f.train)), np.flatnonzero(train.in_cells(f.test)))
                for f in rows.splits.inner(fold)
            ]
            weights = meaning.scaled(weights, _shrinkage(features, meaning, found, y, inner))
        mean, dual = solve(OwnKernel(features, weights).matrix, noise, y)
        mean += skew_shift(noise * dual, w)
        if self.penalty is None:
            plain = float(np.average(y, weights=w / found.noise.inflation))
            plain += skew_shift(y - plain, w)
            mean, dual = plain + found.credence * (mean - plain), found.credence * dual
        intercept = centre + spread * mean
        unexplained = max(float(np.average(found.residuals**2, weights=w)), 1e-9)
        trust = 0.0 if rows.log else max(0.0, 1 / unexplained - 1)
        basis = basis.with_tails_limited(len(train), trust)
        model = KernelPriorModel(
            basis, weights[~meaning.nuisance], inputs, spread * dual, intercept
        )
        return Fit(model, _tuning(rows.encoding.layout.names, meaning, weights, found))


def _drift(rows: Rows) -> Drift | None:
    """Carrying the latest level forward is predicting from time, so time must be a predictor."""
    if (time := rows.stream.reader.roles.time) is None:
        return None
    return "latest" if time in rows.encoding.layout.names else "average"


def _has_units(rows: Rows) -> bool:
    return rows.splits.scheme in ("groups", "time")


def _without_copies(train: Chunk) -> Chunk:
    """One of each set of identical rows, which the likelihood would read as proof of no noise.

    `Chunk.original` would not do: it can point at a row outside the fold.
    """
    keys = row_keys(np.vstack([train.numbers, train.y]), train.codes)
    _, first, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    mean_weights = np.bincount(copy_of, train.w) / np.bincount(copy_of)
    return replace(train.take(first), w=mean_weights)


def _most_promising(
    basis: KernelBasis, inputs: Inputs, meaning: Weights, found: Found
) -> list[int]:
    """The predictors to multiply: any pair that stands out, then the strongest main effects."""
    layout = basis.encoding.layout
    promise = meaning.predictor_variances(found.weights, len(layout.names))
    lines = basis.factor_lines(inputs)
    loaded = lines * (found.residuals / found.noise.variances())
    z_squared = (loaded @ lines.T) ** 2 / np.maximum(loaded**2 @ (lines**2).T, 1e-300)
    np.fill_diagonal(z_squared, 0)
    best = z_squared.max(axis=1, initial=0)
    beyond_chance = best > 4 * np.log(len(promise)) + 2
    promise[layout.numeric] += beyond_chance * best * promise.max()
    return sorted(np.argsort(-promise)[:_MAX_MULTIPLIED].tolist())


def _shrinkage(
    features: Features, meaning: Weights, found: Found, y: Floats, inner: list[tuple[Ints, Ints]]
) -> float:
    """The share of the signal's variance to keep, judged on later rows.

    Random effects per run of rows miss how neighbours within a run depend on each other.
    """
    signal = cross_kernel(features, features, found.weights * ~meaning.nuisance)
    nuisance = cross_kernel(features, features, found.weights * meaning.nuisance)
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


def _tuning(names: Sequence[str], meaning: Weights, weights: Floats, found: Found) -> Tuning:
    """The orders divide what the noise leaves of the target's variance, which was scaled to 1."""
    orders = meaning.order_variances(weights)
    predictors = meaning.predictor_variances(weights, len(names))
    signal = float(orders.sum())
    # A stray row's error counts in full against the few degrees of freedom that a close fit to
    # the others leaves. Noise cannot be more than what the rows' predictions miss.
    noise = min(found.noise_variance, float(np.average(found.residuals**2, weights=found.noise.w)))
    noise += found.scale * meaning.nuisance_variance(weights)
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
