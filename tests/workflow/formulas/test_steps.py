import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.special import fdtrc

import honestfit as hf


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x, z, other = rng.normal(size=(3, 200))
    y = x + z + 0.25 * x * z + rng.normal(size=200)
    return pl.DataFrame({"x": x, "z": z, "other": other, "y": y})


def ladder(table, formula, **options):
    return hf.ladder(table, "y", order=1, formula=formula, **options)


def test_a_step_of_one_term_has_the_test_of_its_coefficient(table):
    result = ladder(table, "y ~ x + z", add=["x:z"])
    base, step = result.to_dict()["steps"]
    small, large = result.formulas
    product = large.coefficients[-1]
    assert (step["formula"], step["n"], step["df1"], step["df2"]) == (large.formula, 200, 1, 196)
    assert (step["f"], step["p_value"]) == approx(
        ((product.estimate / product.robust_se) ** 2, product.p_value)
    )
    assert step["delta_r2"] == approx(large.train.r2 - base["r2"])
    assert step["log_bf"] == approx(large.log_bf - small.log_bf)
    assert base["f"] is None and base["reasons"]["f"]


def test_a_real_moderator_is_undecided_on_new_rows_and_the_text_says_why(table):
    result = ladder(table, "y ~ x + z", add="x:z")
    assert result.steps[1].p_value < 0.05 and result.steps[1].held_out.outcome == "undecided"
    assert "can be real and still add little" in repr(result) and " tie" not in repr(result)


def test_formulas_are_steps_when_their_columns_are_nested(table):
    steps = ladder(table, ["y ~ ns(x, 3) + z", "y ~ scale(x) + z"]).steps
    assert [step.formula for step in steps] == ["y ~ scale(x) + z", "y ~ ns(x, 3) + z"]
    assert steps[1].df1 == 2
    assert not ladder(table, ["y ~ x", "y ~ z + other"]).steps


def test_a_step_that_adds_nothing_has_no_test(table):
    step = ladder(table, "y ~ x + z", add="I(x + z)").steps[1]
    assert (step.df1, step.f, step.delta_r2) == (0, None, approx(0, abs=1e-12))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": "y ~ x + z", "add": "other - x"}, "no step on top"),
        ({"formula": "y ~ x", "add": "y ~ z"}, "only terms"),
        ({"formula": (), "add": "z"}, "applies to a formula"),
        ({"formula": ["y ~ x", "log(y) ~ x"]}, "different scales"),
    ],
)
def test_mistakes_are_named(table, options, message):
    with pytest.raises(hf.InputError, match=message):
        ladder(table, **options)


def test_the_jackknife_equals_refits_without_each_group(table):
    group = np.arange(200) % 25
    step = ladder(table, "y ~ x", add="other + I(z^2)", group=group).steps[1]
    design = np.column_stack([np.ones(200), table["x"], table["other"], table["z"] ** 2])

    def added(rows):
        return np.linalg.lstsq(design[rows], table["y"].to_numpy()[rows])[0][2:]

    moves = np.array([added(group != left_out) - added(group >= 0) for left_out in range(25)])
    f = added(group >= 0) @ np.linalg.solve(moves.T @ moves * 24 / 25, added(group >= 0)) / 2
    assert step.p_jackknife == approx(fdtrc(2, 24, f))
    assert (step.df2, step.p_value) == (16, approx(fdtrc(2, 16, step.f)))


def test_all_models_use_the_rows_that_are_complete_in_the_formulas_columns(table):
    row = pl.int_range(200)
    gappy = table.with_columns(
        z=pl.when(row % 5 > 0).then("z"),
        other=pl.when(row % 2 > 0).then("other"),
        tick=pl.when(row % 3 == 0).then(pl.lit("yes")),
    )
    result = ladder(gappy, "y ~ x + tick", add="z", test=gappy)
    assert [step.n for step in result.steps] == [160, 160]
    assert (result.rung(1).train.n, result.rows.test) == (160, 160)
    expected = ladder(gappy.drop_nulls("z"), "y ~ x + tick + z").formulas[0]
    assert result.formulas[1].coef == approx(expected.coef)
    gaps = {column.name: column.gaps for column in result.columns}
    assert (gaps["x"], gaps["z"], gaps["other"], gaps["y"]) == (0, 40, 100, 0)


@pytest.mark.parametrize("intercept", ["1", "0"])
def test_a_step_is_tested_alike_whether_or_not_its_columns_are_shared(table, intercept):
    larger = f"y ~ {intercept} + x * z + other"
    shared, spanned = (
        ladder(table, [f"y ~ {intercept} + {terms}", larger]).steps[1]
        for terms in ("x + z", "I(x + z) + I(x - z)")
    )
    assert (shared.f, shared.f_classical, shared.delta_r2, shared.held_out.low) == approx(
        (spanned.f, spanned.f_classical, spanned.delta_r2, spanned.held_out.low)
    )
