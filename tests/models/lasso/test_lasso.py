import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from tables_of import boston, mixed, rows_of

from honestfit.data.splits.folds import Fold
from honestfit.errors import InputError
from honestfit.features.interactions.design import Design
from honestfit.features.prepare import Preparation
from honestfit.features.rows import Rows
from honestfit.models.lasso import paths as lasso_paths
from honestfit.models.lasso.budget import Budget
from honestfit.models.lasso.learner import Lasso, lasso_cost
from honestfit.models.lasso.solver import Problem, _certify
from honestfit.models.lasso.term_table import TermTable, basis, multiply
from honestfit.tables import limits

UNSCALED = Preparation(standardize=False, fewest_rows=2)


def final(rows, *args, **options):
    return Lasso(*args, **options).fit(rows, [rows.everything])[0]


def objective(fit, chunk):
    loss = np.average((chunk.y - fit.model.predict(chunk)) ** 2, weights=chunk.w) / 2
    return loss + fit.tuning.penalty * np.abs(fit.model.coefficients).sum()


def assert_optimal(fit, chunk, tolerance=1e-8):
    """The conditions for a minimum, on the full design."""
    design, penalty = fit.model.design, fit.tuning.penalty
    columns, w = design.columns(chunk), chunk.w / chunk.w.sum()
    residual = chunk.y - fit.model.predict(chunk)
    correlations = columns @ (w * residual)
    tolerance = tolerance * np.sqrt(columns**2 @ w * (chunk.y**2 @ w))
    assert abs(w @ residual) < 1e-9 * np.abs(chunk.y).max()
    assert (np.abs(correlations) <= penalty + tolerance).all()
    names = TermTable(design).names(np.arange(design.count))
    for name, value in fit.tuning.terms.items():
        j = names.index(name)
        assert abs(correlations[j] - penalty * np.sign(value)) <= tolerance[j]


def coordinate_descent(columns, y, w, penalty):
    """The intercept and coefficients, the slow and obvious way."""
    w = w / w.sum()
    centred = columns - (columns @ w)[:, None]
    beta, residual = np.zeros(len(columns)), y - w @ y
    for _ in range(10_000):
        before = beta.copy()
        for j, x in enumerate(centred):
            free = (w * x) @ (residual + beta[j] * x)
            new = np.sign(free) * max(abs(free) - penalty, 0) / (w @ x**2 or 1)
            residual += (beta[j] - new) * x
            beta[j] = new
        if np.abs(beta - before).max() < 1e-12:
            break
    return w @ (y - beta @ columns), beta


def streamed(rows):
    return replace(rows, stream=replace(rows.stream, held=None))


@pytest.fixture
def working_sets(monkeypatch):
    """Small working sets, so that small designs meet violations and restarts."""
    monkeypatch.setattr(lasso_paths, "ALL_AT_ONCE", 0)
    monkeypatch.setattr(lasso_paths, "_SPARE", 3)


@pytest.mark.parametrize(
    ("penalty", "kept", "expected"),
    [(1, 7, 19.816378530632), (0.1, 42, 7.797506012455), (0.01, 67, 4.221855360157)],
)
def test_boston_matches_glmnet(penalty, kept, expected):
    rows = rows_of(boston().drop("split"), "medv")
    fit = final(rows, 2, penalty)
    assert objective(fit, rows.sample) == pytest.approx(expected, rel=1e-10)
    assert len(fit.tuning.terms) == kept


def test_no_penalty_is_least_squares_even_on_unscaled_products():
    rows = rows_of(boston().drop("split"), "medv", UNSCALED)
    fit, y = final(rows, 2, 0.0), rows.sample.y - rows.y_mean
    columns = fit.model.design.columns(rows.sample).T
    columns = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    least = np.mean((y - columns @ np.linalg.lstsq(columns, y)[0]) ** 2) / 2
    assert objective(fit, rows.sample) == pytest.approx(least, rel=1e-10)


def test_penalty_scale():
    table = pl.DataFrame({"x": [-3, -1, 1, 3], "y": [101, 99, 105, 107]})
    fit = final(rows_of(table, preparation=UNSCALED), 3, 1.0)
    assert fit.model.intercept == pytest.approx(103, abs=1e-13)
    assert fit.tuning.terms == pytest.approx({"x": 1}, abs=1e-14)


