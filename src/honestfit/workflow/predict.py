"""Predictions as CSV, a line per row, streamed."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from honestfit.design.terms import distinct_names
from honestfit.evaluate.crossfit import CrossFits
from honestfit.models.novelty import Novelty
from honestfit.models.predictor import Predictor, from_log
from honestfit.phrases import counted
from honestfit.results.findings import Finding
from honestfit.runtime import progress
from honestfit.runtime.threads import ordered_map
from honestfit.tables.batch import Batch
from honestfit.tables.options import ReadOptions
from honestfit.tables.writing import write_csv
from honestfit.workflow.job import Job

if TYPE_CHECKING:
    import polars as pl


def _frame(columns: list[tuple[str, Any]]) -> "pl.DataFrame":
    import polars as pl

    names = distinct_names(name for name, _ in columns)
    return pl.DataFrame(dict(zip(names, (values for _, values in columns), strict=True)))


def write_predictions(
    model: Predictor,
    data: Any,
    reading: ReadOptions,
    output: str | os.PathLike[str] | None,
    *,
    id_column: str | None,
    level: float | None,
    flags: bool,
) -> tuple[list[str], list[Finding]]:
    """Returns notes on rows left out or ids changed, and findings on unfamiliar rows."""
    if level is not None and model.noise is not None:
        model.noise.quantiles(level)  # refuses an impossible level before any row is read
    source, layout = model.open(data, reading, {id_column: "category"} if id_column else None)
    ids = [source.find(id_column, "--id").name] if id_column else []
    names = [model.target, f"{model.target}_low", f"{model.target}_high"]
    novelties: list[Novelty] = []

    def answer(batch: Batch) -> tuple["pl.DataFrame", Novelty]:
        inputs = layout.read(batch)
        columns: list[tuple[str, Any]] = [(name, batch.original(name)) for name in ids]
        columns += zip(names, model.answer(inputs, level), strict=False)
        if flags:
            columns.append(("unseen_level", (inputs.codes < 0).any(axis=0)))
            columns.append(("outside_range", model.encoding.outside_range(inputs).any(axis=0)))
        rows = batch.start + np.arange(batch.size)
        return _frame(columns), Novelty.of(model.encoding, inputs, rows)

    def frames() -> Iterator["pl.DataFrame"]:
        with progress.stage("Predicting", source.rows) as advance:
            batches = source.batches(list(dict.fromkeys([*layout.names, *ids])))
            for frame, novelty in ordered_map(answer, batches):
                novelties[:] = [novelties[0].merge(novelty) if novelties else novelty]
                advance(frame.height)
                yield frame

    notes = [note for note in source.notes if note.startswith("Skipped")]
    if escaped := write_csv(frames(), output):
        notes.append(
            f"Put an apostrophe before {counted(escaped, 'id')} that a spreadsheet would run as a "
            "formula. Remove it for a program that matches ids; `honestfit score` does."
        )
    return notes, novelties[0].findings(model.encoding, "row")


def write_out_of_fold(job: Job, fits: CrossFits, chosen: str, path: str | os.PathLike[str]) -> None:
    """The returned model's predictions, then every candidate's, in the target's units."""
    in_units = from_log if job.roles.log else np.asarray
    fold_of = np.zeros(len(job.rows.cell_sizes), dtype=np.int64)
    for number, fold in enumerate(fits.folds, 1):
        fold_of[list(fold.test)] = number

    def frames() -> Iterator["pl.DataFrame"]:
        for chunk in fits.scored(job.rows).chunks():
            predicted = dict(zip(fits.names, in_units(chunk.y - fits.errors(chunk)), strict=True))
            truth = in_units(chunk.y)
            if job.roles.log:  # undo the rounding of log and exp
                truth = np.array([float(f"{value:.13g}") for value in truth])
            first = [
                ("row", chunk.row + 1),
                ("fold", fold_of[chunk.cell]),
                (job.roles.target, truth),
            ]
            first += [(job.roles.weights, chunk.w)] if job.roles.weights else []
            yield _frame([*first, ("prediction", predicted[chosen]), *predicted.items()])

    write_csv(frames(), path)
