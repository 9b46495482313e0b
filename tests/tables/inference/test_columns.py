"""Whether a column holds numbers, dates or labels, and which."""

import datetime

import pytest
from tables.support import kinds, read, said, values

from honestfit.errors import InputError
from honestfit.tables.needs import Needs
from honestfit.tables.values.levels import match_levels


@pytest.fixture
def column(file):
    def read_column(cells, kind=None, separator=",", **options):
        text = f"n{separator}v\n" + "".join(f'7{separator}"{cell}"\n' for cell in cells)
        return read(file(text), Needs({"V": kind} if kind else {}), **options)

    return read_column


def day(*parts):
    return (datetime.datetime(*parts) - datetime.datetime(1970, 1, 1)) / datetime.timedelta(1)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12,34,567", "3"], [1234.5, 1234567, 3]),
        (["1.234,5", "1.000", "3"], [1234.5, 1000, 3]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["$1,200.50", "-$3", "($4)", "$ (5)"], [1200.5, -3, -4, -5]),
        (["3,5 €", "4 €"], [3.5, 4]),
        (["5%", "12.5 %", "0"], [0.05, 0.125, 0]),
        (["−2", "１２", "+3", "1E3", ".5", "7-"], [-2, 12, 3, 1000, 0.5, -7]),
        (["1", "NA", "?", "", "n/a", "#DIV/0!", " 2 "], [1, None, None, None, None, None, 2]),
        (["TRUE", "false", "NA"], [1, 0, None]),
        (["T", "F"], [1, 0]),
        (["18.00.00", "06.30.00"], [18, 6.5]),
        (["12:15 AM", "1:30 pm"], [0.25, 13.5]),
    ],
)
def test_numbers(column, cells, expected):
    source = column(cells)
    assert (kinds(source)["v"], values(source)["v"]) == ("number", expected)


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-14", "2026/3/14", "14/03/2026", "3/14/26", "14.03.2026", "14-Mar-26"),
        *("March 14th, 2026", "Sat, 14 Mar 2026", "3/14/2026 12:00 AM", "2026-03-14T02:00+02:00"),
    ],
)
def test_dates(column, text):
    source = column([text, "NA"])
    assert (kinds(source)["v"], values(source)["v"]) == ("date", [day(2026, 3, 14), None])


def test_what_settles_a_date(column, file):
    assert values(column(["03/04/2026"], date_order="mdy"))["v"] == [day(2026, 3, 4)]
    assert values(column(["03.04.2026"]))["v"] == [day(2026, 4, 3)]
    assert values(column(["03/04/2026", "13/04/2026"]))["v"][0] == day(2026, 4, 3)
    assert values(read(file("a,b\n03/04/2026,03/14/2026\n")))["a"] == [day(2026, 3, 4)]
    assert values(column(["20260314"], "date"))["v"] == [day(2026, 3, 14)]


def test_what_settles_a_decimal_mark(column, file):
    assert values(column(["1.234"]))["v"] == [1.234]
    assert values(column(["1.234"], separator=";", decimal=","))["v"] == [1234]
    assert values(read(file("a;b\n1.234;2,5\n")))["a"] == [1234]
    assert values(read(file("a;b\n1.234;2.5\n")))["a"] == [1.234]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["1.5", "2.5", "abc"], {}, "'v' should hold numbers, but has 'abc' in line 4 of t.csv"),
        (["abc", "1.5", "2.5"], {}, "'abc' in line 2"),
        (["1.234", "2.500"], {"separator": ";"}, "'1.234' in line 2.*--decimal"),
        (["1.5", "2,5"], {}, "mixes decimal commas and points"),
        (["1.5"], {"decimal": ","}, "change --decimal"),
        (["5%", "7"], {}, "mixes units"),
        (["$5", "€7"], {}, "mixes units"),
        (["03/04/2026"], {}, "--date-order dmy or --date-order mdy"),
        (["21-03-04"], {}, "--date-order ymd"),
        (["2026-01-01", "2026-01-02", "2026-02-30"], {}, "dates, but has '2026-02-30'"),
        (["a", "b"], {"kind": "number"}, "no numbers at all"),
        (["1", "-inf"], {}, "infinite in line 3"),
    ],
)
def test_refusals(column, cells, options, message):
    with pytest.raises(InputError, match=message):
        values(column(cells, **options))


