import numpy as np
import polars as pl
import pytest

import honestfit as hf


def shop(days=420):
    rng = np.random.default_rng(0)
    day = np.datetime64("2021-01-04") + np.arange(days)
    x, weekend = rng.normal(size=days), np.arange(days) % 7 >= 5
    return pl.DataFrame({"day": day, "x": x, "y": 4 * weekend + x + 0.3 * rng.normal(size=days)})


def test_the_time_column_gives_its_calendar_without_joining_the_ladder(tmp_path):
    table = shop(160)
    result = hf.audit(table[:130], "y", time="day", test=table[130:], quick=True)
    assert result.recommended.test.r2 > 0.95
    assert result.predictors == ("x",)
    assert list(result.rung(1).coef) == ["(Intercept)", "x"]
    assert "weekday" in result.candidate("prior").derived["day"]
    assert "Calendar of day: weekday" in str(result)
    result.model.save(tmp_path / "model")
    loaded = hf.load(tmp_path / "model")
    assert np.array_equal(loaded.predict(table), result.model.predict(table))
    assert all("day" not in finding.columns for finding in loaded.check(table))


def test_dropping_the_time_column_drops_its_calendar():
    result = hf.audit(shop(60), "y", time="day", drop=["day"], quick=True)
    assert result.candidate("prior").derived == {}
    assert len(result.model.predict({"x": [0.0]})) == 1


def test_a_date_that_does_not_matter_gives_few_rows_no_parts():
    table = shop(100).with_columns(y=pl.col("x") + np.random.default_rng(1).normal(size=100))
    assert hf.audit(table, "y", quick=True).candidate("prior").derived == {}


def test_the_estimator_reads_the_calendar_of_a_date_with_gaps():
    table = shop().with_columns(day=pl.when(pl.int_range(420) % 97 > 0).then("day"))
    X, y = table.drop("y"), table["y"]
    assert hf.InteractionPrior().fit(X[:380], y[:380]).score(X[390:], y[390:]) > 0.9


@pytest.mark.parametrize("label", ["{year}Q{quarter}", "{month:02}/{year}"])
def test_period_labels_raise_time_order_and_give_their_season(label):
    index = np.arange(60)
    periods = [
        label.format(year=2000 + i // 4, quarter=i % 4 + 1, month=i % 4 * 3 + 1) for i in index
    ]
    rng = np.random.default_rng(0)
    x = rng.normal(size=60)
    table = {"period": periods, "x": x, "y": 5 * (index % 4 == 3) + x + 0.3 * rng.normal(size=60)}
    assert "time_order" in [finding.code for finding in hf.ladder(table, "y").findings]
    result = hf.audit(table, "y", time="period", quick=True)
    assert "month" in result.candidate("prior").derived["period"]
    assert result.recommended.r2 > 0.9