def test_cross_validation_matches_coordinate_descent():
    weights = np.random.default_rng(0).uniform(0.5, 2, 80)
    table = mixed(80, levels=(), gaps=0.05).with_columns(w=weights)
    rows = rows_of(table, weights="w")
    fit = final(rows, 3)
    design, tuning = fit.model.design, fit.tuning

    def predict(fold, penalty):
        train, test = rows.sample.only(fold.train), rows.sample.only(fold.test or fold.train)
        intercept, beta = coordinate_descent(design.columns(train), train.y, train.w, penalty)
        return test, intercept + beta @ design.columns(test)

    for index in (0, 9, 25):
        scored = [predict(f, tuning.penalties[index]) for f in rows.splits.inner(rows.everything)]
        total = sum(test.w @ (test.y - predicted) ** 2 for test, predicted in scored)
        assert tuning.errors[index] == pytest.approx(total / weights.sum(), rel=1e-9)
    assert tuning.penalty == tuning.penalties[tuning.errors.argmin()]
    expected = predict(rows.everything, tuning.penalty)[1]
    np.testing.assert_allclose(fit.model.predict(rows.sample), expected, atol=1e-9)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("penalty", [None, 0.02, 1e-4, 0.0])
@pytest.mark.parametrize(("size", "order"), [(12, 2), (70, 3), (300, 2)])
def test_optimal_over_all_terms(size, order, penalty, standardize):
    table = mixed(size, seed=size, numbers=5, levels=(2, 3, 6), gaps=0.03)
    table = table.with_columns(twin=pl.col("x0"), total=pl.col("x1") + pl.col("x2"))
    rows = rows_of(table, preparation=Preparation(standardize=standardize))
    folds = [rows.everything, rows.folds[0]]
    for fold, fit in zip(folds, Lasso(order, penalty).fit(rows, folds), strict=True):
        assert_optimal(fit, rows.sample.only(fold.train))


@pytest.mark.parametrize("seed", range(8))
def test_optimal_when_everything_ties(seed):
    """A balanced factorial with a whole-number target has many events at one penalty."""
    x = np.indices((2,) * 5).reshape(5, -1)
    y = np.random.default_rng(seed).integers(3, size=32)
    table = pl.DataFrame({**{f"c{j}": np.array(["a", "b"])[x[j]] for j in range(5)}, "y": y})
    rows = rows_of(table)
    folds = [rows.everything, *rows.folds[:2]]
    for fold, fit in zip(folds, Lasso(2 + seed % 3, 1e-3).fit(rows, folds), strict=True):
        assert_optimal(fit, rows.sample.only(fold.train))


@pytest.mark.parametrize("penalty", [None, 0.01, 0.0])
def test_a_copy_rounded_to_single_precision(penalty):
    rows = rows_of(mixed(150).with_columns(copy=pl.col("x0").cast(pl.Float32).cast(pl.Float64)))
    fit = final(rows, 2, penalty)
    assert_optimal(fit, rows.sample, 1e-6)
    assert abs(fit.tuning.terms.get("x0", 0) + fit.tuning.terms.get("copy", 0) - 1) < 0.3


@pytest.mark.parametrize("route", ["grams", "rows", "streamed", "little memory"])
def test_routes_agree(route, request, monkeypatch):
    table = mixed(240, numbers=5, levels=(3, 2), gaps=0.02).with_columns(w=np.arange(240) % 3 + 0.5)
    rows = rows_of(table, weights="w")
    folds, sample = [rows.everything, rows.folds[3]], rows.sample
    expected = Lasso(2).fit(rows, folds)
    request.getfixturevalue("working_sets")
    monkeypatch.setattr(Budget, "from_grams", route == "grams")
    if route == "streamed":
        monkeypatch.setattr(limits, "BATCH_ROWS", 97)
        rows = streamed(rows_of(table, weights="w"))
    if route == "little memory":
        rows = replace(rows, memory=500_000)
    for fit, other in zip(Lasso(2).fit(rows, folds), expected, strict=True):
        np.testing.assert_allclose(fit.tuning.errors, other.tuning.errors, rtol=1e-8)
        np.testing.assert_allclose(fit.model.predict(sample), other.model.predict(sample), 0, 1e-8)


