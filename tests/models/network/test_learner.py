import numpy as np
import polars as pl
import pytest
from pytest import approx
from tables_of import rows_of

from honestfit.linalg.adam import Adam
from honestfit.linalg.soap import Soap
from honestfit.models.network.layers import Layers
from honestfit.models.network.learner import Network


@pytest.mark.parametrize("waved", [[0, 2, 2], []])
def test_the_backward_pass_equals_finite_differences(waved):
    rng = np.random.default_rng(0)
    waved, columns, pull = np.array(waved, int), rng.normal(size=(6, 3)), rng.normal(size=6)
    start = [array.astype(float) for array in Layers.random(3, waved, (5, 4), rng).arrays]

    def forward(arrays):
        return Layers.of(waved, arrays).forward(columns.astype("f"), np.arange(6))

    for j, gradient in enumerate(Layers.of(waved, start).backward(forward(start)[1], pull)):
        step = 1e-6 * rng.normal(size=gradient.shape)
        up, down = ([*start[:j], start[j] + sign * step, *start[j + 1 :]] for sign in (1, -1))
        change = forward(up)[0] - forward(down)[0]
        assert np.sum(gradient * step) == approx(pull @ change / 2, rel=1e-4)


@pytest.mark.parametrize("objective", ["squared", "poisson"])
def test_the_network_learns_a_smooth_function_of_all_the_columns(objective):
    x = np.random.default_rng(0).normal(size=(800, 5))
    y = 1000 * (1.5 + np.sin(x.sum(axis=1) / 1.5))
    rows = rows_of(pl.DataFrame(x).with_columns(y=y))
    fold = rows.folds[0]
    test, model = rows.sample.only(fold.test), Network(objective).fit(rows, [fold])[0].model
    assert np.mean((model.predict(test) - test.y) ** 2) < 0.15 * y.var()
    assert model.predict(test.take(slice(1))) == approx(model.predict(test)[:1], rel=1e-12)


def test_soap_without_rotation_is_adam():
    rng = np.random.default_rng(0)
    matrix, gradients = rng.random((3, 4), "f"), rng.normal(size=(9, 3, 4)).astype("f")
    expected, adam, soap = matrix.copy(), Adam([0.1]), Soap((matrix,), [0.1], 0.5, unrotated=1)
    for gradient in gradients:
        soap.step((gradient,), 0.7)
        (expected,) = adam.step([expected], [gradient], 0.7)
    assert matrix == approx(expected, abs=1e-5)


def test_soap_steps_against_the_orthogonal_factor_of_its_first_gradient():
    gradient = np.random.default_rng(0).normal(size=(3, 3)).astype("f")
    left, _, right = np.linalg.svd(gradient)
    matrix = np.zeros_like(gradient)
    Soap((matrix,), [1.0], 0.0, unrotated=0).step((gradient,), 1.0)
    # Entries that are zero but for rounding get an arbitrary step, so only the diagonal is known.
    assert np.diag(left.T @ matrix @ right.T) == approx(-1, abs=1e-3)
