"""One small file for each way of laying out or encoding the same table."""

import gzip
import io
import sys

import pytest
from tables.support import read, said, values

from honestfit.errors import InputError
from honestfit.tables import limits
from honestfit.tables.needs import Needs

PLAIN = "x,town,y\n1.5,Zoë,10\n2.25,Ayr,20\n3,Ayr,35\n"
BODY = PLAIN.partition("\n")[2]
TABLE = {"x": [1.5, 2.25, 3], "town": ["Zoë", "Ayr", "Ayr"], "y": [10, 20, 35]}
SAME = {
    "semicolons": PLAIN.replace(",", ";"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'x,town,y\n"1,5",Zoë,10\n"2,25",Ayr,20\n3,Ayr,35\n',
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "aligned": "   x  town   y\n 1.5  Zoë   10 \n2.25  Ayr   20\n   3  Ayr   35\n",
    "space after comma": 'x, town, y\n1.5, "Zoë", 10\n2.25, "Ayr", 20\n3, "Ayr", 35\n',
    "all quoted": '"x","town","y"\n"1.5","Zoë","10"\n"2.25","Ayr","20"\n"3","Ayr","35"',
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "windows-1252": PLAIN.encode("cp1252"),
    "gzip": gzip.compress(PLAIN.encode(), mtime=0),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "mixed line ends": PLAIN.replace("10\n", "10\r").replace("20\n", "20\r\n"),
    "doubled returns": PLAIN.replace("\n", "\r\r\n"),
    "title": "Sales by town\n\n" + PLAIN,
    "title with commas": "Sales, by town\n" + PLAIN,
    "padded title": "Sales,,\n,,\n" + PLAIN,
    "export details": "Exported:,2026-01-31\nRows:,3\n\n" + PLAIN,
    "comments": "# made by a script, version 2\n# units: none\n" + PLAIN,
    "group names": "Inputs,,Output\n" + PLAIN,
    "units": "x,town,y\n(m),,(kg)\n" + BODY,
    "no units": "x,town,y\n-,-,-\n" + BODY,
    "separator line": "sep=;\n" + PLAIN.replace(",", ";"),
    "code fence": f"```csv\n{PLAIN}```\n",
    "footnotes": PLAIN + "\nSource: a survey, 2026\n* rounded\n",
    "padded footnote": PLAIN + "Figures are rounded,,\n",
    "total": PLAIN + "Total,,65\n",
    "empty rows": PLAIN.replace("10\n", "10\n\n,,\n  \n") + ",,\n\n",
    "trailing separators": PLAIN.replace("\n", ",,\n"),
    "trailing separators in the rows": "x,town,y\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": "x,town,y,\n" + BODY,
    "empty first column": "".join("," + line for line in PLAIN.splitlines(keepends=True)),
    "padded names": " x ,town ,y\n" + BODY,
}


@pytest.mark.parametrize("form", SAME)
def test_reads_the_same_table(file, form):
    assert values(read(file(SAME[form]))) == TABLE


@pytest.mark.parametrize(
    ("form", "option"),
    [
        ("title", "--skip-rows"),
        ("total", "--skip-footer"),
        ("semicolons", "--separator"),
        ("decimal commas", "--decimal"),
        ("windows-1252", "--encoding"),
    ],
)
def test_a_decision_names_its_override(file, form, option):
    assert option in said(read(file(SAME[form])))


def test_a_clean_file_needs_no_remark(file):
    assert said(read(file(PLAIN))).strip() == ""


def test_overrides(file):
    assert values(read(file("1,2,3\n" + PLAIN + "9,end,9\n"), skip_rows=1, skip_footer=1)) == TABLE
    assert read(file("n,v\na,1\nb,2\nTotal,3\n"), skip_footer=0).rows == 3
    assert values(read(file(PLAIN.replace(",", ":")), separator=":")) == TABLE
    assert values(read(file("a,b\nč,1\n".encode("cp1250")), encoding="cp1250"))["a"] == ["č"]
    assert values(read(file("5,7\n1,2\n"), header=True)) == {"5": [1], "7": [2]}
    assert values(read(file("a,b\nc,d\n"), header=False)) == {"V1": ["a", "c"], "V2": ["b", "d"]}
    assert values(read(file("a,b\n1,2\n3\n4,5\n"), pad_rows=True))["b"] == [2, None, 5]
    assert list(values(read(file("a,a,a_2\n1,2,3\n"), rename_duplicates=True))) == [
        "a",
        "a_3",
        "a_2",
    ]


def test_no_header(file):
    assert values(read(file(BODY))) == dict(zip(["V1", "V2", "V3"], TABLE.values(), strict=True))


@pytest.mark.parametrize("header", ["0,1,2", "x,2025,2026", "0,1,y"])
def test_numbers_as_names(file, header):
    assert list(values(read(file(header + "\n.5,1.5,2\n.7,2.5,4\n")))) == header.split(",")


def test_a_name_that_the_user_mentions_marks_the_header(file):
    assert read(file("400,450\n1,2\n"), Needs({"450": "number"})).rows == 1


@pytest.mark.parametrize("header", ['"","x","y"', '"x","y"'])
def test_row_names(file, header):
    source = read(file(header + '\n"1",5,6\n"2",7,8\n'))
    assert [column.unnamed for column in source.columns] == [True, False, False]
    assert values(source)["x"] == [5, 7]


def test_a_single_column_keeps_its_gaps_in_place(file):
    assert values(read(file('p\n1.5\n\n""\n2\n'))) == {"p": [1.5, None, None, 2]}


def test_a_mark_inside_every_row_is_no_separator(file):
    assert values(read(file("x,tags\n1,a;b\n2,c;d\n")))["tags"] == ["a;b", "c;d"]
    assert values(read(file("town\nNew York\nSan Jose\n"))) == {"town": ["New York", "San Jose"]}
    assert values(read(file("p\n1,5\n2,5\n"), Needs({"p": "number"}))) == {"p": [1.5, 2.5]}


def test_quotes_inside_cells(file):
    text = 'a,b\n5" pipe,1\n"two\n\nNote: lines",2\n6" pipe,3\n"say ""hi"", then",4\n'
    assert values(read(file(text)))["a"] == [
        '5" pipe',
        "two\n\nNote: lines",
        '6" pipe',
        'say "hi", then',
    ]


def test_rows_that_start_like_a_compressed_file(file):
    assert values(read(file("a,b\nx^2,1\nz,2\n")))["a"] == ["x^2", "z"]


def test_the_first_accent_comes_late(file):
    source = read(file(("a,b\n" + "plain,1\n" * 50_000 + "café,2\n").encode("cp1252")))
    assert values(source)["a"][-1] == "café"


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAME["gzip"])))
    assert values(read("-")) == TABLE


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3\n4,5\n", "1 cell in line 3 of t.csv.*--pad-rows"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "2 cells in line 4.*cut short"),
        ("a,b,c\nM,2,3\nF,5,6\nM", "1 cell in line 4.*cut short"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "3 cells in line 3"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8,9\n1,2,3\n", "2 cells in line 3"),
        ('a,b\n1,2\n3,"x\n4,y\n', "line 3 of t.csv is never closed"),
        ("a,a\n1,2\n", "both called 'a'.*--rename-duplicates"),
        ("p\n0,5\n0,7\n", "1 name, but.*--separator"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-12], "gzip.*cut short"),
        (b"\0\1\0\2" * 50, "not text"),
        ('[{"a": 1}]', "JSON"),
        (",".join(["1"] * (limits.MAX_COLUMNS + 1)), "the limit is 20,000"),
        ("a,b\n1," + "x" * (limits.MAX_CELL_BYTES + 1), "a cell of over"),
        ("x" * (limits.MAX_LINE_BYTES + 2), "a row of over"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_refusals(file, content, message):
    with pytest.raises(InputError, match=message):
        read(file(content))


def test_a_misspelt_file_or_column_gets_a_suggestion(file):
    path = file("Price ,size,Size\n1,2,3\n", "houses.csv")
    with pytest.raises(InputError, match=r"Did you mean houses\.csv"):
        read(path.with_name("house.csv"))
    source = read(path)
    assert source.find(" price", "--target").name == "Price"
    assert source.find("Size", "--drop").name == "Size"
    with pytest.raises(InputError, match="'size' or 'Size'"):
        source.find("SIZE", "--drop")
    with pytest.raises(InputError, match=r"\(--target\). Did you mean 'Price'"):
        source.find("prize", "--target")
