"""Sums and products of named terms, written as a person would write them."""

from collections.abc import Mapping


def write_sum(slopes: Mapping[str, float], intercept: float) -> str:
    """Write a linear function, such as "2 × a - b + 3", or "(a + b) / 2" for equal slopes."""
    first, *others = slopes.values()
    if others and first != 1 and all(slope == first for slope in others):
        divisor = 1 / first
        is_whole = abs(divisor) > 1 and abs(divisor - round(divisor)) < 1e-5 * abs(divisor)
        scaling = f"/ {round(divisor)}" if is_whole else f"× {first:g}"
        slopes = {f"({' + '.join(slopes)}) {scaling}": 1.0}
    words = []
    for term, slope in slopes.items():
        words += [_sign(slope), term if abs(slope) == 1 else f"{abs(slope):g} × {term}"]
    if intercept:
        words += [_sign(intercept), f"{abs(intercept):g}"]
    return " ".join(words).removeprefix("+ ")


def write_product(powers: Mapping[str, float], factor: float) -> str:
    """Write a product of powers, such as "703 × weight / height^2"."""
    words = [f"{factor:g}"]
    for term, power in powers.items():
        words.append("/" if power < 0 else "×")
        words.append(term if abs(power) == 1 else f"{term}^{abs(power):g}")
    return " ".join(words).removeprefix("1 × ")


def _sign(value: float) -> str:
    return "-" if value < 0 else "+"
