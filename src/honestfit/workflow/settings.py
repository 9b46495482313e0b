"""The options of `audit` and `ladder`, checked once for both Python and the command line."""

import math
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

import numpy as np

from honestfit.errors import InputError
from honestfit.models.plan import HIGHEST_ORDER
from honestfit.tables.options import ReadOptions, reading_options

METRICS = ("r2", "rmse", "mae", "rmsle")
AUDIT_ONLY = ("save", "oof", "metric", "trees")

_MOST_REPEATS = 10_000


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Settings:
    """Each field is a keyword of the public functions, and a flag of the same name."""

    order: int | None = None
    formula: Sequence[str] = ()
    penalty: float | None = None
    standardize: bool = True
    transform: str | None = None
    seed: int = 0
    test: Any = None
    split: Any = None
    test_size: float | None = None
    repeats: int | None = None
    rows: int | None = None
    group: Any = None
    time: Any = None
    weights: Any = None
    missing: str = "fill"
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    save: str | os.PathLike[str] | None = None
    oof: str | os.PathLike[str] | None = None
    metric: str = "r2"
    trees: bool = True

    def __post_init__(self) -> None:
        for name in ("formula", "drop", "keep", "categorical"):
            value = getattr(self, name)
            value = [value] if isinstance(value, str | Real) else value
            object.__setattr__(self, name, tuple(str(item) for item in value))
        for name, low, high in (
            ("order", 1, HIGHEST_ORDER),
            ("seed", 0, 2**63 - 1),
            ("repeats", 1, _MOST_REPEATS),
            ("rows", 3, None),
        ):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, whole_number(name, value, low, high))
        check_penalty(self.penalty)
        for name in ("standardize", "trees"):
            object.__setattr__(self, name, true_or_false(name, getattr(self, name)))
        for name in ("save", "oof"):
            if not isinstance(value := getattr(self, name), str | os.PathLike | None):
                raise InputError(f"{name}= must be the path of a file to write, not {value!r}.")
        if isinstance(self.test, tuple) and len(self.test) != 2:
            raise InputError("test= must be a table, or a pair (X, y).")
        if self.test_size is not None and not (_is_real(self.test_size) and 0 < self.test_size < 1):
            raise InputError(
                f"--test-size must be a share between 0 and 1, such as 0.2, not {self.test_size!r}."
            )
        for name, allowed in (
            ("transform", (None, "log")),
            ("missing", ("fill", "drop")),
            ("metric", METRICS),
        ):
            if getattr(self, name) not in allowed:
                options = " or ".join(filter(None, allowed))
                raise InputError(f"{flag(name)} must be {options}, not {getattr(self, name)!r}.")
        given = [flag(k) for k in ("test", "split", "test_size") if getattr(self, k) is not None]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each choose the test rows. Give only one.")
        if self.repeats and self.time is not None:
            raise InputError("--repeats draws random splits, which --time forbids. Give only one.")


def _is_real(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or not low <= int(value) <= (high or math.inf):
        span = f"from {low:,} to {high:,}" if high else f"of at least {low:,}"
        raise InputError(f"{flag(name)} must be a whole number {span}, not {value!r}.")
    return int(value)


def true_or_false(name: str, value: Any) -> bool:
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise InputError(f"{name}= must be True or False, not {value!r}.")
    return bool(value)


def check_penalty(penalty: Any) -> None:
    if penalty is not None and not (_is_real(penalty) and penalty >= 0):
        raise InputError(f"--penalty must be a number from 0 up, not {penalty!r}.")


def parse_options(options: dict[str, Any], command: str) -> tuple[Settings, ReadOptions]:
    own = [f.name for f in fields(Settings) if command == "audit" or f.name not in AUDIT_ONLY]
    reading = reading_options({k: v for k, v in options.items() if k not in own}, own)
    return Settings(**{k: options[k] for k in own if options.get(k) is not None}), reading


def command_line(command: str, table: str, target: str, *given: Settings | ReadOptions) -> str:
    """The command that repeats a run. Tables and arrays that were in memory show as FILE or COL."""
    words = ["honestfit", command, table, "--target", target]
    for options in given:
        for field in fields(options):
            value = getattr(options, field.name)
            if isinstance(value, bool):
                if value != field.default:
                    words.append(flag(field.name if value else f"no_{field.name}"))
            elif isinstance(value, str | Real | os.PathLike):
                words += [flag(field.name), str(value)] * (value != field.default)
            elif isinstance(field.default, tuple):
                words += [word for item in value for word in (flag(field.name), item)]
            elif value is not None:
                words += [flag(field.name), "FILE" if field.name == "test" else "COL"]
    return shlex.join(words)