@pytest.mark.parametrize("order", [2, 4])
def test_targets_outside_the_fold_change_nothing(order):
    table = mixed(90, numbers=7)
    rows = rows_of(table)
    folds = rows.folds[:2]
    noise = 50 * rows.sample.in_cells(folds[0].test) * np.random.default_rng(1).normal(size=90)
    changed = rows_of(table.with_columns(y=table["y"].to_numpy() + noise))
    before, after = Lasso(order).fit(rows, folds), Lasso(order).fit(changed, folds)
    np.testing.assert_allclose(after[0].tuning.penalties, before[0].tuning.penalties, rtol=1e-10)
    np.testing.assert_allclose(after[0].tuning.errors, before[0].tuning.errors, rtol=1e-8)
    assert after[0].tuning.terms == pytest.approx(before[0].tuning.terms, abs=1e-8)
    assert after[1].tuning.penalty != pytest.approx(before[1].tuning.penalty)


def test_level_order_and_target_units_change_nothing():
    table = mixed(150, levels=(4, 2))
    renamed = table.with_columns(
        pl.col("c0", "c1").replace({"level0": "z", "level2": "a"}), y=pl.col("y") * 1e-7
    )
    first, second = rows_of(table), rows_of(renamed)
    expected = final(first, 3).model.predict(first.sample)
    np.testing.assert_allclose(final(second, 3).model.predict(second.sample) * 1e7, expected, 1e-7)


def test_whole_weights_are_repeated_rows():
    table, counts = mixed(40), np.arange(40) % 3 + 1
    weighted = rows_of(table.with_columns(w=counts), weights="w")
    repeated = rows_of(table[np.repeat(np.arange(40), counts)])
    expected = final(repeated, 2, 0.03).tuning.terms
    assert final(weighted, 2, 0.03).tuning.terms == pytest.approx(expected, abs=1e-10)


def test_tuning_names_the_terms_and_the_cautious_choice():
    rows = rows_of(mixed(400))
    best, cautious = final(rows, 2).tuning, final(rows, 2, one_se=True).tuning
    assert set(list(best.terms)[:3]) == {"x0", "x0:x2", "c0level0"}
    assert cautious.penalty == best.penalty_1se > best.penalty
    assert len(cautious.terms) < len(best.terms)
    for name, trace in best.path.items():
        assert trace[0] == 0
        assert trace[best.errors.argmin()] == best.terms[name]


def test_the_path_stops_once_it_overfits():
    table = mixed(100, numbers=12).with_columns(y=np.random.default_rng(5).normal(size=100))
    tuning = final(rows_of(table), 3).tuning
    assert len(tuning.penalties) < 30
    assert tuning.errors[-1] > tuning.errors.min()


def test_a_tall_path_stops_although_it_overfits_only_slightly():
    tuning = final(rows_of(mixed(20_000, numbers=20, levels=())), 2).tuning
    assert tuning.errors.min() < tuning.errors[-1] < 1.01 * tuning.errors.min()
    assert len(tuning.penalties) < 60


def test_an_early_rise_does_not_end_a_cheap_path():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(6, 40))
    y = x[:5].sum(axis=0) + x[0] * x[1] + x[2] * x[3] + x[0] * x[4] * x[5] + rng.normal(size=40)
    rows = rows_of(pl.DataFrame({**{f"x{j}": x[j] for j in range(6)}, "y": y}))
    tuning = final(rows, 3).tuning
    assert tuning.errors[2] > tuning.errors[0]
    assert len(tuning.penalties) > 20


def test_work_sent_to_workers_holds_no_rows(monkeypatch):
    cloudpickle = pytest.importorskip("cloudpickle")
    rows, sent, reduce = rows_of(mixed(200, numbers=12)), [], Rows.reduce

    def spy(self, per_chunk, merge, label):
        sent.append(cloudpickle.dumps((per_chunk, merge)))
        return reduce(self, *cloudpickle.loads(sent[-1]), label)

    monkeypatch.setattr(Rows, "reduce", spy)
    assert_optimal(final(rows, 3), rows.sample)
    assert sent
    assert not any(rows.sample.y[:4].tobytes() in message for message in sent)


