"""Temporary files, which are removed even if the process is told to end.

By default SIGTERM ends Python without running any clean-up, which would leave a copy of the user's
data or a partial output behind. While such a file exists, and unless the program handles the signal
itself, a handler removes the file and then ends the process as the signal would have.
"""

import os
import signal
import threading
from pathlib import Path
from types import FrameType

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_paths: set[Path] = set()


def register(path: Path) -> None:
    """Note a temporary file. Call this before creating it."""
    _paths.add(path)
    _replace_handler(signal.SIG_DFL, _remove_all_and_end)


def remove(path: Path) -> None:
    """Remove a file that this process has registered, if it is still there."""
    if path in _paths:
        path.unlink(missing_ok=True)
        _paths.discard(path)
    if not _paths:
        _replace_handler(_remove_all_and_end, signal.SIG_DFL)


def _remove_all_and_end(number: int, frame: FrameType | None) -> None:
    for path in list(_paths):
        path.unlink(missing_ok=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _replace_handler(old: object, new: "signal._HANDLER") -> None:
    """Replace the handler of each signal that has `old`. Only the main thread may do this."""
    if threading.current_thread() is threading.main_thread():
        for number in _SIGNALS:
            if signal.getsignal(number) == old:
                signal.signal(number, new)


def _leave_to_parent() -> None:
    """Forget the files in a forked child, since they are its parent's to remove."""
    _paths.clear()
    _replace_handler(_remove_all_and_end, signal.SIG_DFL)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
