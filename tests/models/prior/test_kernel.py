import tracemalloc
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from tables_of import mixed, rows_of

from honestfit.data.chunk import Inputs
from honestfit.features.prepare import Preparation
from honestfit.linalg.gaussian_process import contrast_precision, log_evidence, newton_system, solve
from honestfit.models.inner_folds import whole_parts
from honestfit.models.prior.kernel import additive
from honestfit.models.prior.kernel import search as prior_kernel_search
from honestfit.models.prior.kernel.additive import cross_kernel, own_kernel, slopes
from honestfit.models.prior.kernel.basis import KernelBasis
from honestfit.models.prior.kernel.learner import KernelPrior, bytes_needed
from honestfit.models.prior.kernel.training import TrainingRows
from honestfit.models.prior.kernel.tuning import tune


def table_of(x, y, **others):
    return pl.DataFrame({**{f"x{j}": values for j, values in enumerate(x)}, "y": y, **others})


def numbers(x):
    return Inputs(np.array(x, dtype=float), np.empty((0, len(x[0])), dtype=np.int64))


def fit(rows, **settings):
    return KernelPrior(**settings).fit(rows, [rows.everything])[0]


def fitted(table, preparation=None, **roles):
    rows = rows_of(table, preparation=preparation, **roles)
    return fit(rows).model.predict(rows.sample)


def r2(truth, predictions):
    return 1 - np.mean((truth - predictions) ** 2) / truth.var()


def r2_of_the_mean(mean, rows, predictors, noise, spoil=0.0, seed=0):
    """How well a fit to noisy targets recovers `mean` on new rows."""
    rng = np.random.default_rng(seed)
    x, new = rng.normal(size=(predictors, rows)), rng.normal(size=(predictors, 500))
    y = mean(x) + noise * rng.normal(size=rows) + spoil
    return r2(mean(new), fit(rows_of(table_of(x, y))).model.predict(numbers(new)))


def line(x):
    return x[0] + 2 * x[1] - x[2]


def every_kind_of_part(order, monkeypatch):
    monkeypatch.setattr(additive, "_TILE_ROWS", 17)
    rows = rows_of(mixed(90, levels=(3, 40), gaps=0.1))
    basis = KernelBasis.learn(rows.encoding, rows.sample).with_products(range(5), order)
    features, parts = basis.features(rows.sample, np.arange(90) // 9, drift="latest")
    weights = np.exp(np.random.default_rng(1).normal(-1.5, 0.5, len(parts)))
    return features, weights, rows.sample.y


@pytest.mark.parametrize("order", [1, 2, 4, 5])
def test_the_kernel_is_the_sum_over_every_set_of_predictors(order, monkeypatch):
    features, weights, _ = every_kind_of_part(order, monkeypatch)
    by_column, by_label, by_order = features.split(weights)

    def dot(part):
        return (features.columns[part].T * by_column[part]) @ features.columns[part]

    same = [labels[:, None] == labels for labels in features.labels]
    z = [dot(f.columns) * (1 if f.label is None else same[f.label]) for f in features.factors]
    slow = dot(features.main) + np.tensordot(by_label, same, 1)
    for k, weight in enumerate(by_order, start=2):
        slow += weight * sum(np.prod(chosen, axis=0) for chosen in combinations(z, k))
    assert len(by_order) == order - 1 and len(same) == 2
    own = own_kernel(features, weights)
    np.testing.assert_allclose(np.tril(own), np.tril(slow), atol=1e-12)
    some = np.arange(7, 40)
    cross = cross_kernel(features.take(some), features, weights)
    np.testing.assert_allclose(cross, slow[some], atol=1e-12)


@pytest.mark.parametrize("order", [1, 2, 4, 5])
def test_the_gradient_matches_finite_differences(order, monkeypatch):
    features, weights, y = every_kind_of_part(order, monkeypatch)
    noise, freedom = np.linspace(0.5, 2, len(y)), len(y) - 1

    def evidence(weights):
        inverse, log_determinant = contrast_precision(own_kernel(features, weights), noise)
        return log_evidence(log_determinant, y @ inverse @ y / freedom, freedom)

    kernel = own_kernel(features, weights)
    inverse = contrast_precision(kernel, noise)[0]
    dual = inverse @ y / np.sqrt(y @ inverse @ y / freedom)
    vectors, traces = slopes(features, weights, dual, inverse)
    gradient = newton_system(vectors @ dual, traces, vectors @ inverse @ vectors.T, freedom)[0]
    nudges = np.exp(1e-5 * np.eye(len(weights)))
    slow = [(evidence(weights * nudge) - evidence(weights / nudge)) / 2e-5 for nudge in nudges]
    np.testing.assert_allclose(gradient, slow, atol=1e-6)


def test_the_mean_is_not_penalised():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(20, 3)), rng.normal(size=20) + 50
    mean, dual = solve(x @ x.T, np.ones(20), y)
    design = np.c_[np.ones(20), x]
    ridge = np.linalg.solve(design.T @ design + np.diag([0.0, 1, 1, 1]), design.T @ y)
    np.testing.assert_allclose([mean, *(dual @ x)], ridge)


