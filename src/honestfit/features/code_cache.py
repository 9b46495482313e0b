"""The level codes of a table's large categories, kept from one pass to the next.

Looking labels up among many levels costs more than all the rest of a pass, and a code is small.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from honestfit.arrays import Ints


class CodeCache:
    """Codes of one table under one layout, by category and by the row at which a batch starts."""

    def __init__(self, most_bytes: int = 0) -> None:
        self._room = most_bytes
        self._codes: dict[tuple[int, int], NDArray[np.int32]] = {}

    def codes(self, category: int, start: int, look_up: Callable[[], Ints]) -> Ints:
        """Return the codes that are kept, or else look them up and keep them if there is room."""
        if (kept := self._codes.get((category, start))) is not None:
            return kept.astype(np.int64)
        codes = look_up()
        if self._room >= 4 * len(codes):
            self._room -= 4 * len(codes)
            self._codes[category, start] = codes.astype(np.int32)
        return codes

    def __reduce__(self) -> tuple[type["CodeCache"], tuple[()]]:
        """Send a worker an empty cache with no room, since what it is sent must hold no rows."""
        return CodeCache, ()
