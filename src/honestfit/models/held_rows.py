"""The rows that are held in memory for learners that cannot work from summaries."""

import operator

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Floats
from honestfit.data.chunk import Chunk
from honestfit.data.keys import uniform
from honestfit.features.rows import Rows
from honestfit.features.scaling import Scaling
from honestfit.features.shared import Shared
from honestfit.models.prior.policy import gross_error_threshold

# What a row costs across the members of a blend and all their folds, as measured.
_BYTES_PER_ROW, _BYTES_PER_COLUMN = 800, 48
_HEAVIEST = 4.0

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
    if None not in (known := rows.shared[_HELD]):
        known[None] = _drawn(rows)
    return known[None]


def truncated_weights(rows: Rows) -> Floats:
    """Return the weights of `held_rows`, capped at four times their mean (Ionides, 2008).

    Held-out errors are judged by these, or a few heavy rows would decide every choice.
    """
    w = held_rows(rows).w
    return np.asarray(np.minimum(w, _HEAVIEST * w.mean()))


def winsorized(y: Floats) -> Floats:
    """Pull in targets so far out that they are likely mistakes, as the prior does."""
    centre = np.median(y)
    threshold = gross_error_threshold(y - centre)
    return np.asarray(y.clip(centre - threshold, centre + threshold))


def _drawn(rows: Rows) -> Chunk:
    share, seed = held_share(rows), rows.splits.seed

    def draw(chunk: Chunk) -> list[Chunk]:
        return [chunk.take(uniform(chunk.row, seed) < share)]

    joined = Chunk.join(rows.reduce(draw, operator.add, "Reading rows"))
    return joined.take(np.argsort(joined.row))


def scaled_rows(rows: Rows) -> tuple[Scaling, NDArray[np.float32]]:
    """Return a scaling of the predictors, and `held_rows` under it, of shape (rows, columns).

    Like the encoding, it never sees the target, so every fold may share it.
    """
    if None not in (scaled := rows.shared[_SCALED]):
        held = held_rows(rows)
        scaling = Scaling.learn(held)
        scaled[None] = scaling, scaling.apply(held)
    return scaled[None]


def lack_of_room(rows: Rows) -> tuple[str, ...]:
    """Name the rows that were not held, in the form of `Tuning.left_out`."""
    if (share := held_share(rows)) == 1:
        return ()
    return (f"{np.clip(1 - share, 0.01, 0.99):.0%} of the rows",)
