import numpy as np
from pytest import approx

from honestfit.features.moments import z_scores


def test_weighted_z_scores_are_those_of_repeated_rows_with_gaps_and_constants_as_zero():
    rng = np.random.default_rng(0)
    values, w = 1000 + rng.normal(size=(3, 30)), rng.integers(1, 4, size=30)
    values[1, :5], values[2] = np.nan, 0.1
    repeated = values[:2].repeat(w, axis=1)
    expected = (values[:2] - np.nanmean(repeated, 1)[:, None]) / np.nanstd(repeated, 1)[:, None]
    scores = z_scores(values, w.astype(float))
    assert scores[:2] == approx(np.nan_to_num(expected))
    assert not scores[2].any()
