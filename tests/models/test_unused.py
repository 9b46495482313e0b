"""New rows need only the columns that a model uses."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from tables_of import mixed

import honestfit as hf


@pytest.mark.parametrize("rows", [12, 60])
def test_a_rung_needs_no_date_that_only_gave_a_calendar(rows, tmp_path):
    table = mixed(rows).with_columns(day=np.datetime64("2021-01-04") + np.arange(rows))
    result = hf.audit(table, "y", time="day", order=3, quick=True)
    predictors = table.drop("day", "y")
    for rung in map(result.rung, (1, 3)):
        assert rung.predict(predictors) == approx(rung.fitted)
        assert rung.predict(predictors.to_numpy()) == approx(rung.fitted)


@pytest.mark.filterwarnings("error")
def test_a_rung_neither_needs_nor_warns_of_a_category_that_it_leaves_out():
    table = mixed(4400).with_columns(area=pl.format("a{}", pl.int_range(4400) // 2))
    rung = hf.ladder(table, "y", order=1, independent=True).rung(1)
    for new in (table.drop("area"), table.with_columns(area=pl.lit("nowhere"))):
        assert rung.predict(new) == approx(rung.fitted)


def test_a_formula_needs_only_its_own_columns():
    table = mixed(60, levels=(3, 2))
    formulas = ["y ~ x0 * c1 + offset(x2)", "y ~ 1"]
    formula, constant = hf.ladder(table, "y", order=1, formula=formulas).formulas
    assert formula.predict(table.select("c1", "x2", "x0")) == approx(formula.fitted)
    row = table.select("c1", "x2", "x0").row(0, named=True)
    assert formula.predict(row) == approx(formula.fitted[:1])
    assert constant.predict(table) == approx(constant.fitted)
    with pytest.raises(hf.InputError, match="x2"):
        formula.predict(table.drop("x2"))
