"""Checks of option values. Each takes a name and a value, and returns the value to keep."""

import math
import os
from collections.abc import Iterable
from functools import partial
from numbers import Integral, Real
from typing import Any

from honestfit.errors import InputError
from honestfit.options.declaration import Check, flag


def is_finite_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def whole_number(name: str, value: Any, low: int = 0, high: int | None = None) -> int:
    """Accept an integer from `low` to `high`. True and False are not integers here."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or not low <= int(value) <= (high or math.inf):
        span = f"from {low:,} to {high:,}" if high else f"of at least {low:,}"
        raise InputError(f"{flag(name)} must be a whole number {span}, not {value!r}.")
    return int(value)


def whole(low: int, high: int | None = None) -> Check:
    """Return a check for a whole number from `low` to `high`."""
    return partial(whole_number, low=low, high=high)


def one_of(*allowed: str) -> Check:
    """Return a check for one of these words."""

    def check(name: str, value: Any) -> str:
        if not isinstance(value, str) or value not in allowed:
            raise InputError(f"{flag(name)} must be {' or '.join(allowed)}, not {value!r}.")
        return value

    return check


def not_negative(name: str, value: Any) -> Any:
    """Accept a finite number from 0 up, or None."""
    if value is not None and not (is_finite_number(value) and value >= 0):
        raise InputError(f"{flag(name)} must be a number from 0 up, not {value!r}.")
    return value


def share(example: float) -> Check:
    """Return a check for a number strictly between 0 and 1, whose error shows `example`."""

    def check(name: str, value: Any) -> float:
        if not (is_finite_number(value) and 0 < value < 1):
            raise InputError(
                f"{flag(name)} must be between 0 and 1, such as {example}, not {value!r}."
            )
        return float(value)

    return check


def one_text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name}= must be text, not {value!r}.")
    return value


def texts(name: str, value: Any) -> tuple[str, ...]:
    """Accept one value or several, for an option that may be repeated."""
    values = [value] if isinstance(value, str | Real) else value
    if not isinstance(values, Iterable):
        raise InputError(f"{name}= must be one value or a list of them, not {value!r}.")
    return tuple(map(str, values))


def output_path(name: str, value: Any) -> str | os.PathLike[str]:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name}= must be the path of a file to write, not {value!r}.")
    return value
