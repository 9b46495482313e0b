import numpy as np
import polars as pl
import pytest
from pytest import approx
from tables_of import rows_of

from honestfit.models.network.layers import Layers
from honestfit.models.network.learner import Network


@pytest.mark.parametrize("waved", [[0, 2, 2], []])
def test_the_backward_pass_equals_finite_differences(waved):
    rng = np.random.default_rng(0)
    waved, columns, pull = np.array(waved, int), rng.normal(size=(3, 6)), rng.normal(size=6)
    start = [array.astype(float) for array in Layers.random(3, waved, (5, 4), rng).arrays]

    def layers(arrays):
        return Layers(waved, arrays[0], tuple(arrays[1:]))

    for j, gradient in enumerate(layers(start).backward(layers(start).forward(columns)[1], pull)):
        step = 1e-6 * rng.normal(size=gradient.shape)
        up, down = ([*start[:j], start[j] + sign * step, *start[j + 1 :]] for sign in (1, -1))
        change = layers(up).forward(columns)[0] - layers(down).forward(columns)[0]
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
