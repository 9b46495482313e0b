"""The model that users hold: it reads their tables, and answers in their units."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from honestfit.arrays import Floats
from honestfit.design.chunk import Inputs
from honestfit.design.encoding import Encoding, Layout
from honestfit.errors import InputError
from honestfit.models.base import Model
from honestfit.models.noise import Noise
from honestfit.models.novelty import Novelty
from honestfit.results.findings import Finding
from honestfit.runtime.threads import ordered_map
from honestfit.tables.batch import Batch
from honestfit.tables.columns import Kind
from honestfit.tables.opening import open_table
from honestfit.tables.options import Needs, ReadOptions, reading_options
from honestfit.tables.source import Source

_LARGEST_LOG = 230.0  # keeps a wild extrapolation, and its square, finite


def from_log(values: Floats) -> Floats:
    return np.asarray(np.exp(np.minimum(values, _LARGEST_LOG)))


@dataclass(frozen=True, repr=False)
class Predictor:
    """A fitted model. Columns are matched by name; a bare array is read by position."""

    name: str
    target: str
    log: bool
    columns: tuple[str, ...]  # every column that was offered as a predictor
    missing_markers: tuple[str, ...]
    encoding: Encoding
    model: Model
    noise: Noise | None = None

    def __repr__(self) -> str:
        count = len(self.encoding.layout.names)
        return f"<honestfit model {self.name!r}: {self.target!r} from {count} predictors>"

    @property
    def contains_rows(self) -> bool:
        """Whether the model, and so its file, holds the predictors of the training rows."""
        from honestfit.models.saving import holds_rows

        return holds_rows(self.model)

    def predict(self, data: Any, **reading: Any) -> Floats:
        """One prediction per row, in order, in the target's units. Shape (rows,)."""
        return np.asarray(self._answers(data, reading, None)[0])

    def predict_interval(self, data: Any, level: float = 0.9, **reading: Any) -> Floats:
        """Bounds that hold a share `level` of new targets. Shape (rows, 2)."""
        return self._answers(data, reading, level)[1:].T

    def check(self, data: Any, **reading: Any) -> list[Finding]:
        """Findings on rows with unseen levels or values outside the training range."""
        source, layout = self.open(data, reading_options(reading))
        encoding = self.encoding

        def novelty(batch: Batch) -> Novelty:
            return Novelty.of(encoding, layout.read(batch), batch.start + np.arange(batch.size))

        return source.reduce(layout.names, novelty, Novelty.merge).findings(encoding, "row")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as versioned JSON and arrays. `honestfit.load` reads it back."""
        from honestfit.models.saving import save

        save(self, path)

    def open(
        self, data: Any, options: ReadOptions, also: Mapping[str, Kind] | None = None
    ) -> tuple[Source, Layout]:
        """Read a table by the types that training saw."""
        layout = self.encoding.layout
        if isinstance(data, np.ndarray | list | tuple):
            data = self._named(data)
        options = replace(options, na=(*self.missing_markers, *options.na))
        needs = Needs({**(also or {}), **layout.needs}, only_kinds=True, every_row=True)
        source = open_table(data, options, needs)
        return source, layout.as_named_in(source)

    def answer(self, inputs: Inputs, level: float | None) -> Floats:
        """Shape (1, rows), or (3, rows) with the bounds, in the target's units."""
        answers = self.model.predict(inputs)[None]
        if level is not None:
            if self.noise is None:
                raise InputError("Only the model that audit returns has prediction intervals.")
            bounds = self.noise.bounds(self.encoding, inputs, answers[0], level)
            answers = np.vstack([answers, bounds])
        return from_log(answers) if self.log else answers

    def _answers(self, data: Any, reading: dict[str, Any], level: float | None) -> Floats:
        source, layout = self.open(data, reading_options(reading))
        batches = source.batches(layout.names)
        parts: Iterator[Floats] = (ordered_map if source.rows > 50_000 else map)(
            lambda batch: self.answer(layout.read(batch), level), batches
        )
        return np.concatenate([np.empty((1 if level is None else 3, 0)), *parts], axis=1)

    def _named(self, rows: Any) -> Any:
        if len(rows) and isinstance(rows[0], Mapping):
            return {name: [row.get(name) for row in rows] for name in rows[0]}
        array = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
        if array.dtype.names:
            return array
        array = array[:, None] if array.ndim == 1 and len(self.columns) == 1 else array
        for names in (self.columns, self.encoding.layout.names):
            if array.ndim == 2 and array.shape[1] == len(names):
                return dict(zip(names, array.T, strict=True))
        raise InputError(
            f"The array has shape {array.shape}, but the model was fitted on {len(self.columns)} "
            "columns. Give one row per prediction with those columns, or a frame with their names."
        )
