"""The few columns, if any, of which a target is an exact linear function."""

from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats, Ints

_MOST_TERMS = 200
_EXACT, _ROUNDED = 1e-10, 1e-4  # unexplained shares of the variance
_SPARE_ROWS = 3


@dataclass(frozen=True)
class Identity:
    columns: Ints
    slopes: Floats
    intercept: float
    exact: bool  # otherwise it holds only to the target's rounding


def find_identity(columns: Floats, y: Floats, rounding: float) -> Identity | None:
    """`columns` has shape (columns, rows). `rounding` is the most that storing y changed it by."""
    centred, target = columns - columns.mean(axis=1, keepdims=True), y - y.mean()
    lengths = np.linalg.norm(centred, axis=1)
    usable = np.flatnonzero(lengths > 0)
    if not len(usable) or not target.any():
        return None
    unit = centred[usable] / lengths[usable, None]
    scale = float(np.linalg.norm(target))
    enough = min(_ROUNDED, max(_EXACT, len(y) * (rounding / scale) ** 2))
    # Where columns outnumber rows anything can be fitted, so only a short equation is evidence.
    roomy = len(unit) + 1 + _SPARE_ROWS <= len(y)
    chosen = _forward(
        unit, target / scale, len(y) - 1 - _SPARE_ROWS if roomy else len(y) // 4, enough
    )
    if chosen is None:
        return None
    slopes = np.linalg.lstsq(unit[chosen].T, target)[0]
    needed = np.abs(slopes) > np.sqrt(enough) * scale * 0.3
    chosen = chosen[needed][np.argsort(chosen[needed])]
    slopes = np.linalg.lstsq(unit[chosen].T, target)[0]
    residual = target - slopes @ unit[chosen]
    exact = bool(residual @ residual <= _EXACT * scale**2)
    if not exact and (len(y) < 20 + 2 * len(chosen) or np.abs(residual).max() > 1.5 * rounding):
        return None
    slopes /= lengths[usable[chosen]]
    intercept = float(y.mean() - slopes @ columns[usable[chosen]].mean(axis=1))
    noise = max(np.abs(residual).max(), 1e-9 * np.abs(y).max())
    return Identity(usable[chosen], slopes, intercept * (abs(intercept) > noise), exact)


def _forward(unit: Floats, target: Floats, most: int, enough: float) -> Ints | None:
    """Add the column that explains most of what is left, until `enough` is left."""
    reach, left = unit @ target, 1.0
    if len(unit) < unit.shape[1]:
        gram = unit @ unit.T + 1e-13 * np.eye(len(unit))
        if 1 - reach @ np.linalg.solve(gram, reach) > 2 * enough:
            return None
    most = min(most, len(unit), _MOST_TERMS if len(unit) < unit.shape[1] else 20)
    room, factor, chosen = np.ones(len(unit)), np.zeros((max(most, 0), len(unit))), []
    for step in range(most):
        gains = np.where(room > 1e-10, reach**2 / np.maximum(room, 1e-10), 0)
        if not gains[best := int(np.argmax(gains))]:
            break
        chosen.append(best)
        factor[step] = (unit @ unit[best] - factor[:step, best] @ factor[:step]) / np.sqrt(
            room[best]
        )
        reach = reach - factor[step] * reach[best] / np.sqrt(room[best])
        room, left = room - factor[step] ** 2, left - gains[best]
        if left <= enough:
            return np.array(chosen)
    return None
