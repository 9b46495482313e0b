"""Workbooks, columnar files, Stata, SPSS, folders, and damaged copies of them."""

import datetime
import gzip
import random

import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from tables.support import kinds, read, said, values

from honestfit.errors import InputError
from honestfit.tables.needs import Needs

FRAME = pl.DataFrame(
    {
        "x": [1 / 3, None, 1.25e-12],
        "g": ["a", "NA", "b"],
        "paid": [True, False, True],
        "day": [datetime.date(1970, 1, day) for day in (2, 3, 4)],
    }
)
TABLE = {**FRAME.to_dict(as_series=False), "day": [1, 2, 3]}
WRITERS = {
    "t.xlsx": FRAME.write_excel,
    "t.parquet": FRAME.write_parquet,
    "t.feather": FRAME.write_ipc,
    "t.csv": FRAME.write_csv,
    "t.csv.gz": lambda path: path.write_bytes(gzip.compress(FRAME.write_csv().encode())),
    "t.dta": lambda path: pyreadstat.write_dta(FRAME, str(path)),
    "t.sav": lambda path: pyreadstat.write_sav(FRAME, str(path)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table(tmp_path, name):
    WRITERS[name](tmp_path / name)
    source = read(tmp_path / name)
    assert values(source) == TABLE
    assert list(kinds(source).values()) == ["number", "category", "number", "date"]


@pytest.mark.parametrize("name", WRITERS)
def test_damage_is_read_or_refused_clearly(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    whole, rng, refused = path.read_bytes(), random.Random(0), 0
    for attempt in range(24):
        at = rng.randrange(len(whole))
        path.write_bytes(whole[:at] + (rng.randbytes(3) + whole[at + 3 :] if attempt % 2 else b""))
        try:
            values(read(path))
        except InputError as error:
            assert name in str(error) or "Column" in str(error)
            refused += 1
    assert refused >= 6


@pytest.fixture
def workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "About these figures")
        sheet = book.add_worksheet("Data")
        rows = [["Title"], [], ["id", "y "], ["007", 1.5], [], ["008", "2.5"], ["Total", 4]]
        for number, row in enumerate(rows):
            sheet.write_row(number, 1, row)
        book.add_worksheet("Empty")
        book.add_worksheet("Dirty").write_column(0, 0, ["z", 1.5, 2.5, "oops"])
    return tmp_path / "t.xlsx"


def test_the_table_is_found_among_sheets_titles_and_totals(workbook):
    source = read(workbook)
    assert values(source) == {"id": [7, 8], "y": [1.5, 2.5]}
    assert next(source.batches(["id"])).original("id").to_list() == ["007", "008"]
    assert "--sheet" in said(source)
    assert source.locate(1) == "row 6 of t.xlsx (sheet 'Data')"


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("dirty", "'oops' in row 4"),
        ("4", "'oops' in row 4"),
        ("Empty", "is empty"),
        ("x", "It has Notes, Data"),
    ],
)
def test_named_sheets(workbook, sheet, message):
    with pytest.raises(InputError, match=message):
        read(workbook, sheet=sheet)


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_value_labels(tmp_path, write):
    labels = {"sex": {1: "male", 2: "female"}, "age": {99: "refused"}}
    frame = pl.DataFrame({"sex": [1, 2, None], "age": [30, 99, 40]})
    write(frame, str(tmp_path / "t"), variable_value_labels=labels)
    source = read(tmp_path / "t")
    assert values(source) == {"sex": ["male", "female", None], "age": [30, 99, 40]}
    assert "Only some values of age" in said(source)
    assert values(read(tmp_path / "t", Needs({"sex": "number"})))["sex"] == [1, 2, None]


def test_folders_and_globs(file, tmp_path):
    file("a,b\n1,x\n", "d/part-2.csv")
    file("b,a\ny,2.5\n", "d/part-10.csv")
    file("", "d/_SUCCESS")
    for path in (tmp_path / "d", tmp_path / "d" / "part-*.csv"):
        assert values(read(path)) == {"a": [1, 2.5], "b": ["x", "y"]}
    file("a,c\n1,2\n", "d/other.csv")
    with pytest.raises(InputError, match=r"different columns \(b and c\)"):
        read(tmp_path / "d")


def test_columns_kept_in_folder_names(tmp_path):
    for year in (2025, 2026):
        (tmp_path / f"year={year}").mkdir()
        pl.DataFrame({"y": [year / 2]}).write_parquet(tmp_path / f"year={year}" / "0.parquet")
    assert values(read(tmp_path)) == {"y": [1012.5, 1013], "year": [2025, 2026]}


@pytest.mark.parametrize(
    ("name", "rows", "numbers", "categories", "dates"),
    [
        ("AirQualityUCI.csv", 9357, 14, 0, 1),
        ("Advertising.csv", 200, 5, 0, 0),
        ("Hitters.csv", 322, 17, 4, 0),
        ("auto-mpg.csv", 398, 8, 1, 0),
        ("abalone.data", 4177, 8, 1, 0),
        ("kin8nm.txt", 8192, 9, 0, 0),
        ("student-mat.csv", 395, 16, 17, 0),
        ("bike/hour.csv", 17379, 16, 0, 1),
        ("house_prices/train.csv", 1460, 38, 43, 0),
        ("Concrete_Data.xls", 1030, 9, 0, 0),
        ("ENB2012_data.xlsx", 768, 10, 0, 0),
    ],
)
def test_real_files(test_data, name, rows, numbers, categories, dates):
    source = read(test_data / "wild" / name)
    counts = [list(kinds(source).values()).count(kind) for kind in ("number", "category", "date")]
    assert [source.rows, *counts] == [rows, numbers, categories, dates]
