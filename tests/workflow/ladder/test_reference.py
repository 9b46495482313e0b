"""R's answers on the Boston table, and NIST's certified regressions."""

import json
from pathlib import Path

import numpy as np
import pytest
from tables_of import boston

import honestfit as hf

IN_R = json.loads((Path(__file__).parents[2] / "fixtures/boston_in_r.json").read_text())


def assert_lesson(result):
    for rung, expected in zip(result.to_dict()["ladder"], IN_R["lesson"], strict=True):
        assert rung["n_coefficients"] == expected["n_coefficients"]
        for side in ("train", "test", "loo"):
            found = {name: rung[side][name] for name in expected[side]}
            assert found == pytest.approx(expected[side], rel=1e-6)


def test_the_demo_gives_the_lesson_and_its_cure():
    result = hf.demo()
    assert_lesson(result)
    assert result.recommended.test.r2 > 0.8
    assert "Harrison and Rubinfeld (1978)" in result.run.about[0]
    test = boston().filter(split="test")
    rmse = np.sqrt(np.mean((test["medv"].to_numpy() - result.model.predict(test)) ** 2))
    assert rmse == pytest.approx(result.recommended.test.rmse)


def test_the_ladder_gives_the_lesson_by_its_recipe():
    table = boston()
    scaled = table.with_columns((c - c.mean()) / c.std() for c in table.drop("medv", "split"))
    assert_lesson(hf.ladder(scaled, "medv", split="split", penalty=0.001, standardize=False))


def test_the_defaults_on_the_lessons_split():
    rung = hf.ladder(boston(), "medv", split="split", order=2).rung(2)
    assert rung.rank == 91
    assert rung.test.r2 == pytest.approx(0.035, abs=0.001)


@pytest.mark.parametrize("expected", IN_R["least_squares_all_rows"], ids=["order 1", "order 2"])
def test_least_squares_matches_r(expected):
    rung = hf.ladder(boston(), "medv", drop="split", order=2).rung(expected["order"])
    assert rung.train.r2 == pytest.approx(expected["r2"], rel=1e-10)
    for name in ("rank", "adj_r2", "aic", "bic", "log_bf", "coef", "se"):
        assert getattr(rung, name) == pytest.approx(expected[name], rel=1e-8), name
    assert list(rung.coef) == list(expected["coef"])
    for name, value in expected["loo"].items():
        assert getattr(rung.loo, name) == pytest.approx(value, rel=1e-8)


DIGITS = {
    "Norris": (11, 14),
    "Pontius": (11, 14),
    "Longley": (12, 14),
    "Filip": (6, 9),
    "Wampler1": (8, 14),
    "Wampler2": (11, 14),
    "Wampler3": (8, 14),
    "Wampler4": (7, 14),
    "Wampler5": (5, 12),
}


def nist(test_data, name):
    certified = json.loads((test_data / "nist/certified.json").read_text())[name]
    return certified, np.loadtxt(test_data / f"nist/{name}.dat", skiprows=60)


@pytest.mark.parametrize("name", DIGITS)
@pytest.mark.parametrize("standardize", [True, False])
def test_nist_digits_in_any_row_order(test_data, name, standardize):
    certified, data = nist(test_data, name)
    expected = [float(value) for value in certified["coef"].values()]
    x = data[:, 1:] if name == "Longley" else data[:, 1:] ** np.arange(1, len(expected))
    for seed in range(8):
        order = np.random.default_rng(seed).permutation(len(x)) if seed else slice(None)
        rung = hf.ladder(x[order], data[order, 0], order=1, standardize=standardize).rung(1)
        coef_digits, r2_digits = DIGITS[name]
        assert list(rung.coef.values()) == pytest.approx(expected, rel=10.0**-coef_digits, abs=0)
        assert rung.train.r2 == pytest.approx(float(certified["r2"]), rel=10.0**-r2_digits, abs=0)


@pytest.mark.parametrize("name", ["NoInt1", "NoInt2"])
def test_nist_without_an_intercept(test_data, name):
    certified, data = nist(test_data, name)
    fit = hf.ladder({"y": data[:, 0], "x": data[:, 1]}, "y", formula="y ~ 0 + x").formulas[0]
    assert fit.coef["x"] == pytest.approx(float(certified["coef"]["B1"]), rel=1e-13)
    assert fit.se["x"] == pytest.approx(float(certified["coef_sd"]["B1"]), rel=1e-11)
    assert fit.r2_uncentred == pytest.approx(float(certified["r2"]), rel=1e-13)
