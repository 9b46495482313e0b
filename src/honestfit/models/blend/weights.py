"""The weights of a blend: stacking (Breiman, 1996), shrunk towards fixed shares."""

import numpy as np
from scipy.optimize import nnls

from honestfit.arrays import Floats

_SHRINKAGE_ROWS = 20.0
_LEAST_WEIGHT = 0.03  # a member with less is not worth the time that it takes to predict
_REWEIGHTINGS = 10


def blend_weights(predictions: Floats, y: Floats, w: Floats, *, absolute: bool = False) -> Floats:
    """Return weights that are not negative and sum to 1, for predictions of shape (members, rows).

    They minimise the weighted squared error plus 20 σ² ‖weights − shares‖². Here σ² is the best
    member's mean squared error, and the first member's share is twice that of each other one. Rows
    that some member did not predict are ignored; if that is all of them, the first member wins.
    With `absolute`, the rows are reweighted until the absolute error is minimised instead.
    """
    known = ~np.isnan(predictions).any(axis=0)
    if not known.any():
        return np.asarray(np.eye(len(predictions))[0])
    errors, w = predictions[:, known] - y[known], w[known]
    if (exact := ~errors.any(axis=1)).any():
        return np.asarray(np.eye(len(predictions))[exact.argmax()])
    weights = _least_squares(errors, w)
    for _ in range(_REWEIGHTINGS if absolute else 0):
        misses = np.abs(weights @ errors)
        weights = _least_squares(errors, w / np.maximum(misses, 0.05 * np.abs(errors).mean()))
    weights[weights < _LEAST_WEIGHT] = 0
    return np.asarray(weights / weights.sum())


def _least_squares(errors: Floats, w: Floats) -> Floats:
    """Minimise the penalised squared error over the simplex.

    As the weights sum to 1, the error and the penalty are both quadratic forms in them. The minimum
    of such a form is proportional to the non-negative solution with one more row for the sum.
    """
    members = len(errors)
    errors = errors / np.abs(errors).max() * np.sqrt(w / w.mean())
    errors /= max(np.sqrt(np.mean(errors**2, axis=1).min()), 1e-12)
    shares = np.append(2.0, np.ones(members - 1)) / (members + 1)
    design = np.vstack([errors.T, np.sqrt(_SHRINKAGE_ROWS) * (np.eye(members) - shares[:, None])])
    design = np.vstack([np.linalg.qr(design, mode="r") / np.sqrt(len(design)), np.ones(members)])
    weights = nnls(design, np.eye(len(design))[-1])[0]
    return np.asarray(weights / weights.sum())
