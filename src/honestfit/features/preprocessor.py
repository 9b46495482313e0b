"""The fitted step from a table's columns to a model's predictors."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from honestfit.errors import InputError
from honestfit.features.encoding import Encoding
from honestfit.features.layout import Layout
from honestfit.options.reading import ReadOptions
from honestfit.state import State, StateDict
from honestfit.tables.columns import Kind
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_table
from honestfit.tables.source import Source


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """What training learned about reading and encoding a table, replayed on new rows."""

    columns: tuple[str, ...]  # every column that was offered as a predictor
    missing_markers: tuple[str, ...]
    encoding: Encoding

    def open(
        self, data: Any, options: ReadOptions, also: Mapping[str, Kind] | None = None
    ) -> tuple[Source, Layout]:
        """Open a table by the types that training saw. `also` names further columns to read."""
        layout = self.encoding.layout
        if isinstance(data, np.ndarray | list | tuple):
            data = self._named(data)
        options = replace(options, na=(*self.missing_markers, *options.missing_markers))
        needs = Needs({**(also or {}), **layout.needs}, only_kinds=True, every_row=True)
        source = open_table(data, options, needs)
        return source, layout.as_named_in(source)

    def state(self) -> StateDict:
        return {
            "columns": self.columns,
            "missing_markers": self.missing_markers,
            "encoding": self.encoding.state(),
        }

    @classmethod
    def from_state(cls, state: State) -> "Preprocessor":
        encoding = Encoding.from_state(state.part("encoding"))
        return cls(state.texts("columns"), state.texts("missing_markers"), encoding)

    def _named(self, rows: Any) -> Any:
        """Give names to the columns of a bare array or list, which are matched by position."""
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
