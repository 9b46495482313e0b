"""Each feature's passes over a table, on worker processes and in one process."""

import time

import numpy as np
import polars as pl
import pytest
from clusters import cluster  # noqa: F401
from pytest import approx
from slow_fits import flatten

import honestfit as hf
from honestfit.features import prepare

ROWS = 900


@pytest.fixture(autouse=True)
def streamed(monkeypatch):
    monkeypatch.setattr(prepare, "sample_rows", lambda columns: ROWS // 2)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, ROWS))
    shop, subject = rng.integers(0, 250, ROWS), rng.integers(0, 60, ROWS)
    measured = rng.normal(size=(4, 60))[:, subject] + 0.02 * rng.normal(size=(4, ROWS))
    columns = {
        "a": a,
        "b": pl.Series(np.where(rng.random(ROWS) < 0.05, np.nan, b), nan_to_null=True),
        "shop": [f"s{each}" for each in shop],
        "zip": rng.integers(100, 112, ROWS),
        "fold": rng.integers(0, 2, ROWS),
        "w": rng.uniform(0.5, 2, ROWS),
        "y": a + noise + rng.normal(size=250)[shop],
        "count": rng.poisson(np.exp(a / 2)),
        "sold": np.where(a + noise > 0, "yes", "no"),
        "score": rng.normal(size=60)[subject] + 0.3 * noise,
    }
    return pl.DataFrame(columns | {f"m{j}": values for j, values in enumerate(measured)})


def on_dask_and_here(job, table, folder, cluster, target, **options):  # noqa: F811
    """Run a job on two files that workers read, and on the same rows in this process."""
    for index, part in enumerate(table.iter_slices(ROWS // 2 + 50)):
        part.write_parquet(folder / f"part{index}.parquet")
    found = job(folder, target, order=1, scheduler=cluster.scheduler_address, **options)
    expected = job(table, target, order=1, **options)
    assert flatten(found.to_dict()) == approx(flatten(expected.to_dict()), rel=1e-5, abs=1e-8)
    return found, expected


def test_two_levels_with_pooled_categories_and_codes(table, tmp_path, cluster):  # noqa: F811
    rows = table.select("sold", "a", "b", "shop", "zip", "fold", "w")
    options = {"folds": "fold", "weights": "w", "quick": True}
    found, expected = on_dask_and_here(hf.audit, rows, tmp_path, cluster, "sold", **options)
    assert found.oof.to_numpy()[:, 3:] == approx(expected.oof.to_numpy()[:, 3:], abs=1e-6)
    assert found.model.predict(rows) == approx(expected.model.predict(rows), abs=1e-6)


def test_the_blend_of_counts_under_another_metric(table, tmp_path, cluster):  # noqa: F811
    rows = table.select("count", "a", "b", "fold")
    options = {"folds": "fold", "metric": "rmsle", "use": "blend"}
    found, _ = on_dask_and_here(hf.audit, rows, tmp_path, cluster, "count", **options)
    assert found.recommended.name == "blend"


def test_a_poisson_formula_with_groups_and_a_step(table, tmp_path, cluster):  # noqa: F811
    rows = table.select("count", "a", "b", "zip", "w", "shop")
    formula = "count ~ poly(a, 2) + offset(log(w))"
    options = {"formula": formula, "add": "bs(b, df=4) + C(zip)", "family": "poisson"}
    found, _ = on_dask_and_here(
        hf.ladder, rows, tmp_path, cluster, "count", group="shop", **options
    )
    assert len(found.steps) == 2


def test_related_rows(table, tmp_path, cluster):  # noqa: F811
    rows = table.select("score", "m0", "m1", "m2", "m3")
    found, _ = on_dask_and_here(hf.ladder, rows, tmp_path, cluster, "score")
    assert "related_rows" in [finding.code for finding in found.findings]


def test_a_result_keeps_no_connection_open(table, tmp_path, cluster):  # noqa: F811
    found, expected = on_dask_and_here(hf.ladder, table.select("y", "a"), tmp_path, cluster, "y")
    deadline = time.monotonic() + 5
    while len(cluster.scheduler.clients) > 1 and time.monotonic() < deadline:
        time.sleep(0.05)
    assert list(cluster.scheduler.clients) == ["fire-and-forget"]
    assert found.rung(1).fitted == approx(expected.rung(1).fitted)
