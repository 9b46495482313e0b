"""The user's table as their estimator sees it: in its own type, with every column it may use."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import narwhals
import numpy as np
import polars as pl
from sklearn.compose import ColumnTransformer

from honestfit.errors import InputError
from honestfit.features.selection import named_like_an_id
from honestfit.options.commands import AuditOptions
from honestfit.options.reading import ReadOptions
from honestfit.tables.formats.frames import unmasked
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_table
from honestfit.workflow.audit.estimator.parts import parts
from honestfit.workflow.job import ROLE_KINDS, Job


def check_in_memory(data: Any) -> None:
    """Refuse a path or a Dask frame, which the estimator could not take."""
    if isinstance(data, str | os.PathLike) or hasattr(data, "npartitions"):
        raise InputError("An estimator needs its table in memory. Pass a frame or an array.")


def as_table(data: Any) -> Any:
    """Return the data as an array, a series or an eager frame, whose rows can be indexed."""
    if isinstance(data, list | tuple) and not (data and isinstance(data[0], Mapping)):
        numbers = np.asarray(data)
        return numbers if numbers.dtype.kind in "fiub" else np.asarray(data, dtype=object)
    if isinstance(data, Mapping | list):
        return pl.DataFrame(data, strict=False)
    return data.collect() if isinstance(data, pl.LazyFrame) else unmasked(data)


def column_names(table: Any) -> list[Any]:
    """Return a frame's names for its columns. Arrays and series have none."""
    frame = narwhals.from_native(table, pass_through=True)
    return list(frame.columns) if isinstance(frame, narwhals.DataFrame) else []


def column(table: Any, position: int) -> Any:
    """Return one column of a frame or a matrix, as an array."""
    if isinstance(table, np.ndarray):
        return table[:, position]
    return narwhals.from_native(table)[:, position].to_numpy()


def unreadable_names(data: Any, y: Any, options: AuditOptions) -> list[str]:
    """Return the predictors of a frame that our reader refuses, such as a column of lists."""
    roles = (y, *(getattr(options, role) for role in ROLE_KINDS if role != "target"))
    taken = {*options.drop, *options.keep, *(role for role in roles if isinstance(role, str))}
    unreadable = []
    for name in column_names(data):
        try:
            open_table({name: data[name]}, ReadOptions.taken_from(options), Needs())
        except InputError:
            unreadable.append(str(name))
    return [name for name in unreadable if name not in taken]


def hidden_positions(estimator: Any, job: Job, unreadable: Collection[str]) -> frozenset[int]:
    """Return the positions of the columns that the estimator must not see.

    Those are the target, the other roles and the dropped columns. A column that is named like an
    id and differs in every row would leak the table's order, so it is hidden too, unless the
    estimator asks for it by name or picks its columns by position.
    """
    offered = {each.name for each in job.offered} | {name.strip() for name in unreadable}
    ids = {
        each.name
        for each in job.offered
        if each.name in job.prepared.identifiers and (each.unnamed or named_like_an_id(each.name))
    }
    settings = repr([vars(part) for part in parts(estimator)])
    if not any(map(_picks_by_position, parts(estimator))):
        offered -= {name for name in ids if repr(name) not in settings}
    return frozenset(j for j, each in enumerate(job.source.columns) if each.name not in offered)


def _picks_by_position(part: Any) -> bool:
    """Say whether a part of a pipeline chooses columns by their positions or by a mask."""
    if not isinstance(part, ColumnTransformer):
        return False
    picks = [columns for _, _, columns in part.transformers if not callable(columns)]
    ends = [(pick.start or pick.stop) if isinstance(pick, slice) else pick for pick in picks]
    return any(np.asarray(end).dtype.kind in "iub" for end in ends)


def without(table: Any, hidden: Collection[int]) -> Any:
    """Return the table without the columns at these positions."""
    if len(table.shape) == 1:
        return table
    kept = [j for j in range(table.shape[1]) if j not in hidden]
    if len(kept) == table.shape[1]:
        return table
    if isinstance(table, np.ndarray):
        return table[:, kept]
    return narwhals.from_native(table)[:, kept].to_native()


@dataclass(frozen=True)
class TrainingColumns:
    """The columns that the estimator was fitted on."""

    names: list[Any]  # empty for an array or a series
    width: int
    hidden: frozenset[int]  # the positions of the training table's other columns

    def select(self, data: Any) -> Any:
        """Return new rows with these columns.

        A frame's columns are matched by name. An array that is too wide is taken to be laid out as
        the training table was. A missing column is left for the estimator to refuse, since a
        pipeline may not need it.
        """
        check_in_memory(data)
        table = as_table(data)
        if self.names and hasattr(table, "items") and table.ndim == 1:  # one row, as a Series
            table = table.to_frame().T.infer_objects()
        given = column_names(table)
        if self.names and set(self.names) <= set(given):
            positions = [given.index(name) for name in self.names]
            return narwhals.from_native(table)[:, positions].to_native()
        if not given and table.shape[-1] > self.width:
            return without(table, self.hidden)
        return table
