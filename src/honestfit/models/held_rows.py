"""The rows that are held in memory for learners that cannot work from summaries."""

import operator

import numpy as np
from numpy.typing import NDArray

from honestfit.data.chunk import Chunk
from honestfit.data.keys import uniform
from honestfit.features.rows import Rows
from honestfit.features.scaling import Scaling
from honestfit.features.shared import Shared

# What a row costs across the members of a blend and all their folds, as measured.
_BYTES_PER_ROW, _BYTES_PER_COLUMN = 800, 48

_HELD: Shared[None, Chunk] = Shared("the rows held in memory")
_SCALED: Shared[None, tuple[Scaling, NDArray[np.float32]]] = Shared("the held rows, scaled")


def held_share(rows: Rows) -> float:
    """Return the share of the rows that there is room for in `rows.memory`."""
    if rows.small:
        return 1.0
    row_bytes = _BYTES_PER_ROW + _BYTES_PER_COLUMN * Scaling.most_columns(rows.encoding.layout)
    return min(1.0, max(len(rows.sample), rows.memory / row_bytes) / rows.n)


def held_rows(rows: Rows) -> Chunk:
    """Return every row if there is room, and otherwise a random share, in the table's order."""
    if rows.small:
        return rows.sample
    if None not in (held := rows.shared[_HELD]):
        share, seed = held_share(rows), rows.splits.seed

        def drawn(chunk: Chunk) -> list[Chunk]:
            return [chunk.take(uniform(chunk.row, seed) < share)]

        joined = Chunk.join(rows.reduce(drawn, operator.add, "Reading rows"))
        held[None] = joined.take(np.argsort(joined.row))
    return held[None]


def scaled_rows(rows: Rows) -> tuple[Scaling, NDArray[np.float32]]:
    """Return a scaling of the predictors, and `held_rows` under it, of shape (rows, columns).

    Like the encoding, it never sees the target, so every fold may share it.
    """
    if None not in (scaled := rows.shared[_SCALED]):
        held = held_rows(rows)
        scaling = Scaling.learn(rows.encoding.layout, held)
        scaled[None] = scaling, scaling.apply(held)
    return scaled[None]


def lack_of_room(rows: Rows) -> tuple[str, ...]:
    """Name the rows that were not held, in the form of `Tuning.left_out`."""
    if (share := held_share(rows)) == 1:
        return ()
    return (f"{np.clip(1 - share, 0.01, 0.99):.0%} of the rows",)
