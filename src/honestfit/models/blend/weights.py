"""The weights of a blend: stacking (Breiman, 1996), shrunk towards fixed shares."""

import numpy as np
import scipy

from honestfit.arrays import Floats
from honestfit.models.prior.policy import gross_error_threshold

_SHRINKAGE_ROWS = 25.0
_MOST_KURTOSIS = 30.0
_LEAST_WEIGHT = 0.03  # a member with less is not worth the time that it takes to predict
_REWEIGHTINGS = 10


def blend_weights(
    predictions: Floats, y: Floats, w: Floats, first_share: float, *, absolute: bool = False
) -> Floats:
    """Return weights that are not negative and sum to 1, for predictions of shape (members, rows).

    They minimise the weighted squared error plus 25 κ σ² ‖weights − shares‖². Here σ² is the best
    member's mean squared error, and κ is its kurtosis over a Gaussian's, since heavy tails make the
    rows less telling. The first member's share is `first_share` times that of each other one.

    Rows that some member did not predict are ignored; if that is all of them, the first member
    wins. With `absolute`, the rows are reweighted until the absolute error is minimised instead.
    """
    known = ~np.isnan(predictions).any(axis=0)
    if not known.any():
        return np.asarray(np.eye(len(predictions))[0])
    errors, w = predictions[:, known] - y[known], w[known]
    # A row that every member misses grossly is likely a mistake, and would decide the weights.
    sound = np.abs(errors).min(axis=0) <= gross_error_threshold(errors[0])
    errors, w = errors[:, sound], w[sound]
    if (exact := ~errors.any(axis=1)).any():
        return np.asarray(np.eye(len(predictions))[exact.argmax()])
    shares = np.append(first_share, np.ones(len(errors) - 1))
    shares /= shares.sum()
    weights = _least_squares(errors, w, shares)
    for _ in range(_REWEIGHTINGS if absolute else 0):
        misses = np.maximum(np.abs(weights @ errors), 0.05 * np.abs(errors).mean())
        weights = _least_squares(errors, w / misses, shares)
    weights[weights < _LEAST_WEIGHT] = 0
    return np.asarray(weights / weights.sum())


def _least_squares(errors: Floats, w: Floats, shares: Floats) -> Floats:
    """Minimise the penalised squared error over the simplex.

    As the weights sum to 1, the error and the penalty are both quadratic forms in them. The minimum
    of such a form is proportional to the non-negative solution with one more row for the sum.
    """
    members = len(errors)
    errors = errors / np.abs(errors).max() * np.sqrt(w / w.mean())
    errors /= max(np.sqrt(np.mean(errors**2, axis=1).min()), 1e-12)
    kurtosis = np.mean(errors[np.mean(errors**2, axis=1).argmin()] ** 4)
    strength = _SHRINKAGE_ROWS * np.clip(kurtosis, 3, _MOST_KURTOSIS) / 3
    design = np.vstack([errors.T, np.sqrt(strength) * (np.eye(members) - shares[:, None])])
    design = np.vstack([np.linalg.qr(design, mode="r") / np.sqrt(len(design)), np.ones(members)])
    weights = scipy.optimize.nnls(design, np.eye(len(design))[-1])[0]
    return np.asarray(weights / weights.sum())
