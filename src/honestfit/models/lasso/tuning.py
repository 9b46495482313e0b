"""The lasso's grid of penalties, where to stop along it, and which penalty to choose."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from honestfit.arrays import Floats
from honestfit.models.lasso.paths import Path

_PER_DECADE = 20
_USUAL_DECADES, _MOST_DECADES = 4, 12
# Penalties to try past the best. While few terms are active, looking further costs little.
_PATIENCE, _PATIENCE_WITH_FEW_TERMS, _FEW_TERMS = 2, 20, 64
_LEAD = 3  # how far a path may be ahead of the others before it waits: the grid may end first
_RISE, _AGREEMENT, _FLAT = 1.01, 0.8, 1e-3
_FALL, _LONG_FALL, _FAR_LOWER = 0.85, 0.4, 0.25  # ratios of errors
_PATIENCE_WITH_SMALL_RISE = 6


def _grid(path: Path) -> Floats:
    """Return penalties that fall from the least that keeps no term. That may be just 0."""
    top = np.abs(path.correlations).max(initial=0)
    steps = np.arange(_PER_DECADE * _MOST_DECADES + 1 if top else 1)
    return np.asarray(top * 10 ** (-steps / _PER_DECADE))


def _descent(path: Path, penalty: float) -> Floats:
    """Return penalties that fall to a given one, so that working sets can grow on the way."""
    stones = _grid(path)[:: _PER_DECADE // 10]
    return np.append(stones[stones > penalty], penalty)


@dataclass(frozen=True, eq=False)
class Curve:
    """Errors of the inner folds, as far along the grid as all of them have come."""

    by_fold: Floats  # (folds, penalties): held-out mean squared error
    weights: Floats  # each fold's share of the held-out weight
    training: Floats  # mean over the folds
    active: Floats  # likewise

    @classmethod
    def of(cls, inner: Sequence[Path], cell_weights: Floats, length: int) -> "Curve":
        weights = np.array([cell_weights[list(path.fold.test)].sum() for path in inner])
        sums = np.array([path.test_errors[:length] for path in inner])
        training = np.mean([path.training_errors[:length] for path in inner], axis=0)
        active = np.mean([path.active[:length] for path in inner], axis=0)
        return cls(sums / weights[:, None], weights / weights.sum(), training, active)

    @cached_property
    def errors(self) -> Floats:
        return self.weights @ self.by_fold

    def end(self) -> int | None:
        """Return how many penalties are worth fitting, once that is clear."""
        errors, index = self.errors, np.arange(len(self.training))
        least = np.minimum.accumulate(errors)
        best = np.maximum.accumulate(np.where(errors <= least, index, 0))
        # One outlying row can raise held-out error for a while. Overfitting differs in that
        # nearly all folds rise, or training error is far lower, or it has fallen a long way.
        agreed = (self.by_fold > self.by_fold[:, best]).mean(axis=0) >= _AGREEMENT
        fall = np.where(agreed | (self.training < _FAR_LOWER * least), _FALL, _LONG_FALL)
        patience = np.where(self.active < _FEW_TERMS, _PATIENCE_WITH_FEW_TERMS, _PATIENCE)
        turned = (index - best >= patience) & (errors > _RISE * least)
        turned &= self.training < fall * self.training[best]
        # With far more rows than terms, overfitting is steady but too slight for those tests.
        turned |= agreed & (index - best >= np.maximum(patience, _PATIENCE_WITH_SMALL_RISE))
        earlier = least[np.maximum(index - _PER_DECADE, 0)]
        flat = earlier - least <= _FLAT * least + 1e-9 * errors[:1]
        ends = np.flatnonzero(turned | (flat & (index >= _PER_DECADE * _USUAL_DECADES)))
        return int(ends[0]) + 1 if len(ends) else None

    def choices(self) -> tuple[int, int]:
        """Return the best penalty, and the largest within one standard error of it."""
        errors = self.errors
        best = int(np.argmax(errors <= errors.min() + 1e-12 * errors[0]))
        spread = self.weights @ (self.by_fold[:, best] - errors[best]) ** 2
        error = np.sqrt(spread / max(len(self.weights) - 1, 1))
        return best, int(np.argmax(errors <= errors[best] + error))


@dataclass
class PenaltySearch:
    """A fold's own path and those of its inner folds, all on one grid."""

    own: Path
    inner: list[Path]
    cell_weights: Floats
    undivided_rows: int = 0  # of a first period, which has nothing earlier to be tuned on
    length: int = 0  # how many penalties are settled
    curve: Curve | None = None

    def begin(self, penalty: float | None) -> None:
        if penalty is not None:
            self._use(_descent(self.own, penalty))
        else:
            # Otherwise, with nothing to hold out, no term can show its worth.
            self._use(_grid(self.own)[: None if self.inner or self.undivided_rows else 1])

    def _use(self, penalties: Floats) -> None:
        for path in (self.own, *self.inner):
            path.penalties = penalties

    def unfinished(self) -> list[Path]:
        """Update the error curve, and return the paths with work left."""
        paths = [self.own, *self.inner]
        if self.undivided_rows and self.own.points:
            self._end_at_best_bic()
        blocked = [len(path.points) for path in paths if path.obstacle]
        limit = min([len(self.own.penalties), *blocked])
        self.length = min(limit, *(len(path.points) for path in self.inner or paths))
        own_limit = limit
        if self.inner and self.length:
            if end := Curve.of(self.inner, self.cell_weights, self.length).end():
                self._use(self.own.penalties[:end])
                self.length = limit = end
            self.curve = Curve.of(self.inner, self.cell_weights, self.length)
            own_limit = limit = min(limit, self.length + _LEAD)
            if self.own.fold.test:
                # Nobody reads a scored fold's path past its choice, where it costs the most.
                own_limit = self.curve.choices()[0] + 1
        live = [path for path in self.inner if len(path.points) < limit]
        return [self.own, *live] if len(self.own.points) < own_limit else live

    def _end_at_best_bic(self) -> None:
        """End at the best BIC once it lies a decade behind, or the terms are too many for it."""
        path, rows = self.own, self.undivided_rows
        errors, active = np.array(path.training_errors), np.array(path.active)
        bic = rows * np.log(errors + 1e-9 * errors[0] + 1e-300) + np.log(rows) * active
        crowded = np.maximum.accumulate(2 * active > rows)
        best, done = int(np.argmin(np.where(crowded, np.inf, bic))), len(errors)
        if crowded[-1] or done - best > _PER_DECADE or done >= len(path.penalties) or path.obstacle:
            self._use(path.penalties[: best + 1])

    @property
    def shortfall(self) -> str | None:
        """Say why the search ended before its grid did."""
        if self.length == len(self.own.penalties):
            return None
        obstacle = next(path.obstacle for path in (self.own, *self.inner) if path.obstacle)
        return f"The lasso stops at penalty {self.own.penalties[self.length]:.3g}: {obstacle}."
