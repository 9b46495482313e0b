"""Progress events. The library only announces them; the command line draws them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol


class Listener(Protocol):
    def begin(self, label: str, total: int) -> int:
        """Start a stage and return a handle for it."""

    def advance(self, handle: int, amount: int) -> None: ...

    def end(self, handle: int) -> None: ...

    def announce(self, message: str) -> None:
        """Show a line before long work starts."""


_current = threading.local()


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send this thread's events to `listener`."""
    _current.listener = listener
    try:
        yield
    finally:
        _current.listener = None


def announce(message: str) -> None:
    if listener := getattr(_current, "listener", None):
        listener.announce(message)


@contextmanager
def stage(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that marks some of `total` steps as done."""
    listener: Listener | None = getattr(_current, "listener", None)
    if listener is None:
        yield lambda amount: None
        return
    handle = listener.begin(label, total)
    try:
        yield lambda amount: listener.advance(handle, amount)
    finally:
        listener.end(handle)
