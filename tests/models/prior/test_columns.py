"""The column form: its fast paths against dense ones, its isolation of folds, and its answers."""

import pickle
from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl
import pytest
from tables_of import mixed, rows_of

from honestfit.data.chunk import Inputs
from honestfit.features.prepare import Preparation
from honestfit.features.rows import Rows
from honestfit.models.prior.columns.blocks import INTERCEPT, Blocks, Columns
from honestfit.models.prior.columns.candidates import TermLibrary
from honestfit.models.prior.columns.factors import Factors
from honestfit.models.prior.columns.learner import ColumnPrior
from honestfit.models.prior.columns.search import TermSearch
from honestfit.models.prior.columns.sums import fold_batches, normal_equations, residual_sums
from honestfit.models.prior.columns.variances import NormalEquations, step


def table(x, y, **more):
    return pl.DataFrame({**{f"x{j}": values for j, values in enumerate(x)}, **more, "y": y})


def numbers(x):
    return Inputs(np.array(x, dtype=float), np.empty((0, len(x[0])), dtype=np.int64))


def final(rows, **settings):
    return ColumnPrior(**settings).fit(rows, [rows.everything])[0]


def r2(truth, predictions):
    return 1 - np.mean((truth - predictions) ** 2) / np.var(truth)


def library_of(rows):
    factors = Factors.learn(rows.encoding, rows.sample)
    return TermLibrary(factors, factors.locate(rows.sample), order=4, most_columns=2000)


