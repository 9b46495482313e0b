"""Passes that run on Dask. Workers summarise their parts, and only summaries travel."""

import copy
import importlib.util
import time
import uuid
import warnings
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

from honestfit.errors import InputError
from honestfit.runtime import progress
from honestfit.runtime.threads import Summary, serial_blas
from honestfit.tables.execution.runners import Runner, Task
from honestfit.tables.parts import Part

CONNECT_SECONDS = 5.0
WORKER_SECONDS = 30.0  # how long a cluster may be without workers
_POLL_SECONDS = 1.0


def connect(address: str | None) -> Runner:
    """Use the scheduler at `address`, or else the user's own client or Dask's local threads."""
    if not (importlib.util.find_spec("dask") and importlib.util.find_spec("distributed")):
        if address is None:
            return DaskRunner(None, owned=False)
        raise InputError("--scheduler needs Dask. Install it: pip install 'dask[distributed]'")
    import distributed

    if address is None:
        try:
            return DaskRunner(distributed.default_client(), owned=False)
        except ValueError:
            return DaskRunner(None, owned=False)
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Check the address, such as "
            "tcp://127.0.0.1:8786, or start one with `dask scheduler`."
        ) from error
    return DaskRunner(client, owned=True)


class DaskRunner(Runner):
    """Runs a pass on a client's cluster, or on Dask's own threads if there is no client.

    A client that is `owned` was opened for this table, and is closed with the runner.
    """

    local = False

    def __init__(self, client: Any, owned: bool) -> None:
        self._client = client
        self._disconnect = weakref.finalize(self, client.close) if owned else None

    def close(self) -> None:
        if self._disconnect:
            self._disconnect()
            self._client = None  # any later pass runs on Dask's own threads

    def reduce(
        self,
        tasks: Sequence[tuple[Task[Summary], Part]],
        merge: Callable[[Summary, Summary], Summary],
        label: str,
    ) -> Summary:
        """Summarise each part, and merge neighbours in a binary tree of tasks."""
        from dask.delayed import delayed

        from honestfit.tables.formats.partitions import Partition

        shared = delayed(_Tasks([task for task, _ in tasks]), name=_key("tasks"), traverse=False)

        def leaf(index: int, part: Part) -> Any:
            if isinstance(part, Partition):
                empty = _PartTask(index, part.given(None))
                return delayed(empty, name=_key("part"))(shared, part.inputs)
            return delayed(_PartTask(index, part), name=_key("part"))(shared)

        level = leaves = [leaf(index, part) for index, (_, part) in enumerate(tasks)]
        join = delayed(_MergeTask(merge), name=_key("merge"))
        while len(level) > 1:
            odd = level[-1:] if len(level) % 2 else []
            level = [join(*pair) for pair in zip(level[::2], level[1::2], strict=False)] + odd
        with progress.stage(label, len(leaves)) as advance:
            if self._client is None:
                total = _compute_here(level[0], leaves, advance)
            else:
                total = self._compute_there(level[0], leaves, advance)
        if isinstance(total, InputError):
            raise total
        return total  # type: ignore[no-any-return]

    def _compute_there(self, root: Any, leaves: list[Any], advance: Callable[[int], None]) -> Any:
        """Compute `root` on the cluster, counting finished leaves and explaining failures."""
        from dask.delayed import delayed
        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        # Holding the leaves' own futures would keep every summary in the workers' memory.
        done_marks = [delayed(_nothing)(leaf) for leaf in leaves]
        with warnings.catch_warnings():
            # What is large is the fitted models, so Dask's advice on loading data does not apply.
            warnings.filterwarnings("ignore", "Sending large graph")
            total, *pending = self._client.compute([root, *done_marks], optimize_graph=False)
        try:
            last_had_workers = time.monotonic()
            while not total.done():
                try:
                    total.exception(timeout=_POLL_SECONDS)
                except TimeoutError:
                    if self._client.nthreads():
                        last_had_workers = time.monotonic()
                    elif time.monotonic() - last_had_workers > WORKER_SECONDS:
                        raise InputError(
                            "The Dask cluster has no workers. Start some with `dask worker "
                            "ADDRESS`, in an environment that has honestfit."
                        ) from None
                waiting = [mark for mark in pending if not mark.done()]
                advance(len(pending) - len(waiting))
                pending = waiting
            advance(len(pending))
            return total.result()
        except KilledWorker as error:
            raise InputError(
                "Dask workers kept dying on the same rows. Give them more memory, or lower "
                "--memory, and check that they have honestfit installed."
            ) from error
        except ImportError as error:
            raise _other_code(error) from error
        except RuntimeError as error:  # how a scheduler reports a graph that it cannot unpickle
            if isinstance(error.__cause__, ImportError | AttributeError):
                raise _other_code(error.__cause__) from error
            raise
        except (CommClosedError, ConnectionError, CancelledError) as error:
            raise InputError(
                "The connection to the Dask scheduler was lost. Restart it and run again."
            ) from error
        finally:
            for future in (total, *pending):
                future.release()


def _compute_here(root: Any, leaves: list[Any], advance: Callable[[int], None]) -> Any:
    """Compute `root` with Dask's local scheduler, counting finished leaves."""
    from dask.callbacks import Callback

    keys = {leaf.key for leaf in leaves}
    with Callback(posttask=lambda key, *rest: advance(int(key in keys))):
        return root.compute(optimize_graph=False)


def _other_code(error: Exception) -> InputError:
    return InputError(
        f"The Dask cluster lacks some code ({error}). Install this version of honestfit on the "
        "scheduler and on every worker, and restart them."
    )


def _key(word: str) -> str:
    return f"honestfit_{word}-{uuid.uuid4().hex}"


def _nothing(summary: object) -> None:
    return None


class _Tasks:
    """Every part's task, as one node of the graph.

    The tasks share their fitted models, which may be large. In this form a worker receives them
    once in a pass, rather than once with each part.
    """

    def __init__(self, by_part: list[Task[Any]]) -> None:
        self.by_part = by_part


class _PartTask:
    """Summarises a part. An InputError is returned, so that the earliest row's error wins."""

    def __init__(self, index: int, part: Any) -> None:
        self.index, self.part = index, part

    def __call__(self, tasks: _Tasks, *inputs: Any) -> Any:
        task = tasks.by_part[self.index]
        try:
            with serial_blas():
                return task(self.part.given(*inputs) if inputs else self.part)
        except InputError as error:
            return InputError(str(error))


class _MergeTask:
    """Merges two summaries, or passes on the earlier of their errors."""

    def __init__(self, merge: Callable[[Any, Any], Any]) -> None:
        self.merge = merge

    def __call__(self, first: Any, later: Any) -> Any:
        for summary in (first, later):
            if isinstance(summary, InputError):
                return summary
        try:
            with serial_blas():
                # Dask may use an input again after a failure, and `merge` may overwrite it.
                return self.merge(copy.deepcopy(first), later)
        except InputError as error:
            return InputError(str(error))
