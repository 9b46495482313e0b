import csv

import polars as pl
import pytest

from honestfit.errors import InputError
from honestfit.tables.writing import safe_cell, write_csv

RISKY = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =1", "\t1", "\r=1", "＝1", "-1\n=2"]
ORDINARY = ["007", "-3.5", "+1e5", "a-b", "1234567890123456789", "x,=1", "é"]


def test_no_text_becomes_a_formula(tmp_path):
    frame = pl.DataFrame({"=id": RISKY + ORDINARY, "y": -1.5})
    write_csv([frame[:3], frame[3:]], tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="", encoding="utf-8") as stream:
        header, *rows = csv.reader(stream)
    expected = ["'" + text for text in RISKY] + ORDINARY
    assert header == ["'=id", "y"]
    assert rows == [[text, "-1.5"] for text in expected]
    assert [safe_cell(text) for text in RISKY + ORDINARY] == expected


def test_standard_output(capsys):
    write_csv(
        [pl.DataFrame({"g": pl.Series(["=a", None], dtype=pl.Categorical), "y": [1, 2]})], None
    )
    assert capsys.readouterr().out == "g,y\n'=a,1\n,2\n"


def test_a_failure_spares_the_earlier_file(file):
    def frames():
        yield pl.DataFrame({"y": [1]})
        raise InputError("bad row")

    path = file("earlier")
    with pytest.raises(InputError, match="bad row"):
        write_csv(frames(), path)
    assert [(found.name, found.read_text()) for found in path.parent.iterdir()] == [
        ("t.csv", "earlier")
    ]


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    write_csv([pl.DataFrame({"a": [1]})], "~/out.csv")
    assert (tmp_path / "out.csv").read_text() == "a\n1\n"
