"""The fitted step from a table's columns to a model's predictors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from honestfit.data.chunk import Inputs
from honestfit.errors import InputError
from honestfit.features.encoding import Encoding
from honestfit.features.layout import Layout
from honestfit.features.single_row import as_column, as_single_row, frame_row, read_plain_row
from honestfit.options.reading import ReadOptions
from honestfit.state import State, StateDict
from honestfit.tables.choices import NO_CHOICES, Choices
from honestfit.tables.columns import Column, Kind
from honestfit.tables.formats.frames import unmasked
from honestfit.tables.inference.markers import missing_by_column
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_table
from honestfit.tables.source import Source
from honestfit.tables.values.reading import Missing

_DAYS_PER_YEAR = 365.2425


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """What training learned about reading and encoding a table, replayed on new rows."""

    columns: tuple[str, ...]  # every column that was offered as a predictor
    missing_markers: tuple[str, ...]
    encoding: Encoding
    choices: Mapping[str, Choices] = field(default_factory=dict)  # by predictor
    unused: frozenset[str] = frozenset()  # predictors that the model ignores, which are not read

    @classmethod
    def of(
        cls,
        offered: Sequence[Column],
        missing_markers: tuple[str, ...],
        encoding: Encoding,
        others: Sequence[Column] = (),
    ) -> "Preprocessor":
        """Keep what the training table's columns showed about how they are written.

        `others` are columns that the model may read though they were not offered, as it reads a
        column of times for its calendar.
        """
        read = set(encoding.layout.names)
        choices = {each.name: each.choices for each in (*others, *offered) if each.name in read}
        return cls(tuple(column.name for column in offered), missing_markers, encoding, choices)

    @cached_property
    def learned(self) -> dict[str, Choices]:
        """Each predictor's reading choices, with its levels and its century filled in.

        Where training had no two-digit years, those of new rows fall nearest to its dates.
        """
        layout = self.encoding.layout
        learned = {name: self.choices.get(name, NO_CHOICES) for name in layout.names}
        for name, levels in zip(layout.category_names, layout.levels, strict=True):
            learned[name] = replace(learned[name], levels=levels)
        middles = (self.encoding.low + self.encoding.high) / 2
        for j, middle in zip(layout.numeric, middles, strict=True):
            name = layout.names[j]
            if layout.kinds[j] == "date" and not learned[name].century_from and np.isfinite(middle):
                middle_year = 1970 + int(middle // _DAYS_PER_YEAR)
                learned[name] = replace(learned[name], century_from=middle_year - 50)
        return learned

    def open(
        self, data: Any, options: ReadOptions, also: Mapping[str, Kind] | None = None
    ) -> tuple[Source, Layout]:
        """Open a table as the training table was read. `also` names further columns to read."""
        layout = self._layout
        if (row := as_single_row(data, layout)) is not None:
            data = {name: as_column(value) for name, value in row.items()}
        elif isinstance(data, np.ndarray | list | tuple):
            data = self._named(data)
        if self.missing_markers:
            options = replace(options, na=(*self.missing_markers, *options.missing_markers))
        kinds = {**(also or {}), **layout.needs}
        needs = Needs(kinds, only_kinds=True, every_row=True, learned=self.learned)
        source = open_table(data, options, needs)
        return source, layout.as_named_in(source)

    def plain_row(self, data: Any) -> Inputs | None:
        """Return the predictors of a single row that needs no reading choice, or else None."""
        if not self._takes_plain_rows:
            return None
        layout = self._layout
        row = as_single_row(data, layout) or frame_row(data)
        return None if row is None else read_plain_row(row, layout, self.learned, self._missing)

    @cached_property
    def _layout(self) -> Layout:
        layout = self.encoding.layout
        return replace(layout, unused=self.unused) if self.unused else layout

    @cached_property
    def _takes_plain_rows(self) -> bool:
        """Whether a level's own name always stands for that level, and never for a code."""
        clashes = (set(own.value_labels).intersection(own.levels) for own in self.learned.values())
        return not any(clashes)

    @cached_property
    def _missing(self) -> dict[str, Missing]:
        return missing_by_column(self.missing_markers, self.encoding.layout.names, "", False)

    def state(self) -> StateDict:
        return {
            "columns": self.columns,
            "missing_markers": self.missing_markers,
            "encoding": self.encoding.state(),
            "choices": [{"name": name, **own.state()} for name, own in self.choices.items()],
        }

    @classmethod
    def from_state(cls, state: State) -> "Preprocessor":
        encoding = Encoding.from_state(state.part("encoding"))
        choices = {part.text("name"): Choices.from_state(part) for part in state.parts("choices")}
        return cls(state.texts("columns"), state.texts("missing_markers"), encoding, choices)

    def _named(self, rows: Any) -> Any:
        """Give names to the columns of a bare array or list, which are matched by position."""
        if len(rows) and isinstance(rows[0], Mapping):
            return list(rows)
        array = rows
        if not isinstance(rows, np.ndarray):
            array = np.array([unmasked(row) for row in rows], dtype=object)
        if array.dtype.names:
            return array
        if array.ndim == 1 and len(self.columns) == 1:
            array = array[:, None]
        for names in (self.columns, self.encoding.layout.names):
            if array.ndim == 2 and array.shape[1] == len(names):
                return dict(zip(names, array.T, strict=True))
        raise InputError(
            f"The array has shape {array.shape}, but the model was fitted on {len(self.columns)} "
            "columns. Give one row per prediction with those columns, or a frame with their names."
        )
