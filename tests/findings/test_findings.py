from dataclasses import replace
from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from pytest import approx
from tables_of import mixed
from views import made_up

import honestfit as hf
from honestfit.findings import verdict_findings
from honestfit.results.scores import Difference, LossEstimate

X0, X1, X2, Y = (pl.col(name) for name in ("x0", "x1", "x2", "y"))


def findings(table, **options):
    return {f.code: f for f in hf.ladder(table, "y", order=2, **options).findings}


@pytest.mark.parametrize("seed", range(8))
def test_a_clean_table_raises_nothing(seed):
    counts = np.random.default_rng(seed + 99).poisson(2, 200)
    assert not findings(mixed(200, seed).with_columns(children=counts))


@pytest.mark.parametrize(
    ("target", "equation", "fix"),
    [
        (X0 + X2, "y = x0 + x2, exactly", "--drop x0 --drop x2"),
        (3 - X1 * 0.5, "y = - 0.5 × x1 + 3, exactly", "--drop x1"),
        ((X0 + X1 + X2) / 30, "y = (x0 + x1 + x2) / 30, exactly", "--drop x0 --drop x1 --drop x2"),
        (X0 / X1**2, "y = x0 / x1^2, exactly", "--drop x0 --drop x1"),
        (X0 * X1 - X2, "y = - x2 + x0 × x1, exactly", "--drop x2 --drop x0 --drop x1"),
        ((1.2 * X0 + X1).round(2), "y = 1.2 × x0 + x1, to within rounding", "--drop x0 --drop x1"),
    ],
)
def test_identities_are_written_as_equations(target, equation, fix):
    table = mixed(100).with_columns(X0.abs(), X1.abs()).with_columns(y=target)
    found = findings(table)["exact_identity"]
    assert found.message.startswith(equation)
    assert (found.severity, found.fix) == ("alarm", fix)


def test_an_identity_is_found_through_gaps_and_among_more_columns_than_rows():
    table = mixed(40, numbers=60, levels=()).with_columns(y=X0 + X1)
    table = table.with_columns(x0=pl.when(pl.int_range(40) > 3).then(X0))
    assert findings(table)["exact_identity"].columns == ("x0", "x1")


@pytest.mark.parametrize(
    "leak", [Y.rank(), Y + X1.sin() / 9, (Y * 2).round().cast(pl.String) + "k"]
)
def test_a_column_that_gives_the_target_away(leak):
    assert findings(mixed(200).with_columns(leak=leak))["dominant_column"].fix == "--drop leak"


