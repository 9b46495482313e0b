import numpy as np
import pytest
from pytest import approx
from slow_fits import refits, ridge

import honestfit as hf
from honestfit.workflow.simulate import _PENALTIES_PER_ROW, _fit_runs


@pytest.fixture(scope="module")
def result():
    return hf.simulate(rows=30, runs=600)


def test_measurements_agree_with_the_theory(result):
    # Near p = n the error has no variance, so its Monte Carlo error means little.
    sizes = [size for size in result.sizes if not 0.8 < size.p_over_n < 1]
    measured = [m for size in sizes for m in vars(size.unshrunk).values() if m.theory is not None]
    assert len(measured) > 50
    assert all(abs(m.value - m.theory) <= 4 * m.se + 1e-6 for m in measured)


def test_error_splits_into_noise_bias_and_variance(result):
    for fit in (side for size in result.sizes for side in (size.unshrunk, size.shrunk)):
        assert fit.new_mse.value == approx(result.noise + fit.bias2.value + fit.variance.value)


def test_noise_columns_raise_r2_and_shrinkage_removes_the_peak(result):
    assert (np.diff([size.unshrunk.train_r2.value for size in result.sizes]) > -1e-9).all()
    peak = max(result.sizes, key=lambda size: size.unshrunk.new_mse.value)
    assert peak.p_over_n == 1
    assert peak.shrunk.new_mse.value < 3 < peak.unshrunk.new_mse.value


@pytest.mark.parametrize("columns", [4, 20])
def test_stacked_fits_equal_single_ones(columns):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 12, columns)), rng.normal(size=(2, 12))
    (_, unshrunk), (_, shrunk) = _fit_runs(x, y, y)
    grid = 12 * _PENALTIES_PER_ROW
    errors = [np.sum((y[1] - refits(x[1], y[1], each, np.arange(12))) ** 2) for each in grid]
    for found, penalty in ((unshrunk, 0), (shrunk, grid[np.argmin(errors)])):
        assert found[1, 0] + x[0] @ found[1, 1:] == approx(ridge(x[1], y[1], penalty)(x[0]))