@pytest.mark.parametrize("roles", [{}, {"group": "key"}, {"time": "key"}])
def test_no_target_outside_the_training_cells_has_any_influence(roles):
    rows = rows_of(mixed(90).with_columns(key=np.arange(90) // 3), **roles)
    fold, sample = rows.folds[-2], rows.sample
    spoiled = replace(sample, y=np.where(sample.in_cells(fold.train), sample.y, 1e3))
    first, second = (
        KernelPrior().fit(version, [rows.everything, fold])[1].model.predict(sample)
        for version in (rows, replace(rows, sample=spoiled))
    )
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("block_rows", [400, 45])
def test_order_units_and_names_do_not_matter(block_rows, monkeypatch):
    monkeypatch.setattr(prior_kernel_search, "BLOCK_ROWS", block_rows)
    table = mixed(120, levels=(3, 40), gaps=0.05).with_columns(pl.col("y").round(0))
    expected = fitted(table)
    shuffle = np.random.default_rng(0).permutation(120)
    changed = table[shuffle].select(reversed(table.columns))
    changed = changed.with_columns(
        pl.col("x0") * 1e4 + 273, pl.col("c0").replace("level0", "z"), pl.col("y") * 1e-3 - 5
    )
    np.testing.assert_allclose((fitted(changed) + 5) * 1e3, expected[shuffle], atol=1e-8)
    np.testing.assert_allclose(fitted(table, Preparation(standardize=False)), expected, atol=1e-8)


def test_weights_count_by_their_ratios():
    rng = np.random.default_rng(0)
    x, trusted = rng.normal(size=(3, 100)), np.arange(100) < 50
    y = line(x) + np.where(trusted, 0.05, 5) * rng.normal(size=100)
    w = np.where(trusted, 1e4, 1)
    predictions = fitted(table_of(x, y, w=w), weights="w")
    assert r2(line(x), predictions) > 0.999 > r2(line(x), fitted(table_of(x, y)))
    np.testing.assert_allclose(fitted(table_of(x, y, w=w * 1e-9), weights="w"), predictions, 1e-6)


@pytest.mark.parametrize(
    ("mean", "rows", "predictors", "noise", "least"),
    [
        (line, 12, 3, 0.0, 0.9999),
        (line, 150, 6, 0.0, 0.9999),
        (line, 100, 6, 0.25, 0.997),
        (lambda x: np.exp(-2 * x[0] ** 2), 100, 1, 0.1, 0.97),
        (lambda x: x[0] * x[1] * x[2], 200, 5, 0.3, 0.93),
        (lambda x: x[0] + x[30] * x[9], 200, 40, 0.5, 0.9),
        (line, 80, 1_200, 0.3, 0.9),
    ],
)
def test_it_recovers_the_mean(mean, rows, predictors, noise, least):
    assert r2_of_the_mean(mean, rows, predictors, noise) > least


@pytest.mark.parametrize(("predictors", "tables"), [(6, 20), (60, 4)])
def test_pure_noise_shrinks_to_the_mean(predictors, tables):
    spreads = []
    for rng in map(np.random.default_rng, range(tables)):
        rows = rows_of(table_of(rng.normal(size=(predictors, 100)), rng.normal(size=100)))
        spreads.append(fit(rows).model.predict(numbers(rng.normal(size=(predictors, 200)))).var())
    assert np.mean(spreads) < 0.02  # least squares on 6 predictors gives 0.065


def test_stray_targets_are_discounted():
    spoil = np.r_[1e6, 60, np.zeros(98)]
    assert r2_of_the_mean(line, 100, 4, 0.5, spoil) > 0.98


def test_rare_large_targets_that_follow_a_pattern_are_not_strays():
    assert r2_of_the_mean(lambda x: 20 * np.maximum(x[0] - 1.7, 0), 200, 3, 0.3, seed=1) > 0.7


def test_a_long_tail_does_not_bias_the_mean():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3, 300))
    y = line(x) + 0.2 * rng.normal(size=300) + 10 * (rng.random(300) < 0.07)
    assert abs(np.mean(y - fitted(table_of(x, y)))) < 0.02


