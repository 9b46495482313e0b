"""The table of out-of-fold predictions."""

import os
from collections.abc import Iterator

import numpy as np
import polars as pl

from honestfit.evaluate.crossfit import CrossFits
from honestfit.tables.writing import write_csv
from honestfit.workflow.job import Job
from honestfit.workflow.predict import named_frame


def write_out_of_fold(job: Job, fits: CrossFits, chosen: str, path: str | os.PathLike[str]) -> None:
    """Write the returned model's predictions, then every candidate's, in the target's units."""
    in_units = job.roles.target.to_units
    fold_of = np.zeros(len(job.rows.cell_sizes), dtype=np.int64)
    for number, fold in enumerate(fits.folds, 1):
        fold_of[list(fold.test)] = number

    def frames() -> Iterator[pl.DataFrame]:
        for chunk in fits.scored(job.rows).chunks():
            predicted = dict(zip(fits.names, in_units(fits.predictions(chunk)), strict=True))
            truth = in_units(chunk.y)
            if job.roles.target.is_logged:  # undo the rounding of log and exp
                truth = np.array([float(f"{value:.13g}") for value in truth])
            first = [
                ("row", chunk.row + 1),
                ("fold", fold_of[chunk.cell]),
                (job.roles.target.name, truth),
            ]
            first += [(job.roles.weights, chunk.w)] if job.roles.weights else []
            yield named_frame([*first, ("prediction", predicted[chosen]), *predicted.items()])

    write_csv(frames(), path)
