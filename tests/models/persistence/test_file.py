import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx
from tables_of import mixed

import honestfit as hf

# Written by the first release. Never regenerate them: they prove that old files still open.
VERSION_1 = Path(__file__).parents[2] / "fixtures/models_v1"


@pytest.mark.parametrize("name", ["columns", "kernel", "lasso", "prior_kernel", "prior_columns"])
def test_version_1_files_predict_as_they_did(name, tmp_path):
    model, expected = hf.load(VERSION_1 / f"{name}.model"), pl.read_csv(VERSION_1 / "expected.csv")
    assert model.predict(VERSION_1 / "new.csv") == approx(expected[name].to_numpy(), rel=1e-9)
    low = model.predict_interval(VERSION_1 / "new.csv", 0.8)[:, 0]
    assert low == approx(expected[f"{name}_low"].to_numpy(), rel=1e-9)
    assert model.contains_rows == (name in ("kernel", "prior_kernel"))
    model.save(tmp_path / "again.model", with_rows=model.contains_rows)
    assert hf.load(tmp_path / "again.model").predict(VERSION_1 / "new.csv") == approx(
        expected[name].to_numpy()
    )


@pytest.mark.parametrize("rows", [60, 3200])
def test_a_saved_model_predicts_identically(rows, tmp_path):
    table = mixed(rows, gaps=0.05).with_columns(x1=pl.col("x1").fill_nan(-200))
    found = hf.audit(table, "y", order=2, trees=False, na=-200, save=tmp_path / "m")
    new = mixed(50, seed=1, levels=(4,)).with_columns(x1=pl.lit(-200))
    loaded = hf.load(tmp_path / "m")
    assert (loaded.predict_interval(new) == found.model.predict_interval(new)).all()
    assert (loaded.predict(new) == loaded.predict(new.with_columns(x1=None))).all()
    assert "unseen_level" in {finding.code for finding in loaded.check(new)}


def test_intervals_are_wider_where_the_noise_is_larger():
    def table(seed, rows):
        x, noise = np.random.default_rng(seed).normal(size=(2, rows))
        loud = np.arange(rows) % 4 == 0
        return pl.DataFrame({"x": x, "loud": loud, "y": 2 * x + noise * np.where(loud, 2, 0.3)})

    model, new = hf.audit(table(0, 500), "y", trees=False).model, table(1, 4000)
    low, high = model.predict_interval(new, 0.9).T
    inside = (low <= new["y"].to_numpy()) & (new["y"].to_numpy() <= high)
    for side in (new["loud"].to_numpy(), ~new["loud"].to_numpy()):
        assert inside[side].mean() == approx(0.9, abs=0.05)
    with pytest.raises(hf.InputError, match="cannot calibrate"):
        model.predict_interval(new, 0.9999)


def rewritten(change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(VERSION_1 / "columns.model") as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return buffer.getvalue()


def header_with(**fields):
    return rewritten(
        lambda name, data: json.dumps(json.loads(data) | fields) if name == "model.json" else data
    )


def object_array():
    np.save(buffer := io.BytesIO(), np.array([{}], dtype=object))
    return buffer.getvalue()


WHOLE = (VERSION_1 / "columns.model").read_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a honestfit model"),
        (WHOLE[: len(WHOLE) // 2], "cut short"),
        (WHOLE[:-900] + bytes(300) + WHOLE[-600:], "damaged"),
        (pickle.dumps({"model": 1}), "not a honestfit model"),
        (header_with(format_version=3), "newer"),
        (header_with(format="other"), "not a honestfit model"),
        (header_with(model={"type": "Path", "fields": {}}), "not a honestfit model"),
        (rewritten(lambda name, data: object_array() if name == "0.npy" else data), "damaged"),
    ],
    ids=range(8),
)
def test_bad_files_are_refused(tmp_path, content, message):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(hf.InputError, match=message):
        hf.load(tmp_path / "m")


@pytest.mark.parametrize("word", ["NA", "None"])
def test_a_gap_and_the_word_that_pandas_reads_as_one_are_the_same_level(word):
    words = mixed(60).with_columns(pl.col("c0").replace("level1", word))
    gaps = words.with_columns(pl.col("c0").replace(word, None))
    for table in (words, gaps):
        model = hf.ladder(table, "y", order=1).rung(1)
        assert model.predict(gaps) == approx(model.predict(words))


def test_a_gap_is_not_north_america():
    table = pl.DataFrame({"region": ["EU", "NA", "AS"] * 2, "y": [1, 10, 4, 3, 12, 6]})
    result = hf.ladder(table, "y")
    assert result.rung(1).predict({"region": ["NA", None]}) == approx([11, 6])
    assert not result.run.reading
    assert (
        "--na NA"
        in hf.ladder(table.with_columns(region=pl.Series(["m", "NA", "f"] * 2)), "y").run.reading[0]
    )


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_row_of_gaps_between_others_is_predicted(suffix, tmp_path):
    table = mixed(30)
    model = hf.ladder(table, "y", order=1).rung(1)
    gaps = table.clear(1)
    new = pl.concat([table[:2], gaps, table[2:4]])
    padded, path = pl.concat([new, gaps, gaps]), tmp_path / f"new.{suffix}"
    (padded.write_csv if suffix == "csv" else padded.write_excel)(path)
    assert model.predict(path) == approx(model.predict(new))


@pytest.mark.parametrize("name", ["blend", "prior", "formula"])
def test_version_2_files_predict_as_they_did(name):
    folder = VERSION_1.with_name("models_v2")
    model, expected = hf.load(folder / f"{name}.model"), pl.read_csv(folder / "expected.csv")
    # The blend's network works in single precision.
    assert model.predict(folder / "new.csv") == approx(expected[name].to_numpy(), rel=1e-4)
    low = model.predict_interval(folder / "new.csv")[:, 0]
    assert low == approx(expected[f"{name}_low"].to_numpy(), rel=1e-4)
