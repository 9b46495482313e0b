"""Predictions as CSV, a line per row, streamed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from honestfit.features.interactions.terms import distinct_names
from honestfit.features.layout import Layout
from honestfit.features.preprocessor import Preprocessor
from honestfit.models.fitted import FittedModel
from honestfit.models.novelty import Novelty
from honestfit.options.prediction import PredictionOptions
from honestfit.options.reading import ReadOptions
from honestfit.phrases import counted
from honestfit.results.findings import Finding
from honestfit.runtime import progress
from honestfit.runtime.threads import ordered_map
from honestfit.tables.batch import Batch
from honestfit.tables.columns import Kind
from honestfit.tables.source import Source
from honestfit.tables.writing import write_csv


def named_frame(columns: list[tuple[str, Any]]) -> pl.DataFrame:
    """Return a frame of these columns, numbering any name that repeats."""
    names = distinct_names(name for name, _ in columns)
    return pl.DataFrame(dict(zip(names, (values for _, values in columns), strict=True)))


@dataclass(frozen=True, eq=False)
class NewRows:
    """A table to predict, opened as the training table was."""

    source: Source
    layout: Layout
    ids: list[str]  # the column to copy to the output, if there is one

    @classmethod
    def open(
        cls, preprocessor: Preprocessor, data: Any, reading: ReadOptions, id_column: str | None
    ) -> "NewRows":
        """Open the rows to predict, and find the column of ids if one is named."""
        also: dict[str, Kind] = {id_column: "category"} if id_column else {}
        source, layout = preprocessor.open(data, reading, also)
        return cls(source, layout, [source.find(name, "--id").name for name in also])


def write_predictions(
    model: FittedModel, rows: NewRows, options: PredictionOptions
) -> tuple[list[str], list[Finding]]:
    """Write the CSV, and return notes on rows or ids, and findings on unfamiliar rows."""
    source, layout, ids, level = rows.source, rows.layout, rows.ids, options.interval
    if level is not None and model.intervals is not None:
        model.intervals.quantiles(level)  # refuses an impossible level before any row is read
    names = [model.target.name + suffix for suffix in ("", "_low", "_high")]
    total: Novelty | None = None

    def answer(batch: Batch) -> tuple[pl.DataFrame, Novelty]:
        inputs = layout.read(batch)
        columns: list[tuple[str, Any]] = [(name, batch.original(name)) for name in ids]
        columns += zip(names, model.answer(inputs, level), strict=False)
        if options.explain:
            parts = ("base", *model.encoding.layout.names)
            columns += zip(parts, model.contributions(inputs)[:-1], strict=True)
        if options.flags:
            columns.append(("unseen_level", (inputs.codes < 0).any(axis=0)))
            columns.append(("outside_range", model.encoding.outside_range(inputs).any(axis=0)))
        return named_frame(columns), Novelty.of_batch(model.encoding, layout, batch, inputs)

    def frames() -> Iterator[pl.DataFrame]:
        nonlocal total
        with progress.stage("Predicting", source.rows) as advance:
            batches = source.batches([*layout.needs, *ids])
            # A batch takes long to explain, so its own pieces share the cores and show progress.
            in_order = map if options.explain else ordered_map
            for frame, novelty in in_order(answer, batches):
                total = novelty if total is None else total.merge(novelty)
                advance(frame.height)
                yield frame

    notes = source.skipped
    if escaped := write_csv(frames(), options.output):
        notes.append(
            f"Put an apostrophe before {counted(escaped, 'id')} that a spreadsheet would run as a "
            "formula. Remove it for a program that matches ids; `honestfit score` does."
        )
    return notes, [] if total is None else total.findings(model.encoding, "new row")
