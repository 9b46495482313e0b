"""The few columns, if any, of which a target is an exact, or very nearly exact, linear function."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats, Ints

_MOST_TERMS = 200
_CLOSE, _EXACT = 1e-4, 1e-12  # unexplained shares of the variance
_SPARE_ROWS = 3


@dataclass(frozen=True, eq=False)
class Identity:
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
    roomy = len(unit) + 1 + _SPARE_ROWS <= rows
    chosen, left = _forward(unit, target, rows - 1 - _SPARE_ROWS if roomy else rows // 4)
    if left > _CLOSE:
        return None
    # A column chosen early may have been made needless by later ones.
    needed = np.abs(np.linalg.lstsq(unit[chosen].T, target)[0]) > np.sqrt(max(left, _EXACT))
    chosen = np.sort(chosen[needed])
    slopes = np.linalg.lstsq(unit[chosen].T, target)[0]
    residual, columns = target - slopes @ unit[chosen], usable[chosen]
    slopes *= lengths[-1] / lengths[columns]
    intercept = float(means[-1] - slopes @ means[columns])
    noise = max(np.abs(residual).max() * lengths[-1], 1e-9 * np.abs(values[-1]).max())
    # The slopes' own error moves it too, the further the columns are from 0.
    noise += 3 * np.sqrt(residual @ residual / rows) * np.abs(slopes) @ np.abs(means[columns])
    intercept *= abs(intercept) > noise
    return Identity(columns, slopes, intercept, residual * lengths[-1], float(residual @ residual))


def _forward(unit: Floats, target: Floats, most: int) -> tuple[Ints, float]:
    """Add the column that explains most of what is left, while that is clearly worth it."""
    reach, left = unit @ target, 1.0
    if len(unit) < unit.shape[1]:
        gram = unit @ unit.T + 1e-13 * np.eye(len(unit))
        if 1 - reach @ np.linalg.solve(gram, reach) > _CLOSE:
            return np.empty(0, dtype=np.int64), 1.0
    most = min(most, len(unit), _MOST_TERMS if len(unit) < unit.shape[1] else 20)
    room, factor, chosen = np.ones(len(unit)), np.zeros((max(most, 0), len(unit))), []
    for step in range(most):
        gains = np.where(room > 1e-10, reach**2 / np.maximum(room, 1e-10), 0)
        best = int(np.argmax(gains))
        if not gains[best] or left < _EXACT or (left < _CLOSE and gains[best] < left / 3):
            break
        chosen.append(best)
        factor[step] = (unit @ unit[best] - factor[:step, best] @ factor[:step]) / np.sqrt(
            room[best]
        )
        reach = reach - factor[step] * reach[best] / np.sqrt(room[best])
        room, left = room - factor[step] ** 2, left - gains[best]
    return np.array(chosen, dtype=np.int64), left
