"""Checks of option values. Each takes a name and a value, and returns the value to keep."""

import math
import os
from functools import partial
from numbers import Integral, Real
from typing import Any

from honestfit.errors import InputError
from honestfit.options.declaration import Check, flag


def is_finite_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def whole_number(name: str, value: Any, low: int = 0, high: int | None = None) -> int:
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
    if value is not None and not (is_finite_number(value) and value >= 0):
        raise InputError(f"{flag(name)} must be a number from 0 up, not {value!r}.")
    return value


def share(name: str, value: Any) -> float:
    if not (is_finite_number(value) and 0 < value < 1):
        raise InputError(
            f"{flag(name)} must be a share between 0 and 1, such as 0.2, not {value!r}."
        )
    return float(value)


def one_text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name}= must be text, not {value!r}.")
    return value


def texts(name: str, value: Any) -> tuple[str, ...]:
    """Accept one value or several, for an option that may be repeated."""
    return tuple(map(str, [value] if isinstance(value, str | Real) else value))


def output_path(name: str, value: Any) -> str | os.PathLike[str]:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name}= must be the path of a file to write, not {value!r}.")
    return value
