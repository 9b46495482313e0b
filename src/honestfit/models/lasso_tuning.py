"""The lasso's grid of penalties, where to stop along it, and which penalty to choose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.models.lasso_paths import Path

_PER_DECADE = 20
_USUAL_DECADES, _MOST_DECADES = 4, 12
_PATIENCE = 2
_RISE, _AGREEMENT, _FLAT = 1.01, 0.8, 1e-3
_TRAINING_FALL, _LONG_TRAINING_FALL = 0.85, 0.4


def grid(path: Path) -> Floats:
    """Falling from the least penalty that keeps no term; just 0 if no penalty would keep one."""
    top = np.abs(path.correlations).max(initial=0)
    steps = np.arange(_PER_DECADE * _MOST_DECADES + 1 if top else 1)
    return np.asarray(top * 10 ** (-steps / _PER_DECADE))


def descent(path: Path, penalty: float) -> Floats:
    """Stepping stones to a given penalty, so that working sets can grow on the way."""
    stones = grid(path)[:: _PER_DECADE // 10]
    return np.append(stones[stones > max(penalty, stones[0] * 1e-6)], penalty)


@dataclass(frozen=True)
class Curve:
    """Errors of the inner folds, as far along the grid as all of them have come."""

    by_fold: Floats  # (folds, penalties): held-out mean squared error
    weights: Floats  # each fold's share of the held-out weight
    training: Floats

    @classmethod
    def of(cls, inner: Sequence[Path], cell_weights: Floats, length: int) -> "Curve":
        weights = np.array([cell_weights[list(path.fold.test)].sum() for path in inner])
        sums = np.array([path.test_errors[:length] for path in inner])
        training = np.mean([path.training_errors[:length] for path in inner], axis=0)
        return cls(sums / weights[:, None], weights / weights.sum(), training)

    @property
    def errors(self) -> Floats:
        return self.weights @ self.by_fold

    def end(self) -> int | None:
        """How many penalties are worth fitting, once that is clear."""
        errors, index = self.errors, np.arange(len(self.training))
        least = np.minimum.accumulate(errors)
        best = np.maximum.accumulate(np.where(errors <= least, index, 0))
        # One outlying row can raise held-out error for a while. Overfitting differs in that
        # nearly all folds rise while training error falls, or else that it falls a long way.
        agreed = (self.by_fold > self.by_fold[:, best]).mean(axis=0) >= _AGREEMENT
        fall = np.where(agreed, _TRAINING_FALL, _LONG_TRAINING_FALL)
        turned = (index - best >= _PATIENCE) & (errors > _RISE * least)
        turned &= self.training < fall * self.training[best]
        earlier = least[np.maximum(index - _PER_DECADE, 0)]
        flat = earlier - least <= _FLAT * least + 1e-9 * errors[:1]
        ends = np.flatnonzero(turned | (flat & (index >= _PER_DECADE * _USUAL_DECADES)))
        return int(ends[0]) + 1 if len(ends) else None

    def choices(self) -> tuple[int, int]:
        """The best penalty, and the largest within one standard error of it, as glmnet's."""
        errors = self.errors
        best = int(np.argmax(errors <= errors.min() + 1e-12 * errors[0]))
        spread = self.weights @ (self.by_fold[:, best] - errors[best]) ** 2
        error = np.sqrt(spread / max(len(self.weights) - 1, 1))
        return best, int(np.argmax(errors <= errors[best] + error))
