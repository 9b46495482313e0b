"""Reading a target: its scale, and its two levels."""

import numpy as np
import pandas as pd
import pytest

import honestfit as hf

RNG = np.random.default_rng(0)
X = RNG.normal(size=60)
YES = X + RNG.normal(size=60) > 0
QUICK = {"order": 1, "quick": True}


def slope(result):
    return np.polyfit(X, result.rung(1).fitted, 1)[0]


@pytest.mark.parametrize(
    ("no", "yes", "levels"),
    [
        ("no", "yes", ("no", "yes")),
        ("bad", "good", ("bad", "good")),
        ("none", "mild", ("none", "mild")),
        (False, True, ("0", "1")),
        (2, 10, ("2", "10")),
        (-1.0, 1.0, ("-1", "1")),
    ],
)
def test_any_two_labels_are_read_as_0_and_1(no, yes, levels):
    result = hf.audit({"x": X, "y": np.where(YES, yes, no)}, "y", **QUICK)
    assert result.run.levels == levels
    assert slope(result) == pytest.approx(np.polyfit(X, YES, 1)[0])
    assert f"P(y = {levels[1]})" in str(result)


@pytest.mark.parametrize(("no", "yes"), [("no", "yes"), (False, True), (0, 1), (1.0, 2.0)])
def test_positive_names_the_level_that_is_1(no, yes):
    result = hf.ladder({"x": X, "y": np.where(YES, yes, no)}, "y", positive=no)
    assert slope(result) == pytest.approx(np.polyfit(X, ~YES, 1)[0])


def test_a_declared_order_is_followed_and_gaps_are_dropped():
    y = pd.Categorical(np.where(YES, "high", "low"), ["low", "high"])
    y[0] = None
    result = hf.ladder(pd.DataFrame({"x": X, "y": y}), "y")
    assert (result.run.levels, result.rows.used) == (("low", "high"), 59)


def test_na_beside_two_labels_is_a_gap():
    y = ["NA", *np.where(YES, "M", "F")[1:]]
    assert hf.ladder({"x": X, "y": y}, "y").rows.dropped == {"no target": 1}


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (np.where(YES, "a", "b"), {"positive": "c"}, "not a value of 'y', which has 'a' and 'b'"),
        (X, {"positive": 1}, "more than two"),
        (np.where(YES, "a", "b"), {"transform": "log"}, "two levels, which have no log"),
        (["a", "b", "c"] * 20, {}, "should hold numbers"),
        (np.round(X), {"transform": "log1p"}, "no log1p"),
        (np.round(X) ** 2, {"transform": "log"}, "Use --transform log1p"),
    ],
)
def test_a_target_that_does_not_suit_the_options_is_refused(y, options, message):
    with pytest.raises(hf.InputError, match=message):
        hf.ladder({"x": X, "y": y}, "y", **options)


def test_sqrt_is_least_squares_on_that_scale_squared():
    line = np.polyval(np.polyfit(X, np.exp(X / 2), 1), X)
    rung = hf.ladder({"x": X, "y": np.exp(X)}, "y", transform="sqrt").rung(1)
    assert rung.predict({"x": X}) == pytest.approx(line.clip(min=0) ** 2)


def test_log1p_is_least_squares_on_that_scale_mapped_back():
    y = np.random.default_rng(1).poisson(np.exp(X))
    result = hf.ladder({"x": X, "y": y}, "y", transform="log1p")
    line = np.polyval(np.polyfit(X, np.log1p(y), 1), X)
    assert result.rung(1).predict({"x": X}) == pytest.approx(np.expm1(line))
    assert result.rung(1).train.scale == "log1p"
    assert "log1p(y)" in str(result)
