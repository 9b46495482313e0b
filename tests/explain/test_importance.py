from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

import honestfit as hf
from honestfit.data.chunk import Chunk
from honestfit.explain.screening import shortlist
from honestfit.features.layout import Layout


@pytest.fixture(scope="module")
def result():
    rng = np.random.default_rng(0)
    school, work, other, idle, size, small, noise = rng.normal(size=(7, 400))
    columns = {"school": school, "work": 4 * work, "age": school + 4 * work + 6, "other": other}
    columns |= {"idle": idle, "size": size, "class": np.where(size + small / 20 > 0, "big", "no")}
    columns["label"] = np.char.add(columns["class"], "!")
    return hf.audit(columns | {"y": 2 * school + other + noise}, "y", order=1, quick=True)


def test_predictors_that_stand_in_for_each_other_are_measured_together(result):
    total, copies = result.stand_ins
    assert total.columns == ("school", "work", "age")
    assert total.low < 4 / 6 < total.high
    assert {"class", "label"} <= set(copies.columns) <= {"size", "class", "label"}
    assert "Predictions rest most on school + work + age and other" in str(result)


def test_intervals_tell_a_useful_predictor_from_an_idle_one(result):
    by_name = {each.columns[0]: each for each in result.importance}
    assert 0.05 < by_name["other"].low < 1 / 6 < by_name["other"].high < 0.3
    assert [by_name["idle"].low, by_name["idle"].high] == approx([0, 0], abs=0.01)


def test_a_wide_table_is_screened_in_few_predictions():
    rng, counts = np.random.default_rng(0), []

    def predict(rows):
        counts.append(len(rows))
        return rows.numbers[[7, 1500, 2999]].sum(axis=0) + rows.numbers.mean(axis=0)

    layout = Layout(tuple(map(str, range(3000))), ("number",) * 3000, ())
    rows = Chunk(rng.normal(size=(3000, 60)), np.empty((0, 60), int), *np.zeros((6, 60)))
    found = shortlist(layout, SimpleNamespace(predict=predict), rows, rng)
    assert {7, 1500, 2999} <= set(found)
    assert len(found) == 20
    assert sum(counts) < 6000


def test_the_mae_added_without_a_predictor_is_near_that_of_a_refit():
    x, idle, noise = np.random.default_rng(1).normal(size=(3, 600))
    columns = {"x": x, "idle": idle, "y": 2 * x + noise}
    result = hf.audit(columns, "y", order=1, quick=True, metric="mae", use="rung 1")
    useful, useless = (each.loss_added for each in result.importance)
    assert useful.low < np.sqrt(2 / np.pi) * (np.sqrt(5) - 1) < useful.high
    assert useless.value == approx(0, abs=0.02)


def test_a_two_level_model_is_scored_and_described_by_its_labels():
    x, z, noise = np.random.default_rng(2).normal(size=(3, 200))
    X, y = {"x": x, "z": z}, np.where(3 * x * z + noise > 0, "pass", "fail")
    result = hf.audit(X | {"y": y}, "y", order=2, quick=True, positive="fail")
    errors = (y == "fail") - result.model.predict(X)
    r2 = 1 - np.mean(errors**2) / np.var(y == "fail")
    assert result.model.score(X, y) == approx(r2)
    assert result.model.score(X, y == "fail") == approx(r2)
    with pytest.raises(hf.InputError, match="'other', which is neither"):
        result.model.score(X, np.append(y[1:], "other"))
    assert "predicted P(y = fail) moves" in " ".join(str(result).split())
