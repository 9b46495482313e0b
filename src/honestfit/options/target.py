"""Options that say how the target is read and fitted."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

from honestfit.errors import InputError
from honestfit.options.checks import one_of
from honestfit.options.declaration import Options, flag, option


def label(name: str, value: Any) -> str:
    """Accept one value of a column, as text, as a number, or as true or false."""
    value = value.item() if getattr(value, "shape", None) == () else value
    if not isinstance(value, str | Real):
        raise InputError(f"{flag(name)} must be one value of the target, not {value!r}.")
    return str(value)


@dataclass(frozen=True, kw_only=True)
class TargetOptions(Options):
    title = "target"

    transform: Literal["log", "log1p", "sqrt"] | None = option(
        None, "fit the log of the target, or its log1p or sqrt", "T", one_of("log", "log1p", "sqrt")
    )
    positive: str | float | None = option(
        None, "the value of a two-level target that counts as 1", "LEVEL", label
    )
