import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import honestfit as hf


def table(rows=60):
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, rows))
    return pl.DataFrame({"a": a, "b": b, "y": a - b + noise})


def audit(data, **options):
    return hf.audit(data, "y", order=1, trees=False, **options)


def plain_regression_by_fold(data, folds):
    design, y = np.c_[np.ones(len(data)), data["a"], data["b"]], data["y"].to_numpy()
    predicted = np.empty(len(y))
    for test in (folds == fold for fold in np.unique(folds)):
        predicted[test] = design[test] @ np.linalg.lstsq(design[~test], y[~test])[0]
    return predicted


@pytest.mark.parametrize(("rows", "count"), [(60, 2), (60, 3), (60, 12), (34_000, 4)])
def test_every_score_uses_the_users_folds(rows, count):
    data, folds = table(rows), np.random.default_rng(1).permutation(rows) % count
    data = data.with_columns(id=pl.int_range(rows) * 7)
    found, expected = audit(data, folds=folds), plain_regression_by_fold(data, folds)
    assert found.oof["id"].equals(data["id"])
    assert found.folds == count
    assert found.oof["fold"].to_list() == folds.tolist()
    np.testing.assert_allclose(found.oof["rung 1"], expected, atol=1e-8)
    assert found.rung(1).loo.rss == pytest.approx(np.sum((data["y"].to_numpy() - expected) ** 2))


def test_a_column_of_folds_is_no_predictor_and_test_rows_need_no_fold():
    data = table().with_columns(
        part=pl.Series(["north", "south", "east", None] * 15),
        side=pl.Series(["train", "train", "train", "test"] * 15),
    )
    found = audit(data, folds="part", split="side")
    assert (found.predictors, found.rows.test) == (("a", "b"), 15)
    assert found.oof["fold"].to_list() == ["north", "south", "east"] * 15


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": np.zeros(200)}, "has one value"),
        ({"folds": np.arange(200)}, "over 100 values"),
        ({"folds": np.arange(200) % 5, "time": "a"}, "Give only one"),
        ({"folds": np.arange(200) % 5, "group": np.arange(200) // 4}, "in different folds"),
    ],
)
def test_unusable_folds_are_refused(options, message):
    with pytest.raises(hf.InputError, match=message):
        audit(table(200), **options)


@pytest.mark.parametrize("ids", [[f"{k:03}" for k in range(60)], list(range(500, 560))])
def test_the_frame_is_the_file_and_carries_the_id(tmp_path, ids):
    data = table().with_columns(Id=pl.Series(ids))
    data[7, "y"] = None
    data.write_csv(tmp_path / "in.csv")
    found = audit(tmp_path / "in.csv", oof=tmp_path / "oof.csv")
    assert found.oof.columns[:5] == ["row", "Id", "fold", "y", "prediction"]
    assert found.oof["Id"].to_list() == ids[:7] + ids[8:]
    assert_frame_equal(pl.read_csv(tmp_path / "oof.csv", schema=found.oof.schema), found.oof)
    assert_frame_equal(pickle.loads(pickle.dumps(found.out_of_fold))(), found.oof)
