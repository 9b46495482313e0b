import numpy as np
from pytest import approx

from honestfit.features.random_effects import RandomEffects


def crossed(rows, sizes, sds, seed=0):
    rng = np.random.default_rng(seed)
    codes = np.array([rng.integers(size, size=rows) for size in sizes])
    w = rng.uniform(0.5, 1.5, size=rows)
    y = rng.normal(size=rows) / np.sqrt(w)
    for level, size, sd in zip(codes, sizes, sds, strict=True):
        y += sd * rng.normal(size=size)[level]
    return codes, y, w


def test_effects_equal_the_dense_ridge_solution_on_the_included_rows():
    codes, y, w = crossed(300, (40, 25), (1, 0.5))
    codes[0, :10] = -1
    model, included = RandomEffects(codes, (40, 25), y, w), np.arange(300) % 4 > 0
    z = np.vstack([codes[0] == np.arange(40)[:, None], codes[1] == np.arange(25)[:, None]])
    weighted = z * w / w.mean() * included
    gram = weighted @ z.T + np.diag(np.repeat(model.penalties, (40, 25)))
    exact = np.linalg.solve(gram, weighted @ y)
    assert np.concatenate(model.effects(included)) == approx(exact, abs=2e-3)


def test_an_excluded_target_leaves_no_trace():
    codes, y, w = crossed(300, (40, 25), (1, 0.5))
    model, included = RandomEffects(codes, (40, 25), y, w), np.arange(300) > 0
    before = np.concatenate(model.effects(included))
    y[0] += 1000
    assert np.array_equal(np.concatenate(model.effects(included)), before)


def test_variance_ratios_are_recovered_for_crossed_nested_and_idle_categories():
    codes, y, w = crossed(60_000, (8000, 3000, 5000), (1, 0.5, 0))
    parent = codes[0] // 4
    y += 0.5 * np.random.default_rng(1).normal(size=2000)[parent]
    model = RandomEffects(np.vstack([codes, parent]), (8000, 3000, 5000, 2000), y, w)
    assert model.penalties[[0, 1, 3]] == approx([1, 4, 4], rel=0.2)
    assert model.penalties[2] > 50