@pytest.fixture
def streamed(monkeypatch):
    """Like `rows_of`, but with a small sample and batches of a given size."""

    def make(frame, sample=1000, batch=1500, **settings):
        with monkeypatch.context() as patch:
            patch.setattr("honestfit.features.prepare.sample_rows", lambda columns: sample)
            monkeypatch.setattr("honestfit.tables.limits.BATCH_ROWS", batch)
            rows = rows_of(frame, **settings)
        assert not rows.small
        assert len(list(rows.stream.chunks())) == -(-len(frame) // batch)
        return rows

    return make


@pytest.fixture
def passes(monkeypatch):
    """The label and the function of every pass that is made."""
    made, real = [], Rows.reduce

    def counted(self, per_chunk, merge, label):
        made.append((label, per_chunk))
        return real(self, per_chunk, merge, label)

    monkeypatch.setattr(Rows, "reduce", counted)
    return made


# Fast paths against dense ones


def dense_factor(factors, f, inputs):
    """Shape (nodes, rows), by interpolating the factor's table."""
    j, size = factors.predictor[f], factors.sizes[f]
    start, rise, node = factors.table[factors.edges[f] : factors.edges[f + 1]].T
    if j >= len(factors.knots):
        bins = inputs.codes[j - len(factors.knots)] + 1
        return np.eye(size)[node[bins].astype(int)].T if size > 1 else start[bins][None]
    x, knots = inputs.numbers[j], factors.knots[j]
    heights = np.r_[(start + node)[:-1], (start + node + rise)[-2]]
    if factors.corners[f] == 1:
        heights = np.arange(len(knots))
    value = np.where(np.isnan(x), (start + node)[-1], np.interp(x, knots, heights))
    if factors.corners[f] == 0:
        return value[None]
    return np.maximum(0, 1 - np.abs(value - np.arange(size)[:, None]))


def dense_design(factors, blocks, inputs):
    def times(left, right):
        return (left[:, None] * right).reshape(-1, len(inputs))

    parts = []
    for block in blocks:
        members = sorted(block, key=lambda f: -factors.corners[f])
        own = (dense_factor(factors, f, inputs) for f in members)
        parts.append(reduce(times, own, np.ones((1, len(inputs)))))
    return np.concatenate(parts)


@pytest.fixture(scope="module")
def assorted():
    """Rows, and blocks of every arrangement of smooth factors, hats and levels."""
    rng = np.random.default_rng(0)
    frame = mixed(700, levels=(4, 2), gaps=0.05).with_columns(few=rng.integers(5, size=700))
    rows = rows_of(frame)
    factors = Factors.learn(rows.encoding, rows.sample)

    def block(*members):
        found = (
            next(f for f in factors.of_kind(kind) if factors.names[factors.predictor[f]] == name)
            for name, kind in (member.split() for member in members)
        )
        return tuple(sorted(found))

    blocks = [
        INTERCEPT,
        block("x0 linear_bsplines", "x1 linear_bsplines"),
        block("x0 slope"),
        block("x1 gap"),
        block("c0 levels"),
        block("few linear_bsplines", "x2 linear_bsplines", "x0 line"),
        block("x0 line", "x1 curve", "x2 line", "c1 line"),
        block("few linear_bsplines", "c0 levels", "x1 curve"),
        block("x2 linear_bsplines"),
    ]
    return rows.sample, factors, blocks, dense_design(factors, blocks, rows.sample)


def test_locating_finds_the_knots_either_side(assorted):
    sample, factors, *_ = assorted
    located = factors.locate(sample)
    for j, knots in enumerate(factors.knots):
        seen = ~np.isnan(sample.numbers[j])
        bins, along = located.bins[j, seen], located.along[j, seen]
        assert ((along >= 0) & (along <= 1)).all()
        rebuilt = knots[bins] + along * (knots[bins + 1] - knots[bins])
        np.testing.assert_allclose(rebuilt, sample.numbers[j, seen], atol=1e-12)


def test_sums_and_surfaces_equal_the_dense_design(assorted):
    sample, factors, blocks, design = assorted
    rng, located, grids = (
        np.random.default_rng(1),
        factors.locate(sample),
        Blocks.of(blocks, factors),
    )
    target, weight = rng.random((2, len(sample)))
    sums = grids.sums(factors, located, target, weight)
    np.testing.assert_allclose(sums, np.c_[design @ target, design**2 @ weight], atol=1e-9)
    coefficients = rng.normal(size=len(design))
    surface = Columns(grids, np.arange(len(design))).surface(coefficients)
    np.testing.assert_allclose(surface.at(factors, located), coefficients @ design, atol=1e-9)


def test_products_equal_the_dense_design(assorted):
    sample, factors, blocks, design = assorted
    rng, located, grids = (
        np.random.default_rng(2),
        factors.locate(sample),
        Blocks.of(blocks, factors),
    )
    w, smooth = rng.random(len(sample)), grids.edges[:-1][grids.slots == 0]
    left, right = (
        Columns(grids, np.union1d(smooth, rng.choice(len(design), 60))) for _ in range(2)
    )
    for other in (left, right):
        expected = design[left.nodes] * w @ design[other.nodes].T
        np.testing.assert_allclose(left.products(other, factors, located, w), expected, atol=1e-9)


def test_variances_maximise_the_evidence_of_the_dense_model():
    rng = np.random.default_rng(3)
    x, owner = np.c_[np.ones(60), rng.normal(size=(60, 7))], np.array([0, 1, 1, 1, 2, 2, 2, 2])
    y = x @ (rng.normal(size=8) * [1, 3, 3, 3, 0.5, 0.5, 0.5, 0.5]) + rng.normal(size=60)
    normal = NormalEquations(x.T @ x, x.T @ y, y @ y, 60, owner)
    contrasts = np.linalg.svd(x[:, :1])[0][:, 1:]

    def evidence(ratios):
        z, t = contrasts.T @ x[:, 1:], contrasts.T @ y
        covariance = np.eye(59) + z / ratios[owner[1:]] @ z.T
        noise = t @ np.linalg.solve(covariance, t) / 59
        return -(59 * np.log(noise) + np.linalg.slogdet(covariance)[1] + np.log(60)) / 2

    ratios = np.ones(3)
    assert step(normal, ratios).log_evidence == pytest.approx(evidence(ratios))
    for _ in range(30):
        ratios = step(normal, ratios).ratios
    for nudge in ([1, 1.05, 1], [1, 0.95, 1], [1, 1, 1.05], [1, 1, 0.95]):
        assert evidence(ratios * nudge) < evidence(ratios)
    coefficients, shares = normal.decompose(np.zeros(3), np.array([0, 2, 1]))
    alone = x[:, owner != 1]
    assert shares[2] == pytest.approx(r2(y, alone @ np.linalg.lstsq(alone, y)[0]))
    assert shares[1:].sum() == pytest.approx(r2(y, x @ coefficients))


@pytest.mark.parametrize("memory", [10**9, 10**5])
def test_shared_passes_equal_each_folds_dense_sums(streamed, memory):
    weights = np.random.default_rng(4).random(3000) + 0.5
    rows = streamed(mixed(3000, gaps=0.05).with_columns(w=weights), weights="w")
    rows, library = replace(rows, memory=memory), library_of(rows)
    every, requests = type(rows.sample).join(list(rows.stream.chunks())), []
    for k, fold in enumerate([*rows.folds[:2], rows.everything]):
        sample_fit = list(TermSearch(rows, library, fold.train).stages())[-1].sample_fit(
            library, fold.train
        )
        requests.append(
            (sample_fit, [*sample_fit.support, *library.seeds(sample_fit.support)[k::2]])
        )
    normals = normal_equations(rows, library, requests)
    scans = residual_sums(rows, library, requests)
    for (sample_fit, blocks), (normal, target), sums in zip(requests, normals, scans, strict=True):
        own = every.only(sample_fit.cells)
        located, columns = library.factors.locate(own), library.columns(blocks)
        x = np.array(
            [columns.surface(unit).at(library.factors, located) for unit in np.eye(len(columns))]
        )
        y, w = own.y - sample_fit.target.centre, own.w / sample_fit.target.mean_weight
        np.testing.assert_allclose(normal.gram, x * w @ x.T, atol=1e-8)
        np.testing.assert_allclose(normal.moments, x @ (w * y), atol=1e-8)
        assert (normal.squares, normal.rows) == (pytest.approx(w @ y**2), len(own))
        assert (target.low, target.high) == pytest.approx((y.min(), y.max()))
        score = (
            w * (y - sample_fit.surface.at(library.factors, located)) / np.sqrt(sample_fit.noise)
        )
        np.testing.assert_allclose(sums, np.c_[x @ score, x**2 @ (w + score**2) / 2], atol=1e-7)
    assert len(fold_batches(library, requests, memory)) == (1 if memory == 10**9 else 3)


# Streams and folds


def test_batch_size_changes_nothing_and_streaming_changes_little(streamed):
    frame = mixed(6000, gaps=0.02)
    held = rows_of(frame)
    fits = [final(streamed(frame, batch=batch)) for batch in (700, 4000)]
    small, large = (fit.model.predict(held.sample) for fit in fits)
    np.testing.assert_allclose(small, large, atol=1e-8)
    assert list(fits[0].tuning.terms) == list(fits[1].tuning.terms)
    assert r2(final(held).model.predict(held.sample), small) > 0.99


def test_streamed_equals_held_when_both_keep_the_same_blocks(streamed):
    rng = np.random.default_rng(5)
    x = rng.integers(2, size=(3, 4000)).astype(float)
    frame = table(x, x.sum(axis=0) + 2 * x[0] * x[1] + rng.normal(size=4000))
    held, passed = (final(rows, order=1) for rows in (rows_of(frame), streamed(frame)))
    np.testing.assert_allclose(
        *(fit.model.predict(numbers(x)) for fit in (held, passed)), atol=1e-8
    )


def test_folds_share_two_passes_whose_functions_hold_no_rows(streamed, passes):
    cloudpickle = pytest.importorskip("cloudpickle")
    rows = streamed(mixed(40_000), sample=20_000, batch=20_000)
    ColumnPrior().fit(rows, [*rows.folds[:3], rows.everything])
    assert len(passes) == 2
    assert all(
        len(cloudpickle.dumps(function)) < rows.sample.y.nbytes * 2 for _, function in passes
    )


@pytest.mark.parametrize("route", ["held", "streamed", "groups", "streamed groups"])
def test_no_target_outside_the_training_cells_has_any_influence(streamed, route):
    frame = mixed(2400).with_columns(g=np.arange(2400) % 60)
    roles = {"group": "g"} if "groups" in route else {}
    make = streamed if "streamed" in route else rows_of
    rows = make(frame, **roles)
    fold, y = rows.folds[0], frame["y"].to_numpy().copy()
    tested = np.concatenate([chunk.only(fold.test).row for chunk in rows.stream.chunks()])
    y[tested] = 1e4 + 300 * (frame["x1"] * frame["x2"]).to_numpy()[tested]
    spoiled = make(frame.with_columns(y=y), **roles)
    alone = ColumnPrior().fit(rows, [fold])[0]
    beside = ColumnPrior().fit(spoiled, [spoiled.everything, fold])[1]
    np.testing.assert_allclose(*(f.model.predict(rows.sample) for f in (alone, beside)), atol=1e-8)


def test_pairs_too_weak_for_the_sample_are_found_on_all_rows(streamed):
    rng = np.random.default_rng(6)
    x = rng.normal(size=(12, 30_000))
    truth = 0.03 * sum(x[j] * x[k] for j in range(12) for k in range(j) if (j + k) % 2)
    fit = final(streamed(table(x, truth + rng.normal(size=30_000)), batch=10_000))
    assert r2(truth, fit.model.predict(numbers(x))) > 0.9


# What it finds


def test_finds_a_triple_that_has_no_main_effects_or_pairs():
    rng = np.random.default_rng(7)
    x = rng.normal(size=(40, 4000))
    rows = rows_of(table(x, 0.5 * x[3] * x[17] * x[31] + rng.normal(size=4000)))
    tuning = final(rows).tuning
    assert next(iter(tuning.terms)) == "x3:x17:x31"
    assert tuning.order_variances[2] == pytest.approx(0.2, abs=0.03)
    assert tuning.noise_variance == pytest.approx(0.8, abs=0.03)
    assert all(name.count(":") < 2 for name in final(rows, order=2).tuning.terms)


def test_makes_a_grid_as_fine_as_a_local_surface_needs():
    rng = np.random.default_rng(8)
    x = rng.random((3, 6000))
    truth = sum(np.exp(-200 * ((x[0] - a) ** 2 + (x[1] - b) ** 2)) for a, b in rng.random((9, 2)))
    fit = final(rows_of(table(x[:, :5000], truth[:5000] + 0.1 * rng.normal(size=5000))))
    assert next(iter(fit.tuning.terms)) == "x0:x1"
    assert r2(truth[5000:], fit.model.predict(numbers(x[:, 5000:]))) > 0.95


def test_pure_noise_is_left_alone():
    x = np.random.default_rng(9).normal(size=(16, 3000))
    fit = final(rows_of(table(x[1:], x[0])))
    assert fit.model.predict(numbers(x[1:])).var() < 0.01


@pytest.mark.parametrize("route", ["held", "streamed"])
def test_noiseless_and_constant_targets_are_exact(streamed, route):
    x, make = (
        np.random.default_rng(10).normal(size=(3, 3000)),
        {"held": rows_of}.get(route, streamed),
    )
    y = 1e6 + x[0] - 2 * x[1] * x[2]
    assert r2(y, final(make(table(x, y))).model.predict(numbers(x))) > 0.99999
    constant = final(make(table(x, np.full(3000, 0.7))))
    assert (constant.model.predict(numbers(x)) == 0.7).all()


def test_the_flood_table_is_an_exact_sum(test_data):
    frame = pl.read_csv(test_data / "wild/flood_with_id.csv")
    rows = rows_of(frame, "FloodProbability")
    test = rows.sample.only(rows.folds[0].test)
    assert r2(test.y, ColumnPrior().fit(rows, rows.folds[:1])[0].model.predict(test)) > 0.99999


def test_one_predictor_and_hundreds():
    rng = np.random.default_rng(11)
    x, noise = rng.normal(size=(250, 2000)), 0.3 * rng.normal(size=2000)
    for used, truth in ((x[:1], np.sin(3 * x[0])), (x, x[0] + x[200] * x[249])):
        assert (
            r2(truth, final(rows_of(table(used, truth + noise))).model.predict(numbers(used)))
            > 0.97
        )


def test_many_levels_are_shrunk_and_an_unseen_one_is_average():
    rng = np.random.default_rng(12)
    effects, codes = rng.normal(size=500), rng.integers(500, size=2000)
    y = 5 + effects[codes] + 2 * rng.normal(size=2000)
    rows = rows_of(pl.DataFrame({"c": [f"level{code}" for code in codes], "y": y}))
    model, means = final(rows).model, np.bincount(codes, y)[codes] / np.bincount(codes)[codes]
    assert r2(5 + effects[codes], model.predict(rows.sample)) > 0.4 > r2(5 + effects[codes], means)
    assert model.predict(Inputs(np.empty((0, 1)), np.array([[-1]]))) == pytest.approx(5, abs=0.2)


def test_a_gap_is_the_mean_plus_its_own_effect():
    rng = np.random.default_rng(13)
    x, gap = rng.normal(size=(2, 3000)) + 4, rng.random(3000) < 0.1
    y = np.where(gap, 10, x[0]) + x[1] + 0.1 * rng.normal(size=3000)
    x[0, gap] = np.nan
    predictions = final(rows_of(table(x, y))).model.predict(numbers([[np.nan, 5], [3, np.nan]]))
    np.testing.assert_allclose(predictions, [13, 5 + x[1].mean()], atol=0.05)


def test_units_constant_columns_and_the_scale_of_weights_change_nothing():
    frame = mixed(2000).with_columns(w=np.random.default_rng(14).random(2000) + 0.1)
    variants = [
        (frame, Preparation()),
        (frame.with_columns(pl.col("w") * 1e-9), Preparation()),
        (frame.with_columns(pl.col("x0") * 1e6 + 1e7), Preparation(standardize=False)),
        (frame.with_columns(k=1.0, label=pl.lit("a")), Preparation(keep=("k", "label"))),
    ]
    every = [rows_of(own, preparation=preparation, weights="w") for own, preparation in variants]
    first, *others = (final(rows).model.predict(rows.sample) for rows in every)
    for predictions in others:
        np.testing.assert_allclose(predictions, first, atol=1e-6)


def test_weights_decide_between_rows_that_disagree():
    rng = np.random.default_rng(15)
    x, heavy = rng.normal(size=(1, 4000)), np.arange(4000) % 2 == 0
    frame = table(x, np.where(heavy, x[0], -x[0]), w=np.where(heavy, 9.0, 1.0))
    model = final(rows_of(frame, weights="w")).model
    assert model.predict(numbers([[1.0]])) == pytest.approx(0.8, abs=0.06)


def test_a_given_penalty_sets_the_shrinkage():
    rng = np.random.default_rng(16)
    x = rng.integers(2, size=(1, 2000)).astype(float)
    y = x[0] + rng.normal(size=2000)
    rows, slope = rows_of(table(x, y)), np.polyfit(x[0], y, 1)[0]
    for penalty in (0.0, 2000.0, 18_000.0):
        fit = final(rows, penalty=penalty)
        low, high = fit.model.predict(numbers([[0, 1]]))
        assert high - low == pytest.approx(slope * 2000 / (2000 + penalty))
        assert fit.tuning.penalty == penalty


# What it survives


@pytest.mark.parametrize("route", ["held", "streamed"])
def test_wild_targets_do_not_move_the_fit(streamed, route):
    rng = np.random.default_rng(17)
    x = rng.normal(size=(3, 4000))
    truth = x[0] + x[1] * x[2]
    y = truth + 0.5 * rng.normal(size=4000)
    y[::800] = [1e7, -300, 5e4, 1e3, 80]
    model = final({"held": rows_of}.get(route, streamed)(table(x, y))).model
    assert r2(truth, model.predict(numbers(x))) > 0.99


def test_lines_extend_while_products_and_curves_stay_in_range():
    rng = np.random.default_rng(18)
    x = rng.uniform(-1, 1, size=(4, 4000))
    y = 3 * x[0] + x[1] * x[2] + np.cos(3 * x[3]) + 0.1 * rng.normal(size=4000)
    model = final(rows_of(table(x, y))).model
    line, product, curve = model.predict(numbers([[20, 0, 0], [0, 20, 0], [0, 20, 0], [0, 0, 20]]))
    assert line == pytest.approx(61, rel=0.02)
    assert product == pytest.approx(2, abs=0.5)
    assert curve == pytest.approx(np.cos(3), abs=0.5)


def test_a_slipped_decimal_in_one_of_two_near_twins_does_bounded_harm():
    rng = np.random.default_rng(23)
    x = rng.uniform(4, 6, size=4000) + 0.05 * rng.normal(size=(2, 4000))
    model = final(rows_of(table(x, x[0] + x[1] + 0.1 * rng.normal(size=4000)))).model
    beyond, slipped = model.predict(numbers([[7.5, 5], [7.5, 50]]))
    assert beyond == pytest.approx(15, abs=0.1)
    assert slipped < 15


def test_products_of_extremes_never_met_together_stay_in_the_targets_range():
    rng = np.random.default_rng(22)
    x = rng.normal(size=(4, 4000))
    y = x[0] * x[1] * x[2] + rng.normal(size=4000)
    corner = numbers(np.full((4, 1), 3.0))
    assert 8 < final(rows_of(table(x, y))).model.predict(corner) <= y.max() < 3**3
    line = 2 * x.sum(axis=0) + rng.normal(size=4000)
    assert line.max() < 20
    assert final(rows_of(table(x, line))).model.predict(corner) == pytest.approx(24, abs=0.5)


def test_a_flag_seen_only_in_test_rows_multiplies_nothing():
    rng = np.random.default_rng(24)
    x = rng.normal(size=(2, 4000))
    y = x[1] ** 2 + x[0] * x[1] + 0.1 * rng.normal(size=4000)
    plain = rows_of(table(x, y))
    fold = plain.folds[0]
    flag = np.isin(np.arange(4000), plain.sample.only(fold.test).row[:5]) * 1.0
    rows = rows_of(table([flag, *x], y))
    fit, flagged = ColumnPrior().fit(rows, [fold])[0], rows.sample.take(flag > 0)
    assert not any("x0:" in name for name in fit.tuning.terms)
    np.testing.assert_allclose(fit.model.predict(flagged), flagged.y, atol=0.4)


def test_copied_rows_are_not_taken_for_proof_of_no_noise():
    rng = np.random.default_rng(19)
    x = rng.normal(size=(4, 600))
    once = table(x, x[0] + rng.normal(size=600))
    rows = rows_of(pl.concat([once] * 6))
    assert rows.splits.scheme == "copies"
    fit = final(rows)
    assert fit.tuning.noise_variance == pytest.approx(0.5, abs=0.06)
    assert r2(x[0], fit.model.predict(numbers(x))) > 0.95


@pytest.mark.parametrize("route", ["held", "streamed"])
def test_groups_keep_real_effects_and_not_each_groups_luck(streamed, route):
    rng = np.random.default_rng(20)
    group = np.arange(4000) % 80
    x = np.r_[rng.normal(size=(2, 4000)), rng.normal(size=(4, 80))[:, group]]
    frame = table(x, x[0] * x[1] + rng.normal(size=80)[group] + rng.normal(size=4000), g=group)
    make, new = {"held": rows_of}.get(route, streamed), rng.normal(size=(6, 2000))
    aware, blind = (
        r2(new[0] * new[1], final(rows).model.predict(numbers(new)))
        for rows in (
            make(frame, group="g"),
            make(frame.drop("g"), preparation=Preparation(independent=True)),
        )
    )
    assert aware > 0.8 > blind


def test_time_keeps_real_effects_and_not_each_periods_luck():
    rng = np.random.default_rng(21)
    day = np.arange(3000) // 30
    x = np.r_[rng.normal(size=(1, 3000)), rng.normal(size=(3, 100))[:, day]]
    y = x[0] ** 2 + rng.normal(size=100)[day] + rng.normal(size=3000)
    rows, new = rows_of(table(x, y, day=day), time="day"), rng.normal(size=(4, 2000))
    fold = rows.folds[-1]
    model = ColumnPrior().fit(rows.relearned(fold.train), [fold])[0].model
    assert r2(new[0] ** 2, model.predict(numbers(new))) > 0.85


def test_the_model_holds_no_rows_and_predicts_any_number_of_them():
    rows = rows_of(mixed(20_000))
    model = final(rows).model
    assert len(pickle.dumps(model)) < rows.sample.y.nbytes
    assert model.predict(rows.sample.take(slice(0))).shape == (0,)
    pieces = np.concatenate([model.predict(piece) for piece in rows.sample.pieces(7001)])
    np.testing.assert_allclose(pieces, model.predict(rows.sample), atol=1e-12)
