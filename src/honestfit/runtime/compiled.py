"""Compiling loops with numba. Importing this module costs 0.4 s, so callers wait until needed."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TypeVar, cast

import numba
from numba.core import event

from honestfit.runtime import progress

Loop = TypeVar("Loop", bound=Callable[..., object])


class _CompilingStage(event.Listener):
    """Shows a stage while numba compiles, which adds several seconds to the first run.

    Numba compiles on one thread at a time, and each function that a loop calls is a nested event.
    """

    def __init__(self) -> None:
        self._depth, self._stage = 0, ExitStack()

    def on_start(self, event: object) -> None:
        if not self._depth:
            self._stage.enter_context(progress.shared_stage("Compiling (first run only)"))
        self._depth += 1

    def on_end(self, event: object) -> None:
        self._depth -= 1
        if not self._depth:
            self._stage.close()


event.register("numba:compile", _CompilingStage())


def compiled(loop: Loop) -> Loop:
    """Compile a loop on first use, cache it on disk, and let it run without the GIL."""
    # Sums may be reordered, so that they vectorise; NaN keeps its meaning.
    jit = partial(numba.njit, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
    try:
        return cast(Loop, jit(cache=True)(loop))
    except RuntimeError:  # no folder can be written to
        return cast(Loop, jit()(loop))
