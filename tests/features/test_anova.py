import numpy as np
from pytest import approx
from scipy.stats import f_oneway

from honestfit.features.anova import f_test_p_value


def test_the_f_test_agrees_with_scipy():
    rng = np.random.default_rng(0)
    labels, values = rng.choice([-1, 2, 7], size=40), rng.normal(size=40)
    expected = f_oneway(*(values[labels == each] for each in (-1, 2, 7))).pvalue
    assert f_test_p_value(labels, values) == approx(expected)
