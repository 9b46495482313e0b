"""A real Dask cluster on loopback. Use it with `from clusters import cluster  # noqa: F401`."""

import os
import signal
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two single-threaded worker processes. A killed one is replaced by its nanny."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path_factory.mktemp("dask")),
        silence_logs=50,
    ) as running:
        yield running


def worker_killer(cluster, marker: Path):
    """A function for tasks to call. The first of this cluster's workers to call it dies at once."""
    workers = {nanny.pid for nanny in cluster.workers.values()}

    def kill_once():
        if os.getpid() in workers:
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)

    return kill_once
