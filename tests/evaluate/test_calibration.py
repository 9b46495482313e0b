"""AUC and calibration, against scikit-learn and numpy."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from honestfit.evaluate.calibration import auc, calibration_line

RNG = np.random.default_rng(0)
P, W = RNG.uniform(0.06, 0.94, 300).round(1), RNG.uniform(0.5, 2, 300)
Y = (RNG.random(300) < expit(0.3 + 0.6 * logit(P))).astype(float)


def test_auc_counts_ties_and_weights():
    assert auc(Y, W, P) == pytest.approx(roc_auc_score(Y, P, sample_weight=W))
    assert auc(np.ones(300), W, P) is None


def test_the_line_of_probabilities_is_logistic_regression_on_their_log_odds():
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(logit(P)[:, None], Y, sample_weight=W)
    expected = fit.intercept_[0], fit.coef_[0, 0]
    assert calibration_line(Y, W, P, probabilities=True) == pytest.approx(expected, abs=1e-5)


def test_the_line_of_amounts_is_least_squares():
    expected = np.polyfit(P, Y, 1, w=np.sqrt(W))[::-1]
    assert calibration_line(Y, W, P, probabilities=False) == pytest.approx(tuple(expected))


def test_there_is_no_line_for_a_constant_or_a_perfect_parting():
    assert calibration_line(Y, W, np.full(300, 0.4), probabilities=False) is None
    assert calibration_line(Y, W, 0.2 + 0.6 * Y, probabilities=True) is None
