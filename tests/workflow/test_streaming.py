"""Memory, files and Dask give the same answers, however the rows are cut."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from slow_fits import flatten
from tables_of import mixed

import honestfit as hf
from honestfit.data import keys
from honestfit.features import prepare

ROWS = 4000


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    return mixed(ROWS, gaps=0.01).with_columns(
        c0=pl.when(pl.int_range(ROWS).is_between(3000, 3020)).then(pl.lit("late")).otherwise("c0"),
        y=pl.when(pl.int_range(ROWS) % 97 > 0).then("y"),
        site=rng.integers(300, size=ROWS),
        w=rng.uniform(0.5, 2, ROWS),
    )


@pytest.fixture
def streamed(monkeypatch):
    """Too many rows to hold, so every pass goes through the source."""
    monkeypatch.setattr(prepare, "sample_rows", lambda columns: 1500)


def in_pieces(table, folder, cuts, suffix):
    folder.mkdir()
    for index, (start, stop) in enumerate(zip([0, *cuts], [*cuts, table.height], strict=True)):
        getattr(table[start:stop], f"write_{suffix}")(folder / f"part{index}.{suffix}")
    return folder


def numbers(result):
    return flatten(result.to_dict())


OPTIONS = [
    {"drop": ["site", "w"], "test_size": 0.2, "formula": "y ~ x0 * x2 + c0"},
    {"group": "site", "weights": "w", "test_size": 0.2, "formula": "y ~ x0 + c0"},
    {"time": "site", "drop": "w", "rows": 3500},
]


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize("options", OPTIONS)
def test_batches_and_formats_change_nothing(table, tmp_path, options):
    whole = hf.audit(table, "y", order=2, trees=False, **options)
    for name, cuts in (("csv", [7, 1900, 3001]), ("parquet", [2500])):
        folder = in_pieces(table, tmp_path / name, cuts, name)
        found = hf.audit(folder, "y", order=2, trees=False, **options)
        assert found.recommended.name == whole.recommended.name
        assert flatten(found.to_dict()["ladder"]) == approx(
            flatten(whole.to_dict()["ladder"]), rel=1e-9
        )
        assert numbers(found) == approx(numbers(whole), rel=1e-5, abs=1e-8)


def test_streamed_rungs_equal_held_ones(table, tmp_path, request):
    options = {"order": 3, "weights": "w", "drop": "site", "test_size": 0.1}
    held = hf.ladder(table, "y", **options)
    request.getfixturevalue("streamed")
    found = hf.ladder(in_pieces(table, tmp_path / "parts", [900, 2000], "csv"), "y", **options)
    assert numbers(found) == approx(numbers(held), rel=1e-9)
    assert found.rung(2).residuals == approx(held.rung(2).residuals)


@pytest.mark.usefixtures("streamed")
def test_groups_too_many_to_list_still_stay_together(table, tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "MAX_LISTED_KEYS", 50)
    found = hf.audit(table, "y", group="site", order=1, trees=False, oof=tmp_path / "oof.csv")
    oof = pl.read_csv(tmp_path / "oof.csv")
    folds = oof.with_columns(site=table["site"].gather(oof["row"] - 1)).group_by("site").n_unique()
    assert (folds["fold"] == 1).all()
    assert (found.folds, found.rung(1).loo_scheme) == (10, "group folds")
    assert found.rung(1).loo.r2 == approx(found.candidate("rung 1").cv.r2)
