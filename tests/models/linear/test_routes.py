"""Every shortcut against brute force, and what must change nothing."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats
from scipy.optimize import minimize
from slow_fits import design_matrix, exact_ridge, flatten, refits, ridge
from tables_of import boston, mixed, rows_of

import honestfit as hf
from honestfit.features.interactions.design import Design
from honestfit.linalg import lapack
from honestfit.models.linear import model as linear
from honestfit.models.linear import rungs
from honestfit.models.linear.columns import system as column_system
from honestfit.models.linear.columns.system import ColumnSolution, ColumnSystem
from honestfit.models.linear.criteria import maximise_evidence
from honestfit.models.linear.kernel import routes as wide
from honestfit.models.linear.model import KernelModel, predict_all
from honestfit.models.linear.plan import plan
from honestfit.models.linear.ridge import Ridge
from honestfit.models.linear.spectrum import Spectrum


@pytest.fixture(params=["eigen", "cholesky and gram"])
def route(request, monkeypatch):
    """Each of the two ways in which a wide rung, and a tall one, can be solved."""
    quick = request.param != "eigen"
    monkeypatch.setattr(rungs, "cholesky_pays", lambda rows: quick)
    monkeypatch.setattr(wide, "_CHEAP_DESIGN_FLOPS", 0)
    monkeypatch.setattr(column_system, "_ALWAYS_QR_FLOPS", 0 if quick else np.inf)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("clamp", [False, True])
def test_the_kernel_is_the_columns_product(seed, clamp):
    rows = rows_of(mixed(30, seed, levels=(3, 2, 4)[:seed], gaps=0.1))
    design = Design(rows.encoding, seed + 1, gaps=True, clamp=clamp)
    new = rows.sample.take(np.arange(7))
    new.numbers[0] *= 10
    columns = design.columns(rows.sample)
    assert len(columns) == design.count
    assert design.kernel(rows.sample, rows.sample) == approx(columns.T @ columns)
    assert design.kernel(new, rows.sample) == approx(design.columns(new).T @ columns)
    slopes = np.sin(np.arange(design.count))
    assert design.combine(new, slopes) == approx(slopes @ design.columns(new))
    assert design.correlate(rows.sample, rows.sample.y) == approx(columns @ rows.sample.y)


@pytest.mark.parametrize("outlier", [1, 30, 1e4])
@pytest.mark.parametrize("order", [2, 5, 8])
def test_outlying_cells_cost_the_kernel_no_digits(outlier, order):
    rows = rows_of(mixed(25, numbers=12, levels=(3,)))
    rows.sample.numbers[[0, 4], [0, 7]] *= outlier
    design = Design(rows.encoding, order)
    columns = design.columns(rows.sample)
    lengths = np.linalg.norm(columns, axis=0)
    error = design.kernel(rows.sample, rows.sample) - columns.T @ columns
    assert np.abs(error / np.outer(lengths, lengths)).max() < 1e-13


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("penalty", [None, 0.0, 2.0])
@pytest.mark.parametrize(
    ("seed", "weighted", "grouped"), [(0, 0, 0), (1, 1, 0), (2, 0, 1), (3, 1, 1)]
)
def test_rungs_equal_real_refits(seed, weighted, grouped, penalty):
    rng, table = np.random.default_rng(seed), mixed(40, seed, numbers=4, levels=(3, 4))
    w = rng.uniform(0.5, 3, 40) if weighted else np.ones(40)
    units = rng.integers(12, size=40) if grouped else np.arange(40)
    result = hf.ladder(
        table, "y", order=4, penalty=penalty, weights=w, group=units if grouped else None
    )
    y = table["y"].to_numpy()
    assert {rung.route for rung in result.ladder} == {"columns", "kernel"}
    for rung in result.ladder:
        x = design_matrix(table, rung.order, weights=w)
        fitted = ridge(x, y, rung.penalty, w)(x)
        assert rung.fitted == approx(fitted, abs=1e-7)
        assert rung.predict(table) + rung.residuals == approx(y)
        assert rung.train.rss == approx(w @ (y - fitted) ** 2, abs=1e-9)
        assert rung.loo.rss == approx(w @ (y - refits(x, y, rung.penalty, units, w)) ** 2, rel=1e-6)
        assert rung.rank == 1 + np.linalg.matrix_rank(x - x.mean(axis=0), tol=1e-9)


def test_groups_that_are_levels_or_larger_than_the_fit():
    table = mixed(150, levels=(5,))
    rung = hf.ladder(table, "y", group="c0", keep="c0", order=1).rung(1)
    y, units = table["y"].to_numpy(), table["c0"].to_numpy()
    assert rung.loo.rss == approx(np.sum((y - refits(design_matrix(table, 1), y, 0, units)) ** 2))


@pytest.mark.usefixtures("route")
def test_evidence_and_waic_follow_their_definitions():
    table = mixed(35, numbers=6, levels=())
    y, n = table["y"].to_numpy() + np.random.default_rng(1).normal(size=35), 35
    contrasts = np.linalg.qr(np.ones((n, 1)), mode="complete")[0][:, 1:]
    for rung in hf.ladder(table.with_columns(y=y), "y", order=3).ladder:
        x = design_matrix(table, rung.order)
        x -= x.mean(axis=0)
        kernel = contrasts.T @ x @ x.T @ contrasts

        def misfit(logs, kernel=kernel):
            covariance = np.exp(logs[0]) * kernel + np.exp(logs[1]) * np.eye(n - 1)
            return -stats.multivariate_normal(cov=covariance).logpdf(contrasts.T @ y)

        best = minimize(
            misfit, [-2, 0], method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-12}
        )
        prior, noise = np.exp(best.x)
        hat = 1 / n + x @ np.linalg.solve(x.T @ x + noise / prior * np.eye(x.shape[1]), x.T)
        e, v = y - hat @ y, noise * hat.diagonal()
        pointwise = stats.norm(0, np.sqrt(noise + v)).logpdf(e) - (v**2 / 2 + e**2 * v) / noise**2
        assert rung.log_evidence == approx(-best.fun, abs=1e-7)
        assert rung.waic == approx(-2 * pointwise.sum(), rel=1e-5)
        assert rung.waic_se == approx(2 * np.sqrt(n * pointwise.var(ddof=1)), rel=1e-5)


@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("grouped", [False, True])
def test_fold_fits_equal_refits_and_ignore_their_test_targets(order, grouped):
    table = mixed(50, numbers=5).with_columns(g=np.arange(50) // 2, w=1 + np.arange(50) % 3)
    roles = {"group": "g"} if grouped else {}
    table = table if grouped else table.drop("g")
    rows = rows_of(table, weights="w", **roles)
    chunk, x = rows.sample, Design(rows.encoding, order).columns(rows.sample).T
    fits = Ridge(order).fit(rows, rows.folds)
    for fold, fit in zip(rows.folds, fits, strict=True):
        train = chunk.in_cells(fold.train)
        expected = ridge(x[train], chunk.y[train], fit.tuning.penalty, chunk.w[train])(x)
        assert fit.model.predict(chunk) == approx(expected, abs=1e-7)
        assert fit.held_out is None or fit.held_out == approx(expected[~train], abs=1e-7)
    train = chunk.in_cells(rows.folds[0].train)
    changed = rows_of(table.with_columns(y=chunk.y + 50 * ~train), weights="w", **roles)
    again = Ridge(order).fit(changed, changed.folds)[0]
    assert again.model.predict(chunk) == approx(fits[0].model.predict(chunk), abs=1e-6)
    if not grouped:
        grid, w, y = fits[0].tuning.penalties, chunk.w[train], chunk.y[train]
        missed = y - refits(x[train], y, grid[3], np.arange(train.sum()), w)
        assert fits[0].tuning.errors[3] == approx(np.average(missed**2, weights=w))


def test_the_kernel_and_the_columns_tune_ridge_alike():
    rows = rows_of(mixed(40, numbers=6))
    by_kernel = Ridge(3).fit(rows, [rows.everything])[0]
    by_columns = ColumnSystem(rows, Design(rows.encoding, 3)).fit([rows.everything], None)[0]
    assert by_kernel.tuning.penalty == approx(by_columns.tuning.penalty, rel=1e-6)
    assert by_kernel.model.predict(rows.sample) == approx(by_columns.model.predict(rows.sample))


@pytest.mark.parametrize(("rows", "numbers"), [(90_000, 8), (6_000, 16)])
def test_single_precision_leverages_lose_nothing(rows, numbers, monkeypatch):
    table, kinds, row_spectrum = (
        mixed(rows, numbers=numbers, levels=()),
        set(),
        ColumnSolution.row_spectrum,
    )

    def spy(self, chunk, dtype=np.float64):
        kinds.add(dtype)
        return row_spectrum(self, chunk, dtype)

    monkeypatch.setattr(ColumnSolution, "row_spectrum", spy)
    x = np.column_stack([np.ones(table.height), design_matrix(table, 2)])
    basis, y = np.linalg.qr(x)[0], table["y"].to_numpy()
    held_out = (y - basis @ (basis.T @ y)) / (1 - np.sum(basis**2, axis=1))
    assert hf.ladder(table, "y", order=2).rung(2).loo.rss == approx(held_out @ held_out, rel=1e-9)
    assert np.float32 in kinds


def test_rare_flags_at_a_high_order_are_right_or_null():
    rng = np.random.default_rng(0)
    flags = (rng.random((120, 9)) < 0.03).astype(float)
    flags[0] = 1
    table = pl.DataFrame(flags).with_columns(x=rng.normal(size=120), y=rng.normal(size=120))
    x, y = design_matrix(table, 7), table["y"].to_numpy()
    rung = hf.ladder(table, "y", order=7).rung(7)
    assert rung.train.rss == approx(np.sum((y - ridge(x, y, 0.001)(x)) ** 2), rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_row_order_column_order_units_and_level_names_change_nothing(seed):
    table = mixed(60, seed, numbers=4, levels=(3, 4), gaps=0.05)
    other = table.sample(fraction=1, shuffle=True, seed=seed).select(reversed(table.columns))
    other = other.with_columns(
        x0=pl.col("x0") * -1e6 + 17,
        c0=pl.col("c0").replace({"level0": "zebra", "level2": "ant"}),
    )
    first, second = (flatten(hf.ladder(each, "y").to_dict()["ladder"]) for each in (table, other))
    assert second == approx(first, rel=1e-6, abs=1e-8)


def test_whole_weights_equal_repeated_rows():
    table, w = mixed(30), np.random.default_rng(0).integers(0, 4, size=30)
    weighted = hf.ladder(table, "y", weights=w, penalty=3)
    repeated = hf.ladder(table[np.repeat(np.arange(30), w)], "y", penalty=3)
    for one, other in zip(weighted.ladder, repeated.ladder, strict=True):
        assert one.coef == approx(other.coef)
        assert one.train.r2 == approx(other.train.r2)


@pytest.mark.parametrize("order", [2, 3])
def test_coefficients_in_user_units_reproduce_the_fit(order):
    table = mixed(45, levels=(3, 4))
    rung = hf.ladder(table, "y", order=order).rung(order)
    values = {"(Intercept)": 1.0} | {name: table[name].to_numpy() for name in ("x0", "x1", "x2")}
    for name in ("c0", "c1"):
        values |= {name + level: (table[name] == level).to_numpy() for level in table[name]}
    terms = (v * np.prod([values[f] for f in k.split(":")], axis=0) for k, v in rung.coef.items())
    assert sum(terms) == approx(rung.fitted, abs=1e-7)
    assert len(rung.coef) == rung.n_coefficients
    assert "c0level2:c1level1" in rung.coef


def test_the_plan_follows_sizes_alone():
    def routes(rows, columns, order=None, memory=2 * 10**9):
        steps = plan(rows, [1] * columns, order=order, memory=memory, held=rows < 30_000)
        return [step.route for step in steps]

    assert routes(253, 13) == ["columns"] * 2 + ["kernel"] * 3
    assert routes(10**6, 20) == routes(10**9, 20) == ["columns", "columns", None]
    assert routes(10**6, 20, order=5) == ["columns"] * 3 + [None] * 2
    assert routes(10**6, 20, order=3, memory=10**8) == ["columns", "columns", None]


def test_a_rung_past_the_limits_keeps_its_count():
    rng = np.random.default_rng(0)
    rung = hf.ladder(
        rng.normal(size=(2000, 70)), rng.normal(size=2000), order=2, memory="100MB"
    ).rung(2)
    assert (rung.n_coefficients, rung.train) == (2486, None)
    assert "--memory" in rung.reasons["train"]


def test_the_unit_of_the_weights_changes_no_criterion():
    table, w = mixed(50), np.linspace(1, 3, 50)
    first, second = (
        hf.ladder(table, "y", weights=w * unit, order=1, standardize=False).rung(1)
        for unit in (1, 100)
    )
    for name in ("aic", "log_bf", "log_evidence", "waic"):
        assert getattr(first, name) == approx(getattr(second, name), abs=0.01)


@pytest.mark.parametrize("design_fits", [True, False])
def test_a_wide_design_whose_rank_squaring_blurs(design_fits, monkeypatch):
    monkeypatch.setattr(wide, "_AFFORDABLE_DESIGN_FLOPS", np.inf if design_fits else 0)
    table = boston().drop("split")
    x, y = design_matrix(table, 5, "medv"), table["medv"].to_numpy()
    contrasts = np.linalg.qr(np.ones((len(y), 1)), mode="complete")[0][:, 1:]
    left, values, _ = np.linalg.svd(contrasts.T @ x, full_matrices=False)
    left, reach = contrasts @ left, 1 / (values**2 + 0.001)
    rung = hf.ladder(table, "medv").rung(5)
    rank = 1 + np.sum(values > 1e-11 * values[0])
    assert (rung.route, rung.rank) == ("kernel", rank if design_fits else None)
    assert rung.loo.rss == approx(
        np.sum((left @ (reach * (y @ left)) / (left**2 @ reach)) ** 2), rel=1e-6
    )


@pytest.mark.parametrize("clamp", [False, True])
@pytest.mark.parametrize("step_cost", [-np.inf, np.inf], ids=["columns", "kernels"])
def test_a_ladder_of_kernel_models_predicts_as_their_coefficients_do(clamp, step_cost, monkeypatch):
    monkeypatch.setattr(linear, "_STEP_COST", step_cost)
    rows, rng = rows_of(mixed(30, numbers=4, levels=(3, 2), gaps=0.1)), np.random.default_rng(0)
    known, new = rows.sample.inputs(), rows.sample.take(np.arange(7))
    new.numbers[0] *= 10
    models = [
        KernelModel(
            Design(rows.encoding, order, gaps=True, clamp=clamp), order, known, rng.normal(size=30)
        )
        for order in (2, 4, 3)
    ]
    expected = [model.by_coefficients().predict(new) for model in models]
    assert predict_all(models, new) == approx(np.array(expected))


@pytest.mark.parametrize("decades", [1, 2.5, 4])
@pytest.mark.parametrize("twin", [False, True])
def test_wide_ridge_on_raw_columns_of_unlike_scales_is_exact(decades, twin):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(16, 5)) * 10 ** np.linspace(-decades, decades, 5), rng.normal(size=16)
    x[:, 3] = 2 * x[:, 4] if twin else x[:, 3]
    expected = exact_ridge(x, y[:12], order=3, penalty=1)
    options = {"order": 3, "penalty": 1.0, "standardize": False}
    rung, model = hf.ladder(x[:12], y[:12], **options).rung(3), hf.InteractionRidge(**options)
    assert rung.predict(x) == approx(expected, rel=1e-6)
    assert model.fit(x[:12], y[:12]).predict(x) == approx(expected, rel=1e-6)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("noise", "unit"), [(0.01, 1), (2, 1), (2, 1e60), (20, 1e-60)])
def test_single_precision_moves_only_the_last_digits_of_two_criteria(
    noise, unit, weighted, monkeypatch
):
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(200, 30)), rng.uniform(0.5, 2, 200) if weighted else None
    y = unit * (x[:, 0] + x[:, 1] * x[:, 2] + noise * rng.normal(size=200))
    monkeypatch.setattr(rungs, "cholesky_pays", lambda rows: True)
    double = hf.ladder(x, y, order=2, weights=w).rung(2)
    monkeypatch.setattr(wide, "_WORTH_SINGLE_PRECISION", 0)
    seen, tridiagonalise = [], lapack.tridiagonalise
    monkeypatch.setattr(
        lapack, "tridiagonalise", lambda m: seen.append(m.dtype) or tridiagonalise(m)
    )
    single = hf.ladder(x, y, order=2, weights=w).rung(2)
    assert (single.train, single.loo, single.rank) == (double.train, double.loo, double.rank)
    assert seen == [np.float32]
    assert single.log_evidence == approx(double.log_evidence, rel=1e-6)
    assert (single.waic or 0) == approx(double.waic or 0, rel=1e-6)


@pytest.mark.parametrize("far", [1e4, 1e7, 1e10])
@pytest.mark.parametrize("penalty", [0.0, 1e-14])
@pytest.mark.parametrize("grouped", [False, True])
def test_a_row_that_the_others_barely_inform_is_not_one_of_leverage_one(far, penalty, grouped):
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(50, 3)), rng.uniform(0.5, 2, 50)
    y, units = x[:, 0] + rng.normal(size=50), np.arange(50) // (1 + grouped)
    x[0, 0], x[:, 2] = far, np.arange(50) == 7
    options = {"weights": w, "group": units if grouped else None, "penalty": penalty}
    result = hf.ladder(x, y, order=1, **options)
    others = units != 0
    codes = (x[:, :2] - x[1:, :2].mean(axis=0)).T
    spread = np.sqrt(np.cov(x[:, 0], aweights=w, ddof=0) * w.sum() / (w.sum() - 1))
    design = np.vstack([np.ones(50), codes, x[:, 2]]).T
    normal = design[others].T * w[others] @ design[others]
    normal[1, 1] += penalty * spread**2
    slopes = np.linalg.solve(normal, design[others].T @ (w * y)[others])
    assert result.rung(1).loo.rss == approx(w[0] * (y[0] - design[0] @ slopes) ** 2, rel=1e-3)
    alone = [f.rows for f in result.findings if f.code == "leverage_one"]
    assert alone == ([] if penalty else [(8,)])


def test_leverages_near_one_are_measured_alike_in_a_streamed_table():
    x = np.random.default_rng(0).normal(size=(40_000, 2))
    y, x[30_000, 0] = x.sum(axis=1), 1e10
    assert hf.ladder(x, y, order=1).rung(1).loo.rss == approx(1e20, rel=1e-6)


def test_the_higher_of_two_peaks_of_the_evidence_is_found():
    for seed in range(200):
        rng = np.random.default_rng(seed)
        spectrum = Spectrum(np.exp(4 * rng.normal(size=8)), rng.normal(size=8) ** 3, seed % 2 / 10)
        count = 8 + seed % 2
        log_det, quadratic = spectrum.evidence_terms(np.exp(np.linspace(-30, 30, 3000)))
        finely = -(log_det + count * (np.log(2 * np.pi * quadratic / count) + 1)) / 2
        assert maximise_evidence(spectrum, count).log_density == approx(finely.max(), abs=1e-3)


def test_products_too_large_to_square_are_refused():
    x = np.random.default_rng(0).normal(size=(40, 3)) * 1e60
    with pytest.raises(hf.InputError, match="Products of x0, x1 and x2"):
        hf.ladder(x, x[:, 0], standardize=False)
    with pytest.raises(hf.InputError, match="too large to square"):
        hf.InteractionLasso(3, standardize=False).fit(x, x[:, 0])


def test_rungs_that_tie_to_rounding_leave_the_win_to_the_lowest():
    table = mixed(40).with_columns(y=2 * pl.col("x0"))
    assert hf.ladder(table, "y", order=2, repeats=20).repeats.rungs[0].wins == 20


@pytest.mark.parametrize("roles", [{}, {"group": "site"}])
def test_folds_of_a_wide_design_by_columns_equal_those_by_its_kernel(roles):
    x = np.random.default_rng(0).normal(size=(30, 7))
    table = pl.DataFrame(x).with_columns(y=x[:, 0] + x[:, 1] ** 2, site=np.arange(30) // 2)
    rows = rows_of(table if roles else table.drop("site"), **roles)
    ridge, folds = Ridge(3), [rows.folds[0], rows.everything]
    system = column_system.ColumnSystem(rows, ridge.design(rows))
    for fit, fold in zip(system.fit(folds, None), folds, strict=True):
        by_kernel = Ridge(3, fit.tuning.penalty).fit(rows, [fold])[0]
        assert fit.model.predict(rows.sample) == pytest.approx(by_kernel.model.predict(rows.sample))
    if roles:
        inner, penalty = rows.splits.inner(rows.everything), fit.tuning.penalties[5]
        squares = 0.0
        for each, refit in zip(inner, Ridge(3, penalty).fit(rows, inner), strict=True):
            test = rows.sample.only(each.test)
            squares += np.sum((test.y - refit.model.predict(test)) ** 2)
        assert fit.tuning.errors[5] == pytest.approx(squares / 30)
