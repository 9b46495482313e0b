"""Numbers as people read them."""

import math

MISSING = "n/a"
_MOST_DIGITS = 6


def fixed(value: float | None, digits: int) -> str:
    """Format a number with this many decimals, or as "n/a" if it is undefined."""
    if value is None or not math.isfinite(value):
        return MISSING
    return f"{value:z,.{digits}f}" if abs(value) < 1e9 else f"{value:.2e}"


def r2(value: float | None, digits: int = 3) -> str:
    """Format an R². Decimals are added near 1, so that only an exact fit reads as 1."""
    if value is None:
        return MISSING
    if abs(value) >= 1e5:
        return f"{value:.1e}"
    if abs(value) >= 10:
        return fixed(value, 1 if abs(value) < 100 else 0)
    if 1 - value > 1e-13:
        while round(value, digits) >= 1:
            digits += 1
        if digits > _MOST_DIGITS:
            return ">0." + "9" * _MOST_DIGITS
    return fixed(value, digits)


def digits_between(low: float | None, high: float | None) -> int:
    """Return enough decimals to tell an interval's ends from each other and its middle."""
    if low is None or high is None or not 0 < high - low < 0.03:
        return 2
    return min(_MOST_DIGITS, math.ceil(-math.log10((high - low) / 3)))


def span(low: float | None, high: float | None, digits: int = 3) -> str:
    """Format an interval of R², such as "0.770 to 0.870"."""
    return MISSING if low is None or high is None else f"{r2(low, digits)} to {r2(high, digits)}"


def estimate(value: float | None, low: float | None, high: float | None) -> str:
    """Format an R² with its interval, if it has one."""
    digits = digits_between(low, high)
    if low is None or high is None:
        return r2(value, digits)
    return f"{r2(value, digits)} (95% interval {span(low, high, digits)})"


def r2_difference(value: float, digits: int = 3, signed: bool = False) -> str:
    """Format a difference in R², which unlike R² itself may pass 1."""
    text = r2(value) if abs(value) >= 10 else fixed(value, digits)
    return "+" + text if signed and round(value, digits) > 0 else text


def amount(value: float | None, like: float | None = None, figures: int = 3) -> str:
    """Format a quantity to so many figures, or with the decimals of `like` to align a column."""
    if value is None or not math.isfinite(value):
        return MISSING
    if value == 0:
        return "0"
    digits = _decimals(like or value, figures)
    if digits > _MOST_DIGITS:
        digits = _decimals(value, figures)
    if round(value, digits) == 0:
        digits = _decimals(value, 1)
    return fixed(value, digits) if digits <= _MOST_DIGITS else f"{value:.{figures - 1}e}"


def _decimals(value: float, figures: int) -> int:
    return max(0, figures - 1 - math.floor(math.log10(abs(value))))


def count(value: int) -> str:
    """Format a count with commas, or in scientific notation if it is huge."""
    if value < 10**12:
        return f"{value:,}"
    # A count of coefficients can be too large for a float.
    digits = str(value)
    return f"{digits[0]}.{digits[1]}e+{len(digits) - 1}"


def ratio(value: float) -> str:
    """Format a ratio such as p/n, so that a small one does not read as 0."""
    if 0 < value < 0.005:
        return "<0.01"
    if value >= 1e6:
        return f"{value:.1e}"
    return fixed(value, 2 if value < 100 else 0)


def p_value(value: float | None) -> str:
    """Format a p-value to three decimals, or as "<0.001"."""
    return "<0.001" if value is not None and value < 0.001 else fixed(value, 3)
