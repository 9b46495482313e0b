"""Rows of subtotals are emptied, and rows that only share their labels are kept."""

import numpy as np
import pandas as pd
import pytest
from tables.support import read, said, values

from honestfit.tables.inference.sums import rows_of_sums
from honestfit.tables.needs import Needs


def sales():
    rng = np.random.default_rng(0)
    numbers = {name: rng.uniform(10, 30, 120).round(1) for name in "xy"}
    return pd.DataFrame({"region": np.repeat(["East", "North", "West"], 40), **numbers})


def with_totals(data, label, summary="sum", above=False):
    parts = []
    for name, group in data.groupby("region"):
        total = pd.DataFrame([{"region": label.format(name), **group[["x", "y"]].agg(summary)}])
        parts += [total, group] if above else [group, total]
    return pd.concat(parts)


def filled(source):
    return [value for value in values(source)["y"] if value is not None]


@pytest.mark.parametrize(
    ("label", "summary", "above"),
    [
        ("{} Total", "sum", False),
        ("Total", "sum", True),
        ("Subtotal", "median", False),
        ("{} Ergebnis", "sum", False),
        ("{} Average", "mean", False),
    ],
)
@pytest.mark.parametrize("memory", [None, 1])
def test_subtotals_are_left_out(file, small_parts, label, summary, above, memory):
    data = with_totals(sales(), label, summary, above)
    source = read(file(data.to_csv(index=False)), memory=memory)
    assert filled(source) == sales().y.tolist() == filled(read(data))
    assert "rows of totals" in said(source)


def test_sums_without_a_label(file):
    grouped, numbers = with_totals(sales(), ""), sales()[["x", "y"]]
    for data in (grouped, pd.concat([numbers, numbers.agg(["sum"])])):
        assert filled(read(file(data.to_csv(index=False)))) == sales().y.tolist()


def test_labels_in_a_column_of_numbers(file):
    data = sales().assign(region=np.repeat([2020, 2021, 2022], 40))
    source = read(file(with_totals(data, "{} Total").to_csv(index=False)))
    assert set(values(source)["region"]) == {2020, 2021, 2022, None}


def test_a_brand_called_total_is_data():
    rng = np.random.default_rng(1)
    ticks = {f"t{k}": (rng.random(120) < 0.2).astype(int) for k in range(20)}
    data = sales().assign(region=rng.choice(["Total", "Shell", "Esso", "BP"], 120), **ticks)
    assert filled(read(data)) == data.y.tolist()


def test_totals_stay_on_request_and_in_rows_to_predict():
    data = with_totals(sales(), "{} Total")
    for source in (read(data, skip_footer=0), read(data, Needs(every_row=True))):
        assert len(filled(source)) == 123


def test_statistics_under_a_table(file):
    text = sales().to_csv(index=False) + "Mean,20,20\nSD,6,6\nMax,30,30\n"
    assert filled(read(file(text))) == sales().y.tolist()


@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize("with_grand_total", [False, True])
def test_subtotals_under_the_bare_name_of_their_group(file, small_parts, above, with_grand_total):
    data = with_totals(sales(), "{}", above=above)
    if with_grand_total:
        data = pd.concat([sales()[["x", "y"]].agg(["sum"]).assign(region="World"), data])
    source = read(file(data.to_csv(index=False)), memory=1)
    assert filled(source) == sales().y.tolist()
    assert "found by adding up" in said(source)


def test_a_total_of_any_name_among_the_rows(file):
    world = sales()[["x", "y"]].agg(["sum"]).assign(region="World")
    data = pd.concat([sales()[:70], world, sales()[70:]])
    assert filled(read(file(data.to_csv(index=False)))) == sales().y.tolist()


def test_ordinary_rows_do_not_add_up_by_chance():
    rng = np.random.default_rng(0)
    for _ in range(200):
        shape = rng.integers(9, 40), rng.integers(2, 8)
        repeated = np.repeat(rng.normal(size=shape), 2, axis=0)
        for table in (rng.poisson(1.5, shape), rng.pareto(0.8, shape).round(), repeated):
            assert not rows_of_sums(table.astype(float)).any()
