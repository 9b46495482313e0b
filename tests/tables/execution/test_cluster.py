"""Whole jobs on Dask frames, and on a real cluster that loses a worker."""

import dask.dataframe as dd
import polars as pl
import pytest
from clusters import cluster, worker_killer  # noqa: F401
from pytest import approx
from slow_fits import flatten
from tables_of import mixed

import honestfit as hf
from honestfit.features import prepare

OPTIONS = {"order": 2, "test_size": 0.2, "trees": False}


@pytest.fixture(autouse=True)
def streamed(monkeypatch):
    monkeypatch.setattr(prepare, "sample_rows", lambda columns: 1500)


@pytest.fixture(scope="module")
def table():
    late = pl.int_range(4000) > 3950
    return mixed(4000).with_columns(c0=pl.when(late).then(pl.lit("late")).otherwise("c0"))


def assert_same(found, expected):
    ours, theirs = found.to_dict(), expected.to_dict()
    assert flatten(ours["ladder"]) == approx(flatten(theirs["ladder"]), rel=1e-9)
    assert flatten(ours) == approx(flatten(theirs), rel=1e-5, abs=1e-8)


def test_a_dask_frame_gives_the_verdict_of_memory(table):
    frame = dd.from_pandas(table.to_pandas(), npartitions=3)
    found, expected = (hf.audit(data, "y", **OPTIONS) for data in (frame, table))
    assert_same(found, expected)
    assert found.model.predict(frame) == approx(expected.model.predict(table), abs=1e-5)


def test_workers_that_read_the_files_give_the_verdict_of_memory(table, tmp_path, cluster):  # noqa: F811
    for index, part in enumerate(table.iter_slices(1300)):
        part.write_parquet(tmp_path / f"part{index}.parquet")
    found = hf.audit(tmp_path, "y", scheduler=cluster.scheduler_address, **OPTIONS)
    assert_same(found, hf.audit(table, "y", **OPTIONS))


def test_a_worker_killed_in_mid_run_changes_nothing(table, tmp_path, cluster):  # noqa: F811
    marker = tmp_path / "killed"
    kill_once, reads = worker_killer(cluster, marker), tmp_path / "reads"

    def read(part):
        with reads.open("a") as log:
            log.write(".")
        if reads.stat().st_size > 14:  # well into the passes over the rows
            kill_once()
        return part

    whole = dd.from_pandas(table.to_pandas(), npartitions=4)
    frame = whole.map_partitions(read, meta=whole._meta)
    found = hf.ladder(frame, "y", scheduler=cluster.scheduler_address)
    assert marker.exists()
    assert_same(found, hf.ladder(table, "y"))
