"""Progress on standard error: bars on a terminal, once the work has lasted a second."""

import multiprocessing
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import count
from typing import TYPE_CHECKING, Any

from honestfit.runtime import progress

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_QUIET_SECONDS = 1.0


class _Bars:
    """A listener that counts from the start, and draws a bar per stage once it has appeared."""

    def __init__(self) -> None:
        self._lock, self._handles = threading.Lock(), count()
        self._stages: dict[int, dict[str, Any]] = {}
        self._tasks: dict[int, TaskID] = {}
        self._display: Progress | None = None

    def appear(self) -> None:
        """Start drawing. Only now is rich imported, so that a short call does not pay for it."""
        from rich import progress as bars
        from rich.console import Console

        columns = (
            bars.SpinnerColumn(),
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TimeRemainingColumn(),
        )
        # What a user's estimator prints to the same terminal is moved above the bars.
        display = bars.Progress(
            *columns,
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=_is_terminal(sys.stdout),
        )
        with self._lock:
            self._tasks = {key: display.add_task(**stage) for key, stage in self._stages.items()}
            self._display = display
            display.start()

    def vanish(self) -> None:
        if self._display is not None:
            self._display.stop()

    def begin(self, label: str, total: int | None) -> int:
        description = "".join(filter(str.isprintable, label))  # it may hold a file's name
        with self._lock:
            handle = next(self._handles)
            self._stages[handle] = {"description": description, "total": total, "completed": 0}
            if self._display is not None:
                self._tasks[handle] = self._display.add_task(**self._stages[handle])
            return handle

    def advance(self, handle: int, amount: int) -> None:
        with self._lock:
            self._stages[handle]["completed"] += amount
            if self._display is not None:
                self._display.advance(self._tasks[handle], amount)

    def end(self, handle: int) -> None:
        with self._lock:
            del self._stages[handle]
            if self._display is not None:
                self._display.remove_task(self._tasks.pop(handle))

    def announce(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)


@contextmanager
def shown_progress(title: str, *, enabled: bool = True) -> Iterator[None]:
    """Print this thread's announcements, and draw its stages if standard error is a terminal.

    A first line, `title`, stays throughout, so that work between stages does not look like a hang.
    """
    listener = _Bars()
    timer = threading.Timer(_QUIET_SECONDS, listener.appear)
    if enabled and _is_terminal(sys.stderr):
        timer.start()
    try:
        with progress.listening(listener), progress.stage(title):
            yield
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()
        listener.vanish()


def progress_on_terminal(title: str) -> AbstractContextManager[None]:
    """Show the progress of a Python call, and print nothing unless a person is watching it.

    Calls on other threads or in child processes show none, since their bars would overlap.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    is_main = is_main_thread and multiprocessing.parent_process() is None
    if is_main and _is_terminal(sys.stderr) and not progress.has_listener():
        return shown_progress(title)
    return nullcontext()


def _is_terminal(stream: Any) -> bool:
    """Say whether a stream is a terminal. A host program may set it to None, or to a logger."""
    return hasattr(stream, "isatty") and bool(stream.isatty())
