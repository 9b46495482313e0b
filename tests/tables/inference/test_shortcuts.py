"""The shortcuts for plain words and plain decimals decide as the full evidence does."""

import polars as pl
import pytest
from tables.support import read, said, values

from honestfit.tables.inference.shortcuts import of_plain_decimals, of_plain_words
from honestfit.tables.values.reading import Missing


@pytest.mark.parametrize(
    "cells",
    [
        ["north", "South", None, "south"],
        ["TRUE", "FALSE", None],
        ["yes", "no", "yes"],
        ["A1", "b_2", "A1"],
        ["1,5", "-2,125", None, "3"],
        ["1.25", "1.250", "7"],
    ],
)
def test_a_shortcut_changes_no_decision(cells):
    """No shortcut takes a padded cell, though padding means nothing."""
    plain, padded = pl.Series(cells), pl.Series([f" {cells[0]}", *cells[1:]])
    for text, is_taken in ((plain, True), (padded, False)):
        found = of_plain_words(text, 0, Missing()) or of_plain_decimals(text, 0, Missing())
        assert (found is not None) == is_taken
    quick, full = read({"x": plain}), read({"x": padded})
    assert (values(quick), said(quick), quick.columns) == (values(full), said(full), full.columns)
