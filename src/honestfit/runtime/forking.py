"""Refusing work that would hang in a forked process.

A forked child inherits polars' pool of threads but none of the threads, so it waits for ever on the
first task that it gives them. Fitting and predicting plain numbers needs no polars, and works in
any process.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

from honestfit.errors import InputError

_POOL_THREADS = ("polars-0", "async-executor", "tokio-r")
_was_used = _pool_at_fork = _lost_pool = False


def require_polars() -> None:
    """Raise at once if polars would hang in this process."""
    global _was_used
    if _lost_pool:
        raise InputError(
            "This process was forked after its parent had used polars, as reading a table does, so "
            "this call would hang. Start workers with "
            "multiprocessing.get_context('spawn'), or use joblib."
        )
    _was_used = True


def _pool_is_running() -> bool:
    """Say whether polars has started its threads in this process.

    Linux lists a process's threads by name, which also shows the user's own calls to polars.
    Elsewhere, only our calls are known.
    """
    if sys.platform != "linux":
        return _was_used
    for thread in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # the thread has just ended
            if thread.read_text().startswith(_POOL_THREADS):
                return True
    return False


def _before_fork() -> None:
    global _pool_at_fork
    _pool_at_fork = _pool_is_running()


def _in_child() -> None:
    global _lost_pool
    _lost_pool |= _pool_at_fork


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
