"""Compiling loops with numba. Importing this module costs 0.4 s, so callers wait until needed."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import numba

Loop = TypeVar("Loop", bound=Callable[..., object])


def compiled(loop: Loop) -> Loop:
    """Compile a loop on first use, cache it on disk, and let it run without the GIL."""
    # Sums may be reordered, so that they vectorise; NaN keeps its meaning.
    jit = partial(numba.njit, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
    try:
        return cast(Loop, jit(cache=True)(loop))
    except RuntimeError:  # no folder can be written to
        return cast(Loop, jit()(loop))
