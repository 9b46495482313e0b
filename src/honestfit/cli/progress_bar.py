"""Progress on standard error: bars on a terminal, once the work has lasted a second."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from rich import progress as bars
from rich.console import Console

from honestfit.runtime import progress

_QUIET_SECONDS = 1.0


class _Bars:
    """Keeps count from the start, but loads rich only when there is something to show."""

    def __init__(self) -> None:
        self._lock, self._handles = threading.Lock(), count()
        self._stages: dict[int, dict[str, Any]] = {}
        self._tasks: dict[int, Any] = {}
        self._display: Any = None

    def appear(self) -> None:

        columns = (
            bars.SpinnerColumn(),
            "{task.description}",
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TimeRemainingColumn(),
        )
        with self._lock:
            self._display = bars.Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._tasks = {
                key: self._display.add_task(**stage) for key, stage in self._stages.items()
            }
            self._display.start()

    def vanish(self) -> None:
        if self._display is not None:
            self._display.stop()

    def begin(self, label: str, total: int) -> int:
        with self._lock:
            handle = next(self._handles)
            self._stages[handle] = {"description": label, "total": total, "completed": 0}
            if self._display is not None:
                self._tasks[handle] = self._display.add_task(**self._stages[handle])
            return handle

    def advance(self, handle: int, amount: int) -> None:
        with self._lock:
            self._stages[handle]["completed"] += amount
            if handle in self._tasks:
                self._display.advance(self._tasks[handle], amount)

    def end(self, handle: int) -> None:
        with self._lock:
            del self._stages[handle]
            if handle in self._tasks:
                self._display.remove_task(self._tasks.pop(handle))

    def announce(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)


@contextmanager
def shown_progress(*, enabled: bool = True) -> Iterator[None]:
    bars = _Bars()
    timer = threading.Timer(_QUIET_SECONDS, bars.appear)
    if enabled and sys.stderr.isatty():
        timer.start()
    try:
        with progress.listening(bars):
            yield
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()
        bars.vanish()