def test_a_decimal_or_a_word_in_row_30000(file):
    rows = "a,b\n" + "1,2\n" * 29_999
    assert values(read(file(rows + "2.5,3\n")))["a"][-1] == 2.5
    with pytest.raises(InputError, match="'two' in line 30,001"):
        read(file(rows + "two,3\n"))


def test_counts_with_an_open_top_are_levels_and_say_so(column):
    source = column(["0", "1", "2", "3+"] * 5)
    assert kinds(source)["v"] == "category"
    assert "'3+' in line 5" in said(source)


def test_declared_gaps(column):
    assert values(column(["-200,0", "1,5", "-200", "lost"], na=[-200, "lost"]))["v"] == [
        None,
        1.5,
        None,
        None,
    ]
    assert values(column(["a", "lost"], na="lost"))["v"] == ["a", None]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["EU", "NA", "None", ""], ["EU", "NA", "None", None]),
        (["a", " a ", "e\u0301", "é"], ["a", "a", "é", "é"]),
        (["Male", "male", "Male", "MALE."], ["Male"] * 4),
        (["M"] * 30 + ["m"], ["M"] * 31),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["AABB", "AaBb", "aabb"], ["AABB", "AaBb", "aabb"]),
        (["mW", "MW"], ["mW", "MW"]),
    ],
)
def test_levels(column, cells, expected):
    assert values(column(cells))["v"] == expected


def test_case_decisions_are_reported_and_can_be_overridden(column):
    assert "'male' as 'Male'" in said(column(["Male", "Male", "male"]))
    assert "stay apart" in said(column(["mW", "MW"]))
    assert values(column(["Male", "male"], exact_labels=True))["v"] == ["Male", "male"]


def test_wanted_kinds(column):
    assert values(column(["01", "1.0", "1", "NA", "2.50"], "category"))["v"] == [
        "1",
        "1",
        "1",
        None,
        "2.5",
    ]
    assert values(column(["NA"], "category"))["v"] == ["NA"]
    assert values(column(["yes", "No"], "number"))["v"] == [1, 0]
    for kind in ("number", "category", "date"):
        source = column([""], kind)
        assert (kinds(source)["v"], values(source)["v"]) == (kind, [None])


@pytest.mark.parametrize(
    "needs",
    [Needs(ignored=frozenset({"BAD"})), Needs({"y": "number", "gone": "date"}, only_kinds=True)],
)
def test_unused_columns_refuse_nothing(file, needs):
    assert values(read(file("bad,y\n1.5,1\nx,2\n2.5,3\n"), needs))["y"] == [1, 2, 3]


@pytest.mark.parametrize("first", ["007", "1.50", "99999999999999999999"])
def test_ids_stay_as_written(file, first):
    ids = [first, "1234567890123456789", "1234567890123456788"]
    (batch,) = read(file("id,y\n" + "".join(f"{id},1\n" for id in ids))).batches(["id"])
    labels = batch.labels("id")
    assert batch.original("id").to_list() == ids
    assert [labels.names[code] for code in labels.codes[1:]] == ids[1:]


@pytest.mark.parametrize(
    ("known", "seen", "expected"),
    [
        (["a", "b"], ["b", " a", "B", "c"], [1, 0, 1, -1]),
        (["AA", "Aa"], ["Aa", "aa"], [1, -1]),
        (["1", "2.5"], ["01", "1.0", "2,5"], [0, 0, 1]),
        (["1234567890123456789"], ["1234567890123456788"], [-1]),
        (["no", "yes"], ["TRUE", "0"], [1, 0]),
        (["F", "M"], ["0"], [-1]),
        (["1", "2", ""], ["NA"], [2]),
    ],
)
def test_match_levels(known, seen, expected):
    assert match_levels(known, seen).tolist() == expected


def test_a_marker_with_a_thousands_separator_is_not_one():
    assert values(read({"x": ["1", "1,000", "2,500.5"]}, na="1,000"))["x"] == [1, None, 2500.5]
