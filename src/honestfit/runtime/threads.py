"""The one policy for threads.

Independent items, such as batches and folds, run side by side with BLAS kept to one thread each,
because that shares the cores better than threaded BLAS does. A map inside a map runs inline. A
lone item runs on the calling thread and may use threaded BLAS, unless the table is small.
"""

import functools
import importlib
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from itertools import chain, islice
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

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
_blas_limit = ExitStack()


def thread_count() -> int:
    """Return how many cores this process may use. OMP_NUM_THREADS lowers the number."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, MAX_THREADS, int(asked) if asked.isdigit() else cores))


@functools.cache
def _blas_libraries() -> Any:
    importlib.import_module("scipy.linalg")  # it brings a BLAS of its own, which must be found too
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on the calling thread. This is safe to nest, and to enter from several threads."""
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_blas_libraries().limit(limits=1))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


def blas_for(rows: int) -> AbstractContextManager[None]:
    """Limit BLAS for a whole job on few rows, where its threads cost more than they save."""
    return serial_blas() if rows <= _FEW_ROWS else nullcontext()


def _mark_as_worker() -> None:
    _this_thread.is_worker = True


def ordered_map(work: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
    """Yield `work(item)` in order, with one item per thread in flight. Nested calls run inline."""
    threads, items = thread_count(), iter(items)
    first = list(islice(items, 2))
    items = chain(first, items)
    if threads == 1 or len(first) < 2 or getattr(_this_thread, "is_worker", False):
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
    """Return `work(item)` for every item, in order, showing progress under `label`.

    Items run side by side. Pass `parallel=False` only where that would be wrong: when they would
    not fit in memory together, are not safe on threads, or each use all the cores themselves.
    """
    return list(_with_progress(work, items, label, parallel))


def map_and_merge(
    work: Callable[[Item], Summary],
    items: Sequence[Item],
    merge: Callable[[Summary, Summary], Summary],
    label: str,
) -> Summary:
    """Compute `work(item)` side by side, merging each result into those before it."""
    with closing(_with_progress(work, items, label, True)) as summaries:
        return functools.reduce(merge, summaries)


def _with_progress(
    work: Callable[[Item], Value], items: Sequence[Item], label: str, parallel: bool
) -> Generator[Value, None, None]:
    with progress.stage(label, len(items)) as advance:
        for value in (ordered_map if parallel else map)(work, items):
            yield value
            advance(1)
