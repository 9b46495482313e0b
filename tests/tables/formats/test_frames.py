"""Tables that are already in memory."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from tables.support import kinds, read, values

from honestfit.errors import InputError
from honestfit.options.reading import ReadOptions
from honestfit.tables.needs import Needs
from honestfit.tables.opening import open_xy

COLUMNS = {"x": [1.5, None, 3.0], "g": ["a", " a", None], "n": [1, 2, 3]}
TABLE = {**COLUMNS, "g": ["a", "a", None]}


def pair(X, **extras):
    return open_xy(X, extras, ReadOptions(), Needs())


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_frames(make):
    assert values(read(make(COLUMNS))) == TABLE


@pytest.mark.parametrize("make", [list, lambda rows: np.array(rows, dtype=object)])
def test_rows(make):
    rows = list(zip(*COLUMNS.values(), strict=True))
    assert values(read(make(rows))) == dict(zip(["x0", "x1", "x2"], TABLE.values(), strict=True))


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (pd.array([1, None], dtype="Int64"), "number", [1, None]),
        (pd.array([True, None], dtype="boolean"), "number", [1, None]),
        (np.array([True, None]), "number", [1, None]),
        (np.array([200, 3], dtype=np.uint8), "number", [200, 3]),
        (np.array([1, "2.5"], dtype=object), "number", [1, 2.5]),
        (pd.array(["a", None], dtype="string[python]"), "category", ["a", None]),
        (pd.Categorical([2.0, None]), "category", ["2", None]),
        (pd.Categorical([None, None]), "category", [None, None]),
        (pd.cut([1, 3], [0, 2, 4]), "category", ["(0, 2]", "(2, 4]"]),
        (pd.to_datetime(["1970-01-02 12:00", None]), "date", [1.5, None]),
        (pd.to_datetime(["1970-01-02 02:00+02:00", None]), "date", [1, None]),
        (pd.PeriodIndex(["1970-02", None], freq="M"), "date", [31, None]),
        (pd.to_timedelta(["12h", None]), "number", [0.5, None]),
    ],
)
def test_pandas_types(cells, kind, expected):
    source = read(pd.DataFrame({7: cells}))
    assert (kinds(source), values(source)) == ({"7": kind}, {"7": expected})


def test_declared_gaps_and_wanted_kinds():
    data = {"x": np.float32([-99.9, 0.5]), "g": np.float32([0.1, 2]), "d": np.array([19700102] * 2)}
    source = read(data, Needs({"g": "category", "d": "date"}), na=[-99.9])
    assert values(source) == {"x": [None, 0.5], "g": ["0.1", "2"], "d": [1, 1]}


@pytest.mark.parametrize("make", [list, lambda ids: pd.array(ids, dtype="Int64"), pl.Series])
def test_long_ids_beside_a_gap_stay_distinct(make):
    ids = [2**62, 2**62 + 1, None]
    source = read({"id": make(ids)}, Needs({"id": "category"}))
    assert values(source)["id"] == [str(2**62), str(2**62 + 1), None]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "must be a path"),
        ({}, "no columns"),
        (np.empty((0, 2)), "no rows"),
        (np.ones((2, 2, 2)), "shape"),
        ([[1, 2], [3]], "differ in length"),
        ({"a": [1, 2], "b": [1]}, "'b' has 1 values"),
        ({"a": [1j]}, "complex"),
        (pl.DataFrame({"a": [[1], [2]]}), "--drop a"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "both called"),
        ({"a": [1.0, np.inf]}, "'a' is infinite in row 2"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(InputError, match=message):
        values(read(data))


def test_pairing():
    X = pd.DataFrame({"a": [1, 2, 3]}, index=[5, 6, 7])
    y = pd.Series([10, 20, 30], index=X.index)
    for target in (y, y.to_frame(), y.to_numpy()[:, None], y.reset_index(drop=True), list(y)):
        assert values(pair(X, y=target)) == {"a": [1, 2, 3], "y": [10, 20, 30]}
    for extras, message in [
        ({"y": y[::-1]}, "different orders"),
        ({"y": y[:2]}, "3 rows, but 'y' has 2"),
        ({"y": np.ones((3, 2))}, "one column"),
        ({"a": y}, "already has a column 'a'"),
    ]:
        with pytest.raises(InputError, match=message):
            pair(X, **extras)


@pytest.mark.parametrize("make", [np.asarray, pd.DataFrame])
def test_a_large_matrix_is_never_copied_whole(make):
    matrix = np.random.default_rng(0).random((600_000, 10))
    data = make(matrix)
    tracemalloc.start()
    source = read(data)
    names = list(kinds(source))
    total = sum(batch.numbers(names).sum(axis=1) for batch in source.batches(names))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.nbytes / 4
    np.testing.assert_allclose(total, matrix.sum(axis=0))


def test_pandas_needs_no_pyarrow():
    script = """
import sys
sys.modules["pyarrow"] = None
import pandas as pd
from honestfit.tables.opening import Needs, ReadOptions, open_table
def first(data):
    return next(open_table(pd.DataFrame({"a": data}), ReadOptions(), Needs()).batches(["a"]))
print(first([1.5]).numbers(["a"]).item(), first(["x"]).labels("a").names)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.strip() == "1.5 ['x']", run.stderr