def test_a_line_extends_and_products_do_not():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(3, 150)), 0.1 * rng.normal(size=150)
    far = np.array([[30.0, 60, 90], [-30, -60, -90], [0, 0, 0]])
    straight = fit(rows_of(table_of(x, line(x) + noise))).model.predict(numbers(far))
    np.testing.assert_allclose(straight, line(far), rtol=0.05)
    product = fit(rows_of(table_of(x, x[0] * x[1] + noise))).model.predict(numbers(far))
    assert np.abs(product).max() < 0.01 * 90**2


@pytest.mark.parametrize("levels", [4, 60])
def test_an_unseen_level_is_an_average_one(levels):
    rng = np.random.default_rng(0)
    codes, effects = np.arange(240) % levels, rng.normal(size=levels)
    y = effects[codes] + 0.1 * rng.normal(size=240)
    rows = rows_of(pl.DataFrame({"c": [f"level{code}" for code in codes], "y": y}))
    model = fit(rows).model
    assert r2(effects[codes], model.predict(rows.sample)) > 0.99
    unseen = model.predict(Inputs(np.empty((0, 1)), np.array([[-1]])))
    assert unseen[0] == pytest.approx(y.mean(), abs=0.02)


def test_a_gap_can_be_informative():
    rng = np.random.default_rng(0)
    x, gap = rng.normal(size=(2, 120)), rng.random(120) < 0.3
    mean = x[1] + np.where(gap, 4, x[0])
    x[0, gap] = np.nan
    assert r2(mean, fitted(table_of(x, mean + 0.2 * rng.normal(size=120)))) > 0.99


def test_constant_columns_change_nothing():
    table = mixed(60)
    padded = table.with_columns(number=pl.lit(7.0), label=pl.lit("same"))
    kept = fitted(padded, Preparation(keep=("number", "label")))
    np.testing.assert_allclose(kept, fitted(table), atol=1e-8)


@pytest.mark.parametrize("y", [[1.0, 3], [1.0, 3, 2], [0.0, 0, 0, 5], [4.0] * 9])
def test_the_smallest_tables_stay_within_their_targets(y):
    rows = rows_of(table_of([np.arange(len(y)) ** 2.0], y), preparation=Preparation(fewest_rows=2))
    for each in KernelPrior().fit(rows, [*rows.folds, rows.everything]):
        predictions = each.model.predict(rows.sample)
        assert min(y) - np.ptp(y) <= predictions.min() <= predictions.max() <= max(y) + np.ptp(y)
        assert each.model.predict(rows.sample.take(slice(0))).shape == (0,)


def test_copied_rows_are_not_proof_of_no_noise():
    table = mixed(60)
    once, thrice = fitted(table), fitted(pl.concat([table] * 3))
    np.testing.assert_allclose(thrice[:60], once, atol=1e-8)


def test_noise_shared_by_a_group_is_not_signal():
    rng = np.random.default_rng(0)
    group = np.arange(300) // 10
    x = np.vstack([rng.normal(size=(4, 30))[:, group], rng.normal(size=300)])
    y = x[4] + rng.normal(size=30)[group] + 0.2 * rng.normal(size=300)
    new = rng.normal(size=(5, 500))
    grouped = fit(rows_of(table_of(x, y, g=group), group="g")).model.predict(numbers(new))
    unaware = rows_of(table_of(x, y), preparation=Preparation(independent=True))
    naive = fit(unaware).model.predict(numbers(new))
    assert np.var(grouped - new[4]) < min(0.15, np.var(naive - new[4]) / 2)


def test_drift_in_time_is_not_signal():
    errors = []
    for rng in map(np.random.default_rng, range(4)):
        walks = rng.normal(size=(5, 300)).cumsum(axis=1) / 5
        x = np.vstack([walks[:4], rng.normal(size=300)])
        table = table_of(x, x[4] + walks[4], t=np.arange(300))
        shuffled = rng.permuted(x, axis=1)
        models = fit(rows_of(table, time="t")).model, fit(rows_of(table.drop("t"))).model
        errors.append([np.var(m.predict(numbers(shuffled)) - shuffled[4]) for m in models])
    timed, naive = np.mean(errors, axis=0)
    assert timed < naive / 2


