"""New rows are read as the training rows were."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from tables.support import values

import honestfit as hf
from honestfit.models.linear.ridge import Ridge
from honestfit.options.commands import LadderOptions
from honestfit.options.reading import ReadOptions
from honestfit.workflow.opening import open_job

N = 60


@pytest.fixture
def saved(tmp_path):
    """Fit a straight line, and return it as it comes back from a model file."""

    def fit(data, **options):
        job = open_job(data, "y", LadderOptions(**options))
        (line,) = Ridge(1, 0.01).fit(job.rows, [job.rows.everything])
        job.fitted_model("line", line.model).save(tmp_path / "m")
        return hf.load(tmp_path / "m")

    return fit


def table(**columns):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"a": rng.normal(size=N), **columns, "y": rng.normal(size=N)})


def dates(start, step, form):
    return pd.date_range(start, periods=N, freq=f"{step}D").strftime(form)


SIZES = np.linspace(0.25, 3000, N).round(2)
HOURS = np.arange(N)


@pytest.mark.parametrize(
    ("trained", "separator", "new", "meant"),
    [
        ([f"{v}".replace(".", ",") for v in SIZES], ",", "1,500", 1.5),
        ([f"{v}".replace(".", ",") for v in SIZES], ";", "1.500", 1500),
        ([f"{v:,}" for v in SIZES], ";", "1,500", 1500),
        ([f"{v}".replace(".", ",") for v in SIZES], ";", "1.25", 1.25),
        (dates("2021-01-01", 9, "%d/%m/%Y"), ",", "03/04/2022", datetime.date(2022, 4, 3)),
        (dates("2021-01-01", 9, "%m/%d/%y"), ",", "03/04/22", datetime.date(2022, 3, 4)),
        (dates("2021-01-01", 9, "%d/%m/%Y"), ",", "2022-04-03", datetime.date(2022, 4, 3)),
        (dates("1925-01-01", 290, "%d-%b-%y"), ",", "01-Jan-30", datetime.date(1930, 1, 1)),
        (dates("1925-01-01", 90, "%Y-%m-%d"), ",", "01-Jan-30", datetime.date(1930, 1, 1)),
        (pd.to_timedelta(HOURS, "h").astype(str), ",", "36:00:00", datetime.timedelta(hours=36)),
        (["01", "1", "A", "B", "C"] * 12, ",", "01", "01"),
    ],
)
def test_an_unclear_cell_means_what_it_did(saved, tmp_path, trained, separator, new, meant):
    data = table(b=trained).assign(a=np.arange(N) % 7)
    data.to_csv(tmp_path / "t.csv", sep=separator, index=False)
    pd.DataFrame({"a": [0], "b": [new]}).to_csv(tmp_path / "new.csv", sep=separator, index=False)
    model = saved(tmp_path / "t.csv")
    assert model.predict(tmp_path / "new.csv") == pytest.approx(model.predict({"a": 0, "b": meant}))
    if separator == ",":
        assert model.predict({"a": 0, "b": new}) == pytest.approx(
            model.predict(tmp_path / "new.csv")
        )


def test_a_test_table_keeps_the_decimal_mark(file):
    train = file("x,y\n" + "".join(f'"{k},25","{2 * k},5"\n' for k in range(20)))
    test = file('x,y\n"1,500","3,000"\n"2,500","5,000"\n"4,125","8,250"\n', "new.csv")
    assert hf.ladder(train, "y", order=1, test=test).rung(1).test.mse < 1e-20


def test_codes_and_value_labels_are_interchangeable(saved, tmp_path):
    data, path = table(q=np.arange(N) % 3 + 1.0), tmp_path / "t.sav"
    pyreadstat.write_sav(data, path, variable_value_labels={"q": {1: "0", 2: "1", 3: "2+"}})
    data.to_csv(tmp_path / "codes.csv", index=False)
    by_label, by_code = saved(path), saved(data, categorical="q")
    expected = by_code.predict(data)
    for model in (by_label, by_code):
        for rows in (data, path, tmp_path / "codes.csv"):
            assert model.predict(rows) == pytest.approx(expected)
        assert model.predict({"a": data.a[0], "q": 1}) == pytest.approx(expected[0])


def test_a_marker_applies_to_its_own_column(saved):
    data = table(b=np.where(np.arange(N) % 5, SIZES, -1))
    model = saved(data, na={"b": -1})
    marked, blank, other = model.predict({"a": [-1, -1, None], "b": [-1, None, None]})
    assert marked == blank != other
    assert model.predict({"a": -1, "b": -1}) == pytest.approx(marked)
    with pytest.raises(hf.InputError, match="no column 'bb'"):
        saved(data, na="bb=-1")


def test_an_unseen_label_is_named_in_a_warning(saved):
    model = saved(table(kind=["red", "blue"] * 30))
    with pytest.warns(UserWarning, match="'bleu' in kind") as caught:
        model.predict({"a": 0, "kind": "bleu"})
    assert caught[0].filename == __file__


def test_one_row_in_any_form_equals_that_row_in_a_table():
    data = table(
        kind=["red", "blue", None] * 20,
        code=pd.Categorical(np.arange(N) % 4),
        flag=np.arange(N) % 2 == 0,
        day=pd.date_range("2020-01-01", periods=N, freq="31h"),
        gaps=np.where(np.arange(N) % 3, SIZES, np.nan),
    )
    X = data.drop(columns="y")
    fitted = hf.InteractionRidge(order=1, penalty=1.0).fit(X, data.y)
    for i, expected in enumerate(fitted.predict(X)[:6]):
        row = X.iloc[i]
        assert fitted.model_.preprocessor.plain_row(row) is not None
        as_text = {**row, "day": str(row.day), "a": str(row.a)}
        for form in (row, row.to_dict(), as_text, X[i : i + 1], pl.from_pandas(X[i : i + 1])):
            assert fitted.predict(form) == pytest.approx([expected])


def test_masked_cells_are_gaps_for_an_estimator():
    data = table(b=np.where(np.arange(N) % 5, SIZES, -9))
    masked = np.ma.masked_equal(data[["a", "b"]].to_numpy(), -9)
    fits = [
        hf.InteractionRidge().fit(X, data.y).predict(X) for X in (masked, masked.filled(np.nan))
    ]
    assert fits[0] == pytest.approx(fits[1])


def test_a_time_column_keeps_its_date_order(tmp_path):
    data = table(day=dates("2021-01-01", 9, "%d/%m/%Y"))
    hf.audit(data, "y", time="day", quick=True, order=1, save=tmp_path / "m")
    preprocessor = hf.load(tmp_path / "m").preprocessor
    source, _ = preprocessor.open({"a": [0], "day": ["03/04/2022"]}, ReadOptions())
    assert values(source)["day"] == [(datetime.date(2022, 4, 3) - datetime.date(1970, 1, 1)).days]


def test_times_given_as_an_array_are_not_asked_of_new_rows():
    data, times = table(), pd.date_range("2021-01-01", periods=N, freq="9D")
    model = hf.audit(data[["a"]], data.y, time=times, quick=True, order=1).model
    assert model.predict(data[["a"]]).shape == (N,)
