import pytest

from honestfit.views import numbers


@pytest.mark.parametrize(
    ("value", "digits", "text"),
    [
        (0.8612, 2, "0.86"),
        (0.9996, 2, "0.9996"),
        (0.996, 2, "0.996"),
        (0.999987, 3, "0.99999"),
        (1 - 1e-9, 3, ">0.999999"),
        (1.0, 2, "1.00"),
        (-0.0001, 2, "0.00"),
        (-27.81, 3, "-27.8"),
        (-4321.5, 3, "-4,322"),
        (-1.5e300, 3, "-1.5e+300"),
        (None, 2, "n/a"),
    ],
)
def test_r2_reads_as_one_only_when_it_is(value, digits, text):
    assert numbers.r2(value, digits) == text


def test_a_narrow_interval_gets_enough_decimals():
    assert numbers.estimate(0.8452, 0.8446, 0.8458) == "0.8452 (95% interval 0.8446 to 0.8458)"
    assert numbers.estimate(0.86, 0.831, 0.884) == "0.86 (95% interval 0.83 to 0.88)"


@pytest.mark.parametrize(
    ("value", "like", "text"),
    [
        (2612.4, None, "2,612"),
        (47.134, 4.97, "47.13"),
        (0.0004, 4.97, "0.0004"),
        (3.2e-11, None, "3.20e-11"),
        (4.5e12, None, "4.50e+12"),
        (0.0, None, "0"),
        (float("inf"), None, "n/a"),
    ],
)
def test_amounts_never_round_to_nothing(value, like, text):
    assert numbers.amount(value, like) == text


def test_a_count_may_exceed_a_float():
    assert numbers.count(2**1200) == "1.7e+361"
