"""Find the kernel's weights, and each row's noise, by Newton steps on the marginal likelihood."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats, Ints
from honestfit.linalg.gaussian_process import (
    contrast_precision,
    log_evidence,
    newton_system,
)
from honestfit.models.prior.kernel.additive import Features, cross_kernel, own_kernel, slopes
from honestfit.models.prior.kernel.basis import Part
from honestfit.models.prior.kernel.noise import RowNoise
from honestfit.models.prior.kernel.weights import VarianceComponents

BLOCK_ROWS = 400
_STEPS, _FEW_STEPS = 10, 3
_LONGEST_STEP = 2.5  # in any log weight
# A step that gains less log evidence than this is the last. With many weights the evidence rises
# slowly at first, so the bar falls in proportion.
_SETTLED, _MANY_WEIGHTS = 1.0, 100
_SIGNAL_LOG_ODDS = 1.5  # before seeing a table, that its predictors matter at all
_NUISANCE_GROWTHS = (1.0, 1.5, 2.5, 5.0, 15.0)


@dataclass(frozen=True, eq=False)
class HyperparameterFit:
    """The kernel's weights and the rows' noise at the end of a search.

    The other fields describe the fit from which the last step was taken.
    """

    weights: Floats
    noise: RowNoise
    residuals: Floats  # leave-one-out, within each block
    noise_variance: float  # in the target's units, without the random effects
    scale: float  # what turns a weight into a variance of the target
    posterior_probability: float  # the probability that the predictors matter at all


def partition_rows(features: Features, y: Floats, units: Ints | None, *, timed: bool) -> list[Ints]:
    """Divide the rows into sets that the search treats as independent, for a linear cost.

    Rows are dealt by their values, so that the table's order does not matter. Units stay together.
    """
    count = -(-len(y) // BLOCK_ROWS)
    if count == 1:
        return [np.arange(len(y))]
    lengths = np.einsum("ij,ij->j", features.columns, features.columns)
    keys = (lengths.astype(np.float32), y)  # float32, lest rounding errors break ties
    if units is None:
        ranked = np.lexsort(keys)
        return [ranked[first::count] for first in range(count)]
    unit = np.unique(units, return_inverse=True)[1]
    if not timed:
        sums = [np.bincount(unit, key).astype(np.float32) for key in keys]
        rank = np.argsort(np.lexsort(sums))[unit]
        unit = rank % count * len(y) + rank
    return np.array_split(np.lexsort((*keys, unit)), count)


class HyperparameterSearch:
    """Maximises the restricted marginal likelihood times the hyperprior, over log weights."""

    def __init__(
        self, features: Features, components: VarianceComponents, y: Floats, blocks: list[Ints]
    ) -> None:
        self._components, self._y = components, y
        self._blocks = [(block, features.take(block)) for block in blocks]
        self._freedom = len(y) - len(blocks)
        self._mean, self._precision = components.hyperprior()

    def run_briefly(self, w: Floats) -> HyperparameterFit:
        """Take a few steps, which is enough to rank the predictors."""
        return self._maximise(RowNoise.robust(self._y, w), _FEW_STEPS)

    def run(self, w: Floats) -> HyperparameterFit:
        """Search with outlying targets discounted, unless they turn out to be predictable.

        A few extreme rows that are discounted from the start never get to show that they follow
        a pattern. So where they hold most of the error, a search that trusts them has a turn.
        """
        robust = self._maximise(RowNoise.robust(self._y, w), _STEPS)
        errors = w * robust.residuals**2
        if errors[robust.noise.inflation > 1].sum() <= errors.sum() / 2:
            return robust
        trial, rows = self._trial(errors)
        missed = trial._maximise(RowNoise.gaussian(w[rows]), _FEW_STEPS).residuals
        if w[rows] @ missed**2 > errors[rows].sum():
            return robust
        gaussian = self._maximise(RowNoise.gaussian(w), _STEPS)
        return gaussian if w @ gaussian.residuals**2 <= 0.8 * errors.sum() else robust

    def step_from(self, known: Mapping[Part, float], noise: RowNoise) -> HyperparameterFit:
        """Take one step from weights and noise that are already close to the optimum.

        A part whose weight is not `known` starts at its typical one.
        """
        typical = zip(self._components.parts, np.exp(self._mean), strict=True)
        return self._maximise(noise, 1, np.array([known.get(*each) for each in typical]))

    def _trial(self, errors: Floats) -> "tuple[HyperparameterSearch, Ints]":
        """Return a search of the set of rows with most error, which best shows if trust pays."""
        if len(self._blocks) <= 2:
            return self, np.arange(len(errors))
        rows, features = max(self._blocks, key=lambda block: errors[block[0]].sum())
        return HyperparameterSearch(
            features, self._components, self._y[rows], [np.arange(len(rows))]
        ), rows

    def _maximise(
        self, noise: RowNoise, steps: int, start: Floats | None = None
    ) -> HyperparameterFit:
        """Alternate Newton steps in the log weights with updates of the rows' noise."""
        y, precision, freedom = self._y, self._precision, self._freedom
        weights = np.exp(self._mean) if start is None else start
        dual, diagonal = np.empty_like(y), np.empty_like(y)
        for _ in range(steps):
            variances, level_variances = noise.variances(), noise.variances(0.0)
            log_determinant = 0.0
            fits, traces, information = 0 * weights, 0 * weights, np.zeros_like(precision)
            for block, features in self._blocks:
                kernel = own_kernel(features, weights)
                inverse, own_determinant = contrast_precision(kernel, variances[block])
                dual[block], diagonal[block] = inverse @ y[block], inverse.diagonal()
                vectors, own_traces = slopes(features, weights, dual[block], inverse)
                log_determinant += own_determinant
                fits += vectors @ dual[block]
                traces += own_traces
                information += vectors @ inverse @ vectors.T
            scale = max(float(dual @ y) / freedom, 1e-30)
            gradient, curvature = newton_system(fits / scale, traces, information / scale, freedom)
            offset = np.log(weights) - self._mean
            gradient -= precision @ offset
            curvature += precision
            step = np.asarray(np.linalg.solve(curvature, gradient), dtype=np.float64)
            gain = step @ gradient / 2
            step *= _LONGEST_STEP / max(_LONGEST_STEP, np.abs(step).max())
            weights = self._components.bounded(weights * np.exp(step))
            noise = noise.updated(y, dual, diagonal, scale)
            settled = gain < _SETTLED / max(1, len(weights) / _MANY_WEIGHTS)
            if settled and np.abs(np.log(noise.variances() / variances)).max() < 1:
                break
        log_odds = _SIGNAL_LOG_ODDS + log_evidence(log_determinant, scale, freedom)
        log_odds -= self._cost(offset, curvature) + self._evidence_of_no_signal(
            weights, level_variances
        )
        noise_variance = float(noise.w @ (variances * dual) ** 2 / (variances @ diagonal))
        posterior_probability = float(1 + np.tanh(log_odds / 2)) / 2
        return HyperparameterFit(
            weights, noise, dual / diagonal, noise_variance, scale, posterior_probability
        )

    def _cost(self, offset: Floats, curvature: Floats) -> float:
        """Return the Occam penalty for tuning the signal's weights, by Laplace's approximation."""
        tuned = ~self._components.nuisance
        precision = self._precision[tuned][:, tuned]
        narrowing = np.linalg.slogdet(curvature[tuned][:, tuned])[1]
        narrowing -= np.linalg.slogdet(precision)[1]
        return float(offset[tuned] @ precision @ offset[tuned] + narrowing) / 2

    def _evidence_of_no_signal(self, weights: Floats, variances: Floats) -> float:
        """Return the log evidence of a model in which no predictor matters.

        Random effects would take over what was called signal, so the best of a few sizes counts.
        """
        nuisance, evidences = weights * self._components.nuisance, []
        for growth in _NUISANCE_GROWTHS if nuisance.any() else (0.0,):
            log_determinant = squares = 0.0
            for block, features in self._blocks:
                y, trust = self._y[block], 1 / variances[block]
                if growth:
                    kernel = cross_kernel(features, features, growth * nuisance)
                    inverse, own_determinant = contrast_precision(kernel, variances[block])
                    squares += float(y @ inverse @ y)
                else:
                    own_determinant = np.log(trust.sum()) - np.log(trust).sum()
                    squares += trust @ (y - trust @ y / trust.sum()) ** 2
                log_determinant += own_determinant
            scale = max(squares / self._freedom, 1e-30)
            evidences.append(log_evidence(log_determinant, scale, self._freedom))
        return max(evidences)
