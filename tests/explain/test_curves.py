import datetime
import json

import numpy as np
import polars as pl
import pytest
from pytest import approx

import honestfit as hf
from honestfit.evaluate.crossfit import cross_fit
from honestfit.explain.curves import LazyCurves
from honestfit.explain.dependence import PartialDependence
from honestfit.explain.subsampling import subsample
from honestfit.models.linear.ridge import Ridge
from honestfit.options.commands import AuditOptions
from honestfit.workflow.opening import open_job


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, rows))
    kind = rng.choice(["p", "q", "rare"], rows, p=[0.6, 0.37, 0.03])
    y = np.tanh(2 * a) + 2 * b * (kind == "q") + 3 * a * (kind == "rare") + noise / 3
    days = [
        datetime.date(2020, 1, 1) + datetime.timedelta(int(d)) for d in rng.integers(0, 9, rows)
    ]
    a = np.where(rng.random(rows) < 0.05, np.nan, a)
    columns = {"a": a, "b": b, "kind": kind, "day": days, "w": rng.uniform(0.2, 3, rows)}
    return pl.DataFrame(columns | {"y": np.exp(y / 3)})


@pytest.fixture(scope="module")
def audited():
    data = table(450)
    return data, hf.audit(data, "y", weights="w", transform="log", order=2, quick=True)


def brute_force(model, data, curve):
    weights = data["w"].to_numpy()
    return [
        np.average(model.predict(data.with_columns(**literals)), weights=weights)
        for setting in curve.drop("prediction", "low", "high").iter_rows(named=True)
        for literals in [{name: pl.lit(value) for name, value in setting.items()}]
    ]


@pytest.mark.parametrize(("column", "by"), [("a", None), ("kind", "b"), ("day", None)])
def test_a_curve_is_the_weighted_mean_prediction_in_the_users_units(audited, column, by):
    data, result = audited
    curve = result.curve(column, by=by)
    assert curve.columns == [*filter(None, [column, by]), "prediction", "low", "high"]
    expected = brute_force(result.model, data, curve)
    assert curve["prediction"].to_list() == approx(expected, abs=0.01 * data["y"].std())
    assert ((curve["low"] < curve["prediction"]) & (curve["prediction"] < curve["high"])).all()


def test_a_streamed_tables_curve_is_the_mean_over_all_its_rows():
    data = table(36_000).drop("day")
    job = open_job(data, "y", AuditOptions(weights="w"))
    assert not job.rows.small
    fits = cross_fit(job.rows, {"ridge": Ridge(2, 1.0)}, job.rows.folds[:3])
    curves = LazyCurves(PartialDependence.of(job.rows, fits, "ridge"), (), ())
    curve = curves.frame("b", by="kind").gather_every(5)
    expected = brute_force(job.fitted_model("ridge", fits.final["ridge"].model), data, curve)
    assert curve["prediction"].to_list() == approx(expected, abs=0.01 * data["y"].std())


def test_the_json_holds_the_curves_and_the_strongest_pair(audited):
    data, result = audited
    written = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    drawn = next(each for each in written["curves"] if each["column"] == "a")
    curve = pl.DataFrame({"a": drawn["at"], "prediction": 0, "low": 0, "high": 0})
    assert drawn["prediction"] == approx(brute_force(result.model, data, curve), abs=0.01)
    pair = written["strongest_pair"]
    assert (pair["column"], pair["by"], next(iter(pair["changes"]))) == ("b", "kind", "q")
    ends = pl.DataFrame({"b": [float(pair["start"]), float(pair["end"])], "kind": "q"})
    start, end = brute_force(result.model, data, ends.with_columns(prediction=0, low=0, high=0))
    assert pair["changes"]["q"] == approx(end - start, rel=0.05)
    assert f"As b goes from {pair['start']} to {pair['end']}" in " ".join(str(result).split())


def test_no_curve_is_computed_until_one_is_needed():
    result = hf.audit(table(40).select("b", "y"), "y", quick=True)
    assert str(result)
    result.plot("importance")
    assert not {"effects", "pair_effects"} & set(vars(result.curves))


def test_a_wrong_name_is_explained(audited):
    with pytest.raises(hf.InputError, match="Choose from a, b"):
        audited[1].curve("y")
    with pytest.raises(hf.InputError, match="other than"):
        audited[1].curve("a", by="a")


@pytest.mark.parametrize("seed", range(5))
def test_subsampling_stops_once_it_is_accurate_and_finds_rare_rows(seed):
    rng = np.random.default_rng(seed)
    known = np.vstack([rng.normal(size=20_000), rng.random(20_000) < 0.002])
    values = np.array([5.0, 300.0]) @ known + rng.normal(size=(2, 20_000)) / 2
    weights = rng.dirichlet(np.full(20_000, 4.0))
    limits = {"tolerance": 0.02, "fewest": 32}
    found = subsample(lambda rows: values[:, rows], known, weights, **limits, rng=rng)
    assert found.means == approx(values @ weights, abs=0.06)
    assert 500 < len(found.rows) < 2500
