"""Names for the array types used throughout, and operations that several layers need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Matrix = NDArray[np.floating[Any]]  # in single or double precision
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Keys = NDArray[np.uint64]
Indices = NDArray[np.uint32]

# Below this size, squares and their sums stay finite in double precision.
LARGEST_NUMBER = 1e100
LARGEST_LOG = 230.0  # about log(LARGEST_NUMBER)


def add_into(total: Floats, more: Floats) -> Floats:
    """Add `more` to `total` in place, which is how summaries that are sums are merged."""
    total += more
    return total


def add_each_into(totals: list[Floats], more: list[Floats]) -> list[Floats]:
    """Add each array of `more` to its counterpart in `totals`, in place."""
    return [add_into(*pair) for pair in zip(totals, more, strict=True)]


def equal_pairs(values: NDArray[Any]) -> float:
    """Count the pairs of entries that have the same value."""
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1)) / 2


def differ(low: Any, high: Any) -> Any:
    """Say whether a range is more than rounding error, as that from 0.3 to 0.1 + 0.2 is not."""
    return high - low > 4e-16 * abs(high)


def skewness(y: Floats) -> float:
    """Return the third standardised moment, or 0 for a constant."""
    spread = float(y.std())
    return float(np.mean(((y - y.mean()) / spread) ** 3)) if spread else 0.0
