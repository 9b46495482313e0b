import copy
import json
import pickle

import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from slow_fits import flatten
from tables_of import mixed

import honestfit as hf


def audit(*data, **options):
    return hf.audit(*data, trees=False, **options)


@pytest.fixture(scope="module")
def result():
    return hf.audit(mixed(200), "y")


def test_the_json_keeps_its_contract(result):
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    scores = {"n", "r2", "cor2", "mse", "rmse", "mae", "rss", "tss", "mean_error"}
    rung = {"order", "n_coefficients", "rank", "penalty", "train", "loo", "test", "loo_scheme"}
    rung |= {"adj_r2", "aic", "bic", "log_bf", "log_evidence", "waic"}
    assert {"schema_version", "rows", "predictors", "ladder", "findings"} <= set(found)
    assert {"read", "used", "train", "test"} <= set(found["rows"])
    assert rung <= set(found["ladder"][0])
    assert found["ladder"][0]["test"] is None
    assert all(scores <= set(candidate["cv"]) for candidate in found["candidates"])
    assert {"name", "r2", "r2_low", "r2_high", "test"} <= set(found["recommended"])
    assert {"mean", "rung 1", "ridge 2", "lasso", "prior", "trees"} <= {
        c.name for c in result.candidates
    }


def test_the_headline_matches_new_rows(result):
    new, best = mixed(5000, seed=1), result.recommended
    truth = hf.score(truth=new["y"], pred=result.model.predict(new)).r2
    assert best.r2_low < truth < best.r2_high
    assert truth > 0.85
    low, high = result.model.predict_interval(new, 0.9).T
    assert np.mean((low <= new["y"].to_numpy()) & (new["y"].to_numpy() <= high)) == approx(
        0.9, abs=0.05
    )


def test_what_predictions_rest_on(result):
    lost = {each.columns[0]: each.r2_lost for each in result.importance}
    assert lost["x0"] > lost["x2"] > 0.2 > lost["c0"] > 0.02 > abs(lost["x1"])
    assert set(result.pairs[0].columns) == {"x0", "x2"}
    assert [point.rows for point in result.more_rows.curve] == [20, 40, 100, 180]


def test_a_predictor_with_a_stand_in_costs_little():
    rng = np.random.default_rng(0)
    a, b, small, noise = rng.normal(size=(4, 300))
    found = audit({"a": a, "twin": a + 0.02 * small, "b": b, "y": 2 * a + b + noise / 2}, "y")
    lost = {each.columns[0]: each.r2_lost for each in found.importance}
    assert lost["b"] == approx(1 / 5.25, abs=0.07)
    assert max(lost["a"], lost["twin"]) < 0.03


def test_rows_needed_for_the_next_rung_is_about_right():
    def table(rows, seed):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(rows, 12))
        return x, x[:, 0] + 0.6 * x[:, 1] * x[:, 2] + rng.normal(size=rows)

    # Pairs win from about 290 rows, where 1.36 (1 + 13/(n - 13)) = 1 + 79/(n - 79).
    found = [audit(*table(200, seed), order=2).more_rows for seed in range(5)]
    assert {more.next_order for more in found} == {2}
    assert np.median([more.rows_needed or np.inf for more in found]) == approx(290, rel=0.4)
    noise = audit(*np.random.default_rng(0).normal(size=(2, 200, 1)))
    assert noise.more_rows.rows_needed is None


def test_test_rows_change_no_choice_and_no_headline():
    train = mixed(80, gaps=0.05).with_columns(side=pl.lit("train"))
    results = []
    for seed in (1, 2):
        test = mixed(30 * seed, seed, levels=(5,)).with_columns(
            pl.col("^x.$") * seed, side=pl.lit("test")
        )
        found = audit(pl.concat([test[:9], train[:40], test[9:], train[40:]]), "y", split="side")
        results.append(found)
    results.append(audit(train.drop("side"), "y", test=test))
    kept = [
        {
            k: v
            for k, v in flatten(each.to_dict()).items()
            if ("test" not in k and "/candidates" in k) or "/recommended/r2" in k
        }
        for each in results
    ]
    assert kept[0] == kept[1] == kept[2]
    assert results[1].recommended.test.r2 == approx(results[2].recommended.test.r2)


def test_out_of_fold_predictions_never_see_their_own_target(tmp_path):
    table = mixed(60)
    audit(table, "y", oof=tmp_path / "a.csv")
    before = pl.read_csv(tmp_path / "a.csv")
    first_fold = (before["fold"] == 1).to_numpy()
    found = audit(table.with_columns(y=table["y"] + 9 * first_fold), "y", oof=tmp_path / "b.csv")
    after = pl.read_csv(tmp_path / "b.csv")
    for candidate in found.candidates:
        own, other = (
            frame.filter(first_fold)[candidate.name].to_numpy() for frame in (before, after)
        )
        assert own == approx(other, abs=1e-5), candidate.name
        assert hf.score(truth=after["y"], pred=after[candidate.name]).r2 == approx(candidate.cv.r2)


