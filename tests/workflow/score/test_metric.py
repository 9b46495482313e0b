"""`score` under another loss, and against a truth that has two labels."""

import numpy as np
import pytest
from scipy.stats import ttest_rel
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_log_error

import honestfit as hf

RNG = np.random.default_rng(0)
Y, W = RNG.lognormal(0, 1.2, 500), RNG.uniform(0.5, 2, 500)
GUESSES = {"mean": np.full(500, Y.mean()), "median": np.full(500, np.median(Y))}


@pytest.mark.parametrize(
    ("metric", "oracle"), [("mae", mean_absolute_error), ("rmsle", root_mean_squared_log_error)]
)
def test_arrays_and_tables_give_the_loss_and_rank_by_it(metric, oracle):
    table = {"y": Y, "w": W, **GUESSES}
    for result in (
        hf.score(truth=Y, pred=GUESSES, weights=W, metric=metric),
        hf.score(data=table, truth="y", pred=list(GUESSES), weights="w", metric=metric),
    ):
        mean, median = (oracle(Y, guess, sample_weight=W) for guess in GUESSES.values())
        assert result["median"].loss.value == pytest.approx(median)
        assert result.differences[0].difference == pytest.approx(median - mean)
        assert f"median scores best, with {metric.upper()}" in str(result)
    assert "mean scores best" in str(hf.score(truth=Y, pred=GUESSES))


def test_a_difference_in_mae_has_the_paired_t_interval():
    paired = hf.score(truth=Y, pred=GUESSES, metric="mae").differences[0]
    errors = [np.abs(Y - GUESSES[name]) for name in ("median", "mean")]
    expected = ttest_rel(*errors).confidence_interval()
    assert (paired.low, paired.high) == pytest.approx(tuple(expected), rel=1e-3)


def test_rmsle_refuses_a_negative_truth_by_its_place():
    with pytest.raises(hf.InputError, match="truth at position 1 is under 0"):
        hf.score(truth=[1.0, -2.0, 3.0], pred=[1.0, 2.0, 3.0], metric="rmsle")


@pytest.mark.parametrize(("no", "yes", "positive"), [("bad", "good", None), (2, 1, 1)])
def test_two_labels_are_scored_as_0_and_1(no, yes, positive):
    p = np.linspace(0, 1, 500)
    happened = np.random.default_rng(1).random(500) < p
    labels, expected = np.where(happened, yes, no), pytest.approx(r2_score(happened, p))
    assert hf.score(truth=labels, pred=p, positive=positive).r2 == expected
    ids = np.arange(500)
    tables = {"data": {"id": ids, "y": labels}, "pred_data": {"id": ids[::-1], "p": p[::-1]}}
    assert hf.score(truth="y", pred="p", positive=positive, **tables).r2 == expected
