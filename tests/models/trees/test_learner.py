from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pytest import approx
from tables_of import mixed, rows_of

from honestfit.data.chunk import Inputs
from honestfit.models.trees.learner import Trees
from honestfit.models.trees.loops import NO_CUT, grow, walk


def fitted(table, objective="squared", **roles):
    rows = rows_of(table, **roles)
    return rows, Trees(objective).fit(rows, [rows.everything])[0].model


def test_a_split_is_the_best_of_all_splits():
    rng = np.random.default_rng(0)
    bins, slope, curvature = (
        rng.integers(9, size=(3, 80)),
        rng.normal(size=80),
        rng.uniform(2, 3, 80),
    )

    def gain(split):
        left = bins[split[0]] <= split[1]
        return sum(slope[side].sum() ** 2 / (curvature[side].sum() + 3) for side in (left, ~left))

    columns, cuts = np.zeros(2, np.int64), np.full(2, NO_CUT)
    offers = np.array([[[j, 9, 0, 0] for j in range(3)]])
    drawn = np.ones(80, bool), np.column_stack([slope, curvature])
    leaf = grow(bins.astype(np.uint8), *drawn, offers, columns, cuts)
    assert (columns[1], cuts[1]) == max(((j, cut) for j in range(3) for cut in range(8)), key=gain)
    assert (leaf == (bins[columns[1]] > cuts[1])).all()


def test_walking_a_forest_equals_following_each_row_down_each_tree():
    rng = np.random.default_rng(0)
    values, cuts, leaves = rng.normal(size=(4, 300)), *rng.normal(size=(2, 5, 8))
    values[0, ::7], columns = np.nan, rng.integers(4, size=(5, 8), dtype=np.uint32)

    def reached(row, tree):
        node = 1
        while node < 8:
            node = 2 * node + int(row[columns[tree, node]] > cuts[tree, node])
        return leaves[tree, node - 8]

    expected = [sum(reached(row, tree) for tree in range(5)) for row in values.T]
    assert walk(values, columns, cuts, leaves) == approx(expected)


@pytest.mark.parametrize("objective", ["squared", "absolute", "poisson", "logistic"])
def test_each_objective_finds_its_own_summary_of_two_groups(objective):
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=2000)
    y = rng.random(2000) < 0.2 + 0.5 * x if objective == "logistic" else rng.exponential(1 + 2 * x)
    _, model = fitted(pl.DataFrame({"x": 1.0 * x, "z": rng.random(2000), "y": 1.0 * y}), objective)
    grid = Inputs(np.array([np.repeat([0.0, 1.0], 50), rng.random(100)]), np.empty((0, 100), int))
    summary = np.median if objective == "absolute" else np.mean
    expected = [summary(y[x == level]) for level in (0, 1)]
    # Early stopping shrinks a little. The mean is 44% above the median.
    assert model.predict(grid).reshape(2, 50).mean(axis=1) == approx(expected, rel=0.2)


def test_gaps_levels_and_weights_are_used():
    rng = np.random.default_rng(0)
    gap, level, ignored = rng.random(600) < 0.3, rng.integers(6, size=600), rng.random(600) < 0.3
    truth = 3.0 * gap + 2.0 * (level % 2)
    table = pl.DataFrame(
        {
            "x": np.where(gap, np.nan, rng.normal(size=600)),
            "c": [f"level {k}" for k in level],
            "w": np.where(ignored, 1e-6, 1),
            "y": truth + 10 * ignored + 0.1 * rng.normal(size=600),
        }
    )
    rows, model = fitted(table, weights="w")
    assert np.abs(model.predict(rows.sample) - truth).mean() < 0.1


def test_a_forest_that_names_a_missing_column_is_refused():
    rows, model = fitted(mixed(60))
    forest = model.models[0]
    with pytest.raises(ValueError, match="column"):
        replace(forest, columns=forest.columns + 99).predict(rows.sample)
