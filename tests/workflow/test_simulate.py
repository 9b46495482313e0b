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
    sizes = [size for size in result.sizes if not 0.8 < size.p_over_n < 1.2]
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


def test_the_default_underfits_then_overfits(result):
    first, best = result.sizes[0], result.best
    assert best.p == result.signals + 1
    assert first.unshrunk.new_mse.value > 1.4 * best.unshrunk.new_mse.value
    assert first.p < result.crossing.p <= best.p


def test_bias_has_no_spike_and_is_never_negative():
    for seed in range(5):
        for size in hf.simulate(rows=12, runs=10, seed=seed).sizes:
            assert 0 <= size.unshrunk.bias2.value <= 1 + 1e-12
            assert size.shrunk.bias2.value >= 0
            assert size.p != 12 or size.unshrunk.bias2.value == 0


@pytest.mark.parametrize("p", [3, 36])
def test_bias_and_variance_follow_their_definitions(p):
    rng, slopes = np.random.default_rng(1), np.where(np.arange(35) < 4, 0.5, 0.0)
    x = rng.normal(size=(4000, 12, 35))
    y = x @ slopes + rng.normal(size=(4000, 12))
    size = next(s for s in hf.simulate(rows=12, signals=4, runs=4000).sizes if s.p == p)
    fits = _fit_runs(x[..., : p - 1], y, y)
    for found, (_, fitted) in zip((size.unshrunk, size.shrunk), fits, strict=True):
        misses = np.pad(fitted, ((0, 0), (0, 36 - p))) - np.append(0, slopes)
        assert found.bias2.value == approx(np.sum(misses.mean(axis=0) ** 2), abs=0.02)
        assert found.variance.value == approx(misses.var(axis=0).sum(), rel=0.08)