def test_clamping_flattens_products_and_not_main_effects():
    rows = rows_of(mixed(200, levels=()))
    far = replace(rows.sample, numbers=rows.sample.numbers * 10)
    fit = final(rows, 2, 0.01, clamp=True)
    design = fit.model.design
    beta = [fit.tuning.terms.get(n, 0) for n in TermTable(design).names(np.arange(design.count))]
    expected = fit.model.intercept + beta @ design.columns(far)
    np.testing.assert_allclose(fit.model.predict(far), expected)
    assert np.abs(final(rows, 2, 0.01).model.predict(far) - expected).max() > 10


@pytest.mark.parametrize("order", [1, 2, 4])
def test_term_table_matches_the_design(order):
    rows = rows_of(mixed(30, levels=(3, 2), gaps=0.1))
    design = Design(rows.encoding, order, gaps=True, clamp=True, contrasts=False)
    far = replace(rows.sample, numbers=rows.sample.numbers * 2)
    table, base, columns = TermTable(design), basis(design, far), design.columns(far)
    vectors = np.random.default_rng(0).normal(size=(2, 30))
    np.testing.assert_allclose(multiply(base, table.terms), columns, atol=1e-12)
    np.testing.assert_allclose(table.correlate(base, vectors), vectors @ columns.T, atol=1e-10)


def test_the_gap_bounds_the_excess_of_a_wrong_answer():
    values = np.array([[1, 1, 1, 1], [-3, -1, 1, 3], [-2, -4, 2, 4]])
    problem = Problem(values @ values.T / 4, np.zeros(1), np.ones(3))
    gaps = _certify(problem, np.array([[1.0], [0.9], [1.1]])).gaps * values[2].var()
    assert gaps[0] == pytest.approx(0, abs=1e-14)
    assert (gaps[1:] >= 5 * 0.1**2 / 2).all()


@pytest.mark.parametrize("penalty", [None, 0.0, 0.1])
@pytest.mark.parametrize(
    ("x", "y", "keep"),
    [([1, 2, 4, 7], [0.1] * 4, ()), ([5] * 4, [1, 2, 3, 6], ()), ([5] * 4, [1, 2, 3, 6], ("x",))],
)
def test_constants_give_the_mean(x, y, keep, penalty):
    rows = rows_of(pl.DataFrame({"x": x, "y": y}), preparation=Preparation(keep=keep))
    fit = final(rows, 2, penalty)
    assert fit.tuning.terms == {}
    np.testing.assert_allclose(fit.model.predict(rows.sample), np.mean(y))


def test_two_rows():
    rows = rows_of(pl.DataFrame({"x": [0.0, 1], "y": [1.0, 3]}), preparation=UNSCALED)
    assert final(rows, 1, 0.0).tuning.terms == pytest.approx({"x": 2})
    whole, half = Lasso(1).fit(rows, [rows.everything, Fold((0,), (1,))])
    np.testing.assert_allclose(whole.model.predict(rows.sample), 2)
    np.testing.assert_allclose(half.model.predict(rows.sample), rows.sample.only([0]).y[0])


def test_impossible_requests_name_the_size_and_the_remedy():
    rows = rows_of(mixed(20, numbers=100, levels=()))
    assert lasso_cost(rows, 1) < lasso_cost(rows, 2) < lasso_cost(rows, 5) == math.inf
    with pytest.raises(InputError, match=r"79,375,495 terms.*Lower --order"):
        final(rows, 5)
    with pytest.raises(InputError, match="0 or more"):
        final(rows, 1, -1.0)


def test_a_working_set_past_the_memory_is_refused_or_ends_the_search():
    rows = rows_of(mixed(300, numbers=12, levels=()), preparation=Preparation(memory=4_000_000))
    with pytest.raises(InputError, match="more --memory"):
        final(rows, 3, 1e-4)
    assert_optimal(final(rows, 3), rows.sample)
