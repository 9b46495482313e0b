"""Dask frames: each partition is a part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from dask.base import is_dask_collection
from dask.delayed import delayed
from narwhals import dependencies as frames

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.tables.formats.frames import NAME, cells_of
from honestfit.tables.formats.pairing import with_extras
from honestfit.tables.parts import HeldPart, LoadedPart, Part, RawTable


@dataclass(frozen=True, eq=False)
class Partition(Part):
    """One partition of a Dask frame, with the matching pieces of any separate columns."""

    inputs: Any  # X's partition and the extras' by name: delayed, until a task is given them
    options: ReadOptions

    def load(self, names: Sequence[str]) -> LoadedPart:
        inputs = self.inputs
        if is_dask_collection(inputs):
            inputs = inputs.compute()
        frame, extras = inputs
        return HeldPart(len(frame), with_extras(frame, extras, self.options)).load(names)

    def given(self, inputs: Any) -> "Partition":
        """Return the partition with its delayed inputs replaced by these."""
        return replace(self, inputs=inputs)


def partitioned_table(X: Any, extras: Mapping[str, Any], options: ReadOptions) -> RawTable:
    """Return a Dask frame, with any separate columns such as y, as a table. No rows are kept."""
    names = list(with_extras(X._meta, dict.fromkeys(extras, ()), options))
    pieces = {name: _pieces(X, values, name) for name, values in extras.items()}
    parts = [
        Partition(
            delayed(_pair)(frame, list(pieces), *(own[index] for own in pieces.values())),
            options,
        )
        for index, frame in enumerate(X.to_delayed())
    ]
    # A partition's types need not be those that the frame declares, so all are surveyed.
    return RawTable(NAME, names, parts)


def _pair(frame: Any, names: Sequence[str], *columns: Any) -> tuple[Any, dict[str, Any]]:
    return frame, dict(zip(names, columns, strict=True))


def _pieces(X: Any, values: Any, name: str) -> list[Any]:
    """Cut a column into the same partitions as X."""
    if is_dask_collection(values):
        pieces = values.to_delayed()
        pieces = list(pieces.flat) if isinstance(pieces, np.ndarray) else pieces
        if len(pieces) != X.npartitions:
            raise InputError(
                f"X has {X.npartitions:,} partitions, but {name!r} has {len(pieces):,}. "
                "Put it in the frame and pass the column's name."
            )
        return pieces
    edges = np.cumsum([0, *X.map_partitions(len).compute()])
    column = values.iloc if frames.is_pandas_series(values) else cells_of(values, name)
    if len(values) != edges[-1]:
        raise InputError(
            f"X has {edges[-1]:,} rows, but {name!r} has {len(values):,} values. "
            "Give one value for each row."
        )
    return [delayed(column[start:stop], traverse=False) for start, stop in pairwise(edges.tolist())]
