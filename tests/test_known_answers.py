"""Small inputs on which other tools go wrong, with their exact answers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import honestfit as hf


def codes(result):
    return {finding.code for finding in result.findings}


def test_constant_target():
    scores = hf.score(truth=[0.1, 0.1, 0.1], pred=[0.1, 0.1, 0.2]).to_dict()["scores"]["pred"]
    assert scores["r2"] is None
    assert "same" in scores["reasons"]["r2"]
    assert hf.ladder({"x": [1, 2, 4], "y": [0.1] * 3}, "y").rung(1).loo.r2 is None


def test_narrow_number_types():
    y, pred = np.array([[10, 200, 30, 90], [40, 180, 50, 60]], dtype=np.uint8)
    scores = hf.score(truth=y, pred=pred)["pred"]
    assert (scores.mse, scores.r2) == approx((650, 771 / 875))


def test_arguments_cannot_be_swapped():
    assert hf.score(truth=[2, 4, 6, 12], pred=[5, 5, 7, 7]).r2 == approx(5 / 14)
    with pytest.raises(TypeError):
        hf.score([2, 4, 6, 12], [5, 5, 7, 7])


def test_cor2_is_not_r2():
    scores = hf.score(truth=[1, 3, 4, 8], pred=[12, 16, 18, 26])["pred"]
    assert (scores.r2, scores.cor2) == approx((-392 / 13, 1))
    assert scores.r2 == approx(scores.cor2 - scores.scale_gap - scores.bias_gap)


def test_no_intercept():
    table = {"x": [1, 2, 3, 4], "y": [11, 10, 12, 11]}
    fit = hf.ladder(table, "y", formula="y ~ 0 + x").formulas[0]
    assert fit.coef == approx({"x": 3.7})
    assert fit.train.r2 == approx(-36.65)
    assert fit.r2_uncentred == approx(0.845, abs=1e-3)


def test_aic_follows_r():
    rung = hf.ladder({"x": [1, 2, 3, 4, 5], "y": [2, 3, 7, 6, 10]}, "y").rung(1)
    assert (rung.aic, rung.bic, rung.adj_r2) == approx(
        (20.28839846852763, 19.11671220582993, 86 / 103)
    )


def test_leverage_one():
    result = hf.ladder({"x": [0, 0, 0, 0, 1], "y": [1, 2, 4, 5, 9]}, "y")
    assert result.rung(1).loo.rss == approx(484 / 9)
    assert [f.rows for f in result.findings if f.code == "leverage_one"] == [(5,)]


def test_collinear_to_rounding():
    c = np.array([0.1, 0.2, 0.4, 0.7, 0.8, 1.1])
    result = hf.ladder({"c": c, "k": c + 273.15, "y": [3, 4, 9, 13, 18, 21]}, "y")
    rung = result.rung(1)
    assert (rung.rank, rung.train.r2) == (2, approx(19321 / 19796))
    assert rung.predict({"c": [0.5], "k": [273.65]}) == approx([509 / 49])
    assert rung.se["c"] is None
    assert "rank_deficient" in codes(result)


def test_unseen_level():
    new = {"g": ["b", "z"], "y": [10, 14]}
    result = hf.ladder({"g": list("aabbcc"), "y": [1, 3, 10, 12, 25, 27]}, "y", test=new)
    assert result.rung(1).predict(new) == approx([11, 13])
    assert "unseen_level" in codes(result)


def test_criteria_when_rank_is_n():
    rng = np.random.default_rng(0)
    result = hf.ladder(rng.normal(size=(4, 5)), rng.normal(size=4))
    for name in ("adj_r2", "aic", "bic", "log_bf"):
        assert getattr(result.rung(1), name) is None
        assert result.rung(1).reasons[name]
        assert result.picks[name] is None


def test_weights():
    table = {"x": [1, 2, 3, 5], "y": [2, 1, 5, 9], "w": [1, 3, 1, 2]}
    rung = hf.ladder(table, "y", weights="w", penalty=2, standardize=False).rung(1)
    assert rung.coef == approx({"(Intercept)": -94 / 59, "x": 231 / 118})


@pytest.mark.parametrize(("name", "slope"), [("InteractionRidge", 8 / 7), ("InteractionLasso", 1)])
def test_penalty_scale(name, slope):
    model = getattr(hf, name)(order=1, penalty=1, standardize=False)
    model.fit([[-3], [-1], [1], [3]], [101, 99, 105, 107])
    assert (model.intercept_, *model.coef_) == approx((103, slope))


def test_rows_in_another_order(tmp_path):
    truth = pd.Series([10, 20, 30, 40], index=[1, 2, 3, 4], name="y").rename_axis("id")
    pred = pd.Series([39, 11, 32, 18], index=[4, 1, 3, 2], name="y").rename_axis("id")
    assert hf.score(truth=truth, pred=pred).r2 == approx(0.98)
    with pytest.raises(hf.InputError, match="only in truth"):
        hf.score(truth=truth, pred=pred.rename({4: 5}))
    files = {"data": tmp_path / "truth.csv", "pred_data": tmp_path / "pred.csv"}
    truth.to_csv(files["data"])
    pred.to_csv(files["pred_data"])
    for id_column in ("id", None):
        assert hf.score(truth="y", pred="y", id=id_column, **files).r2 == approx(0.98)
    pred.rename({4: 5}).to_csv(files["pred_data"])
    with pytest.raises(hf.InputError, match=r"id 4 in .* is not in pred\.csv"):
        hf.score(truth="y", pred="y", id="id", **files)


def test_sorted_file():
    table = {"x": np.arange(1, 10), "y": [10, 14, 12, 20, 24, 22, 30, 34, 32]}
    assert hf.ladder(table, "y").rung(1).loo.r2 == approx(0.8763207648764447)


def test_id_as_a_predictor():
    table = {
        "id": np.arange(1, 9),
        "x": [3, 1, 4, 1, 5, 2, 6, 2],
        "y": [10, 21, 29, 42, 50, 59, 71, 80],
    }
    result = hf.ladder(table, "y")
    assert (result.predictors, result.rung(1).train.r2) == (("x",), approx(5929 / 100500))
    assert "id_column" in codes(result)
    assert hf.ladder(table, "y", keep="id").predictors == ("id", "x")


def test_mixed_scales():
    revenue = 1e6 * np.array([2, 9, 4, 7, 5, 3])
    table = {"revenue": revenue, "flag": [1, 0, 0, 1, 1, 0], "y": [12, 9, 4, 17, 15, 3]}
    rung = hf.ladder(table, "y").rung(1)
    assert (rung.train.r2, rung.adj_r2, rung.aic) == (approx(1), 1, None)


def test_models_share_their_rows():
    table = {"x": np.arange(1, 8), "z": [1, 0, 0, 1, 1, 0, None], "y": [2, 5, 5, 9, 9, 13, 30]}
    result = hf.ladder(table, "y", formula=["y ~ x", "y ~ x + z"], missing="drop")
    assert [fit.aic for fit in result.formulas] == approx([21.7121634978674, 23.51112840479164])
    assert (result.rows.read, result.rows.used) == (7, 6)


def test_a_level_spelled_na(tmp_path):
    (path := tmp_path / "regions.csv").write_text(
        "region,y\nEU,1\nEU,3\nNA,10\nNA,12\nNone,20\nNone,22\n"
    )
    train = hf.ladder(path, "y").rung(1).train
    assert (train.n, train.r2) == (6, approx(542 / 551))


def test_many_columns():
    rng = np.random.default_rng(0)
    rung = hf.ladder(rng.normal(size=(3, 1200)), [1.0, 2.0, 4.0], order=2).rung(2)
    assert (rung.n_coefficients, rung.route) == (720_601, "kernel")


def test_a_column_that_is_constant_to_rounding_is_constant():
    nearly = [0.3, 0.1 + 0.2, 0.3, 0.3, 0.1 + 0.2]
    table = {"x": [1, 2, 3, 4, 5], "k": nearly, "y": [2, 3, 7, 6, 10]}
    assert hf.ladder(table, "y").predictors == ("x",)
    assert hf.ladder(table, "k").rung(1).train.r2 is None
    assert hf.score(truth=nearly, pred=table["x"]).r2 is None


def test_codes_that_are_equal_as_numbers_stay_apart(tmp_path):
    table = {"g": ["1.1", "1.1", "1.10", "1.10", "1.2", "1.2"], "y": [1, 3, 10, 12, 20, 22]}
    pl.DataFrame(table).write_csv(path := tmp_path / "codes.csv")
    (new := tmp_path / "new.csv").write_text("g,z\n1.10,0\n1.20,0\n")
    for given in (table, path):
        rung = hf.ladder(given, "y", categorical="g").rung(1)
        assert rung.train.r2 == approx(542 / 551)
        assert rung.predict(new) == approx([11, 21])


def test_a_box_that_is_ticked_or_blank_is_a_category():
    table = {"box": [1.0, None] * 6, "y": [10, 1, 12, 3] * 3}
    assert hf.ladder(table, "y").rung(1).predict({"box": [None, 1]}) == approx([2, 11])
