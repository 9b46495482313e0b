"""Learners fitted on every fold, and their predictions for the rows that each fold left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.data.splits.folds import Fold
from honestfit.features.rows import Rows, Stream
from honestfit.models.base import Fit, Learner
from honestfit.models.composition import fit_once
from honestfit.models.linear.kernel.routes import InaccurateError
from honestfit.models.targets.bounds import predict_bounded
from honestfit.runtime.threads import map_list


@dataclass(frozen=True, eq=False)
class CrossFits:
    """Each learner's fits on the folds and on all rows.

    It can be sent to workers, since the only rows of a streamed table that it holds are those of a
    blend's neighbours, which `--memory` bounds.
    """

    folds: Sequence[Fold]
    fits: dict[str, list[Fit]]  # by learner: one per fold
    final: dict[str, Fit]  # on all the rows
    failed: dict[str, str]  # learners that were given up, and why

    @property
    def names(self) -> list[str]:
        return list(self.fits)

    def scored(self, rows: Rows) -> Stream:
        """Return the rows that some fold tests. Under time, the first period is not among them."""
        return rows.stream_of(tuple(sorted(cell for fold in self.folds for cell in fold.test)))

    def only(self, name: str) -> "CrossFits":
        """Return one learner's fits on the folds."""
        return CrossFits(self.folds, {name: self.fits[name]}, {}, {})

    def predictions(self, chunk: Chunk) -> Floats:
        """Return out-of-fold predictions of shape (learners, rows), for rows of `scored`."""
        predictions = np.empty((len(self.fits), len(chunk)))

        def fill(index: int) -> None:
            rows = np.flatnonzero(chunk.in_cells(self.folds[index].test))
            if not len(rows):
                return
            tested, fits = chunk.take(rows), [fits[index] for fits in self.fits.values()]
            rest = iter(
                predict_bounded([fit.model for fit in fits if fit.held_out is None], tested)
            )
            for j, fit in enumerate(fits):
                predictions[j, rows] = next(rest) if fit.held_out is None else fit.held_out

        map_list(fill, range(len(self.folds)), "Predicting held-out rows")
        return predictions


def cross_fit(
    rows: Rows, learners: Mapping[str, Learner], folds: Sequence[Fold], *, final: bool = True
) -> CrossFits:
    """Fit every learner on every fold and, with `final`, on all the rows."""
    fits: dict[str, list[Fit]] = {name: [] for name in learners}
    failed: dict[str, str] = {}

    def fit_all(training: Rows, together: list[Fold]) -> None:
        def fit(name: str) -> None:
            try:
                fits[name] += fit_once(learners[name], training, together)
            except InaccurateError as error:
                failed[name] = str(error)

        # The most flexible first: its summaries then serve the simpler ones.
        remaining = [name for name in reversed(fits) if name not in failed]
        map_list(fit, remaining, "Fitting candidates", parallel=False)

    if rows.splits.scheme == "time":
        # Later rows must not shape even the encoding of earlier ones.
        def fit_earlier(fold: Fold) -> None:
            earlier = rows.relearned(fold.train)
            fit_all(earlier, [earlier.everything])

        map_list(fit_earlier, folds, "Fitting forward in time", parallel=False)
        for name, found in fits.items():
            fits[name] = [Fit(fit.model, fit.tuning) for fit in found]
        if final:
            fit_all(rows, [rows.everything])
    else:
        fit_all(rows, [*folds, rows.everything] if final else list(folds))
    fits = {name: found for name, found in fits.items() if name not in failed}
    finals = {name: found.pop() for name, found in fits.items()} if final else {}
    return CrossFits(folds, fits, finals, failed)
