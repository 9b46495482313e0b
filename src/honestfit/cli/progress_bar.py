"""Progress on standard error: bars on a terminal, once the work has lasted a second."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from honestfit.runtime import progress
from honestfit.views.text import plain_text

_QUIET_SECONDS = 1.0


class _Bars:
    """A listener that counts every stage from its start, but draws nothing until `show`."""

    def __init__(self) -> None:
        self._display = bars.Progress(
            bars.SpinnerColumn(),
            bars.TextColumn("{task.description}", markup=False),  # it may hold a file's name
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            disable=True,
        )

    def show(self) -> None:
        self._display.disable = False
        self._display.start()

    def hide(self) -> None:
        if not self._display.disable:
            self._display.stop()

    def begin(self, label: str, total: int) -> int:
        return self._display.add_task(plain_text(label), total=total)

    def advance(self, handle: int, amount: int) -> None:
        self._display.advance(bars.TaskID(handle), amount)

    def end(self, handle: int) -> None:
        self._display.remove_task(bars.TaskID(handle))

    def announce(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)


@contextmanager
def shown_progress(*, enabled: bool = True) -> Iterator[None]:
    """Show the progress of the enclosed work. Announcements are printed even without bars."""
    listener = _Bars()
    timer = threading.Timer(_QUIET_SECONDS, listener.show)
    if enabled and sys.stderr.isatty():
        timer.start()
    try:
        with progress.listening(listener):
            yield
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()
        listener.hide()