def test_the_tuning_describes_the_fit():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4, 250))
    rows = rows_of(table_of(x, 2 * x[0] * x[1] + rng.normal(size=250)))
    learned = fit(rows)
    tuning = learned.tuning
    assert sum(tuning.order_variances) + tuning.noise_variance == pytest.approx(1)
    assert tuning.noise_variance == pytest.approx(0.2, abs=0.06)
    assert len(tuning.order_variances) == 4 and np.argmax(tuning.order_variances) == 1
    assert set(list(tuning.predictor_weights)[:2]) == {"x0", "x1"}
    assert len(fit(rows, order=1).tuning.order_variances) == 1

    given = fit(rows, penalty=tuning.penalty).model.predict(rows.sample)
    np.testing.assert_allclose(given, learned.model.predict(rows.sample), atol=1e-8)
    assert fit(rows, penalty=1e6).model.predict(rows.sample).std() < 0.01
    assert r2(rows.sample.y, fit(rows, penalty=0.0).model.predict(rows.sample)) > 0.95


def test_fitting_and_predicting_take_bounded_memory():
    rows = rows_of(mixed(900))
    many = Inputs.join([Inputs(rows.sample.numbers, rows.sample.codes)] * 20)
    tracemalloc.start()
    try:
        fit(rows).model.predict(many)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < bytes_needed(rows) < 8 * len(many) * rows.n / 2


@pytest.mark.parametrize(
    ("file", "target", "log", "most"),
    [
        ("insurance.csv", "charges", False, 4_800),
        ("house_prices/train.csv", "SalePrice", True, 0.13),
    ],
)
def test_real_tables(test_data, file, target, log, most):
    rows = rows_of(test_data / "wild" / file, target, scale="log" if log else "original")
    fold = rows.splits.inner(rows.everything)[0]
    test = rows.sample.only(fold.test)
    errors = test.y - KernelPrior().fit(rows, [fold])[0].model.predict(test)
    assert np.sqrt(np.mean(errors**2)) < most


@pytest.mark.parametrize(("noise", "extends"), [(0.05, True), (3.0, False)])
def test_a_line_runs_on_into_a_heavy_tail_only_where_noise_is_low(noise, extends):
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=(1, 300))
    model = fit(rows_of(table_of(x, x[0] + noise * rng.normal(size=300)))).model
    edge, far = model.predict(numbers(np.array([[x.max(), 5 * x.max()]])))
    assert (far > 4.5 * x.max()) == extends
    assert extends or far < 1.1 * edge


@pytest.mark.parametrize("order", [1, 3])
def test_the_kernel_times_a_vector_needs_no_kernel(order, monkeypatch):
    features, weights, y = every_kind_of_part(order, monkeypatch)
    new = features.take(np.arange(20))
    new.labels[0, :3] = -1
    expected = additive.cross_kernel(new, features, weights) @ y
    np.testing.assert_allclose(additive.kernel_times(new, features, weights, y), expected)


def test_a_curved_pair_without_main_effects_is_found_among_many_predictors():
    def mean(x):
        return 2 * x[31] * np.cos(2 * x[7])

    assert r2_of_the_mean(mean, rows=600, predictors=40, noise=0.3) > 0.8


@pytest.mark.parametrize("gross_error", [0.0, 500.0])
def test_one_step_from_a_shared_search_predicts_like_a_full_search(gross_error):
    table = mixed(400)
    rows = rows_of(table)
    fold = rows.folds[0]
    shared = whole_parts(rows, fold)
    added = np.flatnonzero(rows.sample.in_cells(fold.train) & ~rows.sample.in_cells(shared.train))
    rows = rows_of(table.with_columns(y=pl.col("y") + gross_error * (np.arange(400) == added[0])))
    train, test = TrainingRows.of(rows, fold), rows.sample.only(fold.test)

    def predictions(start):
        tuned = tune(train, 4, start)
        kernel = additive.own_kernel(tuned.features, tuned.found.weights)
        mean, dual = solve(kernel, tuned.found.noise.for_prediction, train.y)
        new = tuned.basis.features(test)[0]
        cross = additive.cross_kernel(new, tuned.features, tuned.found.weights)
        return train.spread * (mean + cross @ dual)

    difference = predictions(tune(TrainingRows.of(rows, shared), 4)) - predictions(None)
    assert np.sqrt(np.mean(difference**2)) < 0.05 * table["y"].std()


def test_a_fold_is_fitted_alike_alone_and_whatever_its_held_out_targets():
    table = mixed(150)
    rows = rows_of(table)
    fold = rows.folds[0]
    moved = rows_of(table.with_columns(y=pl.col("y") + 9.0 * rows.sample.in_cells(fold.test)))
    together, alone = KernelPrior().fit(rows, rows.folds)[0], KernelPrior().fit(moved, [fold])[0]
    assert together.model.predict(rows.sample) == pytest.approx(alone.model.predict(rows.sample))
