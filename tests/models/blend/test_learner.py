from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.optimize import minimize
from tables_of import mixed, rows_of

import honestfit as hf
from honestfit.models.blend.learner import Blend
from honestfit.models.blend.weights import blend_weights
from honestfit.models.held_rows import held_rows, lack_of_room
from honestfit.models.linear.ridge import Ridge

QUICK = Blend(Ridge(1, 1.0))


def wavy(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (rows, 3))
    level = rng.integers(3, size=rows)
    y = np.sin(4 * x[:, 0] * (1 + x[:, 1])) + level + 0.1 * rng.normal(size=rows)
    x[::9, 2] = np.nan
    return pl.DataFrame(x).with_columns(c=pl.Series([f"level {k}" for k in level]), y=y)


def test_the_weights_minimise_the_penalised_error():
    rng = np.random.default_rng(0)
    y, w = rng.normal(size=4000), 0.5 + rng.random(4000)
    predictions = y + rng.normal(size=(3, 4000)) * [[1], [1.2], [1.5]]
    errors = (predictions - y) * np.sqrt(w / w.mean())
    sum_is_one = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    best = minimize(lambda v: np.mean((v @ errors) ** 2), np.ones(3) / 3, constraints=sum_is_one)
    assert blend_weights(predictions, y, w, 2.0) == approx(best.x, abs=0.01)


def test_no_target_outside_a_fold_reaches_its_blend():
    table = wavy(600)
    rows = rows_of(table)
    fold = rows.folds[0]
    moved = pl.Series(100.0 * rows.sample.in_cells(fold.test))
    changed = rows_of(table.with_columns(y=pl.col("y") + moved))
    before, after = (QUICK.fit(each, [fold])[0].model for each in (rows, changed))
    assert after.predict(rows.sample) == approx(before.predict(rows.sample), abs=1e-3)


def test_the_blend_without_rows_shares_the_fits_of_the_whole_one():
    rows = rows_of(wavy(200))
    whole, free = (each.fit(rows, [rows.everything])[0] for each in (QUICK, QUICK.without_rows()))
    assert whole.model.contains_rows and not free.model.contains_rows
    assert free.model.models[-1] is whole.model.members[-1]
    assert sum(whole.tuning.member_weights.values()) == approx(1)


def test_a_saved_blend_predicts_the_same_and_beats_the_prior(tmp_path):
    table, new = wavy(600), wavy(500, seed=1)
    blend, prior = (
        each().fit(table.drop("y"), table["y"])
        for each in (hf.InteractionBlend, hf.InteractionPrior)
    )
    assert blend.score(new.drop("y"), new["y"]) > prior.score(new.drop("y"), new["y"])
    with pytest.raises(hf.InputError, match="with_rows"):
        blend.model_.save(tmp_path / "blend")
    blend.model_.save(tmp_path / "blend", with_rows=True)
    assert hf.load(tmp_path / "blend").predict(new) == approx(blend.predict(new), rel=1e-9)


@pytest.mark.parametrize("shares_noise", [True, False])
def test_a_repeated_row_gets_its_own_target_only_if_repeats_share_their_noise(shares_noise):
    table, rng = mixed(150), np.random.default_rng(1)
    again = table[:50].with_columns(y=pl.col("y") + rng.normal(size=50) * (not shares_noise))
    rows = rows_of(pl.concat([table, again]))
    model = QUICK.fit(rows, [rows.everything])[0].model
    once = rows.sample.take(slice(50, 150))
    assert np.allclose(model.predict(once), once.y) == shares_noise


def test_a_table_too_large_for_memory_is_thinned_and_says_so():
    rows = rows_of(mixed(4000))
    streamed = replace(rows.stream, held=None)
    rows = replace(rows, stream=streamed, sample=rows.sample.take(slice(100)), memory=1_000_000)
    assert 500 < len(held_rows(rows)) < 1500
    assert lack_of_room(rows) == (f"{1 - 1_000_000 / 1088 / 4000:.0%} of the rows",)


def test_one_slipped_decimal_point_does_not_spoil_the_blend():
    table, new = wavy(250), wavy(400, seed=1)
    y = table["y"].to_numpy().copy()
    y[3] = 1e4
    blend, prior = (
        each().fit(table.drop("y"), y).score(new.drop("y"), new["y"])
        for each in (hf.InteractionBlend, hf.InteractionPrior)
    )
    assert blend > prior > 0.7


def test_a_skewed_target_in_tiny_units_is_blended_alike():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 2))
    y = np.exp(x[:, 0] + np.sin(2 * x[:, 1]) + 0.3 * rng.normal(size=500))
    usual, tiny = (hf.InteractionBlend().fit(x, unit * y).predict(x) / unit for unit in (1, 1e-70))
    assert tiny == approx(usual, abs=0.05 * y.std())