def test_sorted_dates_and_row_counters():
    days = [date(2020, 1, 1) + timedelta(day // 2) for day in range(100)]
    table = mixed(100).with_columns(day=pl.Series(days), instant=np.arange(100))
    assert findings(table)["time_order"].fix == "--time day"
    assert findings(table)["id_column"].fix == "--drop instant"
    assert "time_order" not in findings(table, time="day")


def test_columns_that_are_not_what_they_seem():
    code = np.arange(300) * 7 % 5
    table = mixed(300).with_columns(
        y=Y + 3 * pl.Series(code % 2),
        plan=code,
        same=pl.lit(1),
        x1=pl.when(pl.int_range(300) % 9 == 0).then(-999).otherwise(X1),
        name=pl.Series([f"n{row % 170}" for row in range(300)]),
    )
    found = findings(table.drop("name"))
    assert found["maybe_categorical"].fix == "--categorical plan"
    assert found["constant_column"].columns == ("same",)
    assert found["missing_marker"].fix == "--na x1=-999"
    assert findings(table.drop("name"), na=-999)["missing_values"].columns == ("x1",)
    assert findings(table)["many_levels"].columns == ("name",)


def test_rows_that_coincide_by_chance_are_not_copies():
    rng = np.random.default_rng(0)
    x = rng.integers(3, size=(400, 3))
    table = pl.DataFrame(x).with_columns(y=x.sum(axis=1) + rng.integers(2, size=400))
    assert "copied_rows" not in findings(table)


def test_test_rows_that_are_too_like_or_unlike_the_training_rows():
    table = mixed(60).with_columns(site=np.arange(60) % 12)
    assert "5 test rows also appear" in findings(table, test=table[:5])["shared_with_test"].message
    far = table[:4].with_columns(X0 + 99)
    found = findings(table, test=far, group="site")
    assert found["outside_range"].rows == (1, 2, 3, 4)
    assert "4 test rows belong to groups" in found["shared_with_test"].message


def test_noise_outliers_and_trees():
    rng = np.random.default_rng(0)
    noise = hf.audit(rng.normal(size=(100, 3)), rng.standard_t(1.5, size=100), trees=False)
    assert {"no_better_than_mean", "few_rows_dominate"} <= {f.code for f in noise.findings}
    x = rng.random((400, 2))
    steps = hf.audit(x, 1.0 * (x > 0.4).all(axis=1) + 0.01 * rng.normal(size=400), order=1)
    assert steps.recommended.name == "blend"


def wild(test_data, name, target, **options):
    result = hf.ladder(test_data / "wild" / name, target, order=2, **options)
    return result, {finding.code: finding for finding in result.findings}


def test_real_leaks(test_data):
    _, found = wild(test_data, "bike/hour.csv", "cnt")
    assert found["exact_identity"].message.startswith("cnt = casual + registered, exactly")
    assert found["time_order"].fix == "--time dteday"
    result, found = wild(test_data, "flood_with_id.csv", "FloodProbability")
    assert "PoliticalFactors) / 200, exactly" in found["exact_identity"].message
    assert (len(result.predictors), found["exact_identity"].fix) == (20, None)
    assert (
        wild(test_data, "student-mat.csv", "G3")[1]["dominant_column"].fix == "--drop G1 --drop G2"
    )


def test_real_copies_and_markers(test_data):
    assert wild(test_data, "winequality-white.csv", "quality")[1]["copied_rows"].message.startswith(
        "937"
    )
    assert wild(test_data, "AirQualityUCI.csv", "C6H6(GT)")[1]["missing_marker"].fix == "--na=-200"


def test_the_insurance_formula(test_data):
    result, found = wild(test_data, "insurance.csv", "charges", formula="charges ~ . + bmi:smoker")
    fit = result.formulas[0]
    assert not found
    assert (fit.n_coefficients, fit.loo.r2, fit.aic) == approx(
        (10, 0.838, 26517.6), rel=2e-6, abs=5e-4
    )
    assert {each.against: each.tie for each in fit.differences} == {"rung 1": False, "rung 2": True}


def test_a_ratio_stored_to_whole_numbers_is_still_an_identity():
    rng = np.random.default_rng(0)
    area, price = rng.uniform(30, 200, 150).round(1), rng.uniform(1e5, 9e5, 150).round(-3)
    table = mixed(150).with_columns(area=area, rate=(price / area).round(), y=price)
    assert findings(table)["exact_identity"].message.startswith(
        "y = area × rate, to within rounding"
    )
    assert "exact_identity" not in findings(mixed(150).with_columns(y=X0 + X1 + Y / 100))


def test_repeated_subjects_with_and_without_an_id():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(40), 5)
    age, height, level = rng.integers(20, 70, 40), rng.integers(150, 200, 40), rng.normal(size=40)
    table = pl.DataFrame({"age": age[person], "height": height[person], "x": rng.normal(size=200)})
    table = table.with_columns(y=level[person] + 0.2 * rng.normal(size=200))
    for ids in (person, pl.Series([f"p{each}" for each in person])):
        found = findings(table.with_columns(subject_id=ids))
        assert found["maybe_grouped"].fix == "--group subject_id"
        unmarked = findings(table.drop("age", "height").with_columns(subject_id=ids))
        assert unmarked["maybe_grouped"].severity == "alarm"
        assert "dominant_column" not in found
    assert "maybe_grouped" in {f.code for f in hf.audit(table, "y", trees=False).findings}


def test_one_mistyped_cell_is_named():
    table = mixed(80).with_columns(x1=pl.when(pl.int_range(80) == 6).then(1e4).otherwise(X1))
    found = findings(table)["extreme_value"]
    assert (found.columns, found.rows, found.fix) == (("x1",), (7,), "--na x1=10000")


def test_a_drifting_target_is_not_credited_to_the_predictors():
    rng = np.random.default_rng(0)
    table = {
        "t": np.arange(200),
        "x": rng.normal(size=200),
        "y": np.arange(200) / 10 + rng.normal(size=200),
    }
    found = hf.audit(table, "y", time="t", trees=False)
    assert found.recommended.r2 < 0.1
    assert "--keep t" in [finding.fix for finding in found.findings]
    assert hf.audit(table, "y", time="t", keep="t", trees=False).recommended.r2 > 0.8


def test_test_rows_that_contradict_the_headline():
    shifted = mixed(60, seed=1).with_columns(Y + 3)
    found = hf.audit(mixed(100), "y", test=shifted, trees=False)
    assert found.findings[0].code == "test_disagrees"


def test_the_log_of_a_column_is_not_mistaken_for_a_longer_sum():
    table = (
        mixed(60, levels=())
        .with_columns(X0 / 2 + 40)
        .with_columns(x1=(X0 - 40) ** 2, x2=(X0 - 40) ** 3)
    )
    found = findings(table.with_columns(y=X0.log().cast(pl.Float32)))["exact_identity"]
    assert found.message.startswith("y = log(x0), exactly")


def test_a_category_that_fixes_the_target_is_one_term():
    table = mixed(100, levels=(12,)).with_columns(y=pl.col("c0").rank("dense") ** 2)
    assert findings(table)["exact_identity"].message.startswith("y = [an amount for each c0] + 1,")


def test_a_number_whose_few_values_fix_the_target_is_a_leak():
    code = np.arange(140) * 3 % 7
    table = mixed(140).with_columns(w=code, y=X0 / 50 + pl.Series([0, 9, 2, 7, 1, 5, 3])[code])
    assert findings(table)["dominant_column"].fix == "--drop w"


def test_time_that_restarts_in_each_group_is_only_a_note():
    table = mixed(120).with_columns(time=np.arange(120) % 12, chick=np.arange(120) // 12)
    found = findings(table, group="chick")["time_order"]
    assert (found.severity, found.fix) == ("note", None)
    assert findings(table)["time_order"].fix == "--time time"


def test_time_is_the_predictor_when_the_other_columns_are_removed():
    table = mixed(40).select("y", t=np.arange(40) / 4, id=np.arange(40), same=1)
    assert hf.ladder(table, "y", time="t").predictors == ("t",)
    with pytest.raises(hf.InputError, match="--keep t"):
        hf.ladder(table, "y", weights="t")


def test_too_few_rows_to_repeat_the_split_names_the_option():
    with pytest.raises(hf.InputError, match="--repeats holds out 50%"):
        hf.ladder(mixed(4), "y", repeats=3)


def test_an_extreme_date_is_written_as_a_date():
    days = [date(2020, 1, 1) + timedelta(37 * day % 100) for day in range(100)]
    days[5] = date(2202, 1, 1)
    found = findings(mixed(100).with_columns(day=pl.Series(days)))["extreme_value"]
    assert found.message.startswith("day is 2202-01-01 in row 6")
    assert "between 2020-01-01 and 2020-04-09" in found.message


def test_single_rows_are_found_in_a_streamed_table():
    x = np.random.default_rng(0).normal(size=200_000)
    x[123_456], y = -1e7, np.where(np.arange(200_000) % 20_000 == 7, "ill", "well")
    found = {f.code: f for f in hf.ladder({"x": x, "y": y}, "y", independent=True).findings}
    assert (found["extreme_value"].rows, found["extreme_value"].fix) == (
        (123_457,),
        "--na x=-10000000",
    )
    assert "in only 10 rows" in found["rare_level"].message


@pytest.mark.parametrize("transform", ["log", "sqrt"])
def test_a_marker_in_the_target_is_found_under_a_transform(transform):
    table = mixed(100).with_columns(y=pl.when(pl.int_range(100) < 5).then(9999).otherwise(Y.abs()))
    assert findings(table, transform=transform)["missing_marker"].fix == "--na y=9999"


@pytest.mark.parametrize("unit", [1e-4, 1e4])
@pytest.mark.parametrize(("share", "said"), [(0.1, ["10.0% of its MAE"]), (0.002, [])])
def test_the_lead_of_trees_in_mae_does_not_depend_on_the_targets_units(unit, share, said):
    result, gain = made_up.audit(), share * unit
    lead = Difference("trees", "prior", gain, gain / 2, 2 * gain, False, "mae", 0.02 * unit)
    trees = replace(result.candidate("trees"), versus_recommended=lead)
    best = replace(result.recommended, loss=LossEstimate("mae", unit, None, None))
    found = verdict_findings(best, (result.candidates[0], trees), SimpleNamespace(), np.empty(0))
    assert [each.message.split(" by ")[1].split(" (")[0] for each in found] == said


def test_a_category_that_an_audit_pools_is_not_to_be_dropped():
    table = mixed(900, levels=()).with_columns(place=pl.Series([f"p{i % 300}" for i in range(900)]))
    (found,) = hf.ladder(table, "y", order=1, independent=True).findings
    assert (found.code, found.severity, found.fix) == ("many_levels", "note", None)
