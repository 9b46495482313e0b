import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.spatial.distance import cdist
from tables_of import mixed, rows_of

from honestfit.models.neighbours.kriging import Kriging
from honestfit.models.neighbours.learner import Neighbours
from honestfit.models.neighbours.parameters import Parameters
from honestfit.models.neighbours.problem import Problem
from honestfit.models.neighbours.search import NeighbourIndex


def dense_kriging(kernel, points, baseline, residuals, weights):
    """The last point's error and variance, straight from the definition."""
    rough, smooth, level, slope, noise, ratio = kernel
    r, centred = cdist(points, points), baseline - baseline[-1]
    s = ratio * r
    covariance = rough * np.exp(-r) + smooth * (1 + s + s**2 / 3) * np.exp(-s) + level
    covariance += slope * np.outer(centred, centred) + np.diag(noise / weights)
    solved = np.linalg.solve(covariance[:-1, :-1], covariance[:-1, -1])
    error = residuals[-1] - solved @ residuals[:-1]
    return error, covariance[-1, -1] - solved @ covariance[:-1, -1]


def test_kriging_equals_a_dense_gaussian_process():
    rng = np.random.default_rng(0)
    points, baseline = (rng.normal(size=shape).astype("f") for shape in ((9, 3, 5), (9, 5)))
    sets = points, baseline, rng.normal(size=(9, 5)), 0.5 + rng.random((9, 5), "f")
    kernel = 0.2 + rng.random(6)
    errors = [dense_kriging(kernel, *(each[..., k] for each in sets))[0] for k in range(5)]
    assert sets[2][-1] - Kriging(kernel, *sets).predictions() == approx(errors, abs=1e-4)


def test_the_gradient_equals_finite_differences():
    rng = np.random.default_rng(0)
    columns, y = rng.normal(size=(7, 4, 3)).astype("f"), rng.normal(size=(7, 4))
    weights = 0.5 + rng.random((7, 4), "f")
    start = [a + 0.2 * rng.normal(size=a.shape) for a in Parameters.initial(3, 1.0).arrays()]

    def errors_and_variances(arrays):
        at = Parameters(*arrays)
        found = []
        for k in range(4):
            points, baseline = at.warp.points(columns[:, k].copy()), columns[:, k, -1]
            residuals = y[:, k] - at.trust * baseline
            found.append(dense_kriging(at.kernel, points, baseline, residuals, weights[:, k]))
        return np.array(found).T

    def loss(arrays):
        e, v = errors_and_variances(arrays)
        return np.sum(e**2 / errors_and_variances(start)[1].mean() + e**2 / v + np.log(v)) / 4

    for j, gradient in enumerate(Parameters(*start).gradient(columns, y, weights).arrays()):
        step = 0.01 * rng.normal(size=gradient.shape) * (gradient != 0)
        up, down = ([*start[:j], start[j] + sign * step, *start[j + 1 :]] for sign in (1, -1))
        assert np.sum(gradient * step) == approx((loss(up) - loss(down)) / 2, rel=0.02, abs=2e-6)


@pytest.mark.parametrize(("size", "least_recall"), [(10, 1), (777, 1), (20_000, 0.95)])
def test_the_search_finds_the_nearest_points(size, least_recall):
    points, queries = np.split(np.random.default_rng(0).normal(size=(size + 40, 4)), [size])
    found = NeighbourIndex.of(points.astype("f")).nearest(queries.astype("f"), 10)
    nearest = cdist(queries, points).argsort(axis=1)[:, :10]
    recall = np.mean([len({*a} & {*b}) / 10 for a, b in zip(found, nearest, strict=True)])
    assert recall >= least_recall


@pytest.mark.parametrize("roles", [{}, {"group": "site"}, {"time": "day"}])
def test_tuning_never_uses_the_row_itself_a_relative_or_the_future(roles):
    order = np.arange(200)
    rows = rows_of(mixed(200).with_columns(site=order // 5, day=order), **roles)
    problem = Problem.of(rows, rows.everything, None)
    queries = np.concatenate([problem.steering, problem.checking])
    found = problem.neighbours(problem.support(problem.initial()).points, queries, 20)
    assert (rows.sample.unit[found] != rows.sample.unit[queries, None]).all()
    assert "time" not in roles or (found < queries[:, None]).all()


def test_the_metric_learns_which_columns_matter():
    x = np.random.default_rng(0).uniform(-1, 1, (1000, 8))
    y = np.sin(5 * x[:, 0]) * np.cos(5 * x[:, 1])
    rows = rows_of(pl.DataFrame(x).with_columns(y=y))
    fold = rows.folds[0]
    test, model = rows.sample.only(fold.test), Neighbours().fit_residuals(rows, fold, None).model
    assert np.mean((model.predict(test) - test.y) ** 2) < 0.02 * y.var()
    assert model.contains_rows
