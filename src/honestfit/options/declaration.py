"""How an option is declared, and what follows from its declaration.

An option is a field of a frozen dataclass, made by `option`. The field gives the Python keyword
its name, type and default. Its metadata gives the flag its help, and checks the value. This
package imports no numerical library, so that `--help` answers at once.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from honestfit.errors import InputError

# Takes an option's name and the value given; returns the value to keep, or raises InputError.
Check = Callable[[str, Any], Any]


def option(
    default: Any,
    help: str,
    metavar: str | None = None,
    check: Check | None = None,
    **settings: Any,
) -> Any:
    """Declare an option. `settings` holds further arguments for argparse, such as `type`.

    A default of `()` makes the flag repeatable, and True or False makes it a switch.
    """
    if isinstance(default, bool):
        check = true_or_false
    if metavar:
        settings["metavar"] = metavar
    return field(default=default, metadata={"flag": {"help": help, **settings}, "check": check})


def true_or_false(name: str, value: Any) -> bool:
    """Accept True, False, 1 or 0, of Python's types or numpy's."""
    scalar = isinstance(value, Integral) or getattr(value, "shape", None) == ()
    if not scalar or value not in (0, 1):
        raise InputError(f"{name}= must be True or False, not {value!r}.")
    return bool(value)


def flag(name: str) -> str:
    """Return the command-line spelling of a keyword."""
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options. Each value is checked and normalised; None stands for the default."""

    title: ClassVar[str]  # the heading of the group in --help

    def __post_init__(self) -> None:
        for declared in fields(self):
            value = getattr(self, declared.name)
            if value is None:
                value = declared.default
            elif value is not declared.default and (check := declared.metadata["check"]):
                value = check(declared.name, value)
            object.__setattr__(self, declared.name, value)

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Build the options, suggesting a correction for a keyword that does not exist."""
        known = [declared.name for declared in fields(cls)]
        for name in keywords:
            if name not in known:
                close = get_close_matches(name, known, 1)
                hint = (
                    f"Did you mean {close[0]}?" if close else "See the reference for the options."
                )
                raise InputError(f"There is no option {name!r} here. {hint}")
        return cls(**keywords)

    @classmethod
    def taken_from(cls, wider: "Options") -> Self:
        """Return this group's part of a set of options that includes it."""
        return cls(**{declared.name: getattr(wider, declared.name) for declared in fields(cls)})

    def as_flags(self) -> list[str]:
        """Return the words of a command line that sets the options which are not defaults.

        A table or an array that was given in memory shows as its placeholder, FILE or COL.
        """
        words = []
        for declared in fields(self):
            name, value = declared.name, getattr(self, declared.name)
            if isinstance(value, str | Real | os.PathLike) and value == declared.default:
                continue
            if isinstance(value, bool):
                words.append(flag(name if value else f"no_{name}"))
            elif isinstance(value, str | Real | os.PathLike):
                words += [flag(name), str(value)]
            elif isinstance(declared.default, tuple):
                words += [word for item in value for word in (flag(name), item)]
            elif value is not None:
                words += [flag(name), declared.metadata["flag"]["metavar"]]
        return words
