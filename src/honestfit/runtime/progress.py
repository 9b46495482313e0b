"""Progress events. Work announces them here, and `progress_bar` draws them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol


class Listener(Protocol):
    def begin(self, label: str, total: int | None) -> int:
        """Start a stage of `total` steps, if their number is known, and return a handle for it."""

    def advance(self, handle: int, amount: int) -> None: ...

    def end(self, handle: int) -> None: ...

    def announce(self, message: str) -> None:
        """Show a line before long work starts."""


_current = threading.local()
_all_listeners: list[Listener] = []  # of every thread


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send this thread's events to `listener`."""
    _current.listener = listener
    _all_listeners.append(listener)
    try:
        yield
    finally:
        _all_listeners.remove(listener)
        _current.listener = None


def has_listener() -> bool:
    return getattr(_current, "listener", None) is not None


def announce(message: str) -> None:
    if listener := getattr(_current, "listener", None):
        listener.announce(message)


@contextmanager
def stage(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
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


@contextmanager
def shared_stage(label: str) -> Iterator[None]:
    """Show a stage that holds up every thread, whichever of them is doing its work."""
    with ExitStack() as stages:
        for listener in tuple(_all_listeners):
            stages.callback(listener.end, listener.begin(label, None))
        yield
