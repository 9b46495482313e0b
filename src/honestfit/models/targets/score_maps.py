"""Fitting the map from a model's score to the mean, the median or the probability of the target.

Each map is a small regression on a broken line in the score. Its prior pulls it towards the map
that would be right if there were no noise. Weights are expected to average 1.
"""

import math

import numpy as np
from scipy.special import logit

from honestfit.arrays import Floats
from honestfit.models.targets.likelihoods import Likelihood, bernoulli, laplace, maximise, poisson
from honestfit.models.targets.links import Link, ScoreMap

_KNOTS = 9
# The prior's standard deviations for the line's mean slope, and for a change of slope at a knot.
_SLOPE_SD, _BEND_SD = 0.5, 0.25
_TAIL_START = 0.98  # a quantile
_REACH, _LONGEST_REACH = 0.002, 5.0  # standard deviations: per unit of signal to noise, and at most


def plain_map(link: Link, scores: Floats, y: Floats, w: Floats) -> ScoreMap:
    """Return the inverse of the link alone, which minimises squared error on the link's scale."""
    return ScoreMap(link, 1.0, _ceiling(link, scores, y, w))


def mean_map(link: Link, scores: Floats, y: Floats, w: Floats) -> ScoreMap:
    """Map a `log1p` score to the mean, by a quasi-Poisson regression of 1 + y / unit.

    If the line is level, this is the smearing estimate: the inverse link times a constant.
    """
    shifted = 1 + np.maximum(y, 0) / link.unit
    start = math.log((w @ shifted) / (w @ np.exp(scores)))
    smeared = np.exp(scores + start)
    dispersion = max(float(np.mean(w * (shifted - smeared) ** 2 / smeared)), 1e-12)
    line = _broken_line(poisson(shifted, w / dispersion), scores, 1.0, start)
    return ScoreMap(link, 1.0, _ceiling(link, scores, y, w), *line)


def median_map(link: Link, scores: Floats, y: Floats, w: Floats) -> ScoreMap:
    """Map a score to the median, by least absolute deviations.

    The median of an increasing function is that function of the median, so any link's scale serves.
    """
    response = link.response(y)
    spread = float(np.mean(w * np.abs(response - scores)))
    if spread <= 1e-9 * float(np.abs(response).max()):
        return plain_map(link, scores, y, w)
    line = _broken_line(laplace(response, w, spread), scores, 1.0, 0.0)
    return ScoreMap(link, 1.0, _ceiling(link, scores, y, w), *line)


def probability_map(link: Link, scores: Floats, y: Floats, w: Floats) -> ScoreMap:
    """Map a least squares fit of 0 and 1 to a probability, by logistic regression.

    The prior's centre is the logistic curve that touches the identity at the share of ones.
    """
    share = float((w @ y + 0.5) / (w.sum() + 1))
    slope = 1 / (share * (1 - share))
    line = _broken_line(bernoulli(y, w), scores, slope, float(logit(share)) - slope * share)
    return ScoreMap(link, slope, math.inf, *line)


def _ceiling(link: Link, scores: Floats, y: Floats, w: Floats) -> float:
    """Return the highest score that is believed, since on this scale a line grows exponentially.

    A score may pass those seen by the explained share of the length of the target's upper tail, so
    a target that ends abruptly is not overshot. A nearly exact fit may go further.
    """
    if link.name != "log1p":
        return math.inf
    response, signal = link.response(y), float(scores.var())
    noise = max(float(np.mean(w * (response - scores) ** 2)), 1e-100)
    tail = (response.max() - np.quantile(response, _TAIL_START)) * signal / (signal + noise)
    trusted = math.sqrt(signal) * min(_REACH * signal / noise, _LONGEST_REACH)
    return float(scores.max() + max(tail, trusted))


def _broken_line(
    likelihood: Likelihood, scores: Floats, slope: float, start: float
) -> tuple[Floats, Floats]:
    """Return the knots and heights of the line that is added to `slope` times the score.

    `start` is the first guess of every height.
    """
    low, high = np.quantile(scores, [0.002, 0.998])
    varies = high - low > 1e-6 * max(abs(low), abs(high))
    knots = np.linspace(low, high, _KNOTS if varies else 1)
    identity = np.eye(len(knots))
    basis = np.array([np.interp(scores, knots, unit) for unit in identity])
    slopes = np.diff(identity, axis=0) / (slope * np.diff(knots))[:, None]
    bends = np.diff(slopes, axis=0)
    precision = slopes.T @ slopes / (_KNOTS * _SLOPE_SD**2) + bends.T @ bends / _BEND_SD**2
    heights, _ = maximise(likelihood, basis, precision, np.full(len(knots), start), slope * scores)
    # A higher score must never predict less.
    return knots, np.maximum.accumulate(slope * knots + heights) - slope * knots
