"""Formulas against R's `lm`, `glm`, `anova`, sandwich and lmtest (see fixtures/formulas/in_r.R)."""

import json
import re
from pathlib import Path

import polars as pl
import pytest
from pytest import approx

import honestfit as hf

FOLDER = Path(__file__).parents[2] / "fixtures" / "formulas"
IN_R = json.loads((FOLDER / "in_r.json").read_text())
TABLE = pl.read_csv(FOLDER / "table.csv", null_values="NA")


def close(values):
    return approx(values, rel=1e-6, abs=1e-10)


@pytest.mark.parametrize("case", IN_R["cases"], ids=lambda case: case["options"]["formula"])
def test_a_formula_agrees_with_r(case):
    options = case["options"]
    target = re.search(r"(\w+)\)? ~", options["formula"])[1]
    result = hf.ladder(TABLE, target, order=1, **options)
    fit = result.formulas[-1]
    assert (fit.train.n, list(fit.coef)) == (case["n"], case["names"])
    assert list(fit.coef.values()) == close(case["coef"])
    for name in ("se", "robust_se", "p_value"):
        assert [getattr(row, name) for row in fit.coefficients] == close(case[name])
    assert fit.aic == close(case["aic"])
    for step, expected in zip(result.steps[1:], case["steps"], strict=True):
        assert {name: getattr(step, name) for name in expected} == close(expected)
    if result.run.scale == "original":
        rows = (
            TABLE.drop_nulls(result.run.complete_in)
            .head(3)
            .with_columns(age=pl.Series([5, 50, 99]))
        )
        assert fit.predict(rows) == close(case["beyond"])


def test_slopes_standardised_coefficients_and_vifs_agree_with_r():
    fit, expected = (
        hf.ladder(TABLE, "y", order=1, formula="y ~ x * z + g").formulas[0],
        IN_R["sizes"],
    )
    for slope, in_r in zip(fit.moderation[0].slopes, expected["slopes"], strict=True):
        assert [slope.estimate, slope.robust_se, slope.p_value] == close(in_r)
    assert [row.standardized for row in fit.coefficients[1:]] == close(expected["standardized"])
    assert [row.vif for row in fit.coefficients[1:]] == close(expected["vif"])
