import numpy as np
import pytest
from pytest import approx
from tables_of import mixed, rows_of


@pytest.mark.parametrize("levels", [4, 230])  # few enough to tabulate, and too many
def test_level_codes_are_centred_indicators_and_contrasts_keep_their_dot_products(levels):
    rows = rows_of(mixed(2000, levels=(levels,)))
    indicators = rows.sample.codes[0] == np.arange(len(rows.encoding.frequencies[0]))[:, None]
    expected = indicators - indicators.mean(axis=1, keepdims=True)
    expected = expected[:, :50] / np.sqrt(indicators.var(axis=1, ddof=1).sum())
    codes = rows.sample.codes[0, :50].copy()
    codes[0], expected[:, 0] = -1, 0
    assert rows.encoding.level_codes(0, codes, contrasts=False) == approx(expected)
    contrasts = rows.encoding.level_codes(0, codes)
    assert contrasts.T @ contrasts == approx(expected.T @ expected)
