"""Counts, two levels and other losses, as users meet them."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import r2_score, roc_auc_score

import honestfit as hf
from honestfit.arrays import skewness

QUICK = {"order": 1, "quick": True}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def draw(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return X, X @ [0.9, -0.6, 0.3], rng


@pytest.fixture(scope="module")
def counts():
    X, linear, rng = draw(2200)
    y = rng.poisson(np.exp(linear - 0.5)).astype(float)
    return hf.audit(X[:200], y[:200], **QUICK), X[200:], y[200:]


def test_counts_are_never_negative_and_their_intervals_hold(counts):
    result, X, y = counts
    low, high = result.model.predict_interval(X, 0.9).T
    predicted = result.model.predict(X)
    assert np.mean((low <= y) & (y <= high)) > 0.87
    assert ((low <= predicted) & (predicted <= high)).all()
    assert result.model.predict_interval(30 * X, 0.9).min() == 0
    assert result.oof.select("prediction", "rung 1", "lasso").to_numpy().min() == 0


def test_counts_take_the_log_scale_while_the_ladder_stays_least_squares(counts):
    result, X, y = counts
    assert result.candidate("prior").member_weights["log scale"] > 0.3
    assert result.recommended.bounds == (0, np.inf)
    line = result.rung(1).predict(X)
    assert line.min() < 0
    assert r2_score(y, result.model.predict(X)) > r2_score(y, line) + 0.1


def test_a_saved_count_model_answers_the_same(counts, tmp_path):
    result, X, _ = counts
    result.model.save(tmp_path / "m")
    loaded = hf.load(tmp_path / "m")
    assert (loaded.predict(X) == result.model.predict(X)).all()
    assert (loaded.predict_interval(X) == result.model.predict_interval(X)).all()


def test_a_target_that_is_positive_by_chance_may_turn_negative():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 100)
    model = hf.audit({"x": x, "y": 23 - 2 * x + rng.normal(0, 0.5, 100)}, "y", **QUICK).model
    assert model.predict({"x": [15.0]}) == pytest.approx(-7, abs=0.5)
    low, high = model.predict_interval({"x": [11.5, 15.0]}).T
    assert low[0] < 0 < high[0]
    assert high[1] < 0


@pytest.mark.parametrize("multiplies", [True, False])
def test_a_mildly_skewed_target_takes_the_log_scale_only_where_it_helps(multiplies):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(300, 2))
    if multiplies:
        y = np.exp(1.7 * X.sum(axis=1) + rng.normal(0, 0.1, 300))
    else:
        X = X**5
        y = np.abs(X.sum(axis=1) + rng.normal(0, 0.05, 300))
    assert 1 < skewness(y) < 2
    forms = hf.audit(X, y, order=1, trees=False).candidate("prior").member_weights
    assert ("log scale" in forms) == multiplies


def test_shares_stay_between_0_and_1():
    X, linear, rng = draw(150)
    model = hf.InteractionPrior(1).fit(X, expit(3 * linear + rng.normal(size=150)))
    ends = model.predict_interval(4 * X)
    assert (ends.min(), ends.max()) == (0, 1)


def test_predictions_follow_a_change_of_units():
    X, linear, rng = draw(80)
    y = np.exp(linear + rng.normal(0, 0.5, 80))
    plain, scaled = (hf.InteractionPrior(1).fit(X, unit * y).predict(X) for unit in (1, 7000))
    assert scaled == pytest.approx(7000 * plain, rel=1e-3)


@pytest.mark.parametrize("metric", ["r2", "mae"])
def test_a_held_out_target_does_not_reach_its_own_prediction(metric):
    X, linear, rng = draw(60)
    y = rng.poisson(np.exp(linear)).astype(float)
    before = hf.audit(X, y, metric=metric, independent=True, **QUICK).oof
    first = (before["fold"] == 1).to_numpy()
    after = hf.audit(X, np.where(first, -50.0, y), metric=metric, independent=True, **QUICK).oof
    for name in ("prior", "rung 1", "mean"):
        assert after[name].filter(first).to_numpy() == pytest.approx(
            before[name].filter(first).to_numpy()
        )


def test_two_levels_get_probabilities_auc_and_intervals_for_the_outcome(tmp_path):
    X, linear, rng = draw(2200)
    truth = expit(2 * linear - 1)
    y = rng.random(2200) < truth
    labels, w = np.where(y, "sick", "well"), rng.uniform(0.5, 2, 200)
    options = {"positive": "sick", "weights": w, "save": tmp_path / "m", **QUICK}
    result = hf.audit(X[:200], labels[:200], **options)
    expected = roc_auc_score(y[:200], result.oof["prediction"], sample_weight=w)
    assert result.recommended.auc == pytest.approx(expected)
    assert "probability that y is sick rather than well" in " ".join(str(result).split())
    model = hf.load(tmp_path / "m")
    assert np.abs(model.predict(X) - truth).mean() < 0.07
    low, high = model.predict_interval(X, 0.9).T
    assert np.mean((low <= y) & (y <= high)) > 0.9
    assert (high[truth < 0.01] < 1).all()
    assert (low[np.abs(truth - 0.5) < 0.1] == 0).all()


def test_a_rare_level_is_reported_and_a_loss_for_amounts_is_refused():
    X, linear, _ = draw(60)
    y = linear > np.sort(linear)[-4]
    codes = {finding.code for finding in hf.audit(X, y, **QUICK).findings}
    assert "rare_level" in codes
    assert "few_rows_dominate" not in codes
    with pytest.raises(hf.InputError, match="two levels"):
        hf.audit(X, y, metric="mae")


@pytest.mark.parametrize(
    ("metric", "constant", "forward"),
    [("mae", "the median", np.asarray), ("rmsle", "the best constant", np.log1p)],
)
def test_another_loss_is_fitted_for_and_worded(metric, constant, forward):
    X, linear, rng = draw(200)
    y = np.exp(2 + 0.7 * linear + rng.normal(size=200)) * (rng.random(200) < 0.85)
    result = hf.audit(X, y, metric=metric, **QUICK)
    errors = {name: forward(y) - forward(result.oof[name].to_numpy()) for name in ("mean", "prior")}
    loss = {
        name: np.abs(each).mean() if metric == "mae" else np.sqrt(np.mean(each**2))
        for name, each in errors.items()
    }
    assert result.recommended.name == "prior"
    assert result.candidate("prior").metric == pytest.approx(loss["prior"])
    assert loss["prior"] < 0.95 * loss["mean"] < result.candidate("ridge 1").metric
    versus = result.candidate("mean").versus_recommended
    assert versus.difference == pytest.approx(loss["prior"] - loss["mean"])
    assert f"Expect {metric.upper()}" in str(result)
    assert f"Always guessing {constant}" in str(result)


def test_a_log_target_is_said_to_give_medians_and_has_its_rmsle():
    X, linear, rng = draw(60)
    y = np.exp(linear + rng.normal(size=60))
    result = hf.audit(X, y, transform="log", **QUICK)
    misses = np.log1p(y) - np.log1p(result.oof["prediction"].to_numpy())
    chosen = result.candidate(result.recommended.name)
    assert chosen.cv.original.rmsle == pytest.approx(np.sqrt(np.mean(misses**2)))
    text = " ".join(str(result).split())
    assert "predictions are medians" in text
    assert "always guessing the geometric mean" in text


def test_a_streamed_table_of_counts_is_fitted_on_the_log_scale():
    X, linear, rng = draw(34_000)
    mean = np.exp(linear - 0.5)
    table = pl.DataFrame(X)
    model = hf.InteractionPrior(1).fit(table, rng.poisson(mean))
    assert r2_score(mean, model.predict(table)) > 0.9  # on its own scale it gets 0.72


def test_an_estimator_refuses_rmsle_for_a_negative_target():
    X, linear, _ = draw(30)
    with pytest.raises(hf.InputError, match="0 or more"):
        hf.InteractionPrior(metric="rmsle").fit(X, linear)
