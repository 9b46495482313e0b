"""Ordered parallel maps. Batches and folds share the cores better than threaded BLAS does."""

import functools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from typing import Any, TypeVar

from honestfit.runtime import progress

Item = TypeVar("Item")
Value = TypeVar("Value")
Summary = TypeVar("Summary")

# Every thread holds a batch and its summary, so the count is also a memory bound.
MAX_THREADS = 8
_FEW_ROWS = 700

_this_thread = threading.local()
_blas_lock = threading.Lock()
_blas_users = 0
_blas_limits: dict[bool, Any] = {}


def thread_count() -> int:
    """The cores that this process may use; OMP_NUM_THREADS lowers it."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, MAX_THREADS, int(asked) if asked.isdigit() else cores))


@functools.cache
def _blas_libraries(with_scipy: bool) -> Any:
    """Looked up again once scipy is loaded, because it brings a BLAS of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on the calling thread. Safe to nest and to enter from several threads."""
    global _blas_users
    with _blas_lock:
        with_scipy = "scipy.linalg" in sys.modules
        if with_scipy not in _blas_limits:
            _blas_limits[with_scipy] = _blas_libraries(with_scipy).limit(limits=1)
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            while not _blas_users and _blas_limits:
                _blas_limits.popitem()[1].restore_original_limits()


def blas_for(rows: int) -> AbstractContextManager[None]:
    """For a whole job. On few rows, waking BLAS's threads costs more than they save."""
    return serial_blas() if rows <= _FEW_ROWS else nullcontext()


def _mark_as_worker() -> None:
    _this_thread.is_worker = True


def ordered_map(work: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
    """Yield `work(item)` in order, with one item per thread in flight. Nested calls run inline."""
    threads = thread_count()
    if threads == 1 or getattr(_this_thread, "is_worker", False):
        yield from map(work, items)
        return
    with serial_blas(), ThreadPoolExecutor(threads, initializer=_mark_as_worker) as pool:
        running: deque[Future[Value]] = deque()
        try:
            for item in items:
                running.append(pool.submit(work, item))
                if len(running) > threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()


def map_list(
    work: Callable[[Item], Value], items: Sequence[Item], label: str, *, parallel: bool = True
) -> list[Value]:
    """`ordered_map` with progress. Pass `parallel=False` for work too small to release the GIL."""
    return list(_with_progress(work, items, label, parallel))


def map_and_merge(
    work: Callable[[Item], Summary],
    items: Sequence[Item],
    merge: Callable[[Summary, Summary], Summary],
    label: str,
) -> Summary:
    """`ordered_map` with progress, merging each summary into those before it as it arrives."""
    with closing(_with_progress(work, items, label, True)) as summaries:
        return functools.reduce(merge, summaries)


def _with_progress(
    work: Callable[[Item], Value], items: Sequence[Item], label: str, parallel: bool
) -> Generator[Value, None, None]:
    with progress.stage(label, len(items)) as advance:
        for value in (ordered_map if parallel and len(items) > 1 else map)(work, items):
            yield value
            advance(1)
