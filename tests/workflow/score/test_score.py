import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import mean_absolute_error, r2_score
from slow_fits import flatten

import honestfit as hf
from honestfit.evaluate.record import Record
from honestfit.tables.writing import write_csv


def predictions(rows, seed=0):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=rows) + 1e6
    return signal + rng.normal(size=rows), signal, signal + 0.3 * rng.normal(size=rows) + 0.1


@pytest.mark.parametrize("rows", [3, 100, 8192, 400_001])
@pytest.mark.parametrize("weighted", [False, True])
def test_scores_match_their_definitions(rows, weighted):
    y, _, pred = predictions(rows)
    w = np.arange(rows) % 4 + 0.5 if weighted else None
    found = hf.score(truth=y, pred=pred, weights=w, predictors=1)["pred"]
    covariance = np.cov(y, pred, aweights=w)
    assert found.r2 == approx(r2_score(y, pred, sample_weight=w))
    assert found.mae == approx(mean_absolute_error(y, pred, sample_weight=w))
    assert found.mean_error == approx(np.average(y - pred, weights=w))
    assert found.cor2 == approx(covariance[0, 1] ** 2 / covariance[0, 0] / covariance[1, 1])
    assert found.r2 == approx(found.cor2 - found.scale_gap - found.bias_gap)
    assert found.adj_r2 == approx(1 - (1 - found.r2) * (rows - 1) / (rows - 2))


@pytest.mark.parametrize(("rows", "tolerance"), [(60, 1e-8), (131_072, 0.03)])
def test_the_interval_follows_the_influence_function(rows, tolerance):
    y, pred, _ = predictions(rows)
    losses, totals = (y - pred) ** 2, (y - y.mean()) ** 2
    influence = losses / losses.mean() - totals / totals.mean()
    degrees = np.clip(2 * rows / (stats.kurtosis(influence, fisher=False) - 1), 2, rows - 1)
    reach = stats.t.ppf(0.975, degrees) * np.sqrt(1.21 * influence.var(ddof=1) / rows)
    found = hf.score(truth=y, pred=pred)["pred"]
    assert np.log((1 - found.r2_low) / (1 - found.r2)) == approx(reach, rel=tolerance)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("rows", [3, 8, 9, 24, 31])
def test_rows_dealt_to_buckets_in_turn_sum_as_named_units_do(rows, weighted):
    rng = np.random.default_rng(rows)
    y, errors = rng.normal(size=rows), rng.normal(size=(2, rows))
    w = rng.uniform(1, 2, rows) if weighted else None
    terms = np.vstack([np.ones(rows), y - 0.5, (y - 0.5) ** 2, errors**2]) * (w if weighted else 1)
    expected = np.transpose([terms[:, bucket::8].sum(axis=1) for bucket in range(8)])
    for unit in (None, np.arange(rows)):
        assert Record.of(y, w, errors, unit, 8, 0.5).sums == approx(expected)


def test_intervals_cover_the_true_r2_and_the_true_difference():
    covered = []
    for seed in range(300):
        y, good, worse = predictions(150, seed)
        found = hf.score(truth=y, pred={"good": good, "worse": worse})
        gain = found.differences[0]
        covered.append(
            [found["good"].r2_low < 0.5 < found["good"].r2_high, gain.low < 0.05 < gain.high]
        )
    assert np.mean(covered, axis=0) == approx(0.965, abs=0.03)


def test_a_wild_prediction_is_no_tie():
    y, good, wild = predictions(100)
    wild[:2] += 300
    assert not hf.score(truth=y, pred={"good": good, "wild": wild}).differences[0].tie


def test_constant_predictions_have_no_correlation():
    found = hf.score(truth=[0.1, 0.7, 1e3, 4], pred=[0.3] * 4)["pred"]
    assert found.cor2 is None
    assert found.r2 < 0


def test_arrays_one_table_and_two_tables_agree(tmp_path):
    y, good, worse = predictions(300_000)
    y[5] = np.nan
    table = pl.DataFrame({"id": np.arange(len(y)), "y": y, "good": good, "worse": worse})
    table.drop("y").sample(fraction=1, shuffle=True, seed=0).write_parquet(
        tmp_path / "pred.parquet"
    )
    columns = {"truth": "y", "pred": ["good", "worse"]}
    results = [
        hf.score(truth=y, pred=table["good", "worse"]),
        hf.score(data=table, **columns),
        hf.score(
            data=table["id", "y"],
            pred_data=tmp_path / "pred.parquet",
            id="id",
            memory="50MB",
            **columns,
        ),
    ]
    expected = flatten(results[0].to_dict())
    assert results[0].dropped == 1
    assert all(flatten(each.to_dict()) == approx(expected, rel=1e-7) for each in results)


@pytest.mark.parametrize(
    ("truth", "pred", "message"),
    [
        ([1, 2, 3], [1, 2], "3 values, but pred has 2"),
        ([1, 2, 3], [1, np.nan, 3], "pred at position 1 is missing"),
        ([1, 2, 3], [1, None, 3], "pred at position 1 is missing"),
        ([1, np.inf, 3], [1, 2, 3], "truth at position 1 is infinite"),
        ([], [], "nothing to score"),
        ([1, 2, 3], ["1", "b", "3"], "'b'"),
        ("y", "pred", "data="),
    ],
)
def test_mistakes_are_named(truth, pred, message):
    with pytest.raises(hf.InputError, match=message):
        hf.score(truth=truth, pred=pred)


def test_two_tables_are_never_paired_against_their_shared_columns():
    truth = pl.DataFrame({"name": list("abcd"), "size": [1, 2, 3, 4], "y": [10, 20, 30, 40]})
    columns = {"truth": "y", "pred": "y", "data": truth}
    assert hf.score(pred_data=truth, **columns).matched_by == "position"
    with pytest.raises(hf.InputError, match="--id name"):
        hf.score(pred_data=truth.reverse(), **columns)
    with pytest.raises(hf.InputError, match="both the truth and the prediction"):
        hf.score(**columns)


def test_ids_that_predict_escaped_are_matched_again(tmp_path):
    table = pl.DataFrame({"id": ["-a", "=b", "'c", "d"], "y": [1.0, 2, 3, 5]})
    assert write_csv([table.reverse()], path := tmp_path / "out.csv") == 2
    assert hf.score(truth="y", pred="y", data=table, pred_data=path, id="id").r2 == 1


def test_a_bad_weight_is_not_blamed_on_a_prediction_called_weights():
    table = {"y": [1.0, 2.0, 3.0], "weights": [1.0, 2.0, 3.0], "w": [1, -1, 1]}
    with pytest.raises(hf.InputError, match="'w' in row 2"):
        hf.score(data=table, truth="y", pred="weights", weights="w")
