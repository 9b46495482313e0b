"""The few columns, if any, of which a target is an exact, or very nearly exact, linear function."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats, Ints

_MOST_TERMS, _MOST_TERMS_IF_WIDE = 200, 20
_CLOSE, _EXACT = 1e-4, 1e-12  # unexplained shares of the variance
_SPARE_ROWS = 3  # residual degrees of freedom that an equation must leave


@dataclass(frozen=True, eq=False)
class Identity:
    """A least-squares fit of the target. `unexplained` is its 1 - R²."""

    columns: Ints
    slopes: Floats
    intercept: float
    residual: Floats
    unexplained: float


def find_identity(values: Floats) -> Identity | None:
    """Find a few columns that determine the target, by forward selection and then pruning.

    `values` has shape (columns + 1, rows), with the target last.
    """
    means, rows = values.mean(axis=1), values.shape[1]
    centred = values - means[:, None]
    lengths = np.linalg.norm(centred, axis=1)
    usable = np.flatnonzero(lengths[:-1] > 0)
    if not len(usable) or not lengths[-1]:
        return None
    unit, target = centred[usable] / lengths[usable, None], centred[-1] / lengths[-1]
    # Where columns outnumber rows anything can be fitted, so only a short equation is evidence.
    is_tall = len(unit) + 1 + _SPARE_ROWS <= rows
    chosen, unexplained = _forward_selection(
        unit, target, rows - 1 - _SPARE_ROWS if is_tall else rows // 4
    )
    if unexplained > _CLOSE:
        return None
    # A column chosen early may have been made needless by later ones.
    needed = np.abs(np.linalg.lstsq(unit[chosen].T, target)[0]) > np.sqrt(max(unexplained, _EXACT))
    chosen = np.sort(chosen[needed])
    slopes = np.linalg.lstsq(unit[chosen].T, target)[0]
    residual, columns = target - slopes @ unit[chosen], usable[chosen]
    slopes *= lengths[-1] / lengths[columns]
    intercept = float(means[-1] - slopes @ means[columns])
    noise = max(np.abs(residual).max() * lengths[-1], 1e-9 * np.abs(values[-1]).max())
    # The slopes' own error moves it too, the further the columns are from 0.
    noise += 3 * np.sqrt(residual @ residual / rows) * np.abs(slopes) @ np.abs(means[columns])
    if abs(intercept) <= noise:
        intercept = 0.0
    return Identity(columns, slopes, intercept, residual * lengths[-1], float(residual @ residual))


def _forward_selection(unit: Floats, target: Floats, most: int) -> tuple[Ints, float]:
    """Add one at a time the column that explains most, and return those with their 1 - R².

    The columns and the target are centred and of length 1. Each step extends a Cholesky factor, and
    updates every column's variance, and its covariance with the target, given those chosen.
    """
    covariances, unexplained = unit @ target, 1.0
    is_wide = len(unit) >= unit.shape[1]
    if not is_wide:  # if all the columns together miss, so does any subset
        gram = unit @ unit.T + 1e-13 * np.eye(len(unit))
        if 1 - covariances @ np.linalg.solve(gram, covariances) > _CLOSE:
            return np.empty(0, dtype=np.int64), 1.0
    most = max(0, min(most, len(unit), _MOST_TERMS_IF_WIDE if is_wide else _MOST_TERMS))
    variances, factor, chosen = np.ones(len(unit)), np.zeros((most, len(unit))), []
    for step in range(most):
        gains = np.where(variances > 1e-10, covariances**2 / np.maximum(variances, 1e-10), 0)
        best = int(np.argmax(gains))
        only_fits_rounding = unexplained < _CLOSE and gains[best] < unexplained / 3
        if not gains[best] or unexplained < _EXACT or only_fits_rounding:
            break
        chosen.append(best)
        length = np.sqrt(variances[best])
        factor[step] = (unit @ unit[best] - factor[:step, best] @ factor[:step]) / length
        covariances = covariances - factor[step] * covariances[best] / length
        variances, unexplained = variances - factor[step] ** 2, unexplained - gains[best]
    return np.array(chosen, dtype=np.int64), unexplained
