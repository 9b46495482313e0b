import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pytest import approx
from tables_of import mixed, rows_of

import honestfit as hf
from honestfit.models.derived.learner import with_derived_columns
from honestfit.models.derived.pooling import WithPooling, categories_to_pool
from honestfit.models.linear.ridge import Ridge

pytestmark = pytest.mark.filterwarnings("ignore:Training never saw")


def postcodes(rows=6000, levels=2500, effect=1.0, seed=0):
    rng = np.random.default_rng(seed)
    code, x = rng.integers(levels, size=rows), rng.normal(size=rows)
    y = effect * rng.normal(size=levels)[code] + x + 0.5 * rng.normal(size=rows)
    return pl.DataFrame({"area": [f"a{each}" for each in code], "x": x, "y": y})


@pytest.fixture(scope="module")
def audited():
    table = postcodes(8000)
    return table, hf.audit(table[:6000], "y", test=table[6000:], quick=True)


def test_the_headline_holds_on_new_rows_and_beats_the_ladder_that_leaves_the_column_out(audited):
    _, result = audited
    assert result.recommended.r2 > result.rung(1).loo.r2 + 0.25
    assert result.recommended.test.r2 == approx(result.recommended.r2, abs=0.04)
    assert list(result.rung(1).coef) == ["(Intercept)", "x"]
    assert any("leave out area" in line for line in result.run.left_out)
    assert "effect" in result.candidate("prior").derived["area"]


def test_the_saved_model_predicts_the_same_and_takes_unseen_levels(audited, tmp_path):
    table, result = audited
    result.model.save(tmp_path / "model")
    loaded = hf.load(tmp_path / "model")
    assert np.array_equal(loaded.predict(table), result.model.predict(table))
    unseen = {"area": ["nowhere", None], "x": [1.0, 1.0]}
    assert loaded.predict(unseen) == approx([1, 1], abs=0.2)


def test_no_held_out_target_reaches_a_fold():
    table = postcodes(1500, 600)
    rows = rows_of(table)
    fold = rows.folds[0]
    moved = pl.Series(100.0 * rows.sample.in_cells(fold.test))
    changed = rows_of(table.with_columns(y=pl.col("y") + moved))
    before, after = (
        WithPooling(Ridge(1, 1.0)).fit(each, [fold])[0].model.predict(rows.sample)
        for each in (rows, changed)
    )
    assert after == approx(before, abs=1e-5)


def test_a_category_of_pure_noise_gains_nothing_and_costs_nothing():
    result = hf.audit(postcodes(effect=0), "y", quick=True)
    assert result.candidate("prior").cv.r2 == approx(result.rung(1).loo.r2, abs=0.003)


def test_streamed_rows_give_the_same_model():
    rows = rows_of(postcodes(1500, 600))
    streamed = replace(rows, stream=replace(rows.stream, held=None))
    held, passed = (
        WithPooling(Ridge(1, 1.0)).fit(each, rows.folds[:1])[0].model.predict(rows.sample)
        for each in (rows, streamed)
    )
    assert passed == approx(held, abs=1e-6)


def test_kept_codes_equal_fresh_ones_and_are_not_sent_to_workers():
    rows = rows_of(postcodes(1500, 600))
    stream = replace(rows.stream, held=None)
    for _ in range(2):
        assert np.array_equal(next(stream.chunks()).codes, rows.sample.codes)
    assert len(pickle.dumps(stream.reader.cache)) < 200


def test_a_category_that_names_the_groups_tells_nothing_of_new_groups():
    table = postcodes().with_columns(site="area")
    result = hf.audit(table, "y", group="site", quick=True)
    assert result.candidate("prior").cv.r2 == approx(result.candidate("rung 1").cv.r2, abs=0.01)


def test_a_table_of_large_categories_alone():
    table = postcodes().drop("x")
    assert hf.audit(table, "y", quick=True).recommended.r2 > 0.15


@pytest.mark.parametrize("make", [hf.InteractionRidge, hf.InteractionLasso, hf.InteractionPrior])
def test_estimators_use_a_large_category(make):
    table = postcodes(8000)
    X, y = table.drop("y"), table["y"]
    assert make().fit(X[:6000], y[:6000]).score(X[6000:], y[6000:]) > 0.7


def test_numbers_named_like_codes_are_pooled_unasked(tmp_path):
    table = postcodes(8000).with_columns(area_id=pl.col("area").str.slice(1).cast(int))
    X, y = table.drop("y", "area"), table["y"]
    fitted = hf.InteractionPrior().fit(X[:6000], y[:6000])
    assert fitted.score(X[6000:], y[6000:]) > 0.7
    fitted.model_.save(tmp_path / "model")
    assert np.array_equal(hf.load(tmp_path / "model").predict(X), fitted.predict(X))


def test_a_few_hundred_levels_with_many_rows_each_stay_levels():
    assert categories_to_pool(rows_of(postcodes(3000, 300))) == ()
    assert categories_to_pool(rows_of(postcodes(900, 400))) == (0,)


def test_a_plain_table_is_passed_on_untouched():
    rows = rows_of(mixed(50))
    fit = with_derived_columns(Ridge(1, 1.0)).fit(rows, [rows.everything])[0]
    assert fit.model.design.encoding is rows.encoding
