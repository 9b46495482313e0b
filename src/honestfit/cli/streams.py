"""The standard streams of the command's own process."""

import io
import os
import sys
from contextlib import suppress
from typing import Any

_STDERR = 2


class _ForgivingStream(io.FileIO):
    """A stream that ignores failed writes, since an unread message is no reason to stop."""

    def write(self, message: Any) -> int:
        with suppress(OSError):
            super().write(message)
        return len(message)


def prepare_streams() -> None:
    """Make results UTF-8 and messages safe to write, and keep libraries' panics off the screen."""
    # The descriptor of a closed stream would otherwise be given to the next file that is opened.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= _STDERR:
        pass
    encoding = sys.stderr.encoding if sys.stderr else "utf-8"
    messages = _ForgivingStream(os.dup(_STDERR), "w")
    sys.stderr = io.TextIOWrapper(messages, encoding, "backslashreplace", line_buffering=True)
    # A Rust library prints its panic to descriptor 2, before raising the error that we then report.
    os.dup2(spare, _STDERR)
    os.close(spare)
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