def test_grouped_noise_is_not_mistaken_for_signal():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(25), 8)
    x = rng.normal(size=(25, 6))[group] + 0.05 * rng.normal(size=(200, 6))
    y = rng.normal(size=25)[group] + 0.2 * rng.normal(size=200)
    assert audit(x, y, independent=True).recommended.r2 > 0.5
    found = audit(x, y, group=group, test_size=0.2)
    assert found.recommended.r2_low < 0
    assert found.recommended.r2 < 0.15
    assert found.rows.test % 8 == 0
    assert "shared_with_test" not in {finding.code for finding in found.findings}


def test_copied_rows_are_held_out_together():
    rng = np.random.default_rng(0)
    x, y = np.tile(rng.normal(size=(50, 8)), (3, 1)), np.tile(rng.normal(size=50), 3)
    found = audit(x, y, test_size=0.2)
    assert found.run.scheme == "copies"
    assert max(found.recommended.r2, found.rung(3).loo.r2, found.rung(3).test.r2) < 0.2
    assert "100 rows repeat" in next(f.message for f in found.findings if f.code == "copied_rows")


@pytest.mark.parametrize("group", [None, np.arange(150) % 6])
def test_time_runs_forward(tmp_path, group):
    table = mixed(150).with_columns(day=np.random.default_rng(0).permutation(150) // 2)
    found = audit(table, "y", time="day", group=group, test_size=0.2, oof=tmp_path / "a.csv")
    assert (found.rung(1).loo_scheme, found.rows.test) == ("forward", 30)
    assert found.rung(1).loo.r2 == approx(found.candidate("rung 1").cv.r2)
    late = pl.col("day") >= 50
    changed = table.with_columns(
        pl.when(late).then(pl.col(c) * 3).otherwise(c).alias(c) for c in ("x0", "y")
    )
    audit(changed, "y", time="day", group=group, test_size=0.2, oof=tmp_path / "b.csv")
    before, after = (pl.read_csv(tmp_path / name).drop("prediction") for name in ("a.csv", "b.csv"))
    early = table["day"].to_numpy()[before["row"] - 1] < 50
    assert early.sum() > 30
    assert before.filter(early).to_numpy() == approx(after.filter(early).to_numpy())


def test_the_log_is_scored_on_both_scales_and_undone_in_predictions():
    table = mixed(120)
    logged = audit(table, "y")
    found = audit(table.with_columns(pl.col("y").exp()), "y", transform="log", metric="rmse")
    assert found.recommended.r2 == approx(logged.recommended.r2, abs=1e-5)
    assert found.model.predict(table) == approx(np.exp(logged.model.predict(table)), rel=1e-4)
    assert found.recommended.scale == "log"
    assert found.recommended.original.r2 != approx(found.recommended.r2)


def test_the_metric_is_reported_for_every_candidate(tmp_path):
    table = mixed(60).with_columns(pl.col("y").abs())
    assert all(c.metric == approx(c.cv.mae) for c in audit(table, "y", metric="mae").candidates)
    found = audit(table, "y", metric="rmsle", oof=tmp_path / "oof.csv")
    oof = pl.read_csv(tmp_path / "oof.csv")
    missed = np.log1p(oof["y"].to_numpy()) - np.log1p(oof["rung 1"].to_numpy().clip(0))
    assert found.candidate("rung 1").metric == approx(np.sqrt(np.mean(missed**2)))


def test_an_exact_line_is_extended():
    x = np.random.default_rng(0).normal(size=(40, 3))
    found = audit(x, x @ [1, 2, 3] + 5)
    assert found.recommended.r2 == approx(1)
    assert found.model.predict(np.full((1, 3), 100.0)) == approx([605], rel=1e-3)


@pytest.mark.parametrize("rows", [5, 6, 11])
def test_tiny_tables_get_a_humble_verdict(rows):
    found = hf.audit(mixed(rows, levels=()), "y")
    assert found.recommended.r2_low < 0.5
    assert "few_rows" in {finding.code for finding in found.findings}


def test_repeats_and_rows():
    found = hf.ladder(mixed(300), "y", rows=100, repeats=9, test_size=0.25, order=3)
    assert (found.rows.read, found.rows.used, found.rows.test) == (300, 100, 25)
    assert sum(rung.wins for rung in found.repeats.rungs) == 9
    band = found.repeats.rungs[1].test["r2"]
    assert 0.5 < band.low < band.median < band.high


def test_an_estimator_is_refitted_whole_in_each_fold():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(60, 300)), rng.normal(size=60)
    pipeline = make_pipeline(SelectKBest(f_regression, k=10), LinearRegression())
    found = hf.audit_estimator(pipeline, x, y, trees=False, order=1)
    assert found.candidate("Pipeline").train.r2 > 0.4
    assert found.recommended.r2 < 0
    assert found.model.predict(x) == approx(pipeline.fit(x, y).predict(x))


