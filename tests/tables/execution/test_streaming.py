"""Memory, streamed files and Dask give the same table and the same errors."""

import gc
import gzip
import importlib.util
import operator
import os
import socket
import tempfile
import time

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from clusters import cluster, worker_killer  # noqa: F401
from tables.support import read, values
from threadpoolctl import threadpool_info

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.runtime import progress
from honestfit.tables.execution import cluster as cluster_module
from honestfit.tables.formats.file_bytes import MOST_HELD_BYTES
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_xy

# ruff: noqa: F811
pytestmark = pytest.mark.usefixtures("small_parts")

ROWS = 150
COLUMNS = {
    "x": [str(row) for row in range(ROWS - 1)] + ["2.5"],
    "g": ["Male", 'two\n"lines"', "é"] * 49 + ["male", "rare", None],
    "code": ["01"] * 40 + ["A"] * 110,
    "day": ["03/04/2026"] * (ROWS - 1) + ["13/04/2026"],
    "late": [None] * (ROWS - 1) + ["7"],
}
FRAME = pl.DataFrame(COLUMNS)


@pytest.fixture(scope="module")
def expected():
    table = values(read(FRAME))
    assert (table["x"][-1], table["g"][-3], table["code"][0]) == (2.5, "Male", "01")
    return table


@pytest.fixture
def path(tmp_path):
    FRAME.write_csv(tmp_path / "t.csv")
    return tmp_path / "t.csv"


@pytest.mark.parametrize("memory", [1, 10**9])
@pytest.mark.parametrize("form", ["csv", "gzip", "cp1252", "parquet", "feather", "folder"])
def test_files_equal_memory(path, tmp_path, expected, form, memory):
    if form in ("gzip", "cp1252"):
        text = path.read_text(encoding="utf-8")
        path.write_bytes(gzip.compress(text.encode()) if form == "gzip" else text.encode(form))
    elif form == "folder":
        FRAME[:20].write_csv(path)
        FRAME[20:].write_parquet(tmp_path / "u.parquet")
        path = tmp_path
    elif form != "csv":
        (FRAME.write_parquet if form == "parquet" else FRAME.write_ipc)(path)
    source = read(path, memory=memory)
    assert source.streams == (memory == 1)
    assert values(source) == expected
    batches = list(source.batches([]))
    assert [batch.start for batch in batches[1:]] == [b.start + b.size for b in batches[:-1]]


def test_a_stray_quote_moves_no_cut(file):
    text = "a,b\n" + '5" pipe,1\n"x\ny",2\n' * 100
    assert values(read(file(text), memory=1))["a"] == ['5" pipe', "x\ny"] * 100


def test_a_temporary_copy_is_removed(file, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    label = "x" * (MOST_HELD_BYTES // 9)
    source = read(file(gzip.compress(("a,b\n" + f"{label},1\n" * 10).encode())), memory=1)
    assert values(source) == {"a": [label] * 10, "b": [1] * 10}
    assert len(list(tmp_path.glob("honestfit-*"))) == 1
    del source
    assert not list(tmp_path.glob("honestfit-*"))


def test_a_file_that_changes_between_passes(path):
    source = read(path, memory=1)
    FRAME[::-1].write_csv(path)
    os.utime(path, ns=(1, 1))
    with pytest.raises(InputError, match=r"t\.csv changed"):
        values(source)
    path.unlink()
    with pytest.raises(InputError, match="no longer there"):
        values(source)


@pytest.mark.parametrize("partitions", [1, 4])
def test_dask_frames_equal_memory(expected, partitions):
    frame = dd.from_pandas(pd.DataFrame(COLUMNS), npartitions=partitions)
    assert values(read(frame)) == expected


def test_dask_partitions_with_own_categories_and_no_rows():
    pieces = [pd.DataFrame({"g": pd.Categorical(g)}) for g in (["a", "b"], [], ["c", "a"])]
    frame = dd.from_map(lambda i: pieces[i], range(3), meta=pieces[0][:0], enforce_metadata=False)
    assert values(read(frame)) == {"g": ["a", "b", "c", "a"]}


def test_dask_x_with_y():
    frame = dd.from_pandas(pd.DataFrame({"a": range(9), "y": range(10, 19)}), npartitions=3)
    for y in (frame["y"], frame["y"].to_dask_array(), np.arange(10, 19)):
        source = open_xy(frame[["a"]], {"y": y}, ReadOptions(), Needs())
        assert values(source) == {"a": list(range(9)), "y": list(range(10, 19))}
    with pytest.raises(InputError, match="3 partitions"):
        open_xy(frame[["a"]], {"y": frame["y"].repartition(npartitions=2)}, ReadOptions(), Needs())


class Counting:
    total = done = 0

    def begin(self, label, total):
        self.total += total
        return 0

    def advance(self, handle, amount):
        self.done += amount

    def end(self, handle):
        pass


def test_workers_read_files_and_frames(cluster, path, expected):
    frame = dd.from_pandas(pd.DataFrame(COLUMNS), npartitions=3)
    for data in (path, frame):
        counting = Counting()
        with progress.listening(counting):
            source = read(data, scheduler=cluster.scheduler_address)
            assert values(source) == expected
            seen = source.reduce(
                [],
                lambda batch: {(os.getpid(), i["num_threads"]) for i in threadpool_info()},
                operator.or_,
            )
        assert {threads for _, threads in seen} == {1}
        assert os.getpid() not in dict(seen)
        assert counting.done == counting.total > 0
    del source
    gc.collect()  # a poll that timed out leaves a traceback that holds the runner
    deadline = time.monotonic() + 5
    while len(cluster.scheduler.clients) > 1 and time.monotonic() < deadline:
        time.sleep(0.05)
    assert list(cluster.scheduler.clients) == ["fire-and-forget"]


@pytest.mark.parametrize("bad", ["oops,1", "inf,1", "1", '1,"open'])
def test_every_route_gives_the_same_error(cluster, file, bad):
    path = file("a,b\n" + "1.5,2\n" * 300 + bad + "\n" + "1.5,2\n" * 300)
    messages = set()
    for options in ({}, {"memory": 1}, {"scheduler": cluster.scheduler_address}):
        with pytest.raises(InputError, match="line 302 of") as caught:
            values(read(path, **options))
        messages.add(str(caught.value))
    assert len(messages) == 1


def test_a_worker_dies_in_mid_run(cluster, path, tmp_path, expected):
    kill_once = worker_killer(cluster, tmp_path / "killed")

    def per_batch(batch):
        if batch.start > ROWS / 2:
            kill_once()
        return batch.numbers(["x"])[0].tolist()

    source = read(path, scheduler=cluster.scheduler_address)
    assert source.reduce(["x"], per_batch, operator.iadd) == expected["x"]
    assert (tmp_path / "killed").exists()


def test_an_unreachable_scheduler(path, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Cannot reach"):
            read(path, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_missing_extra(path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"dask\[distributed\]"):
        read(path, scheduler="unused")
