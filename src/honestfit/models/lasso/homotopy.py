"""Exact lasso paths from Gram matrices, for many problems in step.

While the active terms A and their signs s stay the same, every active coefficient and every
other term's correlation with the residual is a line in the penalty, level + λ·slope:

    β_A = G_AA⁻¹ (b_A - λs)        c_I = b_I - G_IA β_A

The next event is the largest λ at which a coefficient reaches 0 or a correlation reaches ±λ.
Either is one sweep of G (Goodnight's operator) on that term. All problems take their next event
together, so that they share numpy's cost per call.
"""

from collections.abc import Sequence

import numpy as np

from honestfit.arrays import Bools, Floats, Ints

# A term with less than this share of its variance left is a combination of the active terms.
COLLINEAR = 1e-12
_ROUNDING, _DRIFT = 1e-13, 1e-14
# Events this close are tied and go to the earliest term, so that rounding does not choose.
_TIE = 1 - 1e-10
_MOST_EVENTS_PER_TERM = 30


class _Tableau:
    """Swept Gram matrices. Sweeps are queued as rank-one terms and applied many at a time."""

    def __init__(self, grams: Floats) -> None:
        problems, size, _ = grams.shape
        depth = min(max(size // 3, 8), 128)
        self.applied = grams
        self.diagonal: Floats = np.einsum("pii->pi", grams).copy()
        self.queue = np.empty((problems, depth, size))
        self.reciprocals = np.empty((problems, depth))
        self.queued = 0
        self.each = np.arange(problems)
        self.noise = np.full((problems, 1), COLLINEAR)

    def independent(self) -> Bools:
        """Say which inactive terms are no combination of the active ones."""
        # Rounding grows with the inverse's largest entry, and stays once that has gone.
        inflation = -self.diagonal.min(axis=1, keepdims=True)
        np.maximum(self.noise, _DRIFT * inflation, out=self.noise)
        return self.diagonal > self.noise

    def sweep(self, term: Ints, direction: Floats) -> tuple[Floats, Floats]:
        """Sweep each problem's `term` in (1), out (-1) or not at all (0).

        Returns the term's column from before the sweep, and the reciprocal of its pivot.
        """
        at, queued = (self.each, term), slice(self.queued)
        shares = self.queue[self.each, queued, term] * self.reciprocals[:, queued]
        column = self.applied[at] - (shares[:, None] @ self.queue[:, queued])[:, 0]
        pivot = self.diagonal[at]
        reciprocal = np.divide(1, pivot, out=np.zeros_like(pivot), where=direction != 0)
        column[at] = pivot - direction
        self.diagonal -= column * column * reciprocal[:, None]
        self.diagonal[at] = np.where(direction, -reciprocal, pivot)
        self.queue[:, self.queued], self.reciprocals[:, self.queued] = column, reciprocal
        self.queued += 1
        if self.queued == self.queue.shape[1]:
            for matrix, queue, scale in zip(
                self.applied, self.queue, self.reciprocals, strict=True
            ):
                if scale.any():
                    matrix -= (queue.T * scale) @ queue
            self.queued = 0
        return column, reciprocal


def _sweep_leading(gram: Floats, level: Floats, slope: Floats, pulls: Floats) -> None:
    """Sweep in place on the leading terms, whose `pulls` are sign times penalty factor."""
    active, rest = slice(len(pulls)), slice(len(pulls), None)
    block, beside = gram[active, active], gram[active, rest]
    inverse = np.linalg.inv(block)
    # An inverse is not backward stable; one refinement makes its solutions so.
    sides = np.stack([level[active], -pulls])
    lines = sides @ inverse
    lines += (sides - lines @ block) @ inverse
    level[active], slope[active] = lines
    level[rest] -= lines[0] @ beside
    slope[rest] -= lines[1] @ beside
    solved = inverse @ beside
    gram[rest, rest] -= beside.T @ solved
    gram[active, active], gram[active, rest], gram[rest, active] = -inverse, solved, solved.T


def follow(
    grams: Floats,
    targets: Floats,
    factors: Floats,
    signs: Floats,
    penalties: Sequence[Floats],
    allowances: Floats,
) -> list[Floats]:
    """Minimise βᵀGβ/2 - bᵀβ + λ Σ factor·|β| at each of every problem's falling penalties.

    `grams` (problems, terms, terms) is destroyed. Columns and target have unit variance, and a
    column of zeros is padding. `targets`, `factors` and `signs` are (problems, terms); `signs`
    are those of the solution at some larger penalty, whose active terms come first.

    Returns (penalties reached, terms) for each problem. A problem stops at the first penalty
    at which it has more active terms than its allowance.
    """
    problems, size = targets.shape
    level, slope, signs = targets.copy(), np.zeros_like(targets), signs.copy()
    for p in np.flatnonzero(signs.any(axis=1)):
        _sweep_leading(grams[p], level[p], slope[p], (signs[p] * factors[p])[signs[p] != 0])
    tableau, each = _Tableau(grams), np.arange(problems)

    stops = np.full((problems, max(map(len, penalties))), -1.0)  # -1 once passed
    for row, values in zip(stops, penalties, strict=True):
        row[: len(values)] = values
    solutions, reached = np.zeros((*stops.shape, size)), np.zeros(stops.shape, dtype=bool)
    current = np.full(problems, np.finfo(float).max)

    for _ in range(_MOST_EVENTS_PER_TERM * (size + 1)):
        active = signs != 0
        events = _events(level, slope, signs, active, factors, tableau.independent())
        current = np.minimum(events.max(axis=1), current)
        edge = current * _TIE
        due, stop = np.nonzero(stops >= edge[:, None])
        if len(due):
            values = level[due] + stops[due, stop, None] * slope[due]
            solutions[due, stop] = values * (values * signs[due] > 0)
            stops[due, stop], reached[due, stop] = -1, True
            stops[due[active.sum(axis=1)[due] > allowances[due]]] = -1
        running = stops.max(axis=1) >= 0
        if not running.any():
            break
        term = (events >= edge[:, None]).argmax(axis=1)
        at = each, term
        old_sign, old_level = signs[at], level[at]
        direction = np.where(old_sign, -1.0, 1.0) * running
        new_sign = np.where(old_sign, 0.0, np.sign(old_level))
        column, reciprocal = tableau.sweep(term, direction)
        level_step = old_level * reciprocal
        slope_step = (slope[at] - new_sign * factors[at]) * reciprocal
        level -= column * level_step[:, None]
        slope -= column * slope_step[:, None]
        level[at] = direction * level_step
        slope[at] = direction * slope_step + old_sign * factors[at]
        signs[at] = new_sign
    # One that cycled still gives a row, of zeros, which its duality gap will reject.
    return [
        path[: max(count, 1)] for path, count in zip(solutions, reached.sum(axis=1), strict=True)
    ]


def _events(
    level: Floats, slope: Floats, signs: Floats, active: Bools, factors: Floats, independent: Bools
) -> Floats:
    """Return the penalty at which each term would enter or leave, or 0 if it never would."""
    side = np.sign(level)
    distance = np.abs(level)
    # A line can only cross the bound that it is beyond at λ = 0.
    crosses = (side != signs) & (distance > _ROUNDING) & (active | independent)
    speed = factors * ~active - side * slope
    distance *= crosses
    distance /= np.maximum(speed, 1e-200)
    return distance