def test_an_estimator_sees_the_users_frame_without_the_role_columns():
    table = mixed(80).with_columns(site=np.arange(80) // 4, w=1 + np.arange(80) % 2).to_pandas()
    encoder = make_column_transformer((OneHotEncoder(), ["c0"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, LinearRegression())
    found = hf.audit_estimator(
        pipeline, table[:64], "y", group="site", weights="w", test=table[64:], trees=False
    )
    assert found.candidate("Pipeline").cv.r2 == approx(found.candidate("rung 1").cv.r2)
    assert found.recommended.test.r2 == approx(found.rung(1).test.r2)
    with pytest.raises(hf.InputError, match="classifier"):
        hf.audit_estimator(LogisticRegression(), table, "y")


@pytest.mark.parametrize("seed", range(3))
def test_a_lone_predictor_is_worth_the_whole_r2(seed):
    x = np.arange(30.0)
    found = audit(
        {"dose": x, "y": x + 2 * np.random.default_rng(0).normal(size=30)}, "y", seed=seed
    )
    assert found.importance[0].r2_lost == approx(found.recommended.r2, abs=0.2)


def test_an_estimator_is_not_shown_the_id():
    rng = np.random.default_rng(0)
    table, y = (
        {"id": np.arange(60), "a": rng.normal(size=60), "b": rng.normal(size=60)},
        np.sort(rng.normal(size=60)),
    )
    found = hf.audit_estimator(LinearRegression(), table, y, trees=False)
    assert found.recommended.r2 < 0.1
    assert found.model.predict(dict(reversed(table.items()))) == approx(found.rung(1).fitted)


@pytest.mark.parametrize("rows", [5, 12])
def test_every_null_has_a_reason(rows):
    def check(node):
        if isinstance(node, dict):
            assert all(node["reasons"][key] for key, value in node.items() if value is None)
        for child in (
            node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
        ):
            check(child)

    check(audit(mixed(rows), "y", formula="y ~ .^3").to_dict())


def test_the_trees_do_not_depend_on_the_units_of_the_target():
    table = mixed(60, levels=())
    scores = [
        hf.audit(table.with_columns(y=pl.col("y") * unit), "y", order=1).candidate("trees").cv.r2
        for unit in (1, 2.0**140)
    ]
    assert scores[0] == approx(scores[1]) and scores[0] > 0


def test_a_result_from_a_file_can_be_sent_to_another_process(tmp_path):
    mixed(40).write_csv(tmp_path / "t.csv")
    result = hf.ladder(tmp_path / "t.csv", "y")
    assert pickle.dumps(result)
    assert copy.deepcopy(result).rung(2).coef == result.rung(2).coef


@pytest.mark.parametrize("option", ["save", "oof"])
def test_an_output_never_replaces_the_table(option, tmp_path):
    mixed(30).write_csv(path := tmp_path / "table.csv")
    with pytest.raises(hf.InputError, match="would overwrite"):
        hf.audit(path, "y", **{option: str(path)})
    assert pl.read_csv(path).height == 30


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"standardize": "False"}, "True or False"),
        ({"trees": "no"}, "True or False"),
        ({"oof": True}, "path of a file"),
        ({"test": (mixed(9),)}, "a pair"),
        ({"group": "x0", "time": "x0"}, "both --group and --time"),
        ({"test": mixed(9).with_columns(x0=None), "missing": "drop"}, "9 with a missing predictor"),
    ],
)
def test_mistaken_keywords_are_named(options, message):
    with pytest.raises(hf.InputError, match=message):
        hf.audit(mixed(30), "y", **options)


@pytest.mark.parametrize("rows", [200, 2000])
def test_a_log_target_does_not_grow_exponentially_into_a_heavy_tail(rows):
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=(rows, 1))
    y = (1 + x[:, 0]) * np.exp(0.05 * rng.normal(size=rows))
    model = hf.audit(x, y, transform="log", trees=False).model
    assert model.predict(5 * x.max(keepdims=True))[0] < 10 * y.max()


def test_the_lasso_learns_from_a_first_period_that_cannot_be_divided():
    x = np.random.default_rng(0).normal(size=(150, 4))
    result = hf.audit(x[:, 1:], 5 * x[:, 1] + x[:, 0] / 5, time=np.arange(150), trees=False)
    assert result.candidate("lasso").cv.r2 > 0.99


def test_visits_are_named_and_a_kept_group_stays_a_number():
    table = mixed(60, levels=())[np.arange(240) % 60]
    table = table.with_columns(pl.col("y") + np.random.default_rng(0).normal(0, 0.01, 240))
    (found,) = (f for f in hf.ladder(table, "y", order=1).findings if f.code == "maybe_grouped")
    assert "x0" in found.columns
    fixed = hf.ladder(table, "y", group="x0", keep="x0", test=table[:9], order=1)
    assert fixed.rung(1).coef == approx(hf.ladder(table, "y", order=1).rung(1).coef)
